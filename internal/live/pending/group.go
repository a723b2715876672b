package pending

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// group is pods that every pool must judge alike.
type group struct {
	pods      []*snapshot.Pod
	oldest    *snapshot.Pod
	workloads map[snapshot.WorkloadRef]bool
	// outdated is zero unless they have their runtime class's old values.
	outdated runtimeclass.OutdatedPod
}

// example is the pod to judge. What is in the way of an outdated one matters less than what is in the way of its successor.
func (g *group) example(cluster *snapshot.Snapshot) *snapshot.Pod {
	if g.outdated.Pod == nil {
		return withSoundClaims(cluster, g.oldest)
	}
	next := *g.oldest
	next.Shape = g.outdated.Next
	return withSoundClaims(cluster, &next)
}

// likeness is equal for the pods of a group.
type likeness struct {
	asks, volumes, awaits string
	gated, perNode        bool
	// owner is set where there are volumes, since the answer then names the pods' own claims.
	owner snapshot.WorkloadRef
	// These are empty unless the pods are outdated.
	nextAsks, note string
}

// groupAlike returns the largest group first.
func groupAlike(cluster *snapshot.Snapshot, q Query) (groups []*group) {
	q.Workload = cluster.Resolve(q.Workload)
	asks, byLikeness := map[*snapshot.Shape]string{}, map[likeness]*group{}
	pods := lists.Filter(cluster.Pending, func(pod *snapshot.Pod) bool {
		return !pod.Terminating && (q.Namespace == "" || pod.Namespace == q.Namespace) && (q.Workload.Name == "" || cluster.Owns(q.Workload, pod))
	})
	outdated := map[*snapshot.Pod]runtimeclass.OutdatedPod{}
	if slices.ContainsFunc(pods, func(pod *snapshot.Pod) bool { return pod.RuntimeClass != "" }) { // It reads every pod of the cluster.
		for _, pod := range runtimeclass.Outdated(cluster) {
			outdated[pod.Pod] = pod
		}
	}
	for _, pod := range pods {
		if asks[pod.Shape] == "" {
			asks[pod.Shape] = asksOf(pod.Shape)
		}
		key := likeness{asks: asks[pod.Shape], volumes: volumesOf(cluster, pod), awaits: awaitedScheduler(pod), gated: gated(pod), perNode: pod.PerNode()}
		if key.volumes != "" {
			key.owner = cluster.WorkloadOf(pod)
		}
		old, isOutdated := outdated[pod]
		if isOutdated {
			key.nextAsks, key.note = asksOf(old.Next), outdatedNote(old)
		}
		g := byLikeness[key]
		if g == nil {
			g = &group{oldest: pod, workloads: map[snapshot.WorkloadRef]bool{}, outdated: old}
			byLikeness[key], groups = g, append(groups, g)
		}
		g.pods = append(g.pods, pod)
		if pod.Created().Before(g.oldest.Created()) {
			g.oldest = pod
		}
		g.workloads[cluster.WorkloadOf(pod)] = true
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(len(b.pods), len(a.pods)) })
	return groups
}

// asksOf encodes what a shape asks of a node. Shapes differ in more than that: each pod of a StatefulSet has its own.
func asksOf(shape *snapshot.Shape) string {
	spec := corev1.PodSpec{NodeSelector: shape.NodeSelector, Affinity: shape.Affinity, Tolerations: shape.Tolerations, TopologySpreadConstraints: shape.Spread}
	if a := shape.Affinity; len(shape.Spread) > 0 || a != nil && (a.PodAffinity != nil || a.PodAntiAffinity != nil) {
		spec.Hostname, spec.Subdomain = shape.Controller.Name, shape.Namespace // A rule about other pods depends on who has it.
	}
	encoded, _ := spec.Marshal() // Generated marshallers do not fail.
	for _, name := range slices.Sorted(maps.Keys(shape.Requests)) {
		encoded = strconv.AppendInt(append(append(encoded, name...), '='), shape.Requests[name], 10)
	}
	encoded = strconv.AppendBool(encoded, shape.UsesDevices)
	return string(strconv.AppendInt(encoded, int64(min(shape.Priority, 0)), 10)) // The autoscaler adds no node for a very low priority.
}

// sought lists the Pending pods of the whole cluster that an autoscaler looks for a node for.
func sought(cluster *snapshot.Snapshot) []*snapshot.Pod {
	return lists.Filter(cluster.Pending, func(pod *snapshot.Pod) bool {
		return !pod.Terminating && !pod.PerNode() && !gated(pod) && awaitedScheduler(pod) == "" && withSoundClaims(cluster, pod) == pod
	})
}
