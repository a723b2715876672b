package simulate_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

const (
	neverConsolidates = `spec: {disruption: {consolidateAfter: Never}}`
	onlyEmpty         = `spec: {disruption: {consolidationPolicy: WhenEmpty}}`
	protected         = `metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}`
	shutPDB           = `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: default, name: web},
		spec: {maxUnavailable: 0, selector: {matchLabels: {app: web}}}, status: {disruptionsAllowed: 0, currentHealthy: 2, desiredHealthy: 2, expectedPods: 2}}`
)

var onDemand = fixture.Requirements(fixture.In("karpenter.sh/capacity-type", "on-demand"))

// priced is a cluster whose pool launches 2, 4 or 8 vCPUs on demand, at 5 cents each.
func priced(patches ...string) *fixture.Cluster {
	var c fixture.Cluster
	c.Pool("default", append([]string{onDemand}, patches...)...)
	c.Types(fixture.Type{CPU: 2}, fixture.Type{CPU: 4}, fixture.Type{CPU: 8})
	return &c
}

func withNodes(c *fixture.Cluster, count int, n node, pods ...pod) *fixture.Cluster {
	prefix := n.Name
	for i := range count {
		n.Name = fmt.Sprint(prefix, "n", i)
		c.Node(n, pods...)
	}
	return c
}

// halfFull has two nodes whose pods would just fit on one, and each need a node of that size.
func halfFull(p pod, patches ...string) *fixture.Cluster {
	p.CPU = "1920m"
	c := priced(patches...)
	c.Listing = nil
	c.Types(fixture.Type{CPU: 4})
	return withNodes(c, 2, node{}, p)
}

func with(c *fixture.Cluster, manifests ...string) *fixture.Cluster {
	for _, manifest := range manifests {
		c.Add(manifest)
	}
	return c
}

func sceneOf(c *fixture.Cluster) simulate.Scene {
	scene := simulate.Scene{Cluster: c.Snapshot(), Now: fixture.Now, Watched: []string{"default"}}
	scene.Drifted = lists.Filter(scene.Cluster.Nodes, (*snapshot.Node).Drifted)
	return scene
}

func settle(t testing.TB, scene simulate.Scene, seed int) simulate.Settlement {
	s, err := simulate.NewSettler(scene).Run(t.Context(), seed, false)
	Check(t, err)
	return s
}

