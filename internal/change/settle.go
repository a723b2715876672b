package change

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
)

const (
	// inFlight is how long a write that cannot be seen is given to arrive, before Berth calls it off.
	inFlight = 3 * time.Second
	// longestWrite is how long Berth waits for one that it cannot call off. An API server drops a request after 60 seconds.
	longestWrite = 75 * time.Second
)

var errUndecided = errors.New("the cluster cannot tell yet")

// settleIn finds out what became of a cluster's writes whose outcome is not recorded, after a kill or a lost answer.
func (s *Service) settleIn(ctx context.Context, backend Backend) error {
	undecided := func() ([]store.Watch, error) {
		watches, err := s.store.Watches(ctx)
		return slices.DeleteFunc(watches, func(w store.Watch) bool { return w.Settled || w.Cluster != backend.Name() }), err
	}
	if watches, err := undecided(); err != nil || len(watches) == 0 {
		return err
	}
	held, _ := s.turns.try([]string{backend.Name()})
	if held == nil { // The write may still be under way.
		return nil
	}
	defer held.end()
	watches, err := undecided()
	for _, watch := range watches {
		settleErr := s.settle(ctx, watch.Change, backend)
		if settleErr == nil {
			held.use()
		} else if !errors.Is(settleErr, errUndecided) {
			err = errors.Join(err, fmt.Errorf("settle change %d: %w", watch.Change, settleErr))
		}
	}
	return err
}

func (s *Service) settle(ctx context.Context, id int64, backend Backend) error {
	c, err := s.History.Change(ctx, id)
	if err != nil {
		return err
	}
	t := c.In(backend.Name())
	if len(t.Exports) > 0 {
		return s.handOver(ctx, c, t.Cluster)
	}
	result := history.Written{Cluster: t.Cluster}
	var written []planner.Step
	for _, step := range c.WritesIn(t.Cluster) {
		live, final, err := s.awaitWrite(ctx, backend, step, *t)
		switch {
		case err != nil:
			return err
		case step.Landed(live):
			written = append(written, step.Resulted(live))
			continue
		case step.Shows(live, step.Before):
			result.Error = fmt.Sprintf("the change was interrupted before %s was written; apply it again", step.Ledger.Object)
		default:
			result.Error = fmt.Sprintf("the change was interrupted, and %s has been changed again since, "+
				"so Berth cannot tell whether it was written; check it, and apply the change again", step.Ledger.Object)
		}
		result.Unfenced = result.Unfenced || !final
	}
	if result.Error != "" && t.Error != "" {
		result.Error += ". " + t.Error
	}
	return s.store.Update(ctx, func(tx store.Tx) error { return s.recordOutcome(ctx, tx, c, result, written) })
}

// awaitWrite returns an object once a step's write has either landed or had its chance. final is set if it can no longer land.
func (s *Service) awaitWrite(ctx context.Context, backend Backend, step planner.Step, t history.Target) (live tree.Value, final bool, err error) {
	ref := step.Ledger.Object
	live, err = readSurely(ctx, backend, ref)
	if err != nil || step.Landed(live) {
		return live, true, err
	}
	if s.now().Sub(t.Started) < inFlight {
		return live, false, errUndecided
	}
	// A creation cannot land on an object that exists, nor an edit on one that does not.
	if (step.Before == tree.Absent) != (live == tree.Absent) {
		return live, true, nil
	}
	fencer, fences := backend.(Fencer)
	if fences && live != tree.Absent && !s.Planner.ReadOnly && fencer.Fence(ctx, ref, live) == nil {
		live, err = readSurely(ctx, backend, ref)
		return live, true, err
	}
	// It was sent before its answer was given up on, or before this process began.
	if s.now().Sub(latest(t.Answered, t.Started, s.started)) < longestWrite {
		return live, false, errUndecided
	}
	live, err = readSurely(ctx, backend, ref)
	return live, false, err
}

func readSurely(ctx context.Context, backend Backend, ref plan.ObjectRef) (tree.Value, error) {
	if !isLive(backend.Snapshot()) {
		return tree.Absent, errUndecided
	}
	live, err := backend.Read(ctx, ref)
	// A server that has only just started answers 404 for CRDs that it has not loaded yet.
	if err != nil || live == tree.Absent && backend.Snapshot().Body(ref.Kind, ref.Key()) != tree.Absent {
		return tree.Absent, errUndecided
	}
	return live, nil
}

// recordLate corrects history if a change to an object is a write that Berth had given up on. It reports whether it was.
func (s *Service) recordLate(ctx context.Context, tx store.Tx, cluster string, was store.Baseline, live tree.Value) (bool, error) {
	const recent = 10
	ids, _, err := tx.ChangesWith(ctx, []store.Facet{history.UnfencedIn(cluster)}, was.Change, math.MaxInt64, recent)
	for _, id := range ids {
		c, err := history.ReadChange(ctx, tx.Reader, id)
		if err != nil {
			return false, err
		}
		t := c.In(cluster)
		missing := slices.DeleteFunc(c.WritesIn(cluster), func(s planner.Step) bool { return slices.Contains(t.Written, s.Ledger.Object.String()) })
		i := slices.IndexFunc(missing, func(s planner.Step) bool {
			return s.Ledger.Object == was.Object && s.Before == was.Content && s.ByBerth(live)
		})
		if i < 0 {
			continue
		}
		// Another change may have taken its revisions' numbers by now.
		if err := (draft{Draft: planner.Draft{Plan: c.Plan()}}).unmoved(ctx, tx.Reader, !c.Recorded()); err != nil {
			continue
		}
		result := history.Written{Cluster: cluster, Late: true}
		if len(missing) > 1 {
			result.Error, result.Unfenced = t.Error, true
		}
		return true, s.recordOutcome(ctx, tx, c, result, []planner.Step{missing[i].Resulted(live)})
	}
	return false, err
}

func isLive(cluster *snapshot.Snapshot) bool { return cluster.Health.State == snapshot.Live }
