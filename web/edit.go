package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/form"
)

// editing is one request to a form that shows its impact as it is typed into.
type editing struct {
	title     string // of the review page
	amendment planner.Amendment
	// opened is what the form first showed, against which edits are told.
	opened tree.Value
	// target is the document's as it is now. With none, the form has no say in it.
	target *document.Target
	// mistakes are in what could not even be put into the proposal.
	mistakes plan.Findings
	// form renders it, with errors beside their fields.
	form func(common views.Editor, errs plan.Findings) templ.Component
}

// openedOf returns what a posted form first showed.
func openedOf[T any](c echo.Context, field string) (T, error) {
	opened, err := tree.As[T](tree.Value(posted(c, field)))
	if err != nil {
		return opened, fault.New(fault.Invalid, "The form could not be read. Open it again.")
	}
	return opened, nil
}

// readForm returns what was typed into a posted form, and what the form first showed.
func readForm[Values, Opened any](c echo.Context) (Values, Opened, error) {
	values, err := form.Parse[Values](c.Request().PostForm)
	opened, openedErr := openedOf[Opened](c, "opened")
	return values, opened, cmp.Or(err, openedErr)
}

// rebase carries a person's edits over to what their form would show if they opened it now.
func rebase[T any](opened, edited, present T) (T, []tree.Conflict, error) {
	merged, conflicts := tree.Merge(tree.Of(opened), tree.Of(edited), tree.Of(present))
	typed, err := tree.As[T](merged)
	return typed, conflicts, err
}

// edit answers with the preview alone, the review page or the form, as the button asks.
func (s *server) edit(c echo.Context, e editing) (err error) {
	action, common := posted(c, "do"), views.Editor{Opened: string(e.opened)}
	if form.ParseRowAction(action).List != "" {
		c.Response().Header().Set("HX-Trigger-After-Settle", "rows-changed")
	}
	common.Where, err = s.aim(c, &e)
	if err != nil {
		return err
	}
	// The preview follows by itself, so that a slow cluster does not hold the form up.
	if c.Request().Method == http.MethodGet {
		return s.render(c, http.StatusOK, e.form(common, nil))
	}
	proposal := change.Proposal{Amend: []planner.Amendment{e.amendment}, Export: s.Changes.Planner.ReadOnly}
	redisplay := func(status int, p plan.Plan) error {
		errs := slices.Concat(e.mistakes, p.Findings().Unpassed(p.Findings().Phrases()))
		if len(e.mistakes) > 0 { // The plan was made without those fields, and would mislead.
			p = plan.Plan{Targets: []plan.Target{{Findings: errs}}}
			p.Summary = p.Summarize()
		}
		common.Plan, common.Refusal = &p, s.refusal(c, p)
		if action == "preview" {
			return s.render(c, status, views.Impact(common))
		}
		if status != http.StatusOK {
			common.Errors = headlines(errs)
		}
		return s.render(c, status, e.form(common, inline(c, errs)))
	}
	if reviewing(action) && len(e.mistakes) == 0 {
		return s.review(c, review{title: e.title, proposal: proposal, redisplay: redisplay})
	}
	p, err := s.view(c).Plan(c.Request().Context(), proposal)
	switch {
	case err != nil:
		return err
	case reviewing(action):
		return redisplay(http.StatusUnprocessableEntity, p)
	default:
		return redisplay(http.StatusOK, p)
	}
}

// inline returns the errors to put beside their fields. A row that has only just been added is not wrong yet.
func inline(c echo.Context, errs plan.Findings) plan.Findings {
	if form.ParseRowAction(posted(c, "do")).List != "" {
		return nil
	}
	return errs
}

// aim gives the amendment the clusters and the end that the person has chosen.
func (s *server) aim(c echo.Context, e *editing) (*views.Where, error) {
	if e.target == nil {
		e.amendment.Lasts = true
		return nil, nil
	}
	now := s.Now().In(readersZone(c))
	where, action := form.WhereOf(*e.target), form.ParseRowAction(posted(c, "do"))
	present, _ := where.Target(now)
	opened := present
	if c.Request().Method == http.MethodPost {
		typed, err := form.Parse[struct{ Where form.Where }](c.Request().PostForm)
		if err != nil {
			return nil, err
		}
		opened, err = openedOf[document.Target](c, "where-opened")
		if err != nil {
			return nil, err
		}
		where = typed.Where
		where.EditRows(action)
	}
	typed, mistakes := where.Target(now)
	view := where.View(s.clusterOptions(), e.target.End(), inline(c, mistakes), action.Grown())
	view.Opened, e.mistakes = string(tree.Of(opened)), append(e.mistakes, mistakes...)
	if len(mistakes) > 0 {
		return view, nil
	}
	target, conflicts, err := rebase(opened, typed, present)
	if err != nil {
		return nil, err
	}
	if target.Assignment != nil && len(target.Clusters) > 0 { // One has gone over to labels, and the other has named another cluster.
		target = typed
	}
	if tree.Of(target.Lasting()) == tree.Of(present) { // It stays as it is spelt.
		target.Clusters, target.Assignment = e.target.Clusters, e.target.Assignment
	}
	target.Expires, e.amendment.Lasts = where.End(typed.Expires, e.target.Expires)
	e.amendment.Conflicts = append(e.amendment.Conflicts, conflicts...)
	if e.amendment.To != tree.Absent {
		e.amendment.To = target.Into(e.amendment.To)
	}
	if target.Assignment != nil {
		view.Matched, view.Unmatched = s.Changes.Planner.Match(target)
	}
	return view, nil
}

// refusal says why the reader could not apply a plan, so that they learn it before they have written a reason.
func (s *server) refusal(c echo.Context, p plan.Plan) string {
	if err := s.Changes.MayChange(visitorOf(c).actor, p); err != nil && !p.Empty() {
		return err.Error()
	}
	return ""
}

func (s *server) clusterOptions() (options []views.Option) {
	for _, cluster := range s.Changes.Planner.Snapshots() {
		options = append(options, views.Option{Value: cluster.Cluster, Label: cluster.Title()})
	}
	return options
}

// freeRef returns ref, or with name-2 and so on if a document has it.
func (s *server) freeRef(ctx context.Context, ref document.Ref, alsoTaken ...document.Document) (document.Ref, error) {
	for name, n := ref.Name, 2; ; n++ {
		latest, err := s.Changes.History.LatestRevision(ctx, ref)
		taken := slices.ContainsFunc(alsoTaken, func(d document.Document) bool { return d.Ref() == ref })
		if err != nil || latest.Spec == tree.Absent && !taken {
			return ref, err
		}
		ref.Name = fmt.Sprintf("%s-%d", name, n)
	}
}

func target(cluster string) document.Target { return document.Target{Clusters: []string{cluster}} }
