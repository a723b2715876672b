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
	Zone     string               `json:"zone,omitempty"`
	State    PodState             `json:"state"`
	Restarts int32                `json:"restarts"`
	// Requests has CPU in millicores.
	Requests snapshot.Resources `json:"requests"`
	Created  time.Time          `json:"created"`
}

// PodState sums a pod up.
type PodState string

// The states of a pod.
const (
	PodReady       PodState = "ready"
	PodPending     PodState = "pending"
	PodUnready     PodState = "not-ready"
	PodCrashing    PodState = "crashing"
	PodTerminating PodState = "terminating"
)

// PodStates lists them.
var PodStates = []PodState{PodReady, PodPending, PodUnready, PodCrashing, PodTerminating}

// StateOf sums a pod up.
func StateOf(pod *snapshot.Pod) PodState {
	switch {
	case pod.Terminating:
		return PodTerminating
	case pod.Node == "":
		return PodPending
	case pod.BackingOff:
		return PodCrashing
	case pod.Ready:
		return PodReady
	default:
		return PodUnready
	}
}

var podColumns = columns[*snapshot.Pod]{
	"name": func(a, b *snapshot.Pod) int {
		if order := strings.Compare(a.Namespace, b.Namespace); order != 0 {
			return order
		}
		return strings.Compare(a.Name, b.Name)
	},
	"node":     func(a, b *snapshot.Pod) int { return strings.Compare(a.Node, b.Node) },
	"restarts": func(a, b *snapshot.Pod) int { return cmp.Compare(a.Restarts, b.Restarts) },
	"age":      func(a, b *snapshot.Pod) int { return b.Created.Compare(a.Created) },
	"cpu": func(a, b *snapshot.Pod) int {
		return cmp.Compare(a.Requests[corev1.ResourceCPU], b.Requests[corev1.ResourceCPU])
	},
}

var podStates = func() states[*snapshot.Pod] {
	all := states[*snapshot.Pod]{}
	for _, state := range PodStates {
		all[string(state)] = func(pod *snapshot.Pod) bool { return StateOf(pod) == state }
	}
	return all
}()

// Pods lists them, Pending ones included.
func Pods(cluster *snapshot.Snapshot, q Query) (List[Pod], error) {
	order, orderErr := podColumns.order(q.Sort)
	inState, stateErr := podStates.test(q.State)
	if err := cmp.Or(orderErr, stateErr); err != nil {
		return List[Pod]{}, err
	}
	text, anyWorkload := patternOf(q.Text), q.Workload == snapshot.WorkloadRef{}
	matching := func(yield func(*snapshot.Pod) bool) {
		offer := func(pods []*snapshot.Pod) bool {
			for _, pod := range pods {
				wanted := is(q.Namespace, pod.Namespace) && (anyWorkload || cluster.Owns(q.Workload, pod)) && text.matches(pod.Namespace, pod.Name)
				if wanted && inState(pod) && !yield(pod) {
					return false
				}
			}
			return true
		}
		if q.Node+q.Pool+q.Zone == "" && !offer(cluster.Pending) {
			return
		}
		for _, node := range cluster.Nodes {
			if q.covers(node) && !offer(node.Pods) {
				return
			}
		}
	}
	return pageOf(matching, q.Page, order, func(pod *snapshot.Pod) Pod { return podRow(cluster, pod) }), nil
}

func podRow(cluster *snapshot.Snapshot, pod *snapshot.Pod) Pod {
	row := Pod{
		Name: pod.Name, Workload: cluster.WorkloadOf(pod), Node: pod.Node, State: StateOf(pod),
		Restarts: pod.Restarts, Requests: pod.Requests, Created: pod.Created,
	}
	if node := cluster.Node(pod.Node); node != nil {
		row.Zone = node.Zone()
	}
	return row
}
