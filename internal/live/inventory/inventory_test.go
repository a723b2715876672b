package inventory_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
)

func small() *snapshot.Snapshot {
	var objects fixture.Cluster
	objects.Pool("default")
	objects.Pool("web")
	objects.Node(fixture.Node{Name: "n1", Spot: true}, fixture.Pod{Name: "web-1", CPU: "3"}, fixture.Pod{Name: "old-web-1", App: "old-web", CPU: "700m"})
	objects.Node(fixture.Node{Name: "n2", Pool: "web", Zone: "b"}, fixture.Pod{Name: "debug", Patch: "metadata: {ownerReferences: null}"})
	objects.GroupNode("n3", "", 4,
		fixture.Pod{Name: "nightly-28-x", Patch: "metadata: {ownerReferences: [{kind: Job, name: nightly-28, controller: true}]}"})
	objects.Pod("", fixture.Pod{Name: "web-2"})
	objects.Add("{apiVersion: batch/v1, kind: CronJob, metadata: {namespace: default, name: nightly}}")
	objects.Add("{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: idle}}")
	return objects.Snapshot()
}

func joined[T any](items []T, name func(T) string) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return strings.Join(names, " ")
}

type lister[T any] func(*snapshot.Snapshot, inventory.Query) (inventory.List[T], error)

func lists[T any](t *testing.T, list lister[T], name func(T) string, foreign inventory.Query, want map[inventory.Query]string) {
	t.Helper()
	for q, names := range want {
		if got, err := list(small(), q); err != nil || joined(got.Items, name) != names {
			t.Errorf("%+v: want %q; got %q, %v", q, names, joined(got.Items, name), err)
		}
	}
	for _, q := range []inventory.Query{{Sort: "colour"}, {State: "happy"}, foreign} {
		if _, err := list(small(), q); fault.CodeOf(err) != fault.Invalid {
			t.Errorf("%+v: %v", q, err)
		}
	}
}

func TestLists(t *testing.T) {
	lists(t, inventory.Pods, func(p inventory.Pod) string { return p.Name }, inventory.Query{Kind: "Job"}, map[inventory.Query]string{
		{Page: 9}:                    "debug nightly-28-x old-web-1 web-1 web-2",
		{Text: " WEB", Sort: "-cpu"}: "web-1 web-2 old-web-1",
		{Text: "shop/web"}:           "",
		{State: "pending"}:           "web-2",
		{Pool: inventory.None}:       "nightly-28-x",
		{Zone: "b"}:                  "debug",
		{Node: "n1", Sort: "-name"}:  "web-1 old-web-1",
		{Workload: snapshot.ParseWorkloadRef("default/CronJob/nightly")}: "nightly-28-x",
	})
	tally := func(w snapshot.Tally) string { return fmt.Sprintf("%s/%s:%d", w.Kind, w.Name, w.Pods) }
	lists(t, inventory.Workloads, tally, inventory.Query{Pool: "web"}, map[inventory.Query]string{
		{Sort: "-pods"}:     "Deployment/web:2 Pod/debug:1 CronJob/nightly:1 Deployment/old-web:1 Deployment/idle:0",
		{Namespace: "shop"}: "Deployment/idle:0",
		{Kind: "pod"}:       "Pod/debug:1",
		{State: "pending"}:  "Deployment/web:2",
	})
	lists(t, inventory.Nodes, func(n inventory.Node) string { return n.Name }, inventory.Query{Namespace: "shop"}, map[inventory.Query]string{
		{Sort: "cpu"}: "n3 n2 n1", {Pool: "web"}: "n2", {Zone: inventory.None}: "n3", {State: "draining"}: "",
	})
}

func TestPagesMakeUpTheSortedList(t *testing.T) {
	cluster := fixture.Large(40).Snapshot(snapshot.Health{}, snapshot.PoolSchema{})
	for sort, by := range map[string]func(a, b *snapshot.Pod) int{
		"-restarts": func(a, b *snapshot.Pod) int { return cmp.Compare(b.Restarts, a.Restarts) },
		"-name":     func(a, b *snapshot.Pod) int { return b.Compare(a) },
		"node":      func(a, b *snapshot.Pod) int { return cmp.Compare(a.Node, b.Node) },
		"age":       func(a, b *snapshot.Pod) int { return b.Created().Compare(a.Created()) },
		"cpu":       func(a, b *snapshot.Pod) int { return cmp.Compare(a.Requests["cpu"], b.Requests["cpu"]) },
	} {
		want := slices.SortedFunc(cluster.AllPods(), func(a, b *snapshot.Pod) int {
			return cmp.Or(by(a, b), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
		})
		for page, pods := range slices.Collect(slices.Chunk(want, inventory.PageSize)) {
			got, err := inventory.Pods(cluster, inventory.Query{Sort: sort, Page: page + 1})
			if err != nil || got.Total != len(want) ||
				joined(got.Items, func(p inventory.Pod) string { return p.Name }) != joined(pods, func(p *snapshot.Pod) string { return p.Name }) {
				t.Fatalf("by %s, page %d is %+v, %v", sort, page+1, got, err)
			}
		}
	}
}

func TestOrphansSortAmongTheNodes(t *testing.T) {
	var objects fixture.Cluster
	objects.Pool("default")
	objects.Node(fixture.Node{Name: "b"}, fixture.Pod{Name: "p5"})
	objects.Node(fixture.Node{Name: "d"}, fixture.Pod{Name: "p2"})
	for pod, node := range map[string]string{"p1": "e", "p3": "c", "p4": "c", "p6": "a", "p7": ""} {
		objects.Pod(node, fixture.Pod{Name: pod})
	}
	list, err := inventory.Pods(objects.Snapshot(), inventory.Query{Sort: "node"})
	if got := joined(list.Items, func(p inventory.Pod) string { return p.Node + ":" + p.Name }); err != nil || got != ":p7 a:p6 b:p5 c:p3 c:p4 d:p2 e:p1" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSearch(t *testing.T) {
	r := inventory.Search(small(), "Web")
	if got := joined(r.Pods.Items, func(p inventory.Pod) string { return p.Name }); got != "web-1 web-2 old-web-1" || r.Workloads.Items[0].Name != "web" {
		t.Errorf("the best are not first: %+v", r)
	}
	for text, want := range map[string]int{"web": 6, "shop": 1, "shop/": 2, "n3": 1, " ": 0, "nothing": 0} {
		if r := inventory.Search(small(), text); r.Total() != want {
			t.Errorf("%q: want %d; got %+v", text, want, r)
		}
	}
}

func TestMap(t *testing.T) {
	m, err := inventory.MapNodes(small(), inventory.Query{})
	if err != nil || !slices.Equal(m.Zones, []string{"", "a", "b"}) || joined(m.Pools, func(r inventory.MapRow) string { return r.Pool }) != " default web" {
		t.Fatalf("the map is %+v, %v", m, err)
	}
	if full, light := m.Pools[1].Cells[1].Bands, m.Pools[2].Cells[2].Bands; full != [inventory.Bands]int{4: 1} || light != [inventory.Bands]int{1: 1} {
		t.Errorf("the bands are %v and %v", full, light)
	}
}
