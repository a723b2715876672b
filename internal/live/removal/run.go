package removal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/store"
)

// lookEvery is well below the time that a drain takes, so that a node is seen with its reason for going.
const lookEvery = 250 * time.Millisecond

// Run records and prunes removals until ctx ends.
func (l Log) Run(ctx context.Context, log *slog.Logger) {
	report := func(job string, err error) {
		if err != nil && ctx.Err() == nil {
			log.Error(job+" failed", "error", err)
		}
	}
	var jobs sync.WaitGroup
	defer jobs.Wait()
	for _, cluster := range l.Changes.Planner.Clusters() {
		r := &recorder{Log: l, cluster: cluster}
		jobs.Go(func() {
			wait.UntilWithContext(ctx, func(ctx context.Context) { report("recording node removals in "+cluster, r.look(ctx)) }, lookEvery)
		})
	}
	wait.UntilWithContext(ctx, func(ctx context.Context) { report("pruning node removals", l.Prune(ctx)) }, time.Hour)
}

type recorder struct {
	Log
	cluster string
	tracker Tracker
	unsaved []Removal
	// saved are the drains as the database has them, by node. It is nil until they have been read.
	saved map[string]Drain
	// head is the last entry of history that the unblamed removals were checked against.
	head int64
}

func (r *recorder) look(ctx context.Context) error {
	cluster, err := r.Changes.Planner.Snapshot(r.cluster)
	if err != nil {
		return err
	}
	if r.saved == nil {
		if err := r.resume(ctx); err != nil {
			return err
		}
	}
	var readErr error
	suspects := sync.OnceValue(func() (changes []history.Change) {
		changes, readErr = r.suspects(ctx)
		return changes
	})
	blame := func(node string) int64 { return driftedBy(suspects(), node) }
	head, headErr := r.Store.LastSeq(ctx) // Before the suspects are read, so that a later entry is never taken as seen.
	r.unsaved = append(r.unsaved, r.tracker.Observe(cluster, r.Now(), blame)...)
	// After the saving, so that a node is never in neither list.
	defer func() { r.drains.set(r.cluster, r.tracker.Draining()) }()
	if err := r.save(ctx); err != nil {
		return err
	}
	if headErr == nil && head != r.head {
		r.tracker.Blame(blame)
		err = r.blameGone(ctx, blame)
	}
	err = errors.Join(err, headErr, readErr)
	r.head = head
	if err != nil {
		r.head = 0
	}
	return err
}

func (r *recorder) resume(ctx context.Context) error {
	states, err := r.Store.Drains(ctx, r.cluster)
	drains, decodeErr := lists.TryMap(states, func(state string) (Drain, error) { return tree.As[Drain](tree.Value(state)) })
	if err := errors.Join(err, decodeErr); err != nil {
		return fmt.Errorf("read the drains under way: %w", err)
	}
	r.tracker.Resume(drains)
	r.saved = r.tracker.Drains()
	return nil
}

// save writes in one transaction, so that a node which has gone is not taken up again as draining after a crash.
func (r *recorder) save(ctx context.Context) error {
	drains := r.tracker.Drains()
	if len(r.unsaved) == 0 && reflect.DeepEqual(drains, r.saved) {
		return nil
	}
	err := r.Store.Update(ctx, func(tx store.Tx) error {
		err := add(ctx, tx, r.cluster, r.unsaved)
		for node := range r.saved {
			_, underWay := drains[node]
			if err == nil && !underWay {
				err = tx.DeleteDrain(ctx, r.cluster, node)
			}
		}
		for node, drain := range drains {
			if err == nil && !reflect.DeepEqual(drain, r.saved[node]) {
				err = tx.PutDrain(ctx, r.cluster, node, string(tree.Of(drain)))
			}
		}
		return err
	})
	if err == nil {
		r.unsaved, r.saved = nil, drains
	}
	return err
}
