package savings_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/kind"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/planner/savings"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

const never = `spec: {disruption: {consolidateAfter: Never}}`

var (
	onDemand = fixture.In("karpenter.sh/capacity-type", "on-demand")
	onlyM4   = fixture.In("node.kubernetes.io/instance-type", "m-4")

	half, whole = fixture.Pod{CPU: "1900m"}, fixture.Pod{CPU: "3500m"}
)

// four has as many nodes of 4 vCPUs, at $146 a month, each with one such pod.
func four(p fixture.Pod, patches ...string) *fixture.Cluster {
	var c fixture.Cluster
	c.Pool("default", append([]string{fixture.Requirements(onDemand, onlyM4)}, patches...)...)
	c.Types(fixture.Type{CPU: 4, NoSpot: true})
	for i := range 4 {
		c.Node(fixture.Node{Name: fmt.Sprint("n", i)}, p)
	}
	return &c
}

func withSpot(c *fixture.Cluster) *fixture.Cluster {
	c.Listing = nil
	c.Types(fixture.Type{CPU: 4})
	return c
}

// autoscaled has three more nodes, each 60% full, of which one could go.
func autoscaled(patch string) *fixture.Cluster {
	c := four(whole)
	c.Add(string(fixture.Patch(fixture.YAML(fixture.Autoscaler("cluster-autoscaler:v1.33.0", []string{"./cluster-autoscaler"}, nil)), patch)))
	c.Add(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {namespace: default, name: old-h1, uid: u1}, spec: {replicas: 6}}`)
	for _, name := range []string{"g0", "g1", "g2"} {
		c.Host(name, "a", `metadata: {labels: {eks.amazonaws.com/nodegroup: general, node.kubernetes.io/instance-type: m-4}}`)
		c.Pod(name, fixture.Pod{App: "old", CPU: "2400m"})
		c.Pod(name, fixture.Pod{App: "old", CPU: "2400m"})
	}
	return c
}

var alone = &planner.Planner{Kinds: kind.All, Records: planner.NoRecords{}, Now: func() time.Time { return fixture.Now }}

func find(t *testing.T, c *fixture.Cluster) savings.Report {
	r, err := savings.Find(t.Context(), alone, c.Snapshot(), nil)
	Check(t, err)
	return r
}

func TestWhatIsFound(t *testing.T) {
	type monthly = map[string]float64
	for _, tc := range []struct {
		name  string
		build func() *fixture.Cluster
		want  monthly
		total float64
	}{
		{"nothing in a packed pool", func() *fixture.Cluster { return four(whole, never) }, monthly{}, 0},
		{"nothing that happens anyway", func() *fixture.Cluster { return four(half) }, monthly{}, 0},
		{"consolidation", func() *fixture.Cluster { return four(half, never) }, monthly{"consolidate/default": 292}, 292},
		{"spot", func() *fixture.Cluster { return withSpot(four(whole)) }, monthly{"spot/default": 350.4}, 350.4},
		{"two that overlap are not added up", func() *fixture.Cluster { return withSpot(four(half, never)) },
			monthly{"consolidate/default": 292, "spot/default": 467.2}, 467.2},
		{"no spot beside a volume", func() *fixture.Cluster {
			c := withSpot(four(whole))
			c.Pod("n0", fixture.Pod{CPU: "100m", Patch: c.Volume("data", fixture.Zone, "a")})
			return c
		}, monthly{}, 0},
		{"a cheaper family", func() *fixture.Cluster {
			c := four(whole)
			c.Types(fixture.Type{Name: "c-4", Price: 0.15, NoSpot: true})
			return c
		}, monthly{"families/default": 146}, 146},
		{"arm64", func() *fixture.Cluster {
			c := four(whole)
			c.Types(fixture.Type{Name: "g-4", Arch: "arm64", Price: 0.1, NoSpot: true})
			return c
		}, monthly{"arm64/default": 292}, 292},
		{"no arm64 for pods that ask for amd64", func() *fixture.Cluster {
			c := four(fixture.Pod{CPU: "3500m", Patch: `spec: {nodeSelector: {kubernetes.io/arch: amd64}}`})
			c.Types(fixture.Type{Name: "g-4", Arch: "arm64", Price: 0.1, NoSpot: true})
			return c
		}, monthly{}, 0},
		{"a PDB that keeps nodes", func() *fixture.Cluster {
			c := four(half)
			c.Add(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: default, name: web}, spec: {maxUnavailable: 0,
				selector: {matchLabels: {app: web}}}, status: {disruptionsAllowed: 0, currentHealthy: 4, desiredHealthy: 4, expectedPods: 4}}`)
			return c
		}, monthly{"pdb/default/web": 292}, 292},
		{"pods that do", func() *fixture.Cluster {
			return four(fixture.Pod{CPU: "1900m", Patch: `metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}`})
		}, monthly{"do-not-disrupt/default/Deployment/web": 292}, 292},
		{"a higher threshold", func() *fixture.Cluster { return autoscaled("spec: {replicas: 1}") }, monthly{"threshold": 146}, 146},
		{"not for an autoscaler that is off", func() *fixture.Cluster { return autoscaled("spec: {replicas: 0}") }, monthly{}, 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r, got := find(t, tc.build()), monthly{}
			for i, s := range r.Savings {
				got[s.ID] = s.Monthly
				if i > 0 && s.Monthly > r.Savings[i-1].Monthly || s.Risk.Why == "" || s.PodsMoved == 0 {
					t.Errorf("row %d is %+v", i, s)
				}
			}
			if !maps.Equal(got, tc.want) || r.Total.Monthly != tc.total {
				t.Errorf("got %v and a total of %g, want %v and %g. %s %s", got, r.Total.Monthly, tc.want, tc.total, r.Summary, r.Notes)
			}
		})
	}
}

func TestAPodThatNothingRecreatesMakesASavingRisky(t *testing.T) {
	r := find(t, four(fixture.Pod{CPU: "1900m", Patch: `metadata: {ownerReferences: null}`}, never))
	if len(r.Savings) != 1 || r.Savings[0].Risk.Level != "high" || !strings.Contains(r.Savings[0].Risk.Why, "without a controller would be lost") {
		t.Errorf("got %+v", r.Savings)
	}
}

func TestNodesWithoutAPriceAreNamed(t *testing.T) {
	c := four(half, never)
	c.GroupNode("other", "", 1)
	if got := find(t, c).Summary; got != "One change saves about $292 of $584 a month (50%). That leaves out 1 node without a price." {
		t.Error(got)
	}
}

func TestWithoutPricesNothingIsTried(t *testing.T) {
	c := four(half, never)
	c.Listing = nil
	if r := find(t, c); r.Tried > 0 || !strings.Contains(r.Summary, "knows no prices") {
		t.Errorf("got %+v", r)
	}
}

func TestWithoutPodsNoNodePassesForEmpty(t *testing.T) {
	cluster := four(half, never).Snapshot()
	cluster.Health.Blind = []string{"pods"}
	if _, err := savings.Find(t.Context(), alone, cluster, nil); err == nil || !strings.Contains(err.Error(), "may not read pods") {
		t.Errorf("got %v", err)
	}
}

func TestASavingCountsItsPoolsMovesThoughSomeWouldHappenAnyway(t *testing.T) {
	if got := find(t, withSpot(four(half))).Savings; len(got) != 1 || got[0].PodsMoved != 4 {
		t.Errorf("got %+v", got)
	}
}
