package change

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/tree"
)

// Run settles interrupted changes, follows rollouts and makes the scheduled changes, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var jobs sync.WaitGroup
	every := func(period time.Duration, name string, job func(context.Context) error) {
		jobs.Go(func() {
			wait.UntilWithContext(ctx, func(ctx context.Context) {
				if err := job(ctx); err != nil && ctx.Err() == nil {
					s.config.Log.Error(name+" failed", "error", err)
				}
			}, period)
		})
	}
	every(250*time.Millisecond, "settling changes", s.settleInterrupted)
	every(500*time.Millisecond, "following rollouts", s.followRollouts)
	if !s.config.ReadOnly {
		every(2*time.Second, "renewing documents", (&scheduler{Service: s}).tick)
	}
	jobs.Wait()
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
	// Through a broken or partial view, every node would seem to have gone.
	cluster, err := s.Snapshot(watch.Cluster)
	if err != nil || !trusted(cluster) || len(cluster.Health.Blind) > 0 {
		return nil //nolint:nilerr // A cluster that is not served now may be again.
	}
	c, err := s.Change(ctx, watch.Change)
	if err != nil {
		return err
	}
	target := c.target(watch.Cluster)
	rollout := target.Rollout
	for _, kind := range s.config.Kinds {
		rollout = kind.Follow(rollout, target.Impact, c.Time, cluster, s.now())
	}
	return s.saveRollout(ctx, watch, rollout)
}

func (s *Service) saveRollout(ctx context.Context, watch store.Watch, rollout plan.Rollout) error {
	if tree.Of(rollout) == watch.Rollout {
		return nil
	}
	return s.store.Update(ctx, func(tx store.Tx) error {
		if watch.Rollout = tree.Of(rollout); !rollout.Closed {
			return tx.PutWatch(ctx, watch)
		}
		body := tree.Of(rolledOut{Cluster: watch.Cluster, Rollout: rollout})
		return errors.Join(
			tx.Append(ctx, s.now(), store.Event{Type: eventRollout, Actor: auth.Berth.Name, Change: watch.Change, Body: body}),
			tx.EndWatch(ctx, watch.Change, watch.Cluster))
	})
}
