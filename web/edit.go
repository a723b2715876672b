package web

import (
	"net/http"
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/form"
)

// editing is one request to a form that shows its impact as it is typed into.
type editing struct {
	title    string // of the review page
	proposal change.Proposal
	// mistakes are in what could not even be put into the proposal.
	mistakes plan.Findings
	// notes are on how the proposal was made, and are shown with its plan.
	notes plan.Findings
	// form renders it again, with errors beside their fields. summary is empty unless the person tried to go on.
	form func(p plan.Plan, errs plan.Findings, summary []string) templ.Component
}

// edit answers with the preview alone, the review page or the form, as the button asks.
func (s *server) edit(c echo.Context, e editing) error {
	action := posted(c, "do")
	if form.ParseRowAction(action).List != "" {
		c.Response().Header().Set("HX-Trigger-After-Settle", "rows-changed")
	}
	redisplay := func(status int, p plan.Plan) error {
		errs := slices.Concat(e.mistakes, p.Findings().Unpassed(p.Findings().Phrases()))
		if len(e.mistakes) > 0 { // The plan was made without those fields, and would mislead.
			p = plan.Plan{Targets: []plan.Target{{Findings: errs}}}
			p.Summary = p.Summarize()
		}
		switch p = withNotes(p, e.notes); {
		case action == "preview":
			return s.render(c, status, views.Impact(p))
		case status == http.StatusOK:
			return s.render(c, status, e.form(p, errs, nil))
		default:
			return s.render(c, status, e.form(p, errs, headlines(errs)))
		}
	}
	if reviewing(action) && len(e.mistakes) == 0 {
		return s.review(c, review{title: e.title, proposal: e.proposal, notes: e.notes, redisplay: redisplay})
	}
	p, err := s.view(c).Plan(c.Request().Context(), e.proposal)
	switch {
	case err != nil:
		return err
	case reviewing(action):
		return redisplay(http.StatusUnprocessableEntity, p)
	default:
		return redisplay(http.StatusOK, p)
	}
}
