package pool

import (
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// deleted is for a pool that a manifest takes away. Its NodeClaims go with it, whatever its budgets say.
func (a *assessment) deleted(pool *snapshot.Pool) {
	deletion := plan.Deletion(Ref(pool.Name))
	cause := plan.Cause{Object: deletion.Object, Path: deletion.Path, Reason: "its pool is deleted"}
	nodes := a.after.NodesOf(pool.Name)
	for _, node := range nodes {
		if node.Drifted() {
			a.leavingBefore = append(a.leavingBefore, node)
		}
		a.leavingAfter, a.impact.NodesReplaced = append(a.leavingAfter, node), append(a.impact.NodesReplaced, node.Name)
		a.impact.Nodes = append(a.impact.Nodes, nodeImpact(node, cause))
	}
	a.impact.Pools = append(a.impact.Pools, plan.PoolImpact{Name: pool.Name, Nodes: len(nodes), Replaced: len(nodes), AtOnce: plan.Unlimited, Deleted: true})
	if len(nodes) > 0 {
		a.findings.Add(plan.Warning, "pool-deleted",
			"Deleting %s drains its %s at once: budgets do not apply, and no replacement is launched first. Move its workloads first.",
			pool.Name, words.Count(len(nodes), "node"))
	}
}

// checkRemovals warns of what only a manifest can do to a pool that stays.
func (a *assessment) checkRemovals(c poolChange) {
	if old, next := c.old.Spec.Replicas, c.next.Spec.Replicas; old != nil && next != nil && *next < *old {
		a.findings.Add(plan.Warning, "static-scale-down",
			"The static pool %s goes from %d nodes to %d. Karpenter chooses which to remove, so Berth cannot tell whether their pods will find a place.",
			c.next.Name, *old, *next)
	}
	if a.before.Class(c.next) != nil && a.after.Class(c.next) == nil {
		a.findings.Add(plan.Warning, "class-deleted", "%s is deleted, so the pool %s can launch no more nodes.", c.next.ClassKey(), c.next.Name)
	}
}
