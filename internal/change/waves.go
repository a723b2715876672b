package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Stage is how far a change in several waves has come.
type Stage string

// The stages.
const (
	Running   Stage = "running"
	Paused    Stage = "paused"
	Halted    Stage = "halted" // by Berth, on a failure, a stall or a stale plan
	Cancelled Stage = "cancelled"
	Done      Stage = "done" // every wave has been written
)

// Open reports whether waves are still to come.
func (s Stage) Open() bool { return s == Running || s == Paused || s == Halted }

// blip is how long a cluster may be out of reach before a rollout that needs it halts.
const blip = 10 * time.Second

// arrange puts a plan's clusters into waves. Those that are not mentioned go last, together.
func (s *Service) arrange(order [][]string, targets []string) (waves [][]string, err error) {
	var seen []string
	for _, wave := range order {
		for _, name := range wave {
			if _, err := s.backend(name); err != nil {
				return nil, fault.New(fault.Invalid, "The waves cannot be used. %v", err)
			} else if slices.Contains(seen, name) {
				return nil, fault.New(fault.Invalid, "%s is in two waves. Keep it in one.", name)
			}
			seen = append(seen, name)
		}
		waves = append(waves, slices.DeleteFunc(slices.Clone(wave), func(name string) bool { return !slices.Contains(targets, name) }))
	}
	waves = append(waves, slices.DeleteFunc(slices.Clone(targets), func(name string) bool { return slices.Contains(seen, name) }))
	return slices.DeleteFunc(waves, func(wave []string) bool { return len(wave) == 0 }), nil
}

// nextWave lists the clusters of the first wave that has not started.
func (c Change) nextWave() []string {
	for _, wave := range c.Waves {
		if waiting := slices.DeleteFunc(slices.Clone(wave), func(name string) bool { return c.target(name).Status != Waiting }); len(waiting) > 0 {
			return waiting
		}
	}
	return c.waiting()
}

// advanceWaves keeps no state of its own: where each change stands is in history, so a restart loses nothing.
func (s *Service) advanceWaves(ctx context.Context) error {
	open, err := s.Open(ctx)
	for _, c := range open {
		if s.config.ReadOnly && s.writesDirectly(c.Plan()) {
			continue
		}
		if halt, ready := s.readiness(c); c.Stage == Running && c.Approval != Requested && (halt != "" || ready) {
			err = errors.Join(err, s.withTurn(ctx, c.ID, func(c Change) error { return s.advance(ctx, c) }))
		}
	}
	return err
}

// withTurn acts on a change as it is once no one else is acting.
func (s *Service) withTurn(ctx context.Context, id int64, act func(Change) error) error {
	done, err := s.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer done()
	c, err := s.Change(ctx, id)
	if err != nil {
		return err
	}
	return act(c)
}

// readiness says why a change must halt, or else whether its next wave may start.
func (s *Service) readiness(c Change) (halt string, ready bool) {
	next := c.nextWave()
	ready = true
	for _, t := range c.Targets {
		// After the last wave there is nothing to hold back, so only the writes themselves count.
		watched := t.Status.done() && !t.Excused && len(next) > 0
		settled := !t.Rollout.Settled.IsZero() && s.now().Sub(t.Rollout.Settled) >= time.Duration(c.SoakSeconds)*time.Second
		switch {
		case t.Status == Failed || t.Status == Partial:
			return fmt.Sprintf("The write to %s failed: %s", t.Cluster, t.Error), false
		case watched && t.Rollout.Trouble() != "":
			return t.Cluster + ": " + t.Rollout.Trouble(), false
		case t.Status == Applying || watched && (!settled || !t.Rollout.Closed):
			away, lost := s.absence(t.Cluster)
			if lost {
				return t.Cluster + " cannot be reached, so Berth cannot tell how the change is going there.", false
			}
			ready = ready && settled && !away
		}
	}
	for _, name := range next {
		away, lost := s.absence(name)
		if lost && ready {
			return name + " cannot be reached, so nothing has been written there.", false
		}
		ready = ready && !away
	}
	return "", ready
}

// absence reports whether a cluster is out of reach, and whether it has been for more than a blip.
func (s *Service) absence(name string) (away, lost bool) {
	cluster, err := s.Snapshot(name)
	if err != nil {
		return true, true
	}
	away = !isLive(cluster)
	return away, away && cluster.Health.State != snapshot.Loading && s.now().Sub(latest(cluster.Health.Since, s.started)) > blip
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// advance needs the turn.
func (s *Service) advance(ctx context.Context, c Change) error {
	halt, ready := s.readiness(c)
	switch wave := c.nextWave(); {
	case c.Stage != Running || c.Approval == Requested || halt == "" && !ready:
		return nil
	case halt != "" && !slices.ContainsFunc(c.Targets, func(t Target) bool { return t.Status == Applying || t.Status.wrote() }):
		return s.setStage(ctx, auth.Berth, c, staged{Stage: Cancelled, Why: "Nothing was written. " + halt})
	case halt != "":
		return s.setStage(ctx, auth.Berth, c, staged{Stage: Halted, Why: halt})
	case len(wave) == 0:
		return s.setStage(ctx, auth.Berth, c, staged{Stage: Done})
	default:
		return s.startWave(ctx, c, wave)
	}
}

// startWave plans a wave again, and writes it if that is still the plan that was consented to.
func (s *Service) startWave(ctx context.Context, c Change, wave []string) error {
	unsettled, err := s.settleAll(ctx)
	if err != nil {
		return err
	}
	d, err := s.redraft(ctx, c, wave)
	if err != nil || clearOf(unsettled, d.Plan) != nil {
		return err
	}
	if why := c.staleness(d); why != "" {
		return s.setStage(ctx, auth.Berth, c, staged{Stage: Halted, Why: why})
	}
	if err := s.noticeBefore(ctx, d); err != nil {
		return err
	}
	return s.carryOut(context.WithoutCancel(ctx), c.ID, wave, d)
}

// redraft plans a recorded change afresh in some of its clusters.
func (s *Service) redraft(ctx context.Context, c Change, clusters []string) (draft, error) {
	var targeters []*targeter
	for _, cluster := range s.supposed(c.Documents) {
		if !slices.Contains(clusters, cluster.Cluster) {
			continue
		}
		t, err := s.newTargeter(ctx, cluster, c.Documents)
		if err != nil {
			return draft{}, err
		}
		t.mend, t.target.Export = c.mend, c.target(cluster.Cluster).Export || cluster.Settings.Mode == snapshot.Export
		for _, edit := range c.Documents {
			if why := objections(edit.Spec, cluster); appliesTo(edit, cluster.Cluster) && len(why) > 0 && c.mend == nil {
				t.target.Findings.Add(plan.Warning, "no-longer-matches", "%s no longer matches %s: %s.", cluster.Cluster, edit.Ref, words.And(why))
			}
		}
		targeters = append(targeters, t)
	}
	if len(targeters) < len(clusters) {
		return draft{}, fault.New(fault.Conflict, "Berth no longer serves all of %s. Start it with their contexts, or cancel change %d.", words.And(clusters), c.ID)
	}
	return planAll(ctx, c.Documents, targeters)
}