// describe is "m-4, new spot m-2".
func describe(s simulate.Settlement) string {
	all := lists.Map(s.Kept, (*snapshot.Node).InstanceType)
	for _, l := range s.Launched {
		all = append(all, "new "+strings.TrimPrefix(l.CapacityType+" ", "on-demand ")+l.InstanceType)
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

func spotPool(types int, gates string) *fixture.Cluster {
	var c fixture.Cluster
	c.Pool("default")
	c.Types(fixture.Type{CPU: 8})
	for i := range types {
		c.Types(fixture.Type{Name: fmt.Sprint("s-", i), CPU: 2, Price: 0.1 + float64(i)/1000})
	}
	c.Add(fixture.Karpenter("karpenter/controller:1.8.0", "FEATURE_GATES="+gates))
	return withNodes(&c, 1, node{CPU: 8, Spot: true}, pod{})
}

func TestWhereAClusterSettles(t *testing.T) {
	const drifted = "NodePoolDrifted"
	waiting := priced(neverConsolidates)
	waiting.Pod("", pod{CPU: "3"})
	capped := priced(neverConsolidates, `spec: {limits: {cpu: "4"}}`)
	withNodes(capped, 1, node{}, full).Pod("", pod{CPU: "3"})
	unpriced := &fixture.Cluster{}
	unpriced.Pool("default", onDemand)
	anyCapacity := priced(fixture.Requirements())

	for _, tc := range []struct {
		name    string
		cluster *fixture.Cluster
		want    string
		// These are as Settlement has them.
		moved, pending, drifted int
	}{
		{name: "an empty node goes", cluster: withNodes(priced(onlyEmpty), 2, node{})},
		{name: "not even that under Never", cluster: withNodes(priced(neverConsolidates), 1, node{}), want: "m-4"},
		{name: "to Karpenter, one with OpenKruise's DaemonSet is not empty", cluster: withNodes(priced(onlyEmpty), 1, node{}, pod{Patch: kruise}), want: "m-4"},
		{name: "it goes if another has room for that pod, which does not move", cluster: halfFull(pod{Patch: kruise}), want: "m-4"},
		{name: "and stays if none has", cluster: withNodes(priced(), 2, node{}, pod{CPU: "3", Patch: kruise}), want: "m-4, m-4"},
		{name: "two nodes become one", cluster: halfFull(pod{}), want: "m-4", moved: 1},
		{name: "WhenEmpty moves no pod", cluster: halfFull(pod{}, onlyEmpty), want: "m-4, m-4"},
		{name: "a zero budget holds them", cluster: halfFull(pod{}, fixture.Budgets(`{nodes: "0"}`)), want: "m-4, m-4"},
		{name: "one for drift does not", cluster: halfFull(pod{}, fixture.Budgets(`{nodes: "0", reasons: [Drifted]}`)), want: "m-4", moved: 1},
		{name: "do-not-disrupt holds them", cluster: halfFull(pod{Patch: protected}), want: "m-4, m-4"},
		{name: "so does a PDB", cluster: with(halfFull(pod{}), shutPDB), want: "m-4, m-4"},
		{name: "pods that repel each other stay apart", cluster: halfFull(pod{Patch: apart("kubernetes.io/hostname")}), want: "m-4, m-4"},
		{name: "a node is swapped for a cheaper one", cluster: withNodes(priced(), 1, node{CPU: 8}, pod{}), want: "new m-2", moved: 1},
		{name: "but not for one of the same price", cluster: withNodes(priced(), 1, node{}, full), want: "m-4"},
		{name: "nor without prices", cluster: withNodes(unpriced, 1, node{CPU: 8}, pod{}), want: "m-8"},
		{name: "on demand gives way to spot", cluster: withNodes(anyCapacity, 1, node{}, full), want: "new spot m-4", moved: 1},
		{name: "spot stays without the feature gate", cluster: spotPool(15, "SpotToSpotConsolidation=false"), want: "m-8"},
		{name: "and with 14 cheaper types", cluster: spotPool(14, "SpotToSpotConsolidation=true"), want: "m-8"},
		{name: "and goes with 15", cluster: spotPool(15, "SpotToSpotConsolidation=true"), want: "new spot s-0", moved: 1},
		{name: "a drifted node is replaced", cluster: withNodes(priced(neverConsolidates), 1, node{CPU: 8, Drifted: drifted}, full), want: "new m-4"},
		{name: "unless a pod holds it", cluster: withNodes(priced(), 1, node{Drifted: drifted}, pod{Patch: protected}), want: "m-4", drifted: 1},
		{name: "or has no other place", cluster: withNodes(priced(withoutC), 1, node{Zone: "c", Drifted: drifted}, pod{Patch: inZoneC}), want: "m-4", drifted: 1},
		{name: "a Pending pod gets a node", cluster: waiting, want: "new m-4"},
		{name: "unless the pool is at its limit", cluster: capped, want: "m-4", pending: 1},
	} {
		t.Run(tc.name, func(t *testing.T) {
			for seed := range 5 {
				s := settle(t, sceneOf(tc.cluster), seed)
				if describe(s) != tc.want || len(s.Consolidated) != tc.moved || s.Pending != tc.pending || s.Drifted != tc.drifted {
					t.Fatalf("seed %d: %q, with %d pods moved, %d Pending and %d nodes drifted", seed, describe(s), len(s.Consolidated), s.Pending, s.Drifted)
				}
			}
		})
	}
}

func TestWhatKeepsANodeIsCountedAndCanBeSupposedAway(t *testing.T) {
	for blocker, cluster := range map[simulate.Blocker]*fixture.Cluster{
		{Kind: simulate.ByPDB, Name: "default/web"}:            with(halfFull(pod{}), shutPDB),
		{Kind: simulate.ByPod, Name: "default/Deployment/web"}: halfFull(pod{Patch: protected}),
	} {
		scene := sceneOf(cluster)
		if s := settle(t, scene, 0); !maps.Equal(s.Blocked, map[simulate.Blocker]int{blocker: 2}) {
			t.Errorf("%v: blocked by %v", blocker, s.Blocked)
		}
		scene.Freed = []simulate.Blocker{blocker}
		if s := settle(t, scene, 0); describe(s) != "m-4" {
			t.Errorf("without %v: %s", blocker, describe(s))
		}
	}
}

func TestHowLongAClusterTakesToSettle(t *testing.T) {
	roll := func(budgets ...string) *fixture.Cluster {
		return withNodes(priced(neverConsolidates, fixture.Budgets(budgets...)), 6, node{Drifted: "NodePoolDrifted"}, full)
	}
	for _, tc := range []struct {
		name        string
		cluster     *fixture.Cluster
		least, most time.Duration
	}{
		{"all at once", roll(`{nodes: 100%}`), 5 * time.Minute, 6 * time.Minute},
		{"two at a time", roll(`{nodes: "2"}`), 15 * time.Minute, 17 * time.Minute},
		{"one at a time", roll(`{nodes: "1"}`), 30 * time.Minute, 33 * time.Minute},
		{"once a freeze ends at 17:00", roll(`{nodes: 100%}`, `{nodes: "0", schedule: "0 9 * * *", duration: 8h}`), 135 * time.Minute, 137 * time.Minute},
		{"with one of three hours' wait behind it", halfFull(pod{}, `spec: {disruption: {consolidateAfter: 3h}}`), 125 * time.Minute, 127 * time.Minute},
	} {
		scene := sceneOf(tc.cluster)
		scene.Drains = []time.Duration{5 * time.Minute}
		if took := settle(t, scene, 0).Ends["default"]; took < tc.least || took > tc.most {
			t.Errorf("%s: %s, want %s to %s", tc.name, took, tc.least, tc.most)
		}
	}
}

func TestTheAutoscalersCandidatesGoWhileTheirPodsFit(t *testing.T) {
	var c fixture.Cluster
	for _, name := range []string{"a", "b", "c"} {
		c.GroupNode(name, "general", 4, pod{CPU: "1500m"})
	}
	scene := sceneOf(&c)
	for _, n := range scene.Cluster.Nodes {
		scene.ScaleDown = append(scene.ScaleDown, simulate.Removal{Node: n, After: 10 * time.Minute})
	}
	if s := settle(t, scene, 0); len(s.Kept) != 2 || s.Pending > 0 || s.Ends[""] < 10*time.Minute {
		t.Errorf("%d nodes are kept after %s, and %d pods are Pending", len(s.Kept), s.Ends[""], s.Pending)
	}
}

// A large cluster gets only one run.
func TestTheFirstRunTellsANewNodeFromTheClustersOwn(t *testing.T) {
	c := priced()
	c.Node(node{Name: "a"}, pod{})
	c.Add(`{apiVersion: v1, kind: Node, metadata: {name: b, labels: {team: db}},
		status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}}`)
	c.Pod("b", pod{App: "db", Patch: "spec: {nodeSelector: {team: db}}"})
	scene := sceneOf(c)
	scene.Swapped = scene.Cluster.Nodes[1:]
	if s := settle(t, scene, 0); s.Pending > 0 {
		t.Errorf("%d pods are Pending beside %s", s.Pending, describe(s))
	}
}

func TestABriefRunDoesNotWaitForWhatItLeavesOut(t *testing.T) {
	c := withNodes(priced(`spec: {disruption: {consolidateAfter: 0s}}`), 2, node{}, pod{})
	c.Node(node{Name: "lost", Zone: "b"}, pod{})
	scene := sceneOf(c)
	scene.Brief, scene.Outage.Zones = true, []string{"b"}
	if got := describe(settle(t, scene, 0)); got != "m-4, m-4" {
		t.Errorf("got %s", got)
	}
}

// Two nodes would do, but kube-scheduler may give the small pods the one that Karpenter meant for the large pod.
func TestPodsMayNotGoWhereKarpenterMeantThem(t *testing.T) {
	c := priced(`spec: {disruption: {consolidateAfter: Never}}`)
	for _, cpu := range []string{"7", "900m", "900m", "900m"} {
		c.Pod("", pod{App: "app-" + cpu, CPU: cpu, Patch: "status: {phase: Pending, conditions: null}"})
	}
	ends := map[string]bool{}
	for seed := range 25 {
		s := settle(t, sceneOf(c), seed)
		ends[fmt.Sprint(describe(s), "; ", s.Pending)] = true
	}
	if !ends["new m-2, new m-8; 0"] || !ends["new m-2, new m-8, new m-8; 0"] {
		t.Errorf("the runs end in %v", ends)
	}
}

func TestARunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := simulate.NewSettler(sceneOf(halfFull(pod{}))).Run(ctx, 0, false); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWhyConsolidationLeavesANode(t *testing.T) {
	for want, cluster := range map[string]*fixture.Cluster{
		"its pods fit on other nodes":                                    halfFull(pod{}),
		"pod default/p fits on no other node, and no cheaper node would": withNodes(priced(), 1, node{}, pod{Name: "p", CPU: "3"}),
		"pod default/p has no other place":                               withNodes(priced(withoutC), 1, node{Zone: "c"}, pod{Name: "p", Patch: inZoneC}),
		"swap it for a cheaper on-demand m-2":                            withNodes(priced(), 1, node{CPU: 8}, pod{}),
		"needs the SpotToSpotConsolidation feature gate":                 spotPool(15, ""),
		"15 cheaper types to choose from, and it has 3":                  spotPool(3, "SpotToSpotConsolidation=true"),
		"would need several new nodes": withNodes(priced(fixture.Requirements(onlyM4)), 1,
			node{CPU: 8}, pod{CPU: "3"}, pod{CPU: "3"}),
	} {
		s := cluster.Snapshot()
		if got := simulate.Keeps(s, s.Nodes, fixture.Now)["n0"]; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
