package change

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/store"
)

// act records what someone does to a change, as that stands. It takes no turn and calls no cluster, so it waits for none.
func (v View) act(id int64, text string, do func(c history.Change, text string) ([]store.Event, error)) error {
	text = strings.TrimSpace(text)
	if utf8.RuneCountInString(text) > MaxReason {
		return ErrReason
	}
	c, err := v.service.History.Change(v.ctx, id)
	if err != nil {
		return err
	}
	if err := v.service.MayDiscuss(v.actor, c.Plan()); err != nil {
		return err
	}
	return v.service.History.Decide(v.ctx, id, func(c history.Change) ([]store.Event, error) { return do(c, text) })
}

// recordIfUnmoved records a decision that was made of a change as it was a moment ago.
func (s *Service) recordIfUnmoved(ctx context.Context, was history.Change, n store.Event) error {
	return s.History.Decide(ctx, was.ID, func(now history.Change) ([]store.Event, error) {
		if now.Progress() != was.Progress() {
			return nil, errMoved
		}
		return []store.Event{n}, nil
	})
}

func mustWait(c history.Change) error {
	if c.Approval != history.Requested {
		return fault.New(fault.Conflict, "Change %d is not waiting for approval; it is %s.", c.ID, c.Outcome())
	}
	return nil
}

// errApproved ends a second click.
var errApproved = errors.New("approved already")

// Approve makes a waiting change, if the plan of its next wave still holds. If it does not, the request lapses, and the error says why.
func (v View) Approve(id int64, comment string) error {
	comment = strings.TrimSpace(comment)
	if utf8.RuneCountInString(comment) > MaxReason {
		return ErrReason
	}
	planned := func() (draft, error) { return v.service.draftApproval(v.ctx, v.actor, id) }
	_, err := v.service.inTurn(v.ctx, planned, func(d draft, held *turn) error {
		c, approval := d.basis, d.basis.Decision(v.actor, history.Approved, comment)
		if i := slices.IndexFunc(d.Findings(), isUnavailable); i >= 0 {
			return fault.New(fault.Unavailable, "%s", d.Findings()[i].Message)
		}
		if err := v.service.clearOfUnsettled(v.ctx, v.service.store.Reader, d); err != nil {
			return err
		}
		if why := staleness(c, d, v.service.now()); why != "" {
			return cmp.Or(v.service.recordIfUnmoved(v.ctx, c, c.Decision(auth.Berth, history.Lapsed, why)),
				fault.New(fault.Conflict, "The request has lapsed, and nothing was applied. %s Propose it again.", why))
		}
		// One that was resumed goes on when the waves before it have settled.
		o := order{change: id, events: []store.Event{approval}, starts: len(c.Waiting()) == len(c.Targets), clusters: d.Clusters()}
		_, err := v.service.commit(v.ctx, o, d, held)
		return err
	})
	if errors.Is(err, errApproved) {
		return nil
	}
	return err
}

func (s *Service) draftApproval(ctx context.Context, actor auth.Actor, id int64) (draft, error) {
	c, err := s.History.Change(ctx, id)
	if err != nil {
		return draft{}, err
	}
	if err := s.MayChange(actor, c.Plan()); err != nil {
		return draft{}, err
	}
	switch {
	case c.Approval == history.Approved && c.Approver == actor.Name:
		return draft{}, errApproved
	case mustWait(c) != nil:
		return draft{}, mustWait(c)
	case c.Own(actor):
		return draft{}, fault.New(fault.Forbidden, "You cannot approve your own change, even with a token. Ask another editor.")
	default:
		return s.redraft(ctx, c, c.NextWave())
	}
}

// Reject ends a request. The person who made it withdraws it.
func (v View) Reject(id int64, why string) error {
	return v.act(id, why, func(c history.Change, why string) ([]store.Event, error) {
		return []store.Event{c.Decision(v.actor, c.Closing(v.actor), why)}, mustWait(c)
	})
}

// Comment adds to a change's record.
func (v View) Comment(id int64, text string) error {
	return v.act(id, text, func(_ history.Change, text string) ([]store.Event, error) {
		if text == "" {
			return nil, fault.New(fault.Invalid, "The comment is empty. Write one first.")
		}
		return []store.Event{history.NewEvent(id, v.actor.Name, history.Commented{Text: text})}, nil
	})
}

// ReviewGlass signs off a change for which glass was broken.
func (v View) ReviewGlass(id int64, comment string) error {
	return v.act(id, comment, func(c history.Change, comment string) ([]store.Event, error) {
		switch {
		case !c.Unreviewed():
			return nil, fault.New(fault.Conflict, "Change %d has no break-glass action left to review.", id)
		case c.Own(v.actor):
			return nil, fault.New(fault.Forbidden, "You cannot review your own break-glass change. Ask another editor.")
		}
		return []store.Event{history.NewEvent(id, v.actor.Name, history.Commented{Text: comment, ReviewsGlass: true})}, nil
	})
}
