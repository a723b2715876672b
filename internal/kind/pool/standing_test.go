package pool_test

import (
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

func TestANodeWaitsForBothConsolidateAfterAndTheWindow(t *testing.T) {
	// It is Thursday 14:50, and the node's consolidateAfter ends at 18:50.
	settled, saturday := fixture.Now.Add(4*time.Hour), time.Date(2027, time.January, 16, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		shut  string
		phase pool.Phase
		until time.Time
	}{
		"shut until Saturday":    {`schedule: "0 0 * * 1", duration: 120h`, pool.Held, saturday},
		"open, but shut by then": {`schedule: "0 18 * * 4", duration: 30h`, pool.Held, saturday},
		"shut, but open by then": {`schedule: "0 9 * * *", duration: 8h`, pool.InUse, settled},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := withNodes(0, `spec: {disruption: {consolidateAfter: 5h}}`, fixture.Budgets(`{nodes: "0", reasons: [Underutilized], `+c.shut+`}`))
			cluster.Node(node{Name: "n1"}, pod{})
			s := standing(cluster, "n1", fixture.Now)
			if s.Phase != c.phase || !s.Until.Equal(c.until) {
				t.Errorf("it is %s until %s: %s", s.Phase, s.Until, s.Why)
			}
		})
	}
}

func TestEventsThatNoLongerHoldAreDropped(t *testing.T) {
	const protected = `metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}`
	for _, c := range []struct {
		reason, message string
		// holdsOn is a node of which the event is true. It is false of one that is simply in use.
		holdsOn node
	}{
		{"DisruptionBlocked", "Node isn't initialized", node{ClaimPatch: "status: {conditions: []}"}},
		{"DisruptionBlocked", "Node is deleting or marked for deletion", node{Patch: "spec: {taints: [{key: karpenter.sh/disrupted}]}"}},
		{"DisruptionBlocked", `Disruption is blocked through the "karpenter.sh/do-not-disrupt" annotation`, node{Patch: protected}},
		{"Unconsolidatable", "Can't replace with a cheaper node", node{}},
	} {
		t.Run(c.message, func(t *testing.T) {
			shown := func(n node, now time.Time) int {
				cluster := withNodes(0)
				n.Name = "n1"
				cluster.Node(n, pod{})
				cluster.Add(event("n1", c.reason, c.message))
				return len(standing(cluster, "n1", now).Events)
			}
			same(t, shown(c.holdsOn, fixture.Now), 1)
			same(t, shown(c.holdsOn, fixture.Now.Add(30*time.Minute)), 0)
			same(t, shown(node{ClaimPatch: `status: {lastPodEventTime: "2027-01-14T14:51:00Z"}`}, fixture.Now.Add(2*time.Minute)), 0)
		})
	}
}

func TestAnEmptiedNodeIsNotSaidToHavePods(t *testing.T) {
	cluster := withNodes(0, "spec: {disruption: {consolidationPolicy: WhenEmpty}}")
	cluster.Node(node{Name: "busy"}, pod{})
	cluster.Node(node{Name: "emptied"})
	for name, shown := range map[string]int{"busy": 1, "emptied": 0} {
		cluster.Add(event(name, "Unconsolidatable", `NodePool "default" has consolidation policy WhenEmpty, but node is not empty`))
		same(t, len(standing(cluster, name, fixture.Now).Events), shown)
	}
}
