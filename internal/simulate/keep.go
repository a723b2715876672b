package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Keeps says, in a clause for each of some nodes, what Karpenter finds when it weighs that one's consolidation.
// It leaves aside what keeps a node from being weighed at all: policies, waits, budgets and blocking pods.
func Keeps(cluster *snapshot.Snapshot, nodes []*snapshot.Node, now time.Time) map[string]string {
	r, reasons := NewSettler(Scene{Cluster: cluster, Now: now}).begin(0, true), make(map[string]string, len(nodes))
	r.explains = true
	r.survey()
	for _, node := range nodes {
		if m := r.memberOf(node); m.state != nil && !r.empty(m) {
			reasons[node.Name] = r.describeMove(r.weigh([]*member{m}))
		}
	}
	return reasons
}

func (r *run) describeMove(m move) string {
	switch {
	case m.verdict == noPlace && len(m.left) > 0:
		return "pod " + m.left[0].pod.Key() + " has no other place. " + m.reason
	case m.verdict == tooEarly:
		return "its pods would go to a node that is still starting"
	case m.verdict == unbalanced:
		return "the pool's Balanced policy finds the saving too small for the pods that would move"
	case len(m.claims) == 0:
		return "its pods fit on other nodes, so Karpenter should remove it soon"
	}
	c := m.claims[0]
	homeless := "pod " + c.arrivals[0].pod.Key() + " fits on no other node"
	if more := len(c.arrivals) - 1; more > 0 {
		homeless = fmt.Sprintf("pod %s and %d more fit on no other node", c.arrivals[0].pod.Key(), more)
	}
	if r.cluster.Karpenter.Since(14) && r.anySettling() {
		homeless += " that has waited out consolidateAfter"
	}
	switch m.verdict {
	case noPlace:
		return homeless + ", and the pool " + c.pool + " " + cmp.Or(c.rejection(), c.offer.launcher.overLimit(nil))
	case manyNodes:
		return "its pods would need several new nodes, and Karpenter replaces a node with only one"
	case unpriced:
		return homeless + ". Berth lacks the prices to tell whether a cheaper node would do"
	case spotGateOff:
		return fmt.Sprintf("%s. Swapping one spot node for another needs the SpotToSpotConsolidation feature gate, and %d cheaper instance types to choose from",
			homeless, catalogue.SpotVariety)
	case fewCheaper:
		return fmt.Sprintf("%s. Karpenter swaps a spot node only if it has %d cheaper types to choose from, and it has %d",
			homeless, catalogue.SpotVariety, m.cheaper)
	case noneCheaper:
		return homeless + ", and no cheaper node would hold " + words.Pick(len(c.arrivals), "it", "them")
	}
	chosen, at := c.cheapest(r.zoneRank)
	return fmt.Sprintf("Karpenter should soon swap it for a cheaper %s %s", at.Market.CapacityType, chosen.Name)
}

func (r *run) anySettling() bool {
	return slices.ContainsFunc(r.hosts, func(h *host) bool { return h.settling })
}
