package timeline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
)

// workloads follows a cluster's. There are too many to sample, so a count is written only when it differs from the last.
type workloads struct {
	// all is nil until it has been loaded.
	all map[snapshot.WorkloadRef]*followed
	// looks counts them, so that a workload that has gone can be told.
	looks int32
	// last is the time of the last one.
	last time.Time
	// interrupted is set until the first look after a time without any.
	interrupted bool
}

type followed struct {
	written store.Replicas
	look    int32
	// size is what it was asked to have at the last look, and base before this minute, or before it last turned round.
	size, base int32
	// scaled is when it moved far from its base; 0 if it has not.
	scaled int64
	// poolless is its latest scaling while that names no pool: a new workload may not have made a pod yet.
	poolless *store.Happening
}

func (w *workloads) load(ctx context.Context, db *store.Store, cluster string) error {
	if w.all != nil {
		return nil
	}
	latest, err := db.LatestReplicas(ctx, cluster)
	if err != nil {
		return err
	}
	w.all, w.interrupted = make(map[snapshot.WorkloadRef]*followed, len(latest)), true
	for _, r := range latest {
		w.all[snapshot.ParseWorkloadRef(r.Workload)] = &followed{written: r.Replicas}
	}
	return nil
}

// look returns the counts to write: all that differ if a sample is due, and otherwise those with more Pending pods or fewer Ready ones.
func (w *workloads) look(cluster *snapshot.Snapshot, now time.Time, due bool) (replicas []store.ReplicasAt, scalings []store.Happening) {
	w.looks++
	note := func(ref snapshot.WorkloadRef, f *followed, counts store.Replicas, size int32) {
		if counts != f.written && (due || counts.Pending > f.written.Pending || counts.Ready < f.written.Ready) {
			f.written, replicas = counts, append(replicas, store.ReplicasAt{Workload: ref.String(), Time: now.Unix(), Replicas: counts})
		}
		if w.interrupted { // When it changed is not known.
			f.size = size
		}
		turned := size != f.size && (size > f.size) != (f.size > f.base)
		if due || turned || w.interrupted {
			f.base, f.scaled = f.size, 0
		}
		if size != f.size && large(f.base, size) && snapshot.BareKind(ref.Kind) != snapshot.DaemonSetKind {
			f.scaled = cmp.Or(f.scaled, firstPodSince(cluster, ref, w.last), now.Unix())
			f.poolless = &store.Happening{Time: f.scaled, Kind: string(Scaling), Subject: ref.String(), Detail: fmt.Sprintf("From %d to %d replicas.", f.base, size)}
		}
		if f.poolless != nil {
			scaling := *f.poolless
			scaling.Pools = poolsOf(cluster, ref)
			scalings = append(scalings, scaling)
			if counts.Ready+counts.Pending > 0 || size == 0 || now.Sub(moment(scaling.Time)) > time.Minute {
				f.poolless = nil
			}
		}
		f.size, f.look = size, w.looks
	}
	for t := range cluster.Tallies() {
		if t.Kind == snapshot.PodKind {
			continue
		}
		if w.all[t.WorkloadRef] == nil {
			w.all[t.WorkloadRef] = &followed{}
		}
		size := sizeOf(cluster, t)
		note(t.WorkloadRef, w.all[t.WorkloadRef], store.Replicas{Wanted: size, Ready: int32(t.Ready), Pending: int32(t.Pending)}, size)
	}
	for ref, f := range w.all {
		if f.look == w.looks {
			continue
		}
		note(ref, f, store.Replicas{}, 0)
		if f.written == (store.Replicas{}) {
			delete(w.all, ref)
		}
	}
	w.interrupted, w.last = false, now
	return replicas, scalings
}

// sizeOf goes by the spec where there is one, so that a rollout's surge is no scaling.
func sizeOf(cluster *snapshot.Snapshot, t *snapshot.Tally) int32 {
	if w := cluster.Workload(t.Kind, t.Namespace, t.Name); w != nil && w.Replicas >= 0 {
		return w.Replicas
	}
	return int32(t.Pods)
}

// large is by 5 replicas and a quarter, or by 50.
func large(from, to int32) bool {
	by := max(from, to) - min(from, to)
	return by >= 50 || by >= 5 && 4*by >= from
}

// firstPodSince dates a scale-up better than the look that finds it, which may come after the launches that it causes. It is 0 without a new pod.
func firstPodSince(cluster *snapshot.Snapshot, ref snapshot.WorkloadRef, since time.Time) (first int64) {
	for pod := range cluster.PodsIn(ref.Namespace) {
		if pod.CreatedUnix >= since.Unix() && cluster.Owns(ref, pod) {
			first = min(cmp.Or(first, pod.CreatedUnix), pod.CreatedUnix)
		}
	}
	return first
}

// poolsOf lists those that a workload's pods are in, or wait for.
func poolsOf(cluster *snapshot.Snapshot, ref snapshot.WorkloadRef) []string {
	pools := pending.ByPool(cluster, pending.Query{Workload: ref})
	for pod := range cluster.PodsIn(ref.Namespace) {
		if pod.Node != "" && cluster.Owns(ref, pod) {
			pools[cluster.Node(pod.Node).Pool]++
		}
	}
	delete(pools, "")
	return slices.Sorted(maps.Keys(pools))
}
