package timeline

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
)

// Recorder turns one cluster's successive snapshots into its timeline.
type Recorder struct {
	Log
	// minute is that of the last sample, and peak the most Pending pods that it has.
	minute time.Time
	peak   int
	// nodes are those of the last look, by name. They are nil before the first.
	nodes     []string
	failures  map[snapshot.Event]bool
	workloads workloads
	unsaved   entries
}

// entries wait for a transaction.
type entries struct {
	samples    map[string]store.Sample // by pool
	replicas   []store.ReplicasAt
	happenings []store.Happening
}

// Recorder returns one that has seen nothing yet.
func (l Log) Recorder() *Recorder { return &Recorder{Log: l} }

// Look records what has happened since the last look, and takes a sample if this minute has none.
func (r *Recorder) Look(ctx context.Context, cluster *snapshot.Snapshot) error {
	if cluster.Health.State != snapshot.Live || !cluster.Sees("nodes") || !cluster.Sees("pods") {
		r.workloads.interrupted = true
		return nil
	}
	if err := r.workloads.load(ctx, r.Store, cluster.Cluster); err != nil {
		return fmt.Errorf("read the workloads' last counts: %w", err)
	}
	now, waiting := r.Now(), pendingPods(cluster)
	due := now.Truncate(time.Minute) != r.minute
	switch {
	case due:
		r.minute, r.peak, r.unsaved.samples = now.Truncate(time.Minute), waiting, sample(cluster, now)
	case waiting > r.peak:
		r.peak, r.unsaved.samples = waiting, peaks(cluster, now)
	}
	replicas, scalings := r.workloads.look(cluster, now, due)
	r.unsaved.replicas = append(r.unsaved.replicas, replicas...)
	r.unsaved.happenings = slices.Concat(r.unsaved.happenings, scalings, r.launches(cluster), r.failedLaunches(cluster))
	return r.save(ctx, cluster.Cluster)
}

// save keeps the entries for the next look if it fails, unless the disk has been full for so long that they would fill the memory.
func (r *Recorder) save(ctx context.Context, cluster string) error {
	e := r.unsaved
	if len(e.samples)+len(e.replicas)+len(e.happenings) == 0 {
		return nil
	}
	err := r.Store.Update(ctx, func(tx store.Tx) error { return e.write(ctx, tx, cluster) })
	if err == nil {
		r.unsaved = entries{}
	} else if len(e.replicas)+len(e.happenings) > mostHappenings {
		*r = Recorder{Log: r.Log}
	}
	return err
}

func (e entries) write(ctx context.Context, tx store.Tx, cluster string) error {
	for pool, s := range e.samples {
		for _, t := range tiers {
			if err := tx.AddSample(ctx, store.Series{Cluster: cluster, Subject: pool}, seconds(t.step), s); err != nil {
				return err
			}
		}
	}
	for _, r := range e.replicas {
		if err := tx.PutReplicas(ctx, cluster, r); err != nil {
			return err
		}
	}
	for _, h := range e.happenings {
		if err := tx.PutHappening(ctx, cluster, h); err != nil {
			return err
		}
	}
	return nil
}

func (r *Recorder) launches(cluster *snapshot.Snapshot) (found []store.Happening) {
	names := make([]string, 0, len(cluster.Nodes))
	for _, node := range cluster.Nodes {
		if node.Launching { // It will change its name.
			continue
		}
		names = append(names, node.Name)
		if _, known := slices.BinarySearch(r.nodes, node.Name); !known && r.nodes != nil {
			found = append(found, store.Happening{
				Time: node.Created.Unix(), Kind: string(Launch), Subject: node.Name, Pools: []string{node.Pool},
				Detail: strings.TrimSpace(node.InstanceType() + " " + node.CapacityType()),
			})
		}
	}
	r.nodes = names
	return found
}

// failedLaunches may repeat one after a restart, which then replaces itself.
func (r *Recorder) failedLaunches(cluster *snapshot.Snapshot) (found []store.Happening) {
	seen := map[snapshot.Event]bool{}
	for _, e := range cluster.LaunchFailures() {
		seen[*e] = true
		if !r.failures[*e] {
			found = append(found, store.Happening{
				Time: e.Time.Unix(), Kind: string(LaunchFailure), Subject: e.Pool + " " + e.Reason, Pools: []string{e.Pool}, Detail: e.Reason + ": " + e.Message,
			})
		}
	}
	r.failures = seen
	return found
}
