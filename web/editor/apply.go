package editor

import (
	"cmp"
	"errors"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/editor/form"
	"github.com/berth-dev/berth/web/site"
)

// apply makes the change, or fills the page in with why not.
func (s *Editor) apply(c echo.Context, proposal change.Proposal, page *views.ReviewPage) (made history.Change, err error) {
	options := change.ApplyOptions{
		Reason: page.Reason.Value,
		Ticket: page.Ticket.Value,
		Typed:  form.Split(page.Typed.Value),
		Key:    site.Posted(c, "review.key"),
		// Never empty, which would accept any plan.
		Fingerprint: cmp.Or(site.Posted(c, "review.fingerprint"), "none"),
	}
	options.Waves, options.Soak = wavesOf(c)
	page.Acknowledge.Value = site.Posted(c, page.Acknowledge.Name)
	if page.Acknowledge.Value != "" {
		options.Acknowledged = c.Request().PostForm["review.warning"]
	}
	if site.Posted(c, "do") == "break-glass" {
		options.BreakGlass = page.Glass.Value
		if options.BreakGlass == "" {
			page.Glass.Errors, page.Glass.Focus = []string{"Say why it cannot wait. Another editor will review this reason."}, true
			page.Plan, err = s.View(c).Plan(proposal)
			return made, cmp.Or(err, change.ErrReason)
		}
	}
	made, page.Plan, err = s.View(c).Apply(proposal, options)
	switch {
	case errors.Is(err, change.ErrReason):
		page.Reason.Errors = site.Messages(err)
	case errors.Is(err, change.ErrTicket):
		page.Ticket.Errors = site.Messages(err)
	case errors.Is(err, change.ErrUnconfirmed):
		page.Typed.Errors = site.Messages(err)
	case errors.Is(err, change.ErrUnacknowledged):
		page.Acknowledge.Value, page.Acknowledge.Errors = "", site.Messages(err)
	case fault.CodeOf(err) == fault.Forbidden:
		page.Plan = plan.Plan{} // It is refused, and recorded, as any other denial is.
	case err != nil:
		page.Notice, page.Acknowledge.Value = err.Error(), ""
	case made.ID == 0:
		err = fault.New(fault.Conflict, "There is nothing left to change.")
		page.Notice = err.Error()
	case made.Status == history.Failed:
		// History has the failure. The person gets their input back, with a fresh plan.
		page.Notice = made.Errors()
		page.Plan, err = s.View(c).Plan(proposal)
		if err == nil {
			err = change.ErrStale
		}
	}
	views.FocusFirstError(&page.Reason, &page.Typed, &page.Acknowledge, &page.Ticket)
	return made, err
}
