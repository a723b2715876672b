// Package timeline answers "what happened last night?". It samples each cluster, and sets the samples beside the events of the same time.
package timeline

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/store"
)

// Retention is how far back the timeline goes.
const Retention = removal.Retention

const day = 24 * time.Hour

// tier keeps samples at one step for some time.
type tier struct{ step, kept time.Duration }

var tiers = []tier{{time.Minute, 2 * day}, {10 * time.Minute, 8 * day}, {time.Hour, Retention}}

// These bound the database.
const (
	mostPools      = 100       // of a cluster, in one sample
	mostHappenings = 200_000   // of a cluster
	mostReplicas   = 1_000_000 // of all clusters, beside one for each workload
)

// lookEvery is for events and for peaks of Pending pods, which a sample a minute would miss.
const lookEvery = 5 * time.Second

// Log is the timelines of all clusters.
type Log struct {
	Store *store.Store
	Now   func() time.Time
}

// Run records and prunes until ctx ends.
func (l Log) Run(ctx context.Context, clusters *planner.Planner, log *slog.Logger) {
	every := func(period time.Duration, job string, do func() error) {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if err := do(); err != nil && ctx.Err() == nil {
				log.Error(job+" failed", "error", err)
			}
		}, period)
	}
	var jobs sync.WaitGroup
	defer jobs.Wait()
	for _, name := range clusters.Clusters() {
		r := l.Recorder()
		jobs.Go(func() {
			every(lookEvery, "recording the timeline of "+name, func() error {
				cluster, _ := clusters.Snapshot(name) // It is served.
				return r.Look(ctx, cluster)
			})
		})
	}
	every(time.Hour, "pruning the timeline", l.Pruner(ctx))
}

// Pruner returns a job that thins what has aged since it last ran, and forgets what is too old or too much.
func (l Log) Pruner(ctx context.Context) func() error {
	thinned := int64(0)
	return func() error {
		now := l.Now()
		aged := store.Span{From: thinned, To: now.Add(-tiers[0].kept).Truncate(time.Hour).Unix(), Step: seconds(time.Hour)}
		oldest := now.Add(-Retention).Unix()
		err := l.Store.Update(ctx, func(tx store.Tx) error {
			clusters, err := tx.SampledClusters(ctx)
			for _, cluster := range clusters {
				err = errors.Join(err, tx.PruneHappenings(ctx, cluster, oldest, mostHappenings))
			}
			for _, t := range tiers {
				err = errors.Join(err, tx.PruneSamples(ctx, seconds(t.step), now.Add(-t.kept-t.step).Unix()))
			}
			return errors.Join(err, tx.ThinReplicas(ctx, aged), tx.PruneReplicas(ctx, oldest, mostReplicas), tx.PruneSeries(ctx))
		})
		if err == nil {
			thinned = aged.To
		}
		return err
	}
}

func seconds(d time.Duration) int64 { return int64(d / time.Second) }

func moment(unix int64) time.Time { return time.Unix(unix, 0).UTC() }
