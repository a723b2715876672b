package removal

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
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
}

func (r *recorder) look(ctx context.Context) error {
	cluster, err := r.Changes.Planner.Snapshot(r.cluster)
	if err != nil {
		return err
	}
	underWay := sync.OnceValue(func() (changes []history.Change) {
		changes, err = r.Changes.History.UnderWay(ctx, r.cluster)
		return changes
	})
	r.unsaved = append(r.unsaved, r.tracker.Observe(cluster, r.Now(), func(node string) int64 { return driftedBy(underWay(), node) })...)
	// After the saving, so that a node is never in neither list.
	defer r.drains.set(r.cluster, r.tracker.Draining(cluster))
	if err != nil || len(r.unsaved) == 0 {
		return err
	}
	err = r.Add(ctx, r.cluster, r.unsaved)
	if err == nil {
		r.unsaved = nil
	}
	return err
}

// driftedBy prefers the latest change that made the node drift to one that only let it go.
func driftedBy(changes []history.Change, node string) (id int64) {
	for _, c := range slices.Backward(changes) {
		target := c.Targets[0]
		if slices.Contains(target.Impact.NodesReplaced, node) || slices.Contains(target.Impact.NodesMaybeReplaced, node) {
			return c.ID
		}
		if slices.ContainsFunc(target.Rollout.Nodes, func(n plan.NodeProgress) bool { return n.Name == node && n.State != plan.Kept }) {
			id = c.ID
		}
	}
	return id
}
