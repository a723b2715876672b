package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/tree"
)

// Run settles interrupted changes, follows rollouts, starts waves and makes the scheduled changes, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var jobs sync.WaitGroup
	every := func(period time.Duration, name string, job func(context.Context) error) {
		jobs.Go(func() {
			wait.UntilWithContext(ctx, func(ctx context.Context) {
				began := time.Now()
				if err := job(ctx); err != nil && ctx.Err() == nil {
					s.config.Log.Error(name+" failed", "error", err)
				}
				// On a large cluster a job may take long. It then runs less often, and leaves the pages their share.
				select {
				case <-ctx.Done():
				case <-time.After(min(4*time.Since(began), 5*time.Second) - period):
				}
			}, period)
		})
	}
	every(250*time.Millisecond, "settling changes", s.settleInterrupted)
	every(500*time.Millisecond, "following rollouts", s.followRollouts)
	every(5*time.Second, "logging the head of history", s.headLogger())
	every(time.Hour, "indexing history", s.indexEarlier)
	for _, backend := range s.config.Backends {
		every(lookEvery, "watching "+backend.Name()+" for outside changes", s.newLookout(backend).tick)
	}
	every(2*time.Second, "ending temporary documents", s.expireAll)
	every(500*time.Millisecond, "advancing waves", s.advanceWaves)
	every(2*time.Second, "renewing documents", (&scheduler{Service: s}).tick)
	jobs.Wait()
	_ = s.headLogger()(context.WithoutCancel(ctx)) // There is no one left to tell of a failure.
}

func (s *Service) settleInterrupted(ctx context.Context) error {
	watches, err := s.store.Watches(ctx)
	if err != nil || !slices.ContainsFunc(watches, func(w store.Watch) bool { return !w.Settled }) {
		return err
	}
	done, err := s.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer done()
	_, err = s.settleAll(ctx)
	return err
}

func (s *Service) followRollouts(ctx context.Context) error {
	watches, err := s.store.Watches(ctx)
	for _, watch := range watches {
		if watch.Settled {
			err = errors.Join(err, s.follow(ctx, watch))
		}
	}
	return err
}

func (s *Service) follow(ctx context.Context, watch store.Watch) error {
	backend, err := s.backend(watch.Cluster)
	if err != nil || !isLive(backend.Snapshot()) {
		return nil //nolint:nilerr // A cluster that is not served now may be again.
	}
	c, err := s.Change(ctx, watch.Change)
	if err != nil {
		return err
	}
	target, cluster := c.target(watch.Cluster), backend.Snapshot()
	rollout := target.Rollout
	if poller, polls := backend.(Poller); polls && target.operation != nil && !rollout.Takeover.Over() {
		rollout.Takeover = poll(ctx, poller, *target.operation)
	}
	predicted, began := *cmp.Or(target.reassessed, &target.Impact), target.Started
	if !target.Arrived.IsZero() {
		began = target.Arrived.Add(-rereadEvery - lookEvery) // The controllers saw it before Berth did.
	}
	for _, kind := range s.config.Kinds {
		rollout = kind.Follow(rollout, predicted, began, cluster, s.now())
	}
	if rollout.Takeover.Undo != "" {
		s.undoBroken(ctx, c, &rollout.Takeover)
	}
	rollout.Closed = rollout.Closed && rollout.Takeover.State != plan.Starting && rollout.Placement.State != plan.Starting && rollout.Takeover.Undo == ""
	if !rollout.AtRest() {
		rollout.Settled = time.Time{}
	} else if rollout.Settled.IsZero() {
		rollout.Settled = s.now()
	}
	return s.saveRollout(ctx, watch, rollout)
}

func poll(ctx context.Context, poller Poller, op operation) plan.Takeover {
	switch done, err := poller.Poll(ctx, op.Object, op.Handle); {
	case done && err != nil:
		return plan.Takeover{State: plan.Broken, Detail: err.Error()}
	case done:
		return plan.Takeover{State: plan.Confirmed, Detail: "The update of " + op.Object.String() + " has finished."}
	case err != nil:
		return plan.Takeover{State: plan.Starting, Detail: "Berth keeps asking. " + err.Error()}
	default:
		return plan.Takeover{State: plan.Starting, Detail: op.Object.String() + " is being updated."}
	}
}

// undoBroken reverts the documents that a program cannot run on. It leaves Undo set if it is worth trying again.
func (s *Service) undoBroken(ctx context.Context, c Change, takeover *plan.Takeover) {
	if c.Via == auth.Scheduler {
		takeover.Undo = "" // Undoing an undo would go round for ever.
		return
	}
	consent := Consent{Reason: takeover.Detail, AcknowledgeAll: true, Key: fmt.Sprintf("berth/undo/%d", c.ID)}
	undo, _, err := s.Apply(ctx, auth.Berth, Proposal{Revert: c.ID, undoKind: takeover.Undo}, consent)
	switch code := fault.CodeOf(err); {
	case code == fault.Unavailable, code == fault.Internal:
		return
	case err != nil:
		takeover.Detail += " Berth could not restore the previous settings: " + err.Error()
	case undo.Status == Failed:
		takeover.Detail += fmt.Sprintf(" Restoring the previous settings failed; see change %d.", undo.ID)
	case undo.Status == Exported:
		takeover.Detail += fmt.Sprintf(" Change %d has the previous settings, to commit.", undo.ID)
	case undo.ID != 0:
		takeover.Detail += fmt.Sprintf(" Berth restored the previous settings in change %d.", undo.ID)
	}
	takeover.Undo = ""
}

func (s *Service) saveRollout(ctx context.Context, watch store.Watch, rollout plan.Rollout) error {
	encoded := tree.Of(rollout)
	if encoded == watch.Rollout {
		return nil
	}
	return s.store.Update(ctx, func(tx store.Tx) error {
		if watch.Rollout = encoded; !rollout.Closed {
			return tx.PutWatch(ctx, watch)
		}
		body := tree.Of(rolledOut{Cluster: watch.Cluster, Rollout: rollout})
		return errors.Join(
			s.record(ctx, tx, note{change: watch.Change, actor: auth.Berth.Name, event: eventRollout, body: body}),
			tx.EndWatch(ctx, watch.Change, watch.Cluster))
	})
}
