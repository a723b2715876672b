package pool

import (
	"cmp"
	"time"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
)

// driftReasons are for the reasons that Karpenter and its providers give.
var driftReasons = map[string]string{
	templateDrifted: "the pool's template has changed", requirementsDrifted: "the pool's requirements no longer allow the node",
	"AMIDrift": "the node class now selects another image", "ImageDrift": "the node class now selects another image",
	"SubnetDrift": "the node class no longer selects the node's subnet", "SecurityGroupDrift": "the node class now selects other security groups",
	"NodeClassDrift": "the node class has changed", "K8sVersionDrift": "the cluster has another version of Kubernetes",
}

// Observe implements plan.Observer.
func (Kind) Observe(cluster *snapshot.Snapshot, now time.Time, picks func(*snapshot.Node, string) bool) (plan.Impact, plan.Findings) {
	a := newAssessment(cluster, cluster, now)
	for _, pool := range cluster.Pools {
		c, first := poolChange{old: pool, next: pool, nodes: cluster.NodesOf(pool.Name)}, len(a.impact.Nodes)
		for _, node := range lists.Filter(c.nodes, func(n *snapshot.Node) bool { return judged(n) && n.Drifted() }) {
			reason := node.Claim.Drifted
			cause := plan.Cause{Object: Ref(pool.Name).String(), Reason: cmp.Or(driftReasons[reason], "Karpenter's reason") + " (" + reason + ")"}
			if cloudDrifted(node.Claim) {
				cause.Object = pool.ClassKey()
			}
			a.leavingAfter = append(a.leavingAfter, node)
			if picks(node, cause.Object) {
				a.impact.NodesReplaced = append(a.impact.NodesReplaced, node.Name)
				a.addNode(node, nodeImpact(node, cause))
			} else {
				a.leavingBefore = append(a.leavingBefore, node)
			}
		}
		if len(a.impact.Nodes) > first {
			a.pace(c, a.impact.Nodes[first:])
			a.impact.Pools[len(a.impact.Pools)-1].Observed = true
		}
	}
	return a.conclude()
}
