package pending

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// unmade has the replicas that a workload makes only once its Pending pods run, under the newest of those.
// A rollout and a StatefulSet both hold some back, and a fix has to have room for them too.
type unmade map[*snapshot.Pod][]*snapshot.Pod

// mostUnmade bounds the cost. A workload that would pass it is left out.
const mostUnmade = 2000

func findUnmade(cluster *snapshot.Snapshot) unmade {
	waiting := map[snapshot.WorkloadRef][]*snapshot.Pod{}
	for _, pod := range cluster.Pending {
		if kind := pod.Owner.Kind; !pod.Terminating && (kind == snapshot.DeploymentKind || kind == snapshot.StatefulSetKind) {
			ref := cluster.WorkloadOf(pod)
			waiting[ref] = append(waiting[ref], pod)
		}
	}
	placed := map[snapshot.WorkloadRef]int{}
	for tally := range cluster.Tallies() {
		if waiting[tally.WorkloadRef] != nil {
			placed[tally.WorkloadRef] = tally.Pods - tally.Pending
		}
	}
	all, total := unmade{}, 0
	for _, ref := range slices.SortedFunc(maps.Keys(waiting), snapshot.WorkloadRef.Compare) {
		pods, w := waiting[ref], cluster.Workload(ref.Kind, ref.Namespace, ref.Name)
		if w == nil {
			continue
		}
		newest := slices.MaxFunc(pods, func(a, b *snapshot.Pod) int { return cmp.Compare(a.CreatedUnix, b.CreatedUnix) })
		// Those of an earlier ReplicaSet are replaced without ever running.
		current := lists.Filter(pods, func(pod *snapshot.Pod) bool { return pod.Controller == newest.Controller })
		count := int(w.Replicas) - placed[ref] - len(current)
		if count <= 0 || total+count > mostUnmade {
			continue
		}
		total += count
		for i := range count {
			next := *newest
			next.Name = fmt.Sprint(newest.Name, "+", i)
			all[newest] = append(all[newest], withSoundClaims(cluster, &next))
		}
	}
	return all
}

// following lists the replicas that come after some pods.
func (u unmade) following(pods []*snapshot.Pod) (replicas []*snapshot.Pod) {
	for _, pod := range pods {
		replicas = append(replicas, u[pod]...)
	}
	return replicas
}
