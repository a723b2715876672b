package pool

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

const codeVolumesDeleted = "volumes-deleted"

// localVolumes describes the claims whose data is on some nodes, by pool.
func (a *assessment) localVolumes(nodes []*snapshot.Node) (claims []string, byPool map[string][]string) {
	byPool = map[string][]string{}
	if len(nodes) == 0 {
		return nil, byPool
	}
	onNodes := a.after.LocalClaims(nodes)
	for _, node := range nodes {
		for _, claim := range onNodes[node] {
			claims, byPool[node.Pool] = append(claims, claim), append(byPool[node.Pool], claim+", on "+node.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(claims))), byPool
}

// reportLocalData is for the nodes that go. Even one that is stuck goes once it expires.
func (a *assessment) reportLocalData(nodes []string) {
	var byPool map[string][]string
	a.impact.VolumesDeleted, byPool = a.localVolumes(lists.Map(nodes, a.after.Node))
	for _, pool := range slices.Sorted(maps.Keys(byPool)) {
		finding := a.findings.Add(plan.Error, codeVolumesDeleted,
			"This change deletes the data of %s, because it replaces nodes of %s. Move the data first, or type the name %[2]s to go ahead.",
			words.Count(len(byPool[pool]), "local volume"), pool)
		finding.Details, finding.Phrase = byPool[pool], pool
	}
}

// checkConsolidatedData is for a change that gives consolidation more to do. Karpenter minds no local volume there either.
func (a *assessment) checkConsolidatedData(c poolChange) {
	onlyEmpty := c.next.Spec.Disruption.ConsolidationPolicy == karpv1.ConsolidationPolicyWhenEmpty
	drifting := sets.New(a.impact.NodesReplaced...).Insert(a.impact.NodesMaybeReplaced...)
	_, byPool := a.localVolumes(lists.Filter(c.nodes, func(node *snapshot.Node) bool {
		kept := onlyEmpty && slices.ContainsFunc(node.Pods, (*snapshot.Pod).Reschedulable) ||
			slices.ContainsFunc(blockers(a.after, node, a.now), func(b blocker) bool { return b.lasting })
		return !kept && !drifting.Has(node.Name)
	}))
	if volumes := byPool[c.next.Name]; volumes != nil {
		finding := a.findings.Add(plan.Error, codeVolumesDeleted,
			"Consolidation may now remove nodes of %s that have %s, and the data with them. "+
				"Annotate those nodes with karpenter.sh/do-not-disrupt, or type the name %[1]s to go ahead.", c.next.Name, words.Count(len(volumes), "local volume"))
		finding.Details, finding.Phrase = volumes, c.next.Name
	}
}

// reportNominations is for Pending pods whose volume is on a node that they cannot have. Karpenter overlooks
// that, keeps another node for them again and again, and does not replace a node that it keeps.
func (a *assessment) reportNominations(nodes []string) {
	waiting := lists.Filter(a.after.Pending, func(pod *snapshot.Pod) bool {
		claim := a.after.PinningClaim(pod)
		return pod.Unschedulable != "" && claim != "" && a.after.VolumeOf(pod.Namespace, claim).Local
	})
	if len(waiting) == 0 {
		return
	}
	going, reach := sets.New(nodes...), simulate.Reacher(a.after)
	waiting = lists.Filter(waiting, func(pod *snapshot.Pod) bool {
		return slices.ContainsFunc(reach(pod.Shape).Nodes, func(node *snapshot.Node) bool { return going.Has(node.Name) })
	})
	if len(waiting) > 0 {
		a.findings.Add(plan.Warning, "node-nominated",
			"Karpenter may nominate a node for %s whose local volume is on another node, and it does not replace a nominated node. "+
				"Delete the volume's claim, or scale the workload down.", words.Count(len(waiting), "Pending pod"),
		).SetPods(lists.Map(waiting, func(pod *snapshot.Pod) plan.PodDetail {
			return plan.PodDetail{Pod: pod.Key(), Workload: pod.Workload(), Line: pod.Key()}
		}))
	}
}
