package change

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/tree"
)

// Status says how a change's writes went. Its rollout is another matter.
type Status string

// The statuses.
const (
	Applying Status = "applying"
	Applied  Status = "applied"
	Partial  Status = "partial"
	Failed   Status = "failed"
)

// Change is an entry of history, derived from its events. Its JSON form is part of the public contract.
type Change struct {
	ID      int64     `json:"id"`
	Time    time.Time `json:"time,omitzero"`
	Actor   string    `json:"actor"`
	Via     auth.Via  `json:"via"`
	Reason  string    `json:"reason"`
	Status  Status    `json:"status"`
	Summary string    `json:"summary"`
	// Reverts is the change that this one undoes.
	Reverts int64 `json:"reverts,omitempty"`
	// CausedBy is the change that Berth made this one for, and whose go-ahead it carries.
	CausedBy int64 `json:"causedBy,omitempty"`
	// Typed are the phrases with which the actor passed the plan's errors.
	Typed     []string    `json:"typed,omitempty"`
	Documents []plan.Edit `json:"documents"`
	Targets   []Target    `json:"targets"`

	steps map[string][]step
}

// Target is a change in one cluster: what was planned, and what came of it.
type Target struct {
	plan.Target
	Status  Status       `json:"status"`
	Error   string       `json:"error,omitempty"`
	Written []string     `json:"written,omitempty"`
	Rollout plan.Rollout `json:"rollout,omitzero"`

	operation *operation
}

// Plan returns the plan that the change was made by.
func (c Change) Plan() plan.Plan {
	p := plan.Plan{Summary: c.Summary, Edits: c.Documents}
	for _, target := range c.Targets {
		p.Targets = append(p.Targets, target.Target)
	}
	return p
}

// Unchanged stands in for the change that an empty plan does not make. Its id is 0.
func Unchanged(p plan.Plan) Change {
	c := Change{Status: Applied, Summary: p.Summary, Documents: []plan.Edit{}}
	for _, target := range p.Targets {
		c.Targets = append(c.Targets, Target{Target: target, Status: Applied})
	}
	return c
}

func (c *Change) target(cluster string) *Target {
	if i := slices.IndexFunc(c.Targets, func(t Target) bool { return t.Cluster == cluster }); i >= 0 {
		return &c.Targets[i]
	}
	return &Target{}
}

// The events of a change, and their bodies. These are stored: fields may be added, never renamed.
const (
	eventIntent  = "change.intended"
	eventOutcome = "change.written"
	eventRollout = "change.rolled-out"
)

type intent struct {
	Reason   string            `json:"reason"`
	Via      auth.Via          `json:"via"`
	Reverts  int64             `json:"reverts,omitempty"`
	CausedBy int64             `json:"causedBy,omitempty"`
	Typed    []string          `json:"typed,omitempty"`
	Plan     plan.Plan         `json:"plan"`
	Steps    map[string][]step `json:"steps"`
}

type outcome struct {
	Cluster string   `json:"cluster"`
	Status  Status   `json:"status"`
	Written []string `json:"written,omitempty"`
	Error   string   `json:"error,omitempty"`
	// Operation is kept so that polling resumes after a restart.
	Operation *operation `json:"operation,omitempty"`
}

type operation struct {
	Object plan.ObjectRef `json:"object"`
	Handle string         `json:"handle"`
}

type rolledOut struct {
	Cluster string       `json:"cluster"`
	Rollout plan.Rollout `json:"rollout"`
}

func (i intent) change(id int64, actor string, at time.Time) Change {
	c := Change{
		ID: id, Time: at, Actor: actor, Via: i.Via, Reason: i.Reason, Status: Applying, Summary: i.Plan.Summary,
		Reverts: i.Reverts, CausedBy: i.CausedBy, Typed: i.Typed, Documents: i.Plan.Edits, steps: i.Steps,
	}
	for _, target := range i.Plan.Targets {
		c.Targets = append(c.Targets, Target{Target: target, Status: Applying})
	}
	return c
}

