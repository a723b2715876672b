package workload_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/live/workload"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
)

func footprint() workload.Footprint {
	var objects fixture.Cluster
	objects.Pool("default")
	objects.Node(fixture.Node{Name: "n1", Spot: true},
		fixture.Pod{Name: "w1"}, fixture.Pod{Name: "w2", Patch: "status: {conditions: []}"}, fixture.Pod{App: "webby"})
	objects.Node(fixture.Node{Name: "n2", Zone: "b", Drifted: "NodePoolDrifted"}, fixture.Pod{Name: "w3", Patch: objects.Volume("data", fixture.Zone, "b")})
	objects.Pod("", fixture.Pod{Name: "w4"})
	objects.Add(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: default, name: web},
		spec: {selector: {matchLabels: {app: web}}, unhealthyPodEvictionPolicy: AlwaysAllow}}`)
	return workload.FootprintOf(objects.Snapshot(), snapshot.ParseWorkloadRef("default/Deployment/web"), fixture.Now)
}

func TestFootprint(t *testing.T) {
	f := footprint()
	if f.Pods != 4 || f.Ready != 2 || f.Pending != 1 || f.Spot != 2 || f.Drifted != 1 || f.CPU != 4000 || f.NextExpiry.IsZero() {
		t.Errorf("it is %+v", f)
	}
	diff := cmp.Diff([]workload.Share{{Name: "a", Pods: 2, Ready: 1}, {Name: "b", Pods: 1, Ready: 1, Tied: 1}}, f.Zones) +
		cmp.Diff([]string{"PDB default/web allows no eviction of pod w1.", "PDB default/web allows no eviction of pod w3."}, f.Blockers)
	if diff != "" {
		t.Error(diff)
	}
}

func TestPodsThatAreTiedOrAboutToGo(t *testing.T) {
	affinity := func(zones ...string) string {
		return "spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [" +
			fixture.In(fixture.Zone, zones...) + "]}]}}}}"
	}
	var objects fixture.Cluster
	objects.Pool("default")
	objects.Node(fixture.Node{Name: "n1", Drifted: "NodePoolDrifted", Patch: `metadata: {deletionTimestamp: "2027-01-14T14:50:00Z"}`},
		fixture.Pod{Patch: "spec: {nodeSelector: {" + fixture.Zone + ": a}}"}, fixture.Pod{Patch: "spec: {nodeSelector: {disk: nvme}}"},
		fixture.Pod{Patch: affinity("a")}, fixture.Pod{Patch: affinity("a", "b")})
	f := workload.FootprintOf(objects.Snapshot(), snapshot.ParseWorkloadRef("default/Deployment/web"), fixture.Now)
	if f.Zones[0].Tied != 2 || f.Draining != 4 || f.Drifted != 0 || !f.NextExpiry.IsZero() {
		t.Errorf("it is %+v", f)
	}
}

func TestAWorkloadIsDisplacedOnceADrainHasTakenAPod(t *testing.T) {
	web := snapshot.ParseWorkloadRef("default/Deployment/web")
	two := []removal.Removal{{Workloads: []removal.Tenant{{Pods: 5}, {WorkloadRef: web, Pods: 2}}}}
	for name, c := range map[string]struct {
		history    removal.History
		stillThere int
		want       bool
	}{
		"both are on the node": {removal.History{Draining: two}, 2, false},
		"one has gone":         {removal.History{Draining: two}, 1, true},
		"the node has gone":    {removal.History{Removals: two}, 0, true},
	} {
		r := workload.Report{History: c.history}
		r.WorkloadRef, r.Draining = web, c.stillThere
		if r.Displaced() != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}

func TestMoves(t *testing.T) {
	iffy := plan.Impact{NodeRoll: plan.NodeRoll{NodesMaybeReplaced: []string{"n2"}}}
	recreating := plan.Impact{ReplicaMoves: plan.ReplicaMoves{PodsRecreated: []string{"default/w1"}}}
	both := plan.Impact{
		NodeRoll: plan.NodeRoll{NodesReplaced: []string{"n1", "n2"}}, PodFates: plan.PodFates{PodsStranded: []string{"default/w3", "other/w1"}},
	}
	for name, c := range map[string]struct {
		status  history.Status
		cluster string
		impact  plan.Impact
		rollout plan.Rollout
		want    []workload.Move
	}{
		"waiting":            {status: history.Waiting, cluster: "test", impact: both, want: []workload.Move{{Pods: 3, Stranded: 1}}},
		"waiting elsewhere":  {status: history.Waiting, cluster: "other", impact: both},
		"of other nodes":     {status: history.Waiting, cluster: "test", impact: plan.Impact{NodeRoll: plan.NodeRoll{NodesReplaced: []string{"n9"}}}},
		"exported, and iffy": {status: history.Exported, cluster: "test", impact: iffy, want: []workload.Move{{Maybe: 1}}},
		"of the pods":        {status: history.Waiting, cluster: "test", impact: recreating, want: []workload.Move{{Pods: 1}}},
		"running, and partly called back": {
			status: history.Applied, cluster: "test", impact: both, rollout: plan.Rollout{Nodes: []plan.NodeProgress{{Name: "n2", State: plan.Kept}}},
			want: []workload.Move{{Running: true, Pods: 2}},
		},
		"stalled": {
			status: history.Applied, cluster: "test", impact: both, rollout: plan.Rollout{State: plan.Stalled},
			want: []workload.Move{{Running: true, Rollout: plan.Stalled, Pods: 3, Stranded: 1}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var underWay []history.Change
			open := []history.Change{{Targets: []history.Target{{Target: plan.Target{Cluster: c.cluster, Impact: c.impact}, Status: c.status, Rollout: c.rollout}}}}
			if c.status == history.Applied {
				underWay = open
			}
			if diff := cmp.Diff(c.want, footprint().MovesBy("test", underWay, open)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestReplicasThatDoNotRun(t *testing.T) {
	var objects fixture.Cluster
	objects.Pool("default")
	objects.Node(fixture.Node{Name: "n1"}, fixture.Pod{Name: "w1"})
	objects.Pod("gone", fixture.Pod{Name: "w2"})
	for _, name := range []string{"web", "refused"} {
		objects.Add(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: ` + name + `}, spec: {replicas: 3}}`)
	}
	cluster := objects.Snapshot()
	f := workload.FootprintOf(cluster, snapshot.ParseWorkloadRef("default/Deployment/web"), fixture.Now)
	if f.Pods != 2 || f.Missing != 1 || f.Orphans != 1 || f.ReadyWithout("a") != 0 {
		t.Errorf("it is %+v", f)
	}
	unready, err := inventory.Workloads(cluster, inventory.Query{State: "not-ready"})
	if err != nil || len(unready.Items) != 2 || unready.Items[0].Missing != 3 || unready.Items[1] != f.Tally {
		t.Errorf("not ready are %+v, %v", unready.Items, err)
	}
	pods, err := inventory.Pods(cluster, inventory.Query{})
	if err != nil || len(pods.Items) != 2 || pods.Items[0].Orphan || !pods.Items[1].Orphan {
		t.Errorf("the pods are %+v, %v", pods.Items, err)
	}
}
