package change

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
)

// draftResumption plans what a paused or halted change has left to do.
func (s *Service) draftResumption(ctx context.Context, p Proposal) (draft, error) {
	c, err := s.History.Change(ctx, p.Resume)
	switch {
	case err != nil:
		return draft{}, err
	case c.Stage != history.Paused && c.Stage != history.Halted:
		return draft{}, fault.New(fault.Conflict, "Change %d is neither paused nor halted, so there is nothing to resume.", c.ID)
	case c.Unsettled():
		return draft{}, fault.New(fault.Unavailable, "Berth does not know yet whether a write of change %d happened. Resume it once that cluster is back.", c.ID)
	}
	var (
		left, passedOver []string
		excuses          plan.Findings
	)
	for _, t := range c.Targets {
		toDo, why := !t.Status.Done() && t.Status != history.Skipped, s.needsExcuse(t)
		switch {
		case toDo && !slices.Contains(p.Skip, t.Cluster):
			left = append(left, t.Cluster)
		case toDo:
			passedOver = append(passedOver, t.Cluster)
		case why != "":
			passedOver = append(passedOver, t.Cluster)
			excuses.Add(plan.Warning, "wave-not-settled", "%s has not settled, and the next wave will not wait for it. %s", t.Cluster, why)
		}
	}
	if len(left) == 0 {
		return draft{}, fault.New(fault.Conflict, "Change %d would have no cluster left to apply to. Cancel it instead.", c.ID)
	}
	d, err := s.redraft(ctx, c, left)
	if err != nil {
		return draft{}, err
	}
	// What was approved, or had glass broken for it, needs neither again while its plan holds and its earlier waves vouch for it.
	d.rules = map[string]plan.Gates{}
	for i, fresh := range d.Targets {
		d.rules[fresh.Cluster] = fresh.Gates
		if c.Departure(fresh, d.Steps[fresh.Cluster]) == "" {
			unproven := slices.ContainsFunc(passedOver, func(earlier string) bool { return c.WaveOf(earlier) < c.WaveOf(fresh.Cluster) })
			d.Targets[i].Gates = plan.Gates{Approval: fresh.Gates.Approval && unproven}
		}
	}
	d.Note(d.Targets[0].Cluster, excuses)
	return d, nil
}

// needsExcuse says why a written cluster would halt its change again.
func (s *Service) needsExcuse(t history.Target) string {
	if !t.Status.Done() || t.Excused {
		return ""
	}
	if t.Status == history.Exported && t.Arrived.IsZero() {
		return "The exported change has not arrived there."
	}
	if away, _ := s.absence(t.Cluster); away && (t.Rollout.Settled.IsZero() || !t.Rollout.Closed) {
		return "It cannot be reached."
	}
	return t.Rollout.Trouble()
}

// resumption is the order that records the fresh plan as the one to go on with.
func (s *Service) resumption(actor auth.Actor, p Proposal, options ApplyOptions, d draft) (_ order, err error) {
	c, gates := d.basis, d.Gates()
	soak := ptr.Deref(options.Soak, c.Soak())
	to := history.Staged{
		Stage: history.Running, Why: strings.TrimSpace(options.Reason), SoakSeconds: int64(soak.Seconds()),
		Plans: slices.Clone(d.Targets), Steps: d.Steps, Typed: d.Findings().Phrases(), Skipped: p.Skip,
	}
	for i, fresh := range to.Plans {
		to.Plans[i].Gates = d.rules[fresh.Cluster]
		gates.Approval = gates.Approval || soak < c.Soak() && d.rules[fresh.Cluster].Approval
	}
	options.Ticket = cmp.Or(options.Ticket, c.Ticket)
	to.Clearance, err = s.clear(actor, options, gates, plan.Plan{Targets: to.Plans})
	if err != nil {
		return order{}, err
	}
	to.Excused = lists.Pick(c.Targets, func(t history.Target) (string, bool) { return t.Cluster, s.needsExcuse(t) != "" })
	resumed := to.Event(c.ID, actor)
	resumed.Key = options.Key
	return order{change: c.ID, events: []store.Event{resumed}}, nil
}
