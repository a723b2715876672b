package forecast

import (
	"fmt"
	"slices"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Hindrance starts a sentence on why a cluster can have no forecast. It is empty if it can. Without its pods, every node would pass for empty.
func Hindrance(cluster *snapshot.Snapshot) string {
	vital := lists.Filter(cluster.Health.Blind, func(resource string) bool { return slices.Contains([]string{"pods", "nodes", "nodeclaims"}, resource) })
	if len(vital) == 0 {
		return ""
	}
	return cluster.Health.Lacks(vital...)
}

// notes say what the figures leave out. anyway counts the pods that stay Pending in the cluster left alone.
func (o Outcomes) notes(anyway int) []string {
	likely, health, notes := o.Likely(), o.scene.Cluster.Health, slices.Clone(o.scene.Unknowns)
	add := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	stay := func(n int, noun string) string { return words.Count(n, noun) + words.Pick(n, " stays", " stay") }
	add(len(health.Blind) > 0, "%s, so the figures are incomplete.", health.Lacks(health.Blind...))
	add(likely.Drifted > 0, "%s, held by a budget, a PDB, an annotation or a pod with no other place. The figures include %s.",
		stay(likely.Drifted, "drifted node"), words.Pick(likely.Drifted, "it", "them"))
	const unpriced = "Nodes for them are not in the price."
	add(likely.Pending > 0 && anyway == 0, "%s Pending. %s", stay(likely.Pending, "pod"), unpriced)
	add(likely.Pending > 0 && anyway == likely.Pending, "%s Pending, with or without this change. %s", stay(likely.Pending, "pod"), unpriced)
	add(likely.Pending > 0 && anyway > 0 && anyway != likely.Pending, "%s Pending; without this, %d would. %s", stay(likely.Pending, "pod"), anyway, unpriced)
	add(o.wary != nil, "Some pods may or may not get a node. The likely figures assume that those do, and the range covers both outcomes.")
	add(len(o.scene.MaybeDrifted) > 0, "Only the cloud can tell whether %s will be replaced. The range covers both outcomes.",
		words.Count(len(o.scene.MaybeDrifted), "node"))
	add(likely.Restless > 0, "%s unconsolidated: pods come and go there more often than consolidateAfter, or the wait has over %s to run.",
		stay(likely.Restless, "node"), words.Roughly(simulate.LongestWait))
	add(len(likely.Waiting) > 0, "What Karpenter does later in %s, after a long consolidateAfter or in a window, is not counted.", words.And(likely.Waiting))
	add(likely.Consolidates, "In a quiet cluster, Karpenter may start to consolidate up to %s late.", words.Roughly(recheck))
	lengths := o.durations()
	add(lengths[len(lengths)-1] > 2*lengths[len(lengths)/2]+2*recheck,
		"The longest time allows for a node that waits for consolidateAfter or a window.")
	add(likely.Settlement.Unpriced, "Karpenter may also swap nodes for cheaper ones. Berth lacks the prices to tell.")
	add(likely.SpotKept && o.scene.Cluster.Karpenter.Namespace == "",
		"Berth does not see Karpenter's Deployment, so it assumes that SpotToSpotConsolidation is off, which is the default.")
	add(likely.Endless, "The cluster never settles: Karpenter removes nodes that the scheduler then needs again. The figures are of one moment.")
	add(slices.ContainsFunc(likely.Launched, func(l simulate.Launch) bool { return l.CapacityType == karpv1.CapacityTypeSpot }),
		"Berth assumes the cheapest spot nodes that fit. The cloud may choose more expensive ones where it has more capacity.")
	return notes
}
