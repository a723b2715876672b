package forecast_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/forecast"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
)

const (
	never = `spec: {disruption: {consolidateAfter: Never}}`
	soon  = `spec: {disruption: {consolidateAfter: 30s}}`
)

// halfFull has four nodes at 20 cents an hour, whose pods fit on two.
func halfFull(patches ...string) *fixture.Cluster {
	var c fixture.Cluster
	c.Pool("default", append([]string{fixture.Requirements(fixture.In("karpenter.sh/capacity-type", "on-demand"))}, patches...)...)
	c.Types(fixture.Type{CPU: 4})
	for i := range 4 {
		c.Node(fixture.Node{Name: fmt.Sprint("n", i)}, fixture.Pod{CPU: "1900m"})
	}
	return &c
}

func basisOf(cluster *snapshot.Snapshot) forecast.Basis {
	return forecast.Basis{Cluster: cluster, Kinds: kind.All, Now: fixture.Now}
}

func forecastOf(t *testing.T, cluster *snapshot.Snapshot, patches ...string) plan.Forecast {
	f, err := basisOf(cluster).Forecast(t.Context(), fixture.Edit(cluster, "NodePool", "default", patches...), nil)
	Check(t, err)
	return f
}

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %s", part, text)
		}
	}
}

func TestAllowingConsolidationSaves(t *testing.T) {
	f := forecastOf(t, halfFull(never).Snapshot(), soon)
	says(t, f.Summary, "4 → about 2 nodes, $584 → about $292 a month, in about")
	says(t, string(tree.Of(f)), `"now":{"hourly":0.8,"nodes":4}`, `"source":"file"`, `"launched":[]`, `"podsMoved":2`, `"name":"default/Deployment/web"`)
	if f.Unchanged.Hourly != (plan.Range[float64]{Min: 0.8, Likely: 0.8, Max: 0.8}) || !f.Holds(plan.Size{Nodes: 2, Hourly: 0.4}) {
		t.Errorf("unchanged %+v, after %+v", f.Unchanged, f.After)
	}
}

func TestAChangeGetsNoCreditForWhatHappensAnyway(t *testing.T) {
	f := forecastOf(t, halfFull().Snapshot(), `spec: {weight: 5}`)
	says(t, f.Summary, "4 → about 2 nodes", "That happens without the change too.")
	if f.Effect() != 0 {
		t.Errorf("the effect is %g", f.Effect())
	}
	says(t, forecastOf(t, halfFull().Snapshot(), never).Summary, "Stays at 4 nodes", "the change itself adds about $292 a month")
}

func TestARollListsWhatArrives(t *testing.T) {
	f := forecastOf(t, halfFull(never).Snapshot(), fixture.Requirements(fixture.In(fixture.Zone, "b"), fixture.In("karpenter.sh/capacity-type", "spot")))
	arrived := plan.NodeSort{Pool: "default", InstanceType: "m-4", Zone: "b", CapacityType: "spot"}
	if len(f.Launched) != 1 || f.Launched[0].NodeSort != arrived || f.Launched[0].Count != f.After.Nodes.Likely {
		t.Errorf("launched %+v", f.Launched)
	}
	if !slices.Contains(f.Mix, plan.Mix{NodeSort: plan.NodeSort{Pool: "default", InstanceType: "m-4", Zone: "a", CapacityType: "on-demand"}, Now: 4}) {
		t.Errorf("the mix is %+v", f.Mix)
	}
	says(t, strings.Join(f.Notes, " "), "The cloud may choose more expensive ones")
}

func TestARaisedLimitFreesPendingPods(t *testing.T) {
	c := halfFull(never, `spec: {limits: {cpu: "16"}}`)
	c.Pod("", fixture.Pod{CPU: "3"})
	says(t, strings.Join(forecastOf(t, c.Snapshot(), `spec: {weight: 5}`).Notes, " "), "1 pod stays Pending")
	says(t, forecastOf(t, c.Snapshot(), `spec: {limits: {cpu: "20"}}`).Summary, "4 → about 5 nodes, $584 → about $730 a month")
}

func TestAHeldRollSaysSo(t *testing.T) {
	f := forecastOf(t, halfFull(never, fixture.Budgets(`{nodes: "0"}`)).Snapshot(), `spec: {template: {metadata: {labels: {team: a}}}}`)
	says(t, f.Summary, "Stays at 4 nodes", "The rollout does not finish: 4 drifted nodes stay.")
}

