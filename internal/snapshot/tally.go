package snapshot

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Tally sums the pods of a workload.
type Tally struct {
	WorkloadRef
	Pods     int `json:"pods"`
	Ready    int `json:"ready"`
	Pending  int `json:"pending"`
	Spot     int `json:"spot"`
	Restarts int `json:"restarts"`
	// Missing counts the replicas for which there is no pod at all.
	Missing int `json:"missing"`
	// CPU, in millicores, and Memory are what its pods request together.
	CPU    int64 `json:"cpu"`
	Memory int64 `json:"memory"`
}

// Wanted is how many pods there should be, or are if there are more.
func (t *Tally) Wanted() int { return t.Pods + t.Missing }

// Against counts the replicas that a workload wants beyond the pods counted.
func (t *Tally) Against(w *Workload) { t.Missing = max(0, int(w.Replicas)-t.Pods) }

// Count adds a pod, whose node is a spot node or not.
func (t *Tally) Count(pod *Pod, spot bool) { t.add(tallyOf(pod, spot), 1) }

func tallyOf(pod *Pod, spot bool) Tally {
	one := func(applies bool) int {
		if applies {
			return 1
		}
		return 0
	}
	return Tally{
		Pods: 1, Ready: one(pod.State() == PodReady), Pending: one(pod.State() == PodPending), Spot: one(spot), Restarts: int(pod.Restarts),
		CPU: pod.Requests[corev1.ResourceCPU], Memory: pod.Requests[corev1.ResourceMemory],
	}
}

func (t *Tally) add(other Tally, sign int) {
	t.Pods += sign * other.Pods
	t.Ready += sign * other.Ready
	t.Pending += sign * other.Pending
	t.Spot += sign * other.Spot
	t.Restarts += sign * other.Restarts
	t.CPU += int64(sign) * other.CPU
	t.Memory += int64(sign) * other.Memory
}

// Tallies yields every workload, in no order: those that have pods, whatever their kind, and those that have none just now.
func (s *Snapshot) Tallies() iter.Seq[*Tally] {
	return func(yield func(*Tally) bool) {
		// A workload can change while its pods do not, so what depends on it is worked out only here.
		others, short := recount{}, make([]bool, len(s.tallies))
		for w := range s.AllWorkloads() {
			ref := WorkloadRef{w.Namespace, w.Kind, w.Name}
			if i, found := findTally(s.tallies, ref); !found {
				others.of(ref).Against(w)
			} else if short[i] = s.tallies[i].Pods < int(w.Replicas); short[i] {
				others[ref] = new(*s.tallies[i])
				others[ref].Against(w)
			}
		}
		for i, t := range s.tallies {
			if ref := s.scheduleOf(t.WorkloadRef); ref != t.WorkloadRef {
				others.of(ref).add(*t, 1)
			} else if !short[i] && !yield(t) {
				return
			}
		}
		for _, t := range others {
			if !yield(t) {
				return
			}
		}
	}
}

func findTally(sorted []*Tally, ref WorkloadRef) (index int, found bool) {
	return slices.BinarySearchFunc(sorted, ref, (*Tally).Compare)
}

// recount is by how much the tallies differ from the last snapshot's.
type recount map[WorkloadRef]*Tally

func (r recount) of(ref WorkloadRef) *Tally {
	if r[ref] == nil {
		r[ref] = &Tally{WorkloadRef: ref}
	}
	return r[ref]
}

// count adds pods with sign 1, and takes them out again with -1.
func (r recount) count(pods []*Pod, spot bool, sign int) {
	for _, pod := range pods {
		r.of(pod.ownerRef()).add(tallyOf(pod, spot), sign)
	}
}

// onto returns the new tallies, sorted as the old are, and sharing those that have not changed.
func (r recount) onto(old []*Tally) []*Tally {
	if len(r) == 0 {
		return old
	}
	tallies := slices.Clone(old)
	for ref, t := range r {
		if *t == (Tally{WorkloadRef: ref}) {
			continue
		}
		if i, known := findTally(old, ref); known {
			t.add(*old[i], 1)
			tallies[i] = t
		} else {
			tallies = append(tallies, t)
		}
	}
	if len(tallies) > len(old) {
		slices.SortFunc(tallies, func(a, b *Tally) int { return a.Compare(b.WorkloadRef) })
	}
	return slices.DeleteFunc(tallies, func(t *Tally) bool { return t.Pods == 0 })
}
