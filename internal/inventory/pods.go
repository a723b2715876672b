package inventory

import (
	"cmp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/snapshot"
)

// Pod is a row of the list of pods.
type Pod struct {
	Name     string               `json:"name"`
	Workload snapshot.WorkloadRef `json:"workload"`
	Node     string               `json:"node,omitempty"`
	// Orphan is set if Berth sees no such node.
	Orphan   bool              `json:"orphan,omitempty"`
	Zone     string            `json:"zone,omitempty"`
	State    snapshot.PodState `json:"state"`
	Restarts int32             `json:"restarts"`
	// Requests has CPU in millicores.
	Requests snapshot.Resources `json:"requests"`
	Created  time.Time          `json:"created"`
}

func podColumns() columns[*snapshot.Pod] {
	// A shape's requests are several cache misses away.
	cpus := map[*snapshot.Shape]int64{}
	cpu := func(pod *snapshot.Pod) int64 {
		amount, known := cpus[pod.Shape]
		if !known {
			amount = pod.Requests[corev1.ResourceCPU]
			cpus[pod.Shape] = amount
		}
		return amount
	}
	return columns[*snapshot.Pod]{
		"name": func(a, b *snapshot.Pod) int {
			if order := strings.Compare(a.Namespace, b.Namespace); order != 0 {
				return order
			}
			return strings.Compare(a.Name, b.Name)
		},
		"node":     func(a, b *snapshot.Pod) int { return strings.Compare(a.Node, b.Node) },
		"restarts": func(a, b *snapshot.Pod) int { return cmp.Compare(a.Restarts, b.Restarts) },
		"age":      func(a, b *snapshot.Pod) int { return b.Created().Compare(a.Created()) },
		"cpu":      func(a, b *snapshot.Pod) int { return cmp.Compare(cpu(a), cpu(b)) },
	}
}

var podStates = func() states[*snapshot.Pod] {
	all := states[*snapshot.Pod]{}
	for _, state := range snapshot.PodStates {
		all[string(state)] = func(pod *snapshot.Pod) bool { return pod.State() == state }
	}
	return all
}()

// Pods lists them, Pending ones included.
func Pods(cluster *snapshot.Snapshot, q Query) (List[Pod], error) {
	var batches [][]*snapshot.Pod
	if q.Node+q.Pool+q.Zone == "" {
		batches = append(batches, cluster.Pending, cluster.Orphans)
	}
	for _, node := range cluster.Nodes {
		if q.covers(node) {
			batches = append(batches, node.Pods)
		}
	}
	return PodsAmong(cluster, q, batches...)
}

// PodsAmong lists some pods that have been found already, wherever they are.
func PodsAmong(cluster *snapshot.Snapshot, q Query, batches ...[]*snapshot.Pod) (List[Pod], error) {
	order, orderErr := podColumns().order(q.Sort)
	inState, stateErr := podStates.test(q.State)
	if err := cmp.Or(orderErr, stateErr); err != nil {
		return List[Pod]{}, err
	}
	text, anyWorkload := patternOf(q.Text), q.Workload == snapshot.WorkloadRef{}
	everyPod := anyWorkload && q.Namespace == "" && text == pattern{}
	matching := func(yield func(*snapshot.Pod) bool) {
		for _, pods := range batches {
			for _, pod := range pods {
				wanted := everyPod ||
					is(q.Namespace, pod.Namespace) && (anyWorkload || cluster.Owns(q.Workload, pod)) && text.matches(pod.Namespace, pod.Name)
				if wanted && inState(pod) && !yield(pod) {
					return
				}
			}
		}
	}
	return pageOf(matching, q.Page, order, func(pod *snapshot.Pod) Pod { return podRow(cluster, pod) }), nil
}

func podRow(cluster *snapshot.Snapshot, pod *snapshot.Pod) Pod {
	row := Pod{
		Name: pod.Name, Workload: cluster.WorkloadOf(pod), Node: pod.Node, State: pod.State(),
		Restarts: pod.Restarts, Requests: pod.Requests, Created: pod.Created(),
	}
	if node := cluster.Node(pod.Node); node != nil {
		row.Zone = node.Zone()
	} else {
		row.Orphan = pod.Node != ""
	}
	return row
}
