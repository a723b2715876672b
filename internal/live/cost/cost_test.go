package cost_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// priced has a pool, and the type m-4 at $150 a month on demand and $60 on spot.
func priced() *fixture.Cluster {
	var objects fixture.Cluster
	objects.Types(fixture.Type{Price: 150.0 / words.HoursAMonth})
	objects.Pool("default")
	return &objects
}

const (
	// standard has two thirds of a node's price in its CPU, and a third in its memory.
	standard = "status: {allocatable: {cpu: '4', memory: 16Gi}}"
	asM4     = "metadata: {labels: {node.kubernetes.io/instance-type: m-4}}"
)

func pod(namespace, app, requests string) fixture.Pod {
	return fixture.Pod{App: app, Patch: fmt.Sprintf(
		"{metadata: {namespace: %s}, spec: {containers: [{name: app, resources: {requests: {%s}}}]}}", namespace, requests)}
}

func dollars(a *cost.Amount) string {
	if a == nil {
		return "?"
	}
	return fmt.Sprintf("%.5g", a.Monthly)
}

func sumText(s cost.Sum) string {
	return fmt.Sprintf("%s, idle %s, %d of %d unpriced", dollars(s.Cost), dollars(s.Idle), s.Unpriced, s.Nodes)
}

func shareText(s cost.Share) string {
	return fmt.Sprintf("%s, %d of %d unpriced", dollars(s.Cost), s.Unpriced, s.Pods)
}

func TestANodesPriceIsSharedByRequests(t *testing.T) {
	const withGPU = "status: {allocatable: {cpu: '16', memory: 32Gi, nvidia.com/gpu: '1'}}" // 16, 4 and 30 fiftieths
	for _, c := range []struct {
		name, node string
		requests   []string
		want       string
	}{
		{"an empty node is idle", standard, nil, "idle 150"},
		{"CPU", standard, []string{"cpu: '1'"}, "25 idle 125"},
		{"CPU and memory", standard, []string{"cpu: '1', memory: 8Gi"}, "50 idle 100"},
		{"a full node", standard, []string{"cpu: '3', memory: 4Gi", "cpu: '1', memory: 12Gi"}, "87.5 62.5 idle 0"},
		{"no requests", standard, []string{""}, "0 idle 150"},
		{"overcommitted CPU leaves the memory idle", standard, []string{"cpu: '6'", "cpu: '2'"}, "75 25 idle 50"},
		{"a GPU", withGPU, []string{"cpu: '1', nvidia.com/gpu: '1'"}, "93 idle 57"},
		{"a GPU that no pod requests is idle", withGPU, []string{"cpu: '16', memory: 32Gi"}, "60 idle 90"},
		{"AMD's GPU", strings.Replace(withGPU, "nvidia", "amd", 1), []string{"amd.com/gpu: '1'"}, "90 idle 60"},
		{"a GPU that the node lacks", standard, []string{"cpu: '1', nvidia.com/gpu: '1'"}, "25 idle 125"},
		{"nothing allocatable", "status: {allocatable: {cpu: '0', memory: '0'}}", []string{"cpu: '1'"}, "0 idle 150"},
	} {
		objects := priced()
		objects.Node(fixture.Node{Name: "n", Patch: c.node})
		for i, requests := range c.requests {
			objects.Pod("n", pod("shop", fmt.Sprint("app", i), requests))
		}
		r := cost.Of(objects.Snapshot())
		got := append(lists.Map(r.ByWorkload, func(w *cost.Workload) string { return dollars(w.Cost) }), "idle", dollars(r.Idle))
		if strings.Join(got, " ") != c.want || dollars(r.Cost) != "150" {
			t.Errorf("%s: %v of %s, want %s", c.name, got, dollars(r.Cost), c.want)
		}
	}
}

func mixed() *fixture.Cluster {
	objects := priced()
	objects.Pool("empty")
	objects.Pool("exotic")
	objects.Node(fixture.Node{Name: "a", Patch: standard}, pod("shop", "web", "cpu: '2'"), pod("data", "db", "memory: 8Gi"))
	objects.Node(fixture.Node{Name: "b", Spot: true, Patch: standard}, pod("shop", "web", "cpu: '2'"))
	objects.Node(fixture.Node{Name: "c", CPU: 8}, pod("shop", "web", "cpu: '2'"))
	objects.Node(fixture.Node{Name: "d", Pool: "exotic", CPU: 8}, pod("lab", "train", "cpu: '2'"))
	objects.Host("e", "a", standard, asM4, "metadata: {labels: {eks.amazonaws.com/nodegroup: default}}")
	objects.Pod("e", pod("shop", "cart", "cpu: '1'"))
	objects.Host("f", "a", standard, asM4)
	objects.Pod("", pod("shop", "pending", "cpu: '1'"))
	objects.Pod("gone", pod("shop", "orphan", "cpu: '1'"))
	return objects
}

func lines(r *cost.Report) []string {
	all := slices.Concat(
		[]string{"cluster: " + sumText(r.Sum)},
		lists.Map(r.ByGroup, func(g *cost.Group) string { return fmt.Sprintf("%s %s: %s", g.Kind, g.Name, sumText(g.Sum)) }),
		lists.Map(r.ByNamespace, func(n *cost.Namespace) string { return n.Name + ": " + shareText(n.Share) }),
		lists.Map(r.ByWorkload, func(w *cost.Workload) string { return w.String() + ": " + shareText(w.Share) }),
	)
	slices.Sort(all)
	return all
}

