package snapshot

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Tally sums the pods of a workload. A terminating pod is no replica, and counts only in Terminating.
type Tally struct {
	WorkloadRef
	Pods        int `json:"pods"`
	Ready       int `json:"ready"`
	Pending     int `json:"pending"`
	Spot        int `json:"spot"`
	Restarts    int `json:"restarts"`
	Terminating int `json:"terminating"`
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

// Count adds one of a cluster's pods. Its node is nil if it has none there.
func (t *Tally) Count(cluster *Snapshot, pod *Pod, node *Node) {
	t.add(tallyOf(pod, node != nil && node.Spot()), 1)
	if cluster.StateOf(pod) != pod.State() {
		t.Ready--
	}
}

func tallyOf(pod *Pod, spot bool) Tally {
	if pod.Terminating {
		return Tally{Terminating: 1}
	}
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
	t.Terminating += sign * other.Terminating
	t.CPU += int64(sign) * other.CPU
	t.Memory += int64(sign) * other.Memory
}

// Tallies yields every workload, in no order: those that have pods, whatever their kind, and those that have none just now.
func (s *Snapshot) Tallies() iter.Seq[*Tally] {
	return func(yield func(*Tally) bool) {
		// Which CronJob a Job is a run of can change while its pods do not, so the runs are summed only here.
		schedules, lost := recount{}, s.readyWithoutNode()
		for _, a := range s.tallies {
			if lost[a.WorkloadRef] > 0 {
				a = new(*a)
				a.Ready -= lost[a.WorkloadRef]
			}
			if ref := s.scheduleOf(a.WorkloadRef); ref.Kind == "CronJob" {
				schedules.of(ref).add(a.Tally, 1)
			} else if !yield(&a.Tally) {
				return
			}
		}
		for _, a := range schedules {
			if !yield(&a.Tally) {
				return
			}
		}
	}
}

// readyWithoutNode counts, by owner, the pods that call themselves Ready on a node that is gone.
func (s *Snapshot) readyWithoutNode() map[WorkloadRef]int {
	counts := map[WorkloadRef]int{}
	for _, pod := range s.Orphans {
		if s.StateOf(pod) != pod.State() {
			counts[pod.ownerRef()]++
		}
	}
	return counts
}

// OnNodes counts the pods that are on the cluster's nodes, by their owner.
func (s *Snapshot) OnNodes() map[WorkloadRef]int {
	counts := make(map[WorkloadRef]int, len(s.tallies))
	for _, a := range s.tallies {
		counts[a.WorkloadRef] = a.Pods + a.Terminating
	}
	for _, pod := range slices.Concat(s.Pending, s.Orphans) {
		counts[pod.ownerRef()]--
	}
	return counts
}

// account is a Tally, with what the workload's own object says.
type account struct {
	Tally
	// declared is 1 if there is such an object.
	declared, replicas int
}

// recount is by how much the accounts differ from the last snapshot's.
type recount map[WorkloadRef]*account

func (r recount) of(ref WorkloadRef) *account {
	if r[ref] == nil {
		r[ref] = &account{Tally: Tally{WorkloadRef: ref}}
	}
	return r[ref]
}

// declare adds a workload with sign 1, and takes it out again with -1.
func (r recount) declare(w *Workload, sign int) {
	a := r.of(w.Ref())
	a.declared += sign
	a.replicas += sign * int(w.Replicas)
}

// move counts the edits to the pods of a node, which may have become a spot node or ceased to be one.
func (r recount) move(before []*Pod, edits podEdits, wasSpot, spot bool) {
	if wasSpot != spot {
		for _, pod := range before {
			a := r.of(pod.ownerRef())
			a.add(tallyOf(pod, wasSpot), -1)
			a.add(tallyOf(pod, spot), 1)
		}
	}
	for _, e := range edits {
		r.of(e.item.ownerRef()).add(tallyOf(e.item, spot), e.sign)
	}
}

// onto returns the new accounts, sorted as the old are, and sharing those that have not changed.
func (r recount) onto(old []*account) []*account {
	if len(r) == 0 {
		return old
	}
	accounts := slices.Clone(old)
	for ref, a := range r {
		i, known := slices.BinarySearchFunc(old, ref, (*account).Compare)
		if known {
			a.add(old[i].Tally, 1)
			a.declared, a.replicas = a.declared+old[i].declared, a.replicas+old[i].replicas
		}
		a.Missing = max(0, a.replicas-a.Pods)
		if a.Pods+a.Terminating+a.declared == 0 {
			a = nil
		}
		if known {
			accounts[i] = a
		} else if a != nil {
			accounts = append(accounts, a)
		}
	}
	grown := len(accounts) > len(old)
	accounts = slices.DeleteFunc(accounts, func(a *account) bool { return a == nil })
	if grown {
		slices.SortFunc(accounts, func(a, b *account) int { return a.Compare(b.WorkloadRef) })
	}
	return accounts
}
