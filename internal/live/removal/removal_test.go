package removal_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
)

var web = snapshot.ParseWorkloadRef("default/Deployment/web")

func clusterWith(node fixture.Node, event string, pods ...fixture.Pod) *snapshot.Snapshot {
	var objects fixture.Cluster
	objects.Pool("default")
	node.Name = "n1"
	objects.Node(node, pods...)
	if event != "" {
		objects.Add("{apiVersion: v1, kind: Event, metadata: {name: e}, involvedObject: {kind: NodeClaim, name: n1-claim}, " + event + "}")
	}
	return objects.Snapshot()
}

// observe returns all that went in a series of snapshots, a second apart.
func observe(series ...*snapshot.Snapshot) (gone []removal.Removal) {
	var tracker removal.Tracker
	for i, cluster := range series {
		gone = append(gone, tracker.Observe(cluster, fixture.Now.Add(time.Duration(i)*time.Second), func(string) int64 { return 7 })...)
	}
	return gone
}

func chosen(reason string) fixture.Node {
	return fixture.Node{
		Patch:      "spec: {taints: [{key: karpenter.sh/disrupted, effect: NoSchedule}]}",
		ClaimPatch: `status: {conditions: [{type: DisruptionReason, status: "True", reason: ` + reason + `}]}`,
	}
}

