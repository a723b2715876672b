package change

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/store"
)

// Approval is where a change stands with its second editor. It is empty if it needs none.
type Approval string

// The states.
const (
	Requested Approval = "requested"
	Approved  Approval = "approved"
	Refused   Approval = "rejected"
	Withdrawn Approval = "withdrawn"
	Lapsed    Approval = "lapsed" // the plan is no longer the one that was asked for, or its time has passed
)

// Glass is the record of going past an approval or a freeze, or of loosening a cluster's rules.
type Glass struct {
	By         string `json:"by"`
	Reason     string `json:"reason"`
	ReviewedBy string `json:"reviewedBy,omitempty"`
}

// Own reports whether an actor had a hand in asking for a change, and so cannot be its second pair of eyes.
func (c Change) Own(actor auth.Actor) bool { return c.author.is(actor) || c.requester.is(actor) }

// closing is what becomes of a request that an actor ends.
func (c Change) closing(actor auth.Actor) Approval {
	switch {
	case actor.Via == auth.Berth.Via:
		return Lapsed
	case c.Own(actor) || actor.Via == "": // Whoever cancelled it used not to be recorded in full.
		return Withdrawn
	default:
		return Refused
	}
}

// act records what someone does to a change, as that stands. It takes no turn and calls no cluster, so it waits for none.
func (s *Service) act(ctx context.Context, actor auth.Actor, id int64, text string, do func(c Change, text string) ([]event, error)) error {
	text = strings.TrimSpace(text)
	if utf8.RuneCountInString(text) > MaxReason {
		return ErrReason
	}
	c, err := s.Change(ctx, id)
	if err != nil {
		return err
	}
	if err := s.MayDiscuss(actor, c.Plan()); err != nil {
		return err
	}
	return s.decide(ctx, id, func(c Change) ([]event, error) { return do(c, text) })
}

// decide reads a change and records what follows from it, in one transaction.
func (s *Service) decide(ctx context.Context, id int64, do func(Change) ([]event, error)) error {
	return s.store.Update(ctx, func(tx store.Tx) error {
		c, err := readChange(ctx, tx.Reader, id)
		if err != nil {
			return err
		}
		notes, err := do(c)
		if err != nil {
			return err
		}
		return s.record(ctx, tx, notes...)
	})
}

// recordIfUnmoved records a decision that was made of a change as it was a moment ago.
func (s *Service) recordIfUnmoved(ctx context.Context, was Change, n event) error {
	return s.decide(ctx, was.ID, func(now Change) ([]event, error) {
		if now.progress() != was.progress() {
			return nil, errMoved
		}
		return []event{n}, nil
	})
}

func (c Change) decision(actor auth.Actor, to Approval, why string) event {
	body := decided{Approval: to, Why: why, Owner: actor.Owner, Resumption: c.unresumed != nil}
	return event{change: c.ID, actor: actor.Name, event: eventDecision, body: tree.Of(body)}
}

func (c Change) mustWait() error {
	if c.Approval != Requested {
		return fault.New(fault.Conflict, "Change %d is not waiting for approval; it is %s.", c.ID, c.Outcome())
	}
	return nil
}

// errApproved ends a second click.
var errApproved = errors.New("approved already")

// Approve makes a waiting change, if the plan of its next wave still holds. If it does not, the request lapses, and the error says why.
func (s *Service) Approve(ctx context.Context, actor auth.Actor, id int64, comment string) error {
	comment = strings.TrimSpace(comment)
	if utf8.RuneCountInString(comment) > MaxReason {
		return ErrReason
	}
	planned := func() (draft, error) { return s.draftApproval(ctx, actor, id) }
	_, err := s.inTurn(ctx, planned, func(d draft, held *turn) error {
		c, approval := d.basis, d.basis.decision(actor, Approved, comment)
		if i := slices.IndexFunc(d.Findings(), isUnavailable); i >= 0 {
			return fault.New(fault.Unavailable, "%s", d.Findings()[i].Message)
		}
		if err := s.clearOfUnsettled(ctx, s.store.Reader, d); err != nil {
			return err
		}
		if why := c.staleness(d, s.now()); why != "" {
			return cmp.Or(s.recordIfUnmoved(ctx, c, c.decision(auth.Berth, Lapsed, why)),
				fault.New(fault.Conflict, "The request has lapsed, and nothing was applied. %s Propose it again.", why))
		}
		// One that was resumed goes on when the waves before it have settled.
		o := order{change: id, notes: func(int64) []event { return []event{approval} }, starts: len(c.waiting()) == len(c.Targets), clusters: d.Clusters()}
		_, err := s.commit(ctx, o, d, held)
		return err
	})
	if errors.Is(err, errApproved) {
		return nil
	}
	return err
}

func (s *Service) draftApproval(ctx context.Context, actor auth.Actor, id int64) (draft, error) {
	c, err := s.Change(ctx, id)
	if err != nil {
		return draft{}, err
	}
	if err := s.MayChange(actor, c.Plan()); err != nil {
		return draft{}, err
	}
	switch {
	case c.Approval == Approved && c.Approver == actor.Name:
		return draft{}, errApproved
	case c.mustWait() != nil:
		return draft{}, c.mustWait()
	case c.Own(actor):
		return draft{}, fault.New(fault.Forbidden, "Nobody approves their own change, with a token of theirs either. Ask another editor.")
	default:
		return s.redraft(ctx, c, c.nextWave())
	}
}

// Reject ends a request. The person who made it withdraws it.
func (s *Service) Reject(ctx context.Context, actor auth.Actor, id int64, why string) error {
	return s.act(ctx, actor, id, why, func(c Change, why string) ([]event, error) {
		return []event{c.decision(actor, c.closing(actor), why)}, c.mustWait()
	})
}

// Comment adds to a change's record.
func (s *Service) Comment(ctx context.Context, actor auth.Actor, id int64, text string) error {
	return s.act(ctx, actor, id, text, func(_ Change, text string) ([]event, error) {
		if text == "" {
			return nil, fault.New(fault.Invalid, "The comment is empty. Write one first.")
		}
		return []event{{change: id, actor: actor.Name, event: eventComment, body: tree.Of(commented{Text: text})}}, nil
	})
}

// ReviewGlass signs off a change for which glass was broken.
func (s *Service) ReviewGlass(ctx context.Context, actor auth.Actor, id int64, comment string) error {
	return s.act(ctx, actor, id, comment, func(c Change, comment string) ([]event, error) {
		switch {
		case !c.Unreviewed():
			return nil, fault.New(fault.Conflict, "Change %d has no broken glass left to review.", id)
		case c.Own(actor):
			return nil, fault.New(fault.Forbidden, "Nobody reviews their own broken glass. Ask another editor.")
		}
		return []event{{change: id, actor: actor.Name, event: eventComment, body: tree.Of(commented{Text: comment, ReviewsGlass: true})}}, nil
	})
}
