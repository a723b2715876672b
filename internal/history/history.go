// Package history records what happens to each change as events, and derives all else from them: its status, searches, exports and an object's past.
package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
)

// Log is history: it appends a change's events, and derives all else from them. It implements planner.Records.
type Log struct {
	Store *store.Store
	// Clusters returns those that are served.
	Clusters func() []*snapshot.Snapshot
	// Announce has news of changes left in the store's outbox.
	Announce bool
	// Departed, if set, says why someone could no longer make changes. It is empty if they could.
	Departed func(context.Context, auth.Actor) (string, error)
	Now      func() time.Time
}

// Change returns one change.
func (l *Log) Change(ctx context.Context, id int64) (Change, error) {
	changes, err := l.changes(ctx, id, id)
	return only(id, changes, err)
}

// ReadChange is Change for a transaction, which has to see its own writes.
func ReadChange(ctx context.Context, r store.Reader, id int64) (Change, error) {
	changes, err := readChanges(ctx, r, id, id)
	return only(id, changes, err)
}

func only(id int64, changes []Change, err error) (Change, error) {
	if err != nil {
		return Change{}, err
	}
	if len(changes) == 0 {
		return Change{}, fault.New(fault.NotFound, "There is no change %d. Look for it under History.", id)
	}
	return changes[0], nil
}

// ChangeWithKey returns the change that was made with a ApplyOptions.Key, or a zero one.
func (l *Log) ChangeWithKey(ctx context.Context, key string) (Change, error) {
	id, err := l.Store.ChangeWithKey(ctx, key)
	if err != nil || id == 0 {
		return Change{}, err
	}
	return l.Change(ctx, id)
}

// UnderWay returns the changes that are still being applied or watched in a cluster, oldest first.
func (l *Log) UnderWay(ctx context.Context, cluster string) ([]Change, error) {
	watches, err := l.Store.Watches(ctx)
	if err != nil {
		return nil, err
	}
	return lists.TryMap(lists.Filter(watches, func(w store.Watch) bool { return w.Cluster == cluster }), func(w store.Watch) (Change, error) {
		c, err := l.Change(ctx, w.Change)
		c.Targets = []Target{*c.In(cluster)}
		return c, err
	})
}

// Open returns the changes that have waves to come, wait for approval, or have broken glass to review, oldest first.
func (l *Log) Open(ctx context.Context) ([]Change, error) {
	changes, err := ReadOpen(ctx, l.Store.Reader)
	if err != nil {
		return nil, err
	}
	return changes, l.markDeparted(ctx, changes)
}

// ReadOpen is Open for a transaction, and does not ask who has departed.
func ReadOpen(ctx context.Context, r store.Reader) ([]Change, error) {
	ids, err := r.OpenChanges(ctx)
	changes, readErr := readEach(ctx, r, ids)
	return changes, cmp.Or(err, readErr)
}

// ReadUnsettled returns the changes with a write whose outcome is not recorded: it is under way, or its answer was lost.
func ReadUnsettled(ctx context.Context, r store.Reader) ([]Change, error) {
	watches, err := r.Watches(ctx)
	unsettled := lists.Filter(watches, func(w store.Watch) bool { return !w.Settled })
	changes, readErr := readEach(ctx, r, slices.Compact(lists.Map(unsettled, func(w store.Watch) int64 { return w.Change })))
	return changes, cmp.Or(err, readErr)
}

func readEach(ctx context.Context, r store.Reader, ids []int64) ([]Change, error) {
	return lists.TryMap(ids, func(id int64) (Change, error) { return ReadChange(ctx, r, id) })
}

// changes adds, to what their own events say, what others' do.
func (l *Log) changes(ctx context.Context, first, last int64) ([]Change, error) {
	changes, err := readChanges(ctx, l.Store.Reader, first, last)
	if err != nil {
		return nil, err
	}
	reverts, err := l.Store.FacetsBetween(ctx, revertsFacet, sortable(first), sortable(last+1))
	if err != nil {
		return nil, err
	}
	for _, revert := range reverts {
		if i := slices.IndexFunc(changes, func(c Change) bool { return sortable(c.ID) == revert.Value }); i >= 0 {
			changes[i].RevertedBy = revert.Change
		}
	}
	return changes, l.markDeparted(ctx, changes)
}

func (l *Log) markDeparted(ctx context.Context, changes []Change) (err error) {
	for i, c := range changes {
		if c.Approval != Requested || l.Departed == nil {
			continue
		}
		changes[i].Departed, err = l.Departed(ctx, c.requester.actor())
		if err != nil {
			return err
		}
	}
	return nil
}

func readChanges(ctx context.Context, r store.Reader, first, last int64) ([]Change, error) {
	// Watches first: one that ends between the two reads has left its rollout in the events.
	watches, err := r.WatchesOf(ctx, first, last)
	if err != nil {
		return nil, err
	}
	events, err := r.ChangeEvents(ctx, first, last)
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
		if i < 0 || changes[i].In(watch.Cluster).Rollout.Closed {
			continue
		}
		changes[i].In(watch.Cluster).Rollout, err = decode[plan.Rollout](string(watch.Rollout), watch.Rollout)
		if err != nil {
			return nil, fmt.Errorf("read the rollout of change %d: %w", watch.Change, err)
		}
	}
	return changes, nil
}
