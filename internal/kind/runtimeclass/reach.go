package runtimeclass

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Reacher returns what tells where a class lets a pod run that brings no selector or toleration of its own.
func Reacher(cluster *snapshot.Snapshot) func(*snapshot.RuntimeClass) simulate.Reach {
	reach := simulate.Reacher(cluster)
	return func(class *snapshot.RuntimeClass) simulate.Reach {
		if class == nil {
			return simulate.Reach{}
		}
		return reach(&snapshot.Shape{NodeSelector: class.NodeSelector, Tolerations: class.Tolerations, Requests: snapshot.ResourcesOf(class.Overhead)})
	}
}

// reach compares the eligible nodes and pools, and sums the overhead in each.
func (a *assessment) reach(old, class *snapshot.RuntimeClass, was, will simulate.Reach, users []*User) plan.RuntimeImpact {
	impact := plan.RuntimeImpact{Name: class.Name, Created: old == nil, NodesBefore: len(was.Nodes), NodesAfter: len(will.Nodes)}
	pools, before, after := map[string]*plan.RuntimePool{}, sets.New[string](), sets.New[string]()
	pool := func(name string) *plan.RuntimePool {
		if pools[name] == nil {
			pools[name] = &plan.RuntimePool{Name: name, Before: eligibility(was, name), After: eligibility(will, name)}
		}
		return pools[name]
	}
	for _, name := range slices.Concat(was.Pools, was.MaybePools, will.Pools, will.MaybePools) {
		pool(name)
	}
	for _, node := range was.Nodes {
		pool(node.Pool).NodesBefore++
		before.Insert(node.Name)
	}
	for _, node := range will.Nodes {
		pool(node.Pool).NodesAfter++
		after.Insert(node.Name)
	}
	impact.NodesGained = slices.Sorted(maps.Keys(after.Difference(before)))
	impact.NodesLost = slices.Sorted(maps.Keys(before.Difference(after)))
	for _, user := range users {
		for _, pod := range user.Pods {
			if node := a.after.Node(pod.Node); node != nil && user.renews() {
				addOverhead(pool(node.Pool), pod.Overhead, class.Overhead)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		impact.Pools = append(impact.Pools, *pools[name])
	}
	return impact
}

func eligibility(reach simulate.Reach, pool string) plan.Eligibility {
	switch {
	case slices.Contains(reach.Pools, pool), pool == "" && slices.ContainsFunc(reach.Nodes, func(n *snapshot.Node) bool { return n.Pool == "" }):
		return plan.Eligible
	case slices.Contains(reach.MaybePools, pool):
		return plan.MaybeEligible
	default:
		return plan.Ineligible
	}
}

// addOverhead counts one pod. It starts from what the pod has, which is the class's as it was when the pod was made.
func addOverhead(pool *plan.RuntimePool, has, gets corev1.ResourceList) {
	pool.Pods++
	pool.OverheadAdded = resources.MergeInto(pool.OverheadAdded, gets)
	resources.SubtractFrom(pool.OverheadAdded, has)
	maps.DeleteFunc(pool.OverheadAdded, func(_ corev1.ResourceName, sum resource.Quantity) bool { return sum.IsZero() })
}
