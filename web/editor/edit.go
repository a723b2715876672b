// Package editor serves the form and the review of every kind of document.
package editor

import (
	"net/http"
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/editor/form"
	"github.com/berth-dev/berth/web/site"
)

// Editor serves the forms and the review of every kind of document.
type Editor struct {
	*site.Site
	// WithHolds returns a proposal that also holds back the roll that it starts.
	WithHolds func(echo.Context, change.Proposal) (change.Proposal, error)
	// FormURLs, by kind, lead to its form with a change's revision in it. They are empty for an edit that no form shows.
	FormURLs map[string]func(edit plan.Edit, change string) string
}

// editing is one request to a form that shows its impact as it is typed into.
type editing struct {
	title     string // of the review page
	amendment planner.Amendment
	// opened is what the form first showed, against which edits are told.
	opened tree.Value
	// target is the document's as it is now. With none, the form has no say in it.
	target *document.Target
	// chosen is the target after the edit.
	chosen document.Target
	// copy and takeOver are the Form's.
	copy     func(to []string) (Review, error)
	takeOver func(planner.Amendment, []string) ([]planner.Amendment, error)
	// mistakes are in what could not even be put into the proposal.
	mistakes plan.Findings
	beside   templ.Component
	// form renders it, with errors beside their fields.
	form   func(errs plan.Findings) views.FormPage
	object string
}

// edit answers with the preview alone, the review page or the form, as the button asks.
func (s *Editor) edit(c echo.Context, e editing) (err error) {
	action, common := site.Posted(c, "do"), views.Editor{Opened: string(e.opened), Beside: e.beside, Object: e.object}
	if e.amendment.From != tree.Absent {
		common.Document = e.amendment.Ref
	}
	if form.ParseRowAction(action).List != "" {
		c.Response().Header().Set("HX-Trigger-After-Settle", "rows-changed")
	}
	common.Where, err = s.aim(c, &e)
	if err != nil {
		return err
	}
	// The preview follows by itself, so that a slow cluster does not hold the form up.
	if c.Request().Method == http.MethodGet {
		return s.Render(c, http.StatusOK, e.form(nil).Page(common))
	}
	r, err := s.proposed(c, &e)
	if err != nil {
		return err
	}
	r.Proposal.Export = s.View(c).ReadOnly()
	r.Redisplay = func(status int, p plan.Plan) error {
		p = withNotes(p, r.Notes)
		errs := slices.Concat(e.mistakes, p.Findings().Unpassed(p.Findings().Phrases()))
		if len(e.mistakes) > 0 { // The plan was made without those fields, and would mislead.
			p = plan.Plan{Targets: []plan.Target{{Findings: errs}}}
			p.Summary = p.Summarize()
		}
		common.Plan, common.Refusal = &p, s.refusal(c, p)
		page := e.form(inline(c, errs))
		common.Fields = page.Fields().With(common.Where.Fields())
		if action == "preview" {
			return s.Render(c, status, views.Preview(common))
		}
		if status != http.StatusOK {
			common.Errors = common.Fields.Headlines(errs)
		}
		return s.RenderStep(c, status, page.Page(common))
	}
	if Reviewing(action) && len(e.mistakes) == 0 {
		return s.Review(c, r)
	}
	p, forecast, err := s.PlanAhead(c, r.Proposal, views.BriefForecasts)
	if len(e.mistakes) == 0 {
		common.Forecast = forecast
	}
	switch {
	case err != nil:
		return err
	case Reviewing(action):
		return r.Redisplay(http.StatusUnprocessableEntity, p)
	default:
		return r.Redisplay(http.StatusOK, p)
	}
}

// RenderStep is Render for a page on the way to Apply. The browser may keep it, or Back would ask to send its form again.
func (s *Editor) RenderStep(c echo.Context, status int, page templ.Component) error {
	c.Response().Header().Set(echo.HeaderCacheControl, "private, no-cache")
	return s.Render(c, status, page)
}

// inline returns the errors to put beside their fields. A row that has only just been added is not wrong yet.
func inline(c echo.Context, errs plan.Findings) plan.Findings {
	if form.ParseRowAction(site.Posted(c, "do")).List != "" {
		return nil
	}
	return errs
}

// refusal says why the reader could not apply a plan, so that they learn it before they have written a reason.
func (s *Editor) refusal(c echo.Context, p plan.Plan) string {
	if err := s.View(c).MayChange(p); err != nil && !p.Empty() {
		return err.Error()
	}
	return ""
}

// FreeRef returns ref, or with name-2 and so on if a document has it.
func (s *Editor) FreeRef(c echo.Context, ref document.Ref, alsoTaken ...document.Document) (document.Ref, error) {
	return s.View(c).FreeRef(ref, lists.Map(alsoTaken, document.Document.Ref)...)
}

func TargetOf(cluster string) document.Target { return document.Target{Clusters: []string{cluster}} }