func TestTheTimeAllowsForKarpentersRecheckOnlyWhereItConsolidates(t *testing.T) {
	const fiveMinutes = 300
	cluster := halfFull(never).Snapshot()
	if s := forecastOf(t, cluster, soon).Seconds; s.Max < s.Likely+fiveMinutes {
		t.Errorf("consolidation takes %+v", s)
	}
	if s := forecastOf(t, cluster, `spec: {template: {metadata: {labels: {team: a}}}}`).Seconds; s.Max != 2*s.Likely {
		t.Errorf("a roll takes %+v", s)
	}
}

func TestANodeWithoutAPriceIsNotFree(t *testing.T) {
	c := halfFull(never)
	c.GroupNode("other", "general", 1)
	says(t, forecastOf(t, c.Snapshot(), soon).Summary, "5 → about 3 nodes, $584 → about $292 a month (1 without a price)")
	c.Listing = nil
	says(t, forecastOf(t, c.Snapshot(), soon).Summary, "at an unknown price")
}

func TestTheDiscountIsTakenOffBothSides(t *testing.T) {
	cluster := halfFull(never).Snapshot()
	cluster.Settings.OnDemandDiscount = 25
	says(t, forecastOf(t, cluster, soon).Summary, "$438 → about $219 a month")
}

func TestTheSameQuestionGetsTheSameAnswer(t *testing.T) {
	cluster := fixture.Large(20).Snapshot(snapshot.Health{State: snapshot.Live, Since: fixture.Now}, snapshot.PoolSchema{})
	ask := func() tree.Value {
		f, err := basisOf(cluster).Forecast(t.Context(), cluster, nil)
		Check(t, err)
		return tree.Of(f)
	}
	if first, second := ask(), ask(); first != second {
		t.Errorf("first %s\nthen  %s", first, second)
	}
}

func TestAForecastCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	cluster := halfFull().Snapshot()
	if _, err := basisOf(cluster).Forecast(ctx, fixture.Edit(cluster, "NodePool", "default", never), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// withSlowPool adds a pool whose empty node goes in an hour from now.
func withSlowPool(c *fixture.Cluster) *snapshot.Snapshot {
	c.Pool("slow", `spec: {disruption: {consolidateAfter: 2h}}`, fixture.Template(`taints: [{key: slow, effect: NoSchedule}]`))
	c.Node(fixture.Node{Name: "idle", Pool: "slow"})
	return c.Snapshot()
}

func TestTheFiguresAndTheTimeAreOfOneMoment(t *testing.T) {
	f := forecastOf(t, withSlowPool(halfFull(never)), soon)
	says(t, f.Summary+strings.Join(f.Notes, " "), "5 → about 3 nodes", "minute", "What Karpenter does later in slow")
	if f.Unchanged.Nodes.Likely != 5 {
		t.Errorf("unchanged: %+v", f.Unchanged)
	}

	t.Log("what falls due in the other pool while the edited one waits is on both sides")
	const threeHours = `spec: {disruption: {consolidateAfter: 3h}}`
	says(t, forecastOf(t, withSlowPool(halfFull(never)), threeHours).Summary, "5 → about 2 nodes", "hours", "the change itself saves about $292")

	t.Log("and on neither if only the unchanged pool would have waited that long")
	if f := forecastOf(t, withSlowPool(halfFull(threeHours)), soon); f.Effect() != 0 || f.After.Nodes.Likely != 3 {
		t.Error(f.Summary)
	}
}

func TestARollThatEndsLongBeforeConsolidationSaysSo(t *testing.T) {
	c := halfFull(`spec: {disruption: {consolidateAfter: 3h}}`)
	c.Node(fixture.Node{Name: "old", Zone: "c"}, fixture.Pod{CPU: "3"})
	f := forecastOf(t, c.Snapshot(), fixture.Requirements(fixture.In(fixture.Zone, "a"), fixture.In("karpenter.sh/capacity-type", "on-demand")))
	says(t, f.Summary, "hours. That happens without the change too. The rollout itself takes under a minute")
	if f.RollSeconds == 0 || f.RollSeconds > 120 {
		t.Errorf("the roll takes %d s", f.RollSeconds)
	}
}
