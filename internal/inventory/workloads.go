package inventory

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/snapshot"
)

// Workload is a row of the list of workloads.
type Workload struct {
	snapshot.WorkloadRef
	Pods     int `json:"pods"`
	Ready    int `json:"ready"`
	Pending  int `json:"pending"`
	Spot     int `json:"spot"`
	Restarts int `json:"restarts"`
	// CPU, in millicores, and Memory are what its pods request together.
	CPU    int64 `json:"cpu"`
	Memory int64 `json:"memory"`
}

// Count adds a pod, whose node is a spot node or not.
func (w *Workload) Count(pod *snapshot.Pod, spot bool) {
	w.count(pod, spot, pod.Requests[corev1.ResourceCPU], pod.Requests[corev1.ResourceMemory])
}

func (w *Workload) count(pod *snapshot.Pod, spot bool, cpu, memory int64) {
	w.Pods, w.Restarts, w.CPU, w.Memory = w.Pods+1, w.Restarts+int(pod.Restarts), w.CPU+cpu, w.Memory+memory
	if state := StateOf(pod); state == PodReady {
		w.Ready++
	} else if state == PodPending {
		w.Pending++
	}
	if spot {
		w.Spot++
	}
}

// tally sums up every workload: those that have pods, whatever their kind, and those that have none just now.
func tally(cluster *snapshot.Snapshot) map[snapshot.WorkloadRef]*Workload {
	type share struct {
		of          *Workload
		cpu, memory int64
	}
	all, shares := map[snapshot.WorkloadRef]*Workload{}, map[*snapshot.Shape]share{}
	named := func(ref snapshot.WorkloadRef) *Workload {
		if all[ref] == nil {
			all[ref] = &Workload{WorkloadRef: ref}
		}
		return all[ref]
	}
	count := func(pods []*snapshot.Pod, spot bool) {
		for _, pod := range pods {
			s, known := shares[pod.Shape]
			if !known {
				s = share{named(cluster.WorkloadOf(pod)), pod.Requests[corev1.ResourceCPU], pod.Requests[corev1.ResourceMemory]}
				if !pod.Solitary() {
					shares[pod.Shape] = s
				}
			}
			s.of.count(pod, spot, s.cpu, s.memory)
		}
	}
	count(cluster.Pending, false)
	for _, node := range cluster.Nodes {
		count(node.Pods, node.Spot())
	}
	for w := range cluster.AllWorkloads() {
		named(snapshot.WorkloadRef{Namespace: w.Namespace, Kind: w.Kind, Name: w.Name})
	}
	return all
}

var workloadColumns = columns[*Workload]{
	"name":     func(a, b *Workload) int { return a.Compare(b.WorkloadRef) },
	"pods":     func(a, b *Workload) int { return cmp.Compare(a.Pods, b.Pods) },
	"pending":  func(a, b *Workload) int { return cmp.Compare(a.Pending, b.Pending) },
	"spot":     func(a, b *Workload) int { return cmp.Compare(a.Spot, b.Spot) },
	"restarts": func(a, b *Workload) int { return cmp.Compare(a.Restarts, b.Restarts) },
	"cpu":      func(a, b *Workload) int { return cmp.Compare(a.CPU, b.CPU) },
	"memory":   func(a, b *Workload) int { return cmp.Compare(a.Memory, b.Memory) },
}

var workloadStates = states[*Workload]{
	string(PodReady):   func(w *Workload) bool { return w.Pods > 0 && w.Ready == w.Pods },
	string(PodPending): func(w *Workload) bool { return w.Pending > 0 },
	string(PodUnready): func(w *Workload) bool { return w.Ready < w.Pods },
}

// WorkloadStates are those that workloads can be filtered by: all of its pods are ready, or some are pending or not ready.
var WorkloadStates = []PodState{PodReady, PodPending, PodUnready}

// Workloads lists them.
func Workloads(cluster *snapshot.Snapshot, q Query) (List[Workload], error) {
	order, orderErr := workloadColumns.order(q.Sort)
	inState, stateErr := workloadStates.test(q.State)
	if err := cmp.Or(orderErr, stateErr); err != nil {
		return List[Workload]{}, err
	}
	text := patternOf(q.Text)
	matching := func(yield func(*Workload) bool) {
		for _, w := range tally(cluster) {
			wanted := is(q.Namespace, w.Namespace) && (q.Kind == "" || strings.EqualFold(q.Kind, w.Kind)) && text.matches(w.Namespace, w.Name)
			if wanted && inState(w) && !yield(w) {
				return
			}
		}
	}
	return pageOf(matching, q.Page, order, func(w *Workload) Workload { return *w }), nil
}