func (c *Change) fold(e store.Event) error {
	switch e.Type {
	case eventIntent:
		body, err := tree.As[intent](e.Body)
		*c = body.change(e.Change, e.Actor, e.Time())
		return err
	case eventOutcome:
		body, err := tree.As[outcome](e.Body)
		target := c.target(body.Cluster)
		target.Status, target.Error, target.Written, target.operation = body.Status, body.Error, body.Written, body.Operation
		c.Status = overall(c.Targets)
		return err
	case eventRollout:
		body, err := tree.As[rolledOut](e.Body)
		c.target(body.Cluster).Rollout = body.Rollout
		return err
	default:
		return nil
	}
}

func overall(targets []Target) Status {
	var status Status
	for i, target := range targets {
		if target.Status == Applying {
			return Applying
		}
		if i == 0 {
			status = target.Status
		} else if target.Status != status {
			status = Partial
		}
	}
	return status
}

// Change returns one change.
func (s *Service) Change(ctx context.Context, id int64) (Change, error) {
	changes, err := s.changes(ctx, id, id)
	if err != nil {
		return Change{}, err
	}
	if len(changes) == 0 {
		return Change{}, fault.New(fault.NotFound, "There is no change %d. History lists those there are.", id)
	}
	return changes[0], nil
}

// ChangeWithKey returns the change that was made with a Consent.Key, or a zero one.
func (s *Service) ChangeWithKey(ctx context.Context, key string) (Change, error) {
	id, err := s.store.ChangeWithKey(ctx, key)
	if err != nil || id == 0 {
		return Change{}, err
	}
	return s.Change(ctx, id)
}

// History returns up to limit changes, newest first, with ids below before. A before of 0 starts at the newest.
// next is the before of the following page, or 0 after the last.
func (s *Service) History(ctx context.Context, before int64, limit int) (changes []Change, next int64, err error) {
	last, err := s.store.LastChange(ctx)
	if err != nil {
		return nil, 0, err
	}
	if before > 0 {
		last = min(last, before-1)
	}
	first := last - int64(limit) + 1 // Ids have no gaps.
	if first > 1 {
		next = first
	}
	changes, err = s.changes(ctx, first, last)
	return changes, next, err
}

// UnderWay returns the changes that are still being applied or watched in a cluster, oldest first.
func (s *Service) UnderWay(ctx context.Context, cluster string) (changes []Change, err error) {
	watches, err := s.store.Watches(ctx)
	if err != nil {
		return nil, err
	}
	for _, watch := range slices.DeleteFunc(watches, func(w store.Watch) bool { return w.Cluster != cluster }) {
		c, err := s.Change(ctx, watch.Change)
		if err != nil {
			return nil, err
		}
		c.Targets = []Target{*c.target(cluster)}
		changes = append(changes, c)
	}
	return changes, nil
}

func (s *Service) changes(ctx context.Context, first, last int64) ([]Change, error) {
	// Watches first: one that ends between the two reads has left its rollout in the events.
	watches, err := s.store.Watches(ctx)
	if err != nil {
		return nil, err
	}
	events, err := s.store.ChangeEvents(ctx, first, last)
	if err != nil {
		return nil, err
	}
	changes := []Change{}
	for i, e := range events {
		if i == 0 || e.Change != events[i-1].Change {
			changes = append(changes, Change{})
		}
		if err := changes[len(changes)-1].fold(e); err != nil {
			return nil, fmt.Errorf("read entry %d of history: %w", e.Seq, err)
		}
	}
	for _, watch := range watches {
		i := slices.IndexFunc(changes, func(c Change) bool { return c.ID == watch.Change })
		if i < 0 || changes[i].target(watch.Cluster).Rollout.Closed {
			continue
		}
		if changes[i].target(watch.Cluster).Rollout, err = tree.As[plan.Rollout](watch.Rollout); err != nil {
			return nil, fmt.Errorf("read the rollout of change %d: %w", watch.Change, err)
		}
	}
	return changes, nil
}
