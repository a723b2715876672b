package change

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/tree"
)

// Pause keeps a change's next wave from starting. The clusters that have been written go on rolling.
func (s *Service) Pause(ctx context.Context, actor auth.Actor, id int64, why string) error {
	return s.steer(ctx, actor, id, staged{Stage: Paused, Why: why}, func(c Change) bool { return c.Stage == Running && c.Approval != Requested })
}

// Cancel ends a change where it is. What has been written stays, until the change is reverted.
func (s *Service) Cancel(ctx context.Context, actor auth.Actor, id int64, why string) error {
	return s.steer(ctx, actor, id, staged{Stage: Cancelled, Why: why}, func(c Change) bool { return c.Stage.Open() })
}

func (s *Service) steer(ctx context.Context, actor auth.Actor, id int64, to staged, allowed func(Change) bool) error {
	return s.act(ctx, actor, id, to.Why, func(c Change, why string) error {
		switch to.Why = why; {
		case c.Stage == to.Stage: // a second click
			return nil
		case !allowed(c) && c.Awaited():
			return fault.New(fault.Conflict, "Change %d has been handed over. Revert it to withdraw it.", c.ID)
		case !allowed(c):
			return fault.New(fault.Conflict, "Change %d cannot be %s: it has no wave that is about to start.", c.ID, to.Stage)
		default:
			return s.setStage(ctx, actor, c, to)
		}
	})
}

func (s *Service) setStage(ctx context.Context, actor auth.Actor, c Change, to staged) error {
	return s.recordNow(ctx, to.note(c.ID, actor))
}

func (to staged) note(id int64, actor auth.Actor) note {
	return note{change: id, actor: actor.Name, event: eventStage, body: tree.Of(to)}
}

// draftResumption plans what a paused or halted change has left to do.
func (s *Service) draftResumption(ctx context.Context, p Proposal) (draft, error) {
	c, err := s.Change(ctx, p.Resume)
	switch {
	case err != nil:
		return draft{}, err
	case c.Stage != Paused && c.Stage != Halted:
		return draft{}, fault.New(fault.Conflict, "Change %d is neither paused nor halted, so there is nothing to resume.", c.ID)
	case c.unsettled():
		return draft{}, fault.New(fault.Unavailable, "Berth does not know yet whether a write of change %d happened. Resume it once that cluster is back.", c.ID)
	}
	var (
		left    []string
		excuses plan.Findings
	)
	for _, t := range c.Targets {
		if !t.Status.done() && t.Status != Skipped && !slices.Contains(p.Skip, t.Cluster) {
			left = append(left, t.Cluster)
		} else if why := s.needsExcuse(t); why != "" {
			excuses.Add(plan.Warning, "wave-not-settled", "%s has not settled, and the next wave will not wait for it. %s", t.Cluster, why)
		}
	}
	if len(left) == 0 {
		return draft{}, fault.New(fault.Conflict, "That leaves change %d no cluster to go on with. Cancel it instead.", c.ID)
	}
	d, err := s.redraft(ctx, c, left)
	if err == nil {
		d.Targets[0].Findings = append(d.Targets[0].Findings, excuses...)
		d.Targets[0].Findings.Sort()
	}
	return d, err
}

// needsExcuse says why a written cluster would halt its change again.
func (s *Service) needsExcuse(t Target) string {
	if !t.Status.done() || t.Excused {
		return ""
	}
	if t.Status == Exported && t.Arrived.IsZero() {
		return "The exported change has not arrived there."
	}
	if away, _ := s.absence(t.Cluster); away && (t.Rollout.Settled.IsZero() || !t.Rollout.Closed) {
		return "It cannot be reached."
	}
	return t.Rollout.Trouble()
}

// resume records the fresh plan as the one to go on with. It needs the turn.
func (s *Service) resume(ctx context.Context, actor auth.Actor, p Proposal, consent Consent, d draft) error {
	c, err := s.Change(ctx, p.Resume)
	if err != nil {
		return err
	}
	to := staged{
		Stage: Running, Why: strings.TrimSpace(consent.Reason), SoakSeconds: int64(consent.Soak.Seconds()),
		Plans: d.Targets, Steps: d.steps, Typed: d.Findings().Phrases(), Skipped: p.Skip,
	}
	// What was approved, or had glass broken for it, needs neither again while its plan holds.
	var gates plan.Gates
	for _, fresh := range d.Targets {
		if c.departure(fresh, d.steps[fresh.Cluster]) != "" {
			gates = gates.Or(fresh.Gates)
		}
	}
	consent.Ticket = cmp.Or(consent.Ticket, c.Ticket)
	if to.clearance, err = s.clear(actor, consent, gates, d.Plan); err != nil {
		return err
	}
	for _, t := range c.Targets {
		if s.needsExcuse(t) != "" {
			to.Excused = append(to.Excused, t.Cluster)
		}
	}
	resumption := to.note(c.ID, actor)
	resumption.key = consent.Key
	return s.recordNow(ctx, resumption)
}

// clearOfOpen refuses to edit a document that another change is still rolling out. A revert ends that change instead.
func (s *Service) clearOfOpen(ctx context.Context, p Proposal, edits []plan.Edit) error {
	open, err := s.Open(ctx)
	for _, c := range open {
		for _, edit := range edits {
			if c.ID != p.Revert && c.ID != p.Resume && p.renewal == nil && c.Stage.Open() && c.Status != Waiting && c.edits(edit.Ref) {
				return fault.New(fault.Conflict, "Change %d is still rolling %s out. Wait for it, or cancel it first.", c.ID, edit.Ref)
			}
		}
	}
	return err
}