func TestAnUnpricedNodeIsCountedAndNeverFree(t *testing.T) {
	r := cost.Of(mixed().Snapshot())
	want := []string{
		"cluster: 510, idle 390, 2 of 6 unpriced",
		"data/Deployment/db: 25, 0 of 1 unpriced",
		"data: 25, 0 of 1 unpriced",
		"group default: 150, idle 125, 0 of 1 unpriced",
		"lab/Deployment/train: ?, 1 of 1 unpriced",
		"lab: ?, 1 of 1 unpriced",
		"other : 150, idle 150, 0 of 1 unpriced",
		"pool default: 210, idle 115, 1 of 3 unpriced",
		"pool empty: 0, idle 0, 0 of 0 unpriced",
		"pool exotic: ?, idle ?, 1 of 1 unpriced",
		"shop/Deployment/cart: 25, 0 of 1 unpriced",
		"shop/Deployment/web: 70, 1 of 3 unpriced",
		"shop: 95, 1 of 4 unpriced",
	}
	if diff := cmp.Diff(want, lines(r)); diff != "" {
		t.Error(diff)
	}
	found := []string{
		r.Pool("default").Cost.String(), r.Pool("exotic").Cost.String(), r.Pool("none").Cost.String(),
		r.Workload(snapshot.ParseWorkloadRef("shop/Deployment/web")).Cost.String(), r.Requested().String(),
	}
	if diff := cmp.Diff([]string{"$210", "unknown", "unknown", "$70", "$120"}, found); diff != "" {
		t.Error(diff)
	}
}

func TestBarePodsAreAWorkloadEachAndACronJobsRunsAreOne(t *testing.T) {
	objects := priced()
	objects.Add("{apiVersion: batch/v1, kind: CronJob, metadata: {namespace: default, name: nightly}}")
	const bare, run = "metadata: {ownerReferences: null}", "metadata: {ownerReferences: [{kind: Job, name: nightly-%d, controller: true}]}"
	objects.Node(fixture.Node{Name: "n", Patch: standard}, fixture.Pod{Name: "a", Patch: bare}, fixture.Pod{Name: "b", Patch: bare},
		fixture.Pod{Patch: fmt.Sprintf(run, 1)}, fixture.Pod{Patch: fmt.Sprintf(run, 2)})
	got := lists.Map(cost.Of(objects.Snapshot()).ByWorkload, func(w *cost.Workload) string { return w.Kind + "/" + w.Name + " " + dollars(w.Cost) })
	if diff := cmp.Diff([]string{"Pod/a 25", "Pod/b 25", "CronJob/nightly 50"}, got); diff != "" {
		t.Error(diff)
	}
}

func edited(edit func(*snapshot.Snapshot)) *snapshot.Snapshot {
	cluster := mixed().Snapshot()
	edit(cluster)
	return cluster
}

func loading(s *snapshot.Snapshot) { s.Health = snapshot.Health{State: snapshot.Loading} }

func withoutPrices(s *snapshot.Snapshot) { s.FileTypes = nil }

func blindTo(resource string) func(*snapshot.Snapshot) {
	return func(s *snapshot.Snapshot) { s.Health.Blind = []string{resource} }
}

func TestWhatBerthHasNotSeenIsUnknown(t *testing.T) {
	for _, c := range []struct {
		edit       func(*snapshot.Snapshot)
		want, gap  string
		namespaces int
	}{
		{loading, "?, idle ?, 0 of 0 unpriced", "The cluster has not loaded, so its cost is unknown.", 0},
		{blindTo("nodes"), "?, idle ?, 0 of 0 unpriced", "Berth may not read nodes, so the cost is unknown.", 0},
		{blindTo("pods"), "510, idle ?, 2 of 6 unpriced", "Berth may not read pods, so the idle cost and that of each namespace are unknown.", 0},
		{withoutPrices, "?, idle ?, 6 of 6 unpriced", "", 3},
	} {
		r := cost.Of(edited(c.edit))
		if sumText(r.Sum) != c.want || r.Gap != c.gap || len(r.ByNamespace) != c.namespaces {
			t.Errorf("got %s, %q and %d namespaces; want %s, %q and %d", sumText(r.Sum), r.Gap, len(r.ByNamespace), c.want, c.gap, c.namespaces)
		}
	}
}

func TestTheFleetSaysWhatItLeavesOut(t *testing.T) {
	whole, empty := mixed().Snapshot(), priced().Snapshot()
	for want, clusters := range map[string][]*snapshot.Snapshot{
		"1020, idle 780, 4 of 12 unpriced; []":   {whole, whole},
		"510, idle 390, 8 of 12 unpriced; []":    {whole, edited(withoutPrices)},
		"1020, idle ?, 4 of 12 unpriced; []":     {whole, edited(blindTo("pods"))},
		"510, idle 390, 2 of 6 unpriced; [test]": {whole, edited(loading)},
		"?, idle ?, 0 of 0 unpriced; [test]":     {edited(loading)},
		"?, idle ?, 6 of 6 unpriced; []":         {empty, edited(withoutPrices)},
		"0, idle 0, 0 of 0 unpriced; []":         {empty},
	} {
		f := cost.FleetOf(lists.Map(clusters, cost.Of))
		if got := fmt.Sprint(sumText(f.Sum), "; ", f.Uncounted); got != want || len(f.Clusters) != len(clusters) {
			t.Errorf("got %s of %d clusters, want %s", got, len(f.Clusters), want)
		}
	}
}

func BenchmarkOf(b *testing.B) {
	var types fixture.Cluster
	types.Types(fixture.Type{CPU: 16, Zones: []string{"eu-west-1a", "eu-west-1b", "eu-west-1c"}})
	for _, nodes := range []int{500, 5000} {
		cluster := fixture.Large(nodes).Snapshot(snapshot.Health{State: snapshot.Live, Since: fixture.Now}, snapshot.PoolSchema{})
		cluster.FileTypes = types.Listing
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				cost.Of(cluster)
			}
		})
	}
}
