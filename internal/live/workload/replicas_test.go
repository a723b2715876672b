package workload_test

import (
	"slices"
	"testing"

	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/live/workload"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
)

var web = snapshot.ParseWorkloadRef("default/Deployment/web")

// tally fails unless the list and the workload's page agree.
func tally(t *testing.T, cluster *snapshot.Snapshot) snapshot.Tally {
	t.Helper()
	page := workload.FootprintOf(cluster, web, fixture.Now).Tally
	list, err := inventory.Workloads(cluster, inventory.Query{})
	if err != nil || len(list.Items) != 1 || list.Items[0] != page {
		t.Fatalf("the page has %+v, and the list %+v, %v", page, list.Items, err)
	}
	return page
}

func TestTerminatingPodsAreNoReplicas(t *testing.T) {
	var objects fixture.Cluster
	objects.Pool("default")
	terminating := slices.Repeat([]fixture.Pod{{Patch: `metadata: {deletionTimestamp: "2027-01-14T14:50:00Z"}`}}, 16)
	objects.Node(fixture.Node{Name: "n1", Spot: true}, append(terminating, fixture.Pod{}, fixture.Pod{}, fixture.Pod{})...)
	objects.Add(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: web}, spec: {replicas: 3}}`)
	cluster := objects.Snapshot()
	want := snapshot.Tally{WorkloadRef: web, Pods: 3, Ready: 3, Spot: 3, Terminating: 16, CPU: 3000}
	got := tally(t, cluster)
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	zones := workload.FootprintOf(cluster, web, fixture.Now).Zones
	if !slices.Equal(zones, []workload.Share{{Name: "a", Pods: 3, Ready: 3}}) {
		t.Errorf("the zones have %+v", zones)
	}
}

func TestAPodOnADeletedNodeIsNotReady(t *testing.T) {
	var objects fixture.Cluster
	objects.Pod("gone", fixture.Pod{})
	cluster := objects.Snapshot()
	got := tally(t, cluster)
	if got.Ready != 0 || got.Wanted() != 1 {
		t.Errorf("got %+v", got)
	}
	for q, want := range map[inventory.Query]int{{State: "ready"}: 0, {State: "not-ready"}: 1, {Node: "gone"}: 1} {
		pods, err := inventory.Pods(cluster, q)
		if err != nil || pods.Total != want || want > 0 && pods.Items[0].State != snapshot.PodUnready {
			t.Errorf("%+v: got %+v, %v", q, pods.Items, err)
		}
	}
	cluster.Health.Blind = []string{"nodes"}
	got = tally(t, cluster)
	if got.Ready != 1 {
		t.Errorf("where nodes cannot be read, none is known to be gone; got %+v", got)
	}
}