func TestCauses(t *testing.T) {
	const deleted = `metadata: {deletionTimestamp: "2027-01-14T14:50:00Z"}`
	for name, c := range map[string]struct {
		node   fixture.Node
		event  string
		cause  removal.Cause
		change int64
	}{
		"drift":         {node: chosen("Drifted"), cause: removal.Drift, change: 7},
		"consolidation": {node: chosen("Underutilized"), cause: removal.Consolidation},
		"emptiness":     {node: chosen("Empty"), cause: removal.Emptiness},
		"told only by an event": {
			node: fixture.Node{Patch: deleted}, event: `reason: DisruptionTerminating, message: "Disrupting NodeClaim: Empty/Delete"`, cause: removal.Emptiness,
		},
		"expiry":                     {node: fixture.Node{Patch: deleted, ClaimPatch: "spec: {expireAfter: 1h}"}, cause: removal.Expiry},
		"interruption":               {fixture.Node{Patch: deleted}, "reason: SpotInterrupted, message: warned", removal.Interruption, 0},
		"the cluster-autoscaler":     {node: fixture.Node{Patch: "spec: {taints: [{key: ToBeDeletedByClusterAutoscaler}]}"}, cause: removal.Autoscaler},
		"drained by hand":            {node: fixture.Node{Patch: "spec: {unschedulable: true}"}, cause: removal.Unknown},
		"drifted, yet not Karpenter": {node: fixture.Node{Patch: deleted, Drifted: "NodePoolDrifted"}, cause: removal.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			gone := observe(clusterWith(fixture.Node{}, "", fixture.Pod{}, fixture.Pod{}), clusterWith(c.node, c.event), new(fixture.Cluster).Snapshot())
			if len(gone) != 1 {
				t.Fatalf("gone are %+v", gone)
			}
			want := removal.Removal{
				Node: "n1", Pool: "default", Zone: "a", Began: fixture.Now.Add(time.Second), Gone: fixture.Now.Add(2 * time.Second),
				Cause: c.cause, Detail: gone[0].Detail, Change: c.change, Workloads: []removal.Tenant{{WorkloadRef: web, Pods: 2}},
			}
			if diff := cmp.Diff(want, gone[0]); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOnlyWhatWasSeenIsRecorded(t *testing.T) {
	calm, empty := clusterWith(fixture.Node{}, "", fixture.Pod{}), new(fixture.Cluster).Snapshot()
	blind, stale := *empty, *empty
	blind.Health.Blind, stale.Health.State = []string{"nodes"}, snapshot.Stale
	if gone := observe(calm, &blind, &stale, calm); len(gone) > 0 {
		t.Errorf("losing sight of a node removed %+v", gone)
	}
	if gone := observe(calm, &stale, empty); len(gone) != 1 || !strings.Contains(gone[0].Detail, "not watching") {
		t.Errorf("after a gap: %+v", gone)
	}
	if gone := observe(calm, clusterWith(chosen("Drifted"), ""), calm, empty); len(gone) != 1 || gone[0].Cause != removal.Unknown {
		t.Errorf("after a drain that was called off: %+v", gone)
	}
}

func TestAPodThatComesToACordonedNodeCounts(t *testing.T) {
	cordoned, early, late := fixture.Node{Patch: "spec: {unschedulable: true}"}, fixture.Pod{Name: "early"}, fixture.Pod{Name: "late", App: "agent"}
	want := []removal.Tenant{{WorkloadRef: web, Pods: 1}, {WorkloadRef: snapshot.ParseWorkloadRef("default/Deployment/agent"), Pods: 1}}
	for name, first := range map[string]fixture.Node{"seen at rest": {}, "never seen at rest": cordoned} {
		gone := observe(clusterWith(first, "", early), clusterWith(cordoned, "", early, late), clusterWith(cordoned, "", late),
			clusterWith(cordoned, ""), new(fixture.Cluster).Snapshot())
		if len(gone) != 1 || !cmp.Equal(want, gone[0].Workloads) {
			t.Errorf("%s: gone are %+v", name, gone)
		}
	}
}

func TestADrainIsKnownWhileItLasts(t *testing.T) {
	var tracker removal.Tracker
	draining := []removal.Removal{{Node: "n1", Cause: removal.Drift, Change: 7, Workloads: []removal.Tenant{{WorkloadRef: web, Pods: 1}}}}
	for i, step := range []struct {
		cluster *snapshot.Snapshot
		want    []removal.Removal
	}{
		{cluster: clusterWith(fixture.Node{}, "", fixture.Pod{})},
		{cluster: clusterWith(fixture.Node{Patch: "spec: {unschedulable: true}"}, "", fixture.Pod{})},
		{cluster: clusterWith(chosen("Drifted"), ""), want: draining},
		{cluster: new(fixture.Cluster).Snapshot()},
	} {
		tracker.Observe(step.cluster, fixture.Now, func(string) int64 { return 7 })
		if diff := cmp.Diff(step.want, tracker.Draining(), cmpopts.IgnoreFields(removal.Removal{}, "Pool", "Zone", "Began", "Detail")); diff != "" {
			t.Errorf("step %d: %s", i, diff)
		}
	}
}

func TestTheLogPagesAndForgets(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := store.Open(t.Context(), t.TempDir())
	check(err)
	defer db.Close()
	now := func() time.Time { return fixture.Now }
	log := removal.NewLog(db, change.New(change.Config{Store: db, Now: now}), now)
	var removals []removal.Removal
	for days := 40; days >= 0; days-- {
		tenants := []removal.Tenant{{WorkloadRef: snapshot.ParseWorkloadRef("default/Pod/other"), Pods: 1}, {WorkloadRef: web, Pods: 2}}
		removals = append(removals, removal.Removal{Node: fmt.Sprint("n", days), Gone: fixture.Now.AddDate(0, 0, -days), Workloads: tenants[:1+days%2]})
	}
	check(log.Add(t.Context(), "prod", removals))
	check(log.Add(t.Context(), "staging", removals))
	check(log.Prune(t.Context()))

	for want, q := range map[int]removal.Query{
		31: {Cluster: "prod"}, 15: {Cluster: "prod", Workload: web}, 1: {Cluster: "prod", Node: "n3"}, 0: {Cluster: "dev"},
	} {
		var got []removal.Removal
		for more := true; more; more = q.Before != 0 {
			h, err := log.History(t.Context(), q)
			check(err)
			got, q.Before = append(got, h.Removals...), h.Next
		}
		if len(got) != want || want > 1 && (!got[0].Gone.After(got[1].Gone) || len(got[0].Workloads) != 1) {
			t.Errorf("%+v: want %d, newest first; got %+v", q, want, got)
		}
	}
	if orphans, err := db.Tenants(t.Context(), 1); err != nil || len(orphans) > 0 {
		t.Errorf("a pruned removal still has %+v, %v", orphans, err)
	}
}
