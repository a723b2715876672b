package cost_test

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
)

// anyCluster has nodes of every sort, many of them overcommitted, and knows what they cost an hour and how many have no price.
func anyCluster(t *rapid.T) (_ *snapshot.Snapshot, hourly float64, unpriced int) {
	var objects fixture.Cluster
	price, discount := rapid.Float64Range(0.001, 100).Draw(t, "price"), rapid.Float64Range(0, 99).Draw(t, "discount")
	objects.Types(fixture.Type{Price: price})
	objects.Pool("one")
	objects.Pool("two")
	resources := func(label string) string {
		return fmt.Sprintf("cpu: %dm, memory: %dMi, nvidia.com/gpu: '%d'",
			rapid.IntRange(0, 16000).Draw(t, label+" CPU"), rapid.IntRange(0, 1<<16).Draw(t, label+" memory"), rapid.IntRange(0, 2).Draw(t, label+" GPUs"))
	}
	name := rapid.SampledFrom([]string{"one", "two"})
	for i := range rapid.IntRange(0, 6).Draw(t, "nodes") {
		node, allocatable := fmt.Sprint("n", i), "status: {allocatable: {"+resources("allocatable")+"}}"
		switch rapid.SampledFrom([]string{"on-demand", "spot", "unpriced", "group", "other"}).Draw(t, "sort") {
		case "on-demand":
			objects.Node(fixture.Node{Name: node, Pool: name.Draw(t, "pool"), Patch: allocatable})
			hourly += price * (1 - discount/100)
		case "spot":
			objects.Node(fixture.Node{Name: node, Pool: name.Draw(t, "pool"), Patch: allocatable, Spot: true})
			hourly += price * 0.4
		case "unpriced":
			objects.Node(fixture.Node{Name: node, Pool: name.Draw(t, "pool"), Patch: allocatable, CPU: 8})
			unpriced++
		case "group":
			objects.Host(node, "a", allocatable, asM4, "metadata: {labels: {agentpool: "+name.Draw(t, "group")+"}}")
			hourly += price * (1 - discount/100)
		case "other":
			objects.Host(node, "a", allocatable, asM4)
			hourly += price * (1 - discount/100)
		}
		for range rapid.IntRange(0, 4).Draw(t, "pods") {
			objects.Pod(node, pod(name.Draw(t, "namespace"), name.Draw(t, "app"), resources("requested")))
		}
	}
	cluster := objects.Snapshot()
	cluster.Settings.OnDemandDiscount = discount
	return cluster, hourly, unpriced
}

func TestEveryWayToSplitTheCostAddsUpToIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cluster, want, unpriced := anyCluster(t)
		r := cost.Of(cluster)
		total := func(amounts ...*cost.Amount) (hourly float64) {
			for _, a := range lists.Filter(amounts, func(a *cost.Amount) bool { return a != nil }) {
				if a.Hourly < 0 || math.IsNaN(a.Hourly) {
					t.Fatalf("an amount is %v", a.Hourly)
				}
				hourly += a.Hourly
			}
			return hourly
		}
		idle := total(r.Idle)
		for way, got := range map[string]float64{
			"cluster":      total(r.Cost),
			"requested":    idle + total(r.Requested()),
			"namespaces":   idle + total(lists.Map(r.ByNamespace, func(n *cost.Namespace) *cost.Amount { return n.Cost })...),
			"workloads":    idle + total(lists.Map(r.ByWorkload, func(w *cost.Workload) *cost.Amount { return w.Cost })...),
			"groups":       total(lists.Map(r.ByGroup, func(g *cost.Group) *cost.Amount { return g.Cost })...),
			"groups' idle": total(r.Requested()) + total(lists.Map(r.ByGroup, func(g *cost.Group) *cost.Amount { return g.Idle })...),
			"nodes":        total(lists.Map(r.ByNode, func(n cost.Node) *cost.Amount { return n.Cost })...),
		} {
			if math.Abs(got-want) > 1e-9 {
				t.Fatalf("by %s it is %v, want %v", way, got, want)
			}
		}
		pods := 0
		for _, n := range r.ByNamespace {
			pods += n.Pods
		}
		if r.Unpriced != unpriced || r.Nodes != len(cluster.Nodes) || pods != cluster.Total.Pods {
			t.Fatalf("%+v and %d pods; want %d of %d nodes unpriced, and %d pods", r.Sum, pods, unpriced, len(cluster.Nodes), cluster.Total.Pods)
		}
	})
}
