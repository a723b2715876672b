package pool_test

// Each test here reduces a public report of someone surprised by Karpenter. The one that takes a real
// API server, TestReportAClusterRuleThatTheUpstreamCRDLacks, is in the change package.

import (
	"fmt"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

func TestReportAScheduledBudgetTakenForAPermissionWindow(t *testing.T) {
	budgets := []string{`{nodes: 35%, schedule: "0 1 * * mon", duration: 4h}`, `{nodes: 35%, reasons: [Empty]}`}
	impact, findings := assess(withNodes(4), fixture.Budgets(budgets...))
	same(t, impact.Pools[0].AtOnce, plan.Unlimited)
	offer := `{nodes: "0", reasons: [Drifted, Underutilized], schedule: "0 5 * * 1", duration: 164h}`
	finding(t, findings, plan.Warning, "no-active-budget", "Drifted and Underutilized", offer)

	impact, findings = assess(withNodes(4), fixture.Budgets(append(budgets, offer)...))
	same(t, impact.Pools[0].AtOnce, 0)
	same(t, findings.Of(plan.Warning).Codes(), []string{"expires-in-freeze"})
}

func TestReportAWeekendScheduleThatKarpenterCannotParse(t *testing.T) {
	const weekend = `{nodes: "0", schedule: "0 0 * * sat-sun", duration: 24h}`
	finding(t, want(withNodes(1), "budgets: ["+weekend+"]", fixture.Now).Findings, plan.Error, "invalid-value", `"0 0 * * sat,sun"`)

	live := withNodes(1, fixture.Budgets(weekend)).Snapshot()
	finding(t, pool.Check(live, live.Pool("default"), fixture.Now), plan.Error, "invalid-schedule", "stops all voluntary disruption")
	for _, line := range pool.Calendar(live, live.Pool("default"), fixture.Now) {
		if len(line.After) != 1 || line.After[0].Nodes != 0 {
			t.Errorf("%s is not stopped all week: %v", line.Reason, line.After)
		}
	}
}

func TestReportAWindowInATimeZone(t *testing.T) {
	window := func(start string) string {
		return `consolidationWindow: {days: [Mon, Tue, Wed, Thu, Fri], start: "` + start + `", duration: 10h, timeZone: America/New_York}`
	}
	winter := want(withNodes(1), window("08:00"), fixture.Now).Findings
	finding(t, winter, plan.Info, "window", `"0 13 * * 1-5" for 10h`)
	finding(t, winter, plan.Warning, "clock-change", "Sun 14 Mar 2027 07:00 UTC")
	finding(t, want(withNodes(1), window("08:00"), fixture.Now.AddDate(0, 6, 0)).Findings, plan.Info, "window", `"0 12 * * 1-5"`)
	finding(t, want(withNodes(1), window("22:00"), fixture.Now).Findings, plan.Info, "window", `"0 3 * * 2-6"`)
}

func TestReportOneLabelRecyclesEveryNode(t *testing.T) {
	c := withNodes(200)
	impact, _ := assess(c, addLabel)
	same(t, len(impact.NodesReplaced), 200)
	same(t, impact.Pools[0].AtOnce, 20)

	hold := want(c, "hold: true", fixture.Now).Fields[0]
	same(t, hold.Value, fixture.YAML(`[{nodes: "0", reasons: [Drifted]}]`))
	impact, _ = assess(c, addLabel, fixture.Budgets(`{nodes: 10%}`, string(hold.Value.Items()[0])))
	same(t, impact.Pools[0].AtOnce, 0)
}

func TestReportARequirementOnALabelThatNodesLack(t *testing.T) {
	const key = "karpenter.k8s.aws/instance-capability-flex"
	c := withNodes(2, fixture.Class(provider.AWS, "default"))
	impact, _ := assess(c, fixture.Requirements(fixture.In(key, "false")))
	same(t, impact.NodesReplaced, []string{"n0", "n1"})
	contains(t, impact.Nodes[0].Causes[0].Reason, "lacks the label "+key)

	impact, _ = assess(c, fixture.Requirements(`{key: `+key+`, operator: NotIn, values: ["true"]}`))
	same(t, impact.NodesReplaced, nil)
}

func TestReportExpiryIgnoresAZeroBudget(t *testing.T) {
	c := withNodes(0)
	c.Node(node{Name: "friday-1400", ClaimPatch: `spec: {expireAfter: 24h10m}`})
	c.Node(node{Name: "saturday", ClaimPatch: `spec: {expireAfter: 48h}`})
	_, findings := assess(c, fixture.Budgets(`{nodes: 10%}`, `{nodes: "0", schedule: "0 12 * * mon-fri", duration: 8h}`))
	finding(t, findings, plan.Warning, "expires-in-freeze", "1 node of default", "friday-1400 expires on Fri 15 Jan 2027 14:00 UTC")
}

func TestReportANodeKeepsTheExpiryItWasLaunchedWith(t *testing.T) {
	impact, findings := assess(withNodes(1), fixture.Template("expireAfter: Never"), fixture.Budgets(`{nodes: "0"}`))
	same(t, impact.NodesReplaced, []string{"n0"})
	same(t, impact.Pools[0].AtOnce, 0)
	finding(t, findings, plan.Info, "expires-while-held", "n0 expires on Sat 13 Feb 2027 13:50 UTC")
}

func TestReportLimitsAreCoresAndRemoveNothing(t *testing.T) {
	_, findings := assess(withNodes(2), `spec: {limits: {cpu: "1000"}}`)
	finding(t, findings, plan.Info, "limit", "1000 vCPU")
	impact, findings := assess(withNodes(2), `spec: {limits: {cpu: 4}}`)
	same(t, impact.NodesReplaced, nil)
	finding(t, findings, plan.Warning, "limit-below-use", "4 vCPU", "8 vCPU in use", "Nothing is removed", "no node can launch")
}

func TestReportALimitThatTheSizesCannotFill(t *testing.T) {
	c := withNodes(0, fixture.Class(provider.AWS, "default"), fixture.Requirements(fixture.In("node.kubernetes.io/instance-type", "r6a.8xlarge")))
	_, findings := assess(c, `spec: {limits: {cpu: 2063}}`)
	finding(t, findings, plan.Warning, "limit-unreachable", "64 nodes, 2048 vCPU; 15 vCPU cannot be used")
	_, findings = assess(c, `spec: {limits: {cpu: 2048}}`)
	same(t, findings.Of(plan.Warning), nil)
}

func TestReportAnIdleSpotNodeIsNeverDownsized(t *testing.T) {
	c := withNodes(0)
	c.Node(node{Name: "spot", CPU: 16, Spot: true}, pod{CPU: "100m"})
	c.Add(event("spot", "Unconsolidatable", "requires 15 cheaper instance type options, got 6"))
	s := standing(c, "spot", fixture.Now)
	contains(t, s.Why, "SpotToSpotConsolidation", "15 cheaper instance types")
	contains(t, s.Events[0].Message, "got 6")
}

func TestReportConsolidateAfterIsNoMinimumLife(t *testing.T) {
	c := withNodes(1, `spec: {disruption: {consolidateAfter: 30m}}`)
	c.Node(node{Name: "drifted", Drifted: "NodePoolDrifted"})
	launched := fixture.Now.Add(-time.Hour)
	if s := standing(c, "n0", launched.Add(5*time.Minute)); !s.Until.Equal(launched.Add(30 * time.Minute)) {
		t.Errorf("the earliest consolidation is %v", s.Until)
	}
	if s := standing(c, "drifted", launched.Add(5*time.Minute)); !s.Until.IsZero() || s.Why != "It is waiting for its turn to be replaced." {
		t.Errorf("a drifted node must not wait for consolidateAfter: %+v", s)
	}
}

func TestReportProgressIsCountedFromClaims(t *testing.T) {
	c := withNodes(6)
	for i := range 4 {
		c.Node(node{Name: fmt.Sprint("old", i), Drifted: "NodePoolDrifted"})
	}
	totals := c.Snapshot().TotalsOf("default")
	same(t, [2]int{totals.Nodes - totals.Drifted, totals.Nodes}, [2]int{6, 10})
}

func TestReportAGracePeriodDoesNotEndAStall(t *testing.T) {
	build := func(drifted string, patches ...string) *fixture.Cluster {
		c := withNodes(0, append(patches, fixture.Template("terminationGracePeriod: 1m"))...)
		c.Node(node{Name: "old", Zone: "c", Drifted: drifted}, pod{Name: "pinned", Patch: `spec: {nodeSelector: {topology.kubernetes.io/zone: c}}`})
		return c
	}
	withoutC := fixture.Requirements(fixture.In(fixture.Zone, "a"))
	impact, _ := assess(build(""), withoutC)
	same(t, impact.PodsStranded, []string{"default/pinned"})
	contains(t, impact.Pods[0].Consequence, "rollout stalls", "keeps running", "Pending if it restarts or the node expires")

	live := build("RequirementsDrifted", withoutC)
	live.Add(event("old", "DisruptionBlocked", "Not all pods would schedule"))
	rollout := pool.Kind{}.Follow(plan.Rollout{}, impact, fixture.Now, live.Snapshot(), fixture.Now.Add(5*time.Minute))
	same(t, rollout.State, plan.Stalled)
	contains(t, rollout.StalledOn[0], "default/pinned", "Not all pods would schedule")
}
