package removal

import (
	"slices"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Resident is a pod that a drain has evicted, or has yet to.
type Resident struct {
	Workload snapshot.WorkloadRef `json:"workload"`
	Name     string               `json:"name"`
}

// mostResidents is a bound, since a controller may put one pod after another on a node that fails them all.
const mostResidents = 1000

func (r Resident) is(pod *snapshot.Pod) bool {
	return r.Name == pod.Name && r.Workload.Namespace == pod.Namespace
}

// on returns nil if there is no such node, or the pod is not on it.
func (r Resident) on(node *snapshot.Node) *snapshot.Pod {
	if node == nil {
		return nil
	}
	i := slices.IndexFunc(node.Pods, r.is)
	if i < 0 {
		return nil
	}
	return node.Pods[i]
}

// residentsOf is for a node before its drain. What was terminating then did not go because of the drain.
func (o observation) residentsOf(calm *snapshot.Node) (all []Resident) {
	for _, pod := range calm.Pods {
		if !pod.Terminating {
			all = append(all, Resident{o.cluster.WorkloadOf(pod), pod.Name})
		}
	}
	return all
}

// withArrivals adds the pods that have come during the drain: some tolerate a cordon.
func (o observation) withArrivals(residents []Resident, node *snapshot.Node) []Resident {
	for _, pod := range node.Pods {
		known := slices.ContainsFunc(residents, func(r Resident) bool { return r.is(pod) })
		// With no earlier sight of the node, an evicted pod is taken to be the drain's.
		counts := !pod.Terminating || pod.Disrupted && !o.watching
		if !known && counts && len(residents) < mostResidents {
			residents = append(residents, Resident{o.cluster.WorkloadOf(pod), pod.Name})
		}
	}
	return residents
}

// withoutLeavers returns a copy without the pods that have just gone by their own rollout, scale-down or completion. Either node may be nil.
func (o observation) withoutLeavers(residents []Resident, before, node *snapshot.Node) []Resident {
	return slices.DeleteFunc(slices.Clone(residents), func(r Resident) bool {
		was, is := r.on(before), r.on(node)
		switch {
		case was == nil || was.Terminating || is != nil && !is.Terminating: // Nothing new has become of it.
			return false
		case was.Disrupted || is != nil && is.Disrupted:
			return false
		case is != nil && !deletesPods(node):
			return true
		case was.Controller.Kind == "Job" && node != nil && node.Ready && !node.Deleting && !node.HasTaint(autoscalerTaint):
			return true
		default: // A pod can go between two looks, and then only its controller tells why.
			return o.surplus(was) || node != nil && o.rolled(was)
		}
	})
}

// deletesPods reports whether Karpenter may delete the node's pods without evicting them, as it does when its grace period runs out.
func deletesPods(node *snapshot.Node) bool {
	return node.Deleting && node.Claim != nil && node.Claim.GracePeriod != nil
}

// surplus reports whether a pod's controller has been deleted, or wants fewer pods than it had at the previous look.
func (o observation) surplus(pod *snapshot.Pod) bool {
	owner := pod.Controller
	controller, known := o.cluster.Controller(owner.Kind, pod.Namespace, owner.Name)
	if controller == nil {
		earlier, _ := o.previous.Controller(owner.Kind, pod.Namespace, owner.Name)
		return known && earlier != nil
	}
	if controller.Replicas < 0 {
		return false
	}
	had := lists.Filter(o.podsBefore.siblings(pod), func(other *snapshot.Pod) bool { return !other.Terminating })
	return len(had) > int(controller.Replicas)
}

// rolled reports whether a StatefulSet's or DaemonSet's rolling update had come to a pod. Neither is scaled down for that.
func (o observation) rolled(pod *snapshot.Pod) (underWay bool) {
	w := o.cluster.Workload(pod.Controller.Kind, pod.Namespace, pod.Controller.Name)
	if w == nil || w.Deferred || pod.Revision() == "" {
		return false
	}
	ordered := w.Kind == snapshot.StatefulSetKind
	if ordered && pod.Ordinal() < int(w.FirstOrdinal+w.Partition) {
		return false
	}
	for _, other := range o.podsNow.siblings(pod) {
		updated := other.Revision() != pod.Revision() && other.CreatedUnix > pod.CreatedUnix
		// A StatefulSet goes from its last pod down, and waits for each.
		if ordered && other.Ordinal() > pod.Ordinal() && (!updated || !other.Ready) {
			return false
		}
		underWay = underWay || updated
	}
	return underWay
}

func tenants(residents []Resident) (all []Tenant) {
	for _, r := range residents {
		i := slices.IndexFunc(all, func(t Tenant) bool { return t.WorkloadRef == r.Workload })
		if i < 0 {
			all = append(all, Tenant{r.Workload, 1})
		} else {
			all[i].Pods++
		}
	}
	slices.SortStableFunc(all, daemonSetsLast)
	return all
}

// daemonSetsLast is because every node has them, so they say least about it.
func daemonSetsLast(a, b Tenant) int {
	last := map[string]int{"DaemonSet": 1}
	return last[snapshot.BareKind(a.Kind)] - last[snapshot.BareKind(b.Kind)]
}
