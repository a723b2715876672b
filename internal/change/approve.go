package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/tree"
)

// Approval is where a change stands with its second editor. It is empty if it needs none.
type Approval string

// The states.
const (
	Requested Approval = "requested"
	Approved  Approval = "approved"
	Refused   Approval = "rejected"
	Withdrawn Approval = "withdrawn"
	Lapsed    Approval = "lapsed" // the plan is no longer the one that was asked for
)

// Glass is the record of going past an approval or a freeze.
type Glass struct {
	By         string `json:"by"`
	Reason     string `json:"reason"`
	ReviewedBy string `json:"reviewedBy,omitempty"`
}

// Own reports whether an actor had a hand in asking for a change, and so cannot be its second pair of eyes.
func (c Change) Own(actor auth.Actor) bool { return c.author.is(actor) || c.requester.is(actor) }

// act checks what all that people do to a recorded change has in common.
func (s *Service) act(ctx context.Context, actor auth.Actor, id int64, text string, do func(c Change, text string) error) error {
	if text = strings.TrimSpace(text); utf8.RuneCountInString(text) > MaxReason {
		return ErrReason
	}
	return s.withTurn(ctx, id, func(c Change) error {
		if err := s.mayChange(actor, c.Plan()); err != nil {
			return err
		}
		return do(c, text)
	})
}

func decision(id int64, actor auth.Actor, to Approval, why string) note {
	return note{change: id, actor: actor.Name, event: eventDecision, body: tree.Of(decided{Approval: to, Why: why, Owner: actor.Owner})}
}

func (c Change) mustWait() error {
	if c.Approval != Requested {
		return fault.New(fault.Conflict, "Change %d is not waiting for approval; it is %s.", c.ID, c.Status)
	}
	return nil
}

// Approve makes a waiting change, if its plan still holds. If it does not, the request lapses, and the error says why.
func (s *Service) Approve(ctx context.Context, actor auth.Actor, id int64, comment string) error {
	return s.act(ctx, actor, id, comment, func(c Change, comment string) error {
		switch {
		case c.Approval == Approved && c.Approver == actor.Name: // a second click
			return nil
		case c.mustWait() != nil:
			return c.mustWait()
		case c.Own(actor):
			return fault.New(fault.Forbidden, "Nobody approves their own change, with a token of theirs either. Ask another editor.")
		}
		unsettled, err := s.settleAll(ctx)
		if err != nil {
			return err
		}
		d, err := s.redraft(ctx, c, c.waiting())
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(d.Findings(), isUnavailable); i >= 0 {
			return fault.New(fault.Unavailable, "%s", d.Findings()[i].Message)
		}
		if err := cmp.Or(clearOf(unsettled, d.Plan), s.noticeBefore(ctx, d)); err != nil {
			return err
		}
		ctx = context.WithoutCancel(ctx)
		if why := c.staleness(d); why != "" {
			return cmp.Or(s.recordNow(ctx, decision(id, auth.Berth, Lapsed, why)),
				fault.New(fault.Conflict, "The request has lapsed, and nothing was applied. %s Propose it again.", why))
		}
		approval := decision(id, actor, Approved, comment)
		if len(c.waiting()) < len(c.Targets) { // It was resumed, and goes on when the waves before it have settled.
			return s.recordNow(ctx, approval)
		}
		return s.carryOut(ctx, id, c.nextWave(), d, approval)
	})
}

// Reject ends a request. The person who made it withdraws it.
func (s *Service) Reject(ctx context.Context, actor auth.Actor, id int64, why string) error {
	return s.act(ctx, actor, id, why, func(c Change, why string) error {
		if err := c.mustWait(); err != nil {
			return err
		} else if c.Own(actor) {
			return s.recordNow(ctx, decision(id, actor, Withdrawn, why))
		}
		return s.recordNow(ctx, decision(id, actor, Refused, why))
	})
}

// Comment adds to a change's record.
func (s *Service) Comment(ctx context.Context, actor auth.Actor, id int64, text string) error {
	return s.act(ctx, actor, id, text, func(_ Change, text string) error {
		if text == "" {
			return fault.New(fault.Invalid, "The comment is empty. Write one first.")
		}
		return s.recordNow(ctx, note{change: id, actor: actor.Name, event: eventComment, body: tree.Of(commented{Text: text})})
	})
}

// ReviewGlass signs off a change for which glass was broken.
func (s *Service) ReviewGlass(ctx context.Context, actor auth.Actor, id int64, comment string) error {
	return s.act(ctx, actor, id, comment, func(c Change, comment string) error {
		switch {
		case c.Glass.Reason == "" || c.Glass.ReviewedBy != "":
			return fault.New(fault.Conflict, "Change %d has no broken glass left to review.", id)
		case c.Own(actor):
			return fault.New(fault.Forbidden, "Nobody reviews their own broken glass. Ask another editor.")
		}
		return s.recordNow(ctx, note{change: id, actor: actor.Name, event: eventComment, body: tree.Of(commented{Text: comment, ReviewsGlass: true})})
	})
}

// overtaken lapses the requests that a change is about to pull a document from under.
func (s *Service) overtaken(ctx context.Context, id int64, edits []plan.Edit) (notes []note, err error) {
	open, err := s.Open(ctx)
	for _, c := range open {
		i := slices.IndexFunc(edits, func(e plan.Edit) bool { return !e.Unrevised && c.edits(e.Ref) })
		if c.ID != id && c.Approval == Requested && i >= 0 {
			notes = append(notes, decision(c.ID, auth.Berth, Lapsed, fmt.Sprintf("Change %d has edited %s since.", id, edits[i].Ref)))
		}
	}
	return notes, err
}

// staleness says how a fresh plan differs from the recorded one. It is empty if it does not, in what matters.
func (c Change) staleness(d draft) string {
	for _, fresh := range d.Targets {
		if why := c.departure(fresh, d.steps[fresh.Cluster]); why != "" {
			return "The plan for " + fresh.Cluster + " is stale: " + why
		}
	}
	return ""
}

func (c Change) departure(fresh plan.Target, steps []step) string {
	old := c.target(fresh.Cluster)
	if errs := fresh.Findings.Unpassed(c.Typed); len(errs) > 0 {
		return errs[0].Message
	}
	if fresh.Export != old.Export {
		return "the cluster's mode has changed."
	}
	if !sameSteps(c.steps[fresh.Cluster], steps) || !slices.Equal(old.Impact.VolumesDeleted, fresh.Impact.VolumesDeleted) {
		return "what it changes has been edited since."
	}
	for _, warning := range fresh.Findings.Of(plan.Warning) {
		if !slices.Contains(old.Findings.Of(plan.Warning).Codes(), warning.Code) {
			return "it has a new warning. " + warning.Message
		}
	}
	switch {
	case !fresh.Gates.Approval:
		return ""
	case !old.Gates.Approval:
		return "the cluster has come to require approval."
	default:
		return fresh.Impact.Beyond(old.Impact)
	}
}
