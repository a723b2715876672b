package editor

import (
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/settings"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/site"
)

// Review is the last step of every change made in the browser. Its page posts back to the handler that
// showed it, with that handler's own fields, so the proposal is built afresh and nothing is kept in between.
type Review struct {
	Title    string
	Proposal change.Proposal
	Notes    plan.Findings
	// Earlier is the change that this resumes or repeats, whose waves it starts from.
	Earlier history.Change
	// Either back is the page to return to, or redisplay shows the form again with a plan's errors.
	Back      string
	Redisplay func(status int, p plan.Plan) error
}

// Reviewing reports whether a form's button leads to, or is on, the review page.
func Reviewing(action string) bool {
	return slices.Contains([]string{"review", "hold", "unhold", "skip", "export", "unexport"}, action) || site.Applying(action)
}

func (s *Editor) Review(c echo.Context, r Review) (err error) {
	action := site.Posted(c, "do")
	page := views.ReviewPage{
		Title:  r.Title,
		Back:   r.Back,
		Key:    rand.Text(),
		Carry:  maps.Clone(c.Request().PostForm),
		Hold:   action == "hold" || action != "unhold" && site.Posted(c, "review.hold") != "",
		Reason: views.Control{Name: "review.reason", Value: site.Posted(c, "review.reason")},
		Typed:  views.Control{Name: "review.typed", Value: site.Posted(c, "review.typed")},
		Ticket: views.Control{Name: "review.ticket", Label: "Ticket", Unit: "optional", Type: "url", Value: site.Posted(c, "review.ticket")},
		Glass: views.Control{
			Name: "review.glass", Label: "Why it cannot wait", Type: "textarea", Value: site.Posted(c, "review.glass"),
			Help: "The change is flagged in the inbox until another editor reviews it.",
		},
		Acknowledge: views.Control{Name: "review.acknowledge"},
	}
	maps.DeleteFunc(page.Carry, func(name string, _ []string) bool {
		return name == "do" || name == views.CSRFField || strings.HasPrefix(name, "review.")
	})
	page.Skipped, page.Export = r.Proposal.Skip, r.Proposal.Export && !s.View(c).ReadOnly()
	if c.Request().Method == http.MethodPost {
		page.Skipped = c.Request().PostForm["review.skip"]
		page.Export = action == "export" || action != "unexport" && site.Posted(c, "review.export") != ""
	}
	if action == "skip" {
		page.Skipped = append(page.Skipped, c.Request().PostForm["review.skippable"]...)
	}
	r.Proposal.Skip, r.Proposal.Export = page.Skipped, page.Export || s.View(c).ReadOnly()
	if page.Hold {
		r.Proposal, err = s.WithHolds(c, r.Proposal)
		if err != nil && !site.Applying(action) {
			return err
		}
	}

	status := http.StatusOK
	if !site.Applying(action) {
		page.Plan, page.Forecast, err = s.PlanAhead(c, r.Proposal, views.Forecasts)
		if err != nil {
			return err
		}
	} else {
		made, refusal := s.apply(c, r.Proposal, &page)
		if refusal == nil {
			return c.Redirect(http.StatusSeeOther, views.ChangePath(made.ID))
		}
		status = site.Statuses[fault.CodeOf(refusal)]
		if page.Plan.Summary == "" || status == http.StatusInternalServerError {
			return refusal
		}
		_, page.Forecast, _ = s.PlanAhead(c, r.Proposal, views.Forecasts) // The refusal is the news, should this fail too.
	}

	// After "apply" the form was fine, and the page with the typed reason on it is the one to keep.
	page.Skippable = skippable(page.Plan)
	if !page.Plan.Passable() && len(page.Skippable) == 0 && r.Redisplay != nil && !site.Applying(action) {
		return r.Redisplay(http.StatusUnprocessableEntity, page.Plan)
	}
	page.Plan = withNotes(page.Plan, r.Notes)
	s.offer(c, r, &page)
	return s.RenderStep(c, status, views.Review(page))
}

// offer fills in the choices that the page's plan leaves the reader.
func (s *Editor) offer(c echo.Context, r Review, page *views.ReviewPage) {
	page.Refusal = s.refusal(c, page.Plan)
	page.MayBreakGlass = s.View(c).MayBreakGlass(page.Plan)
	if page.Plan.Gates().Ticket {
		page.Ticket.Unit = "required here"
	}
	page.Resumes = r.Proposal.Resume != 0
	if page.Resumes {
		page.Waves = []views.Control{resumedSoak(c, r.Earlier)}
		return
	}
	if len(page.Plan.Targets) > 1 {
		page.Waves = s.waveControls(c, page.Plan, r.Earlier)
	}
	page.MayExport = slices.ContainsFunc(page.Plan.Targets, func(t plan.Target) bool {
		return slices.ContainsFunc(t.Changes, func(c plan.Change) bool { return c.Object != settings.KindName+"/"+t.Cluster })
	})
	page.MayPropose = !slices.ContainsFunc(s.View(c).Snapshots(), func(cluster *snapshot.Snapshot) bool {
		return slices.Contains(page.Plan.Clusters(), cluster.Cluster) && cluster.Settings.Git.URL == ""
	})
	page.MayHold = slices.ContainsFunc(page.Plan.Targets, func(t plan.Target) bool {
		return slices.ContainsFunc(t.Impact.Pools, func(p plan.PoolImpact) bool {
			return p.Replaced > 0 && (p.AtOnce != 0 || !p.NextWindow.IsZero())
		})
	})
}

// skippable names the clusters that cannot take a plan, if there are others that can.
func skippable(p plan.Plan) []string {
	clusters := lists.Pick(p.Targets, func(t plan.Target) (string, bool) {
		return t.Cluster, len(t.Findings.Unpassed(t.Findings.Phrases())) > 0
	})
	if len(clusters) == len(p.Targets) {
		return nil
	}
	return clusters
}

// ReviewForm reviews what a simple form proposes. Errors go to the controls named for their settings.
func (s *Editor) ReviewForm(c echo.Context, title string, form views.SimpleForm, proposal change.Proposal) error {
	return s.Review(c, Review{Title: title, Proposal: proposal, Redisplay: func(status int, p plan.Plan) error {
		errs := p.Findings().Of(plan.Error)
		for _, control := range form.Controls {
			control.Errors = errs.About(control.Name)
		}
		form.Errors = views.FieldSet{Controls: form.Controls}.Headlines(errs)
		views.FocusFirstError(form.Controls...)
		return s.RenderStep(c, status, views.Form(form))
	}})
}

// withNotes shows, with a plan's own findings, what Berth has to say of the input.
func withNotes(p plan.Plan, notes plan.Findings) plan.Plan {
	if len(notes) > 0 && len(p.Targets) > 0 {
		p.Targets = slices.Clone(p.Targets)
		p.Targets[0].Findings = slices.Concat(notes, p.Targets[0].Findings)
		p.Targets[0].Findings.Sort()
	}
	return p
}
