package pool_test

import (
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

const (
	marked   = "RequirementsDrifted"
	draining = `spec: {taints: [{key: karpenter.sh/disrupted, effect: NoSchedule}]}`
)

var dropB = fixture.Requirements(fixture.In(fixture.Zone, "a"))

// roll follows a change that sends the nodes b1 and b2 away.
type roll struct {
	plan.Rollout
	predicted plan.Impact
}

func newRoll() *roll {
	c := withNodes(1)
	c.Node(node{Name: "b1", Zone: "b"}, pod{})
	c.Node(node{Name: "b2", Zone: "b"})
	impact, _ := assess(c, dropB)
	return &roll{predicted: impact}
}

func scene(patches []string, nodes ...node) *fixture.Cluster {
	c := withNodes(1, patches...)
	for _, n := range nodes {
		n.Zone = "b"
		c.Node(n)
	}
	return c
}

func (r *roll) see(t *testing.T, after time.Duration, c *fixture.Cluster, state plan.RolloutState, progress string) {
	t.Helper()
	r.Rollout = pool.Kind{}.Follow(r.Rollout, r.predicted, fixture.Now, c.Snapshot(), fixture.Now.Add(after)).Concluded(fixture.Now.Add(after))
	same(t, [2]string{string(r.State), r.Progress()}, [2]string{string(state), progress})
}

func TestARolloutIsCountedByOldNodesGone(t *testing.T) {
	r, applied := newRoll(), []string{dropB}
	r.see(t, 0, scene(applied, node{Name: "b1"}, node{Name: "b2"}), plan.Rolling, "0 of 2 replaced")
	r.see(t, time.Second, scene(applied, node{Name: "b1", Drifted: marked, Patch: draining}, node{Name: "b2", Drifted: marked}),
		plan.Rolling, "0 of 2 replaced")
	contains(t, r.Nodes[1].Why, "budget of 1 node is spent")
	r.see(t, 9*time.Second, scene(applied, node{Name: "b2", Drifted: marked}), plan.Rolling, "1 of 2 replaced")
	r.see(t, 20*time.Second, scene(applied), plan.Complete, "2 of 2 replaced")
	same(t, r.Nodes[0].Observed, marked)
	same(t, r.Closed, false)
	r.see(t, 2*time.Minute, scene(applied), plan.Complete, "2 of 2 replaced")
	same(t, r.Closed, true)
}

func TestAHoldIsNoStallButSilenceBecomesOne(t *testing.T) {
	r, nodes := newRoll(), []node{{Name: "b1", Drifted: marked}, {Name: "b2", Drifted: marked}}
	r.see(t, time.Hour, scene([]string{dropB, fixture.Budgets(`{nodes: "0"}`)}, nodes...), plan.Held, "0 of 2 replaced")
	released := scene([]string{dropB}, nodes...)
	released.Add(event("b1", "DisruptionBlocked", "Node is nominated for a pending pod"))
	r.see(t, time.Hour+time.Minute, released, plan.Rolling, "0 of 2 replaced")
	r.see(t, 2*time.Hour, released, plan.Stalled, "0 of 2 replaced")
	contains(t, r.StalledOn[0], "b1", "nominated")
}

func TestKarpentersRefusalBecomesAStallAfterAMinute(t *testing.T) {
	r, c := newRoll(), scene([]string{dropB}, node{Name: "b1", Drifted: marked})
	c.Add(event("b1", "DisruptionBlocked", "Not all pods would schedule, default/p => something unforeseen"))
	r.see(t, time.Second, c, plan.Rolling, "1 of 2 replaced")
	r.see(t, 2*time.Minute, c, plan.Stalled, "1 of 2 replaced")
	contains(t, r.StalledOn[0], "something unforeseen")
}

func TestARevertMidwayStopsTheRollout(t *testing.T) {
	r := newRoll()
	r.see(t, time.Second, scene([]string{dropB}, node{Name: "b2", Drifted: marked}), plan.Rolling, "1 of 2 replaced")
	r.see(t, 2*time.Second, scene([]string{`metadata: {generation: 3}`}, node{Name: "b2"}), plan.Stopped, "1 of 2 replaced")
	same(t, r.Nodes[1].State, plan.Kept)
}

func TestADriftThatWasNotPredictedIsShown(t *testing.T) {
	r, c := newRoll(), scene([]string{dropB})
	c.Node(node{Name: "surprise", Drifted: "NodeClassDrift"})
	r.see(t, time.Second, c, plan.Rolling, "2 of 3 replaced")
	same(t, r.Nodes[2].Predicted, plan.WillStay)
}

func TestMovedPodsThatNeverBecomeReadyAreReported(t *testing.T) {
	const unready = `{metadata: {creationTimestamp: "2027-01-14T14:50:10Z"}, status: {conditions: [{type: Ready, status: "False"}]}}`
	r, c := newRoll(), scene([]string{dropB})
	c.Pod("n0", pod{Name: "crashing", Patch: unready})
	c.Pod("n0", pod{Name: "unrelated", App: "other", Patch: unready})
	r.see(t, 70*time.Second, c, plan.Complete, "2 of 2 replaced")
	same(t, r.Unready, nil)
	r.see(t, 5*time.Minute, c, plan.Complete, "2 of 2 replaced")
	same(t, r.Unready, []plan.UnreadyPod{{Name: "default/crashing", Why: "It is on n0 and not Ready."}})
	same(t, r.Closed, false)
	r.see(t, time.Hour, c, plan.Complete, "2 of 2 replaced")
	same(t, r.Closed, true)
}

func TestWhyANodeIsStillHere(t *testing.T) {
	const pdb = `{kind: PodDisruptionBudget, metadata: {namespace: default, name: web}, spec: {selector: {}}, status: {expectedPods: 0}}`
	office := fixture.Budgets(`{nodes: "0", schedule: "0 9 * * *", duration: 8h}`)
	for _, tc := range []struct {
		name, poolPatch, object string
		node                    node
		phase                   pool.Phase
		why                     string
	}{
		{"a PDB", "", pdb, node{Drifted: marked}, pool.Blocked, "PDB default/web allows no eviction of pod p"},
		{"a PDB that the grace period overrides", "", pdb, node{Drifted: marked, ClaimPatch: `spec: {terminationGracePeriod: 1h}`}, pool.Waiting, "its turn"},
		{"a PDB against consolidation", "", pdb, node{}, pool.InUse, "cannot be consolidated: PDB"},
		{"a closed window", office, "", node{}, pool.Held, "budget for Underutilized nodes is zero"},
		{"WhenEmpty", `spec: {disruption: {consolidationPolicy: WhenEmpty}}`, "", node{}, pool.InUse, "only empty nodes"},
		{"Never", `spec: {disruption: {consolidateAfter: Never}}`, "", node{}, pool.InUse, "Consolidation is off"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := withNodes(0, tc.poolPatch)
			if tc.object != "" {
				c.Add(tc.object)
			}
			tc.node.Name = "n"
			c.Node(tc.node, pod{Name: "p"})
			s := standing(c, "n", fixture.Now)
			same(t, s.Phase, tc.phase)
			contains(t, s.Why, tc.why)
			same(t, s.Until.IsZero(), tc.phase != pool.Held)
		})
	}
}
