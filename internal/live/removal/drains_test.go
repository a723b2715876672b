package removal_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
)

const (
	terminating = `metadata: {deletionTimestamp: "2027-01-14T14:40:00Z"}`
	evicted     = `{` + terminating + `, status: {conditions: [{type: DisruptionTarget, status: "True"}]}}`
)

func TestADrainThatBeganUnseenHasTheClustersStartOrNone(t *testing.T) {
	earlier := fixture.Now.Add(-10 * time.Minute)
	for name, c := range map[string]struct {
		node    fixture.Node
		unknown bool
	}{
		"deleted": {node: fixture.Node{Patch: terminating}},
		"chosen by Karpenter": {node: fixture.Node{
			Patch:      `metadata: {deletionTimestamp: "2027-01-14T14:45:00Z"}`,
			ClaimPatch: `status: {conditions: [{type: DisruptionReason, status: "True", reason: Drifted, lastTransitionTime: "2027-01-14T14:40:00Z"}]}`,
		}},
		"chosen by the autoscaler": {node: fixture.Node{Patch: fmt.Sprintf(`spec: {taints: [{key: ToBeDeletedByClusterAutoscaler, value: "%d"}]}`, earlier.Unix())}},
		"cordoned":                 {node: fixture.Node{Patch: "spec: {unschedulable: true}"}, unknown: true},
	} {
		t.Run(name, func(t *testing.T) {
			gone := observe(clusterWith(c.node, "", fixture.Pod{}), new(fixture.Cluster).Snapshot())
			if len(gone) != 1 {
				t.Fatalf("gone are %+v", gone)
			}
			r := gone[0]
			if r.BeganUnknown != c.unknown || !c.unknown && !r.Began.Equal(earlier) || !strings.Contains(r.Detail, "may be missing") {
				t.Errorf("got %+v", r)
			}
		})
	}
}

func TestAResumedDrain(t *testing.T) {
	noChange := func(string) int64 { return 0 }
	var first removal.Tracker
	first.Observe(clusterWith(fixture.Node{}, "", fixture.Pod{}), fixture.Now, noChange)
	first.Observe(clusterWith(chosen("Empty"), ""), fixture.Now, noChange)
	saved, err := tree.As[removal.Drain](tree.Of(first.Drains()["n1"]))
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		cluster        *snapshot.Snapshot
		draining, gone int
	}{
		"goes on":                {cluster: clusterWith(chosen("Empty"), ""), draining: 1},
		"was called off":         {cluster: clusterWith(fixture.Node{}, "")},
		"has ended":              {cluster: new(fixture.Cluster).Snapshot(), gone: 1},
		"has left only its name": {cluster: clusterWith(fixture.Node{Patch: `metadata: {creationTimestamp: "2027-01-14T15:00:00Z"}`}, ""), gone: 1},
	} {
		t.Run(name, func(t *testing.T) {
			var second removal.Tracker
			second.Resume([]removal.Drain{saved})
			gone := second.Observe(c.cluster, fixture.Now.Add(time.Hour), noChange)
			if len(gone) != c.gone || len(second.Draining()) != c.draining {
				t.Fatalf("gone are %+v, and draining %+v", gone, second.Draining())
			}
			for _, r := range append(gone, second.Draining()...) {
				kept := r.Began.Equal(fixture.Now) && r.Cause == removal.Emptiness && cmp.Equal(r.Workloads, []removal.Tenant{{WorkloadRef: web, Pods: 1}})
				if !kept || r.BeganUnknown || r.GoneUnknown != (c.gone > 0) {
					t.Errorf("got %+v", r)
				}
			}
		})
	}
}

func TestOnlyTheWorkloadsThatADrainMovesAreNamed(t *testing.T) {
	// with has a ReplicaSet of so many replicas, and its one pod on the node for each patch.
	with := func(node fixture.Node, replicas int, patches ...string) *snapshot.Snapshot {
		var objects fixture.Cluster
		objects.Pool("default")
		node.Name = "n1"
		objects.Node(node)
		for _, patch := range patches {
			objects.Pod("n1", fixture.Pod{Patch: patch})
		}
		objects.Add(fmt.Sprintf(`{apiVersion: apps/v1, kind: ReplicaSet, spec: {replicas: %d},
			metadata: {namespace: default, name: web-h1, ownerReferences: [{kind: Deployment, name: web, controller: true}]}}`, replicas))
		return objects.Snapshot()
	}
	const job = "metadata: {ownerReferences: [{kind: Job, name: once, controller: true}]}"
	calm, cordoned := fixture.Node{}, fixture.Node{Patch: "spec: {unschedulable: true}"}
	forced := fixture.Node{Patch: terminating, ClaimPatch: "spec: {terminationGracePeriod: 1m}"}
	for name, c := range map[string]struct {
		series []*snapshot.Snapshot
		named  bool
	}{
		"terminating before the drain":   {series: []*snapshot.Snapshot{with(calm, 0, terminating), with(chosen("Empty"), 0, terminating)}},
		"deleted by its controller":      {series: []*snapshot.Snapshot{with(cordoned, 1, ""), with(cordoned, 1, terminating), with(cordoned, 1)}},
		"rolled out between two looks":   {series: []*snapshot.Snapshot{with(cordoned, 1, ""), with(cordoned, 0)}},
		"a Job that finished":            {series: []*snapshot.Snapshot{with(cordoned, 0, job), with(cordoned, 0)}},
		"evicted":                        {[]*snapshot.Snapshot{with(cordoned, 1, ""), with(cordoned, 1, evicted), with(cordoned, 1)}, true},
		"evicted between two looks":      {[]*snapshot.Snapshot{with(cordoned, 1, ""), with(cordoned, 1)}, true},
		"evicted, and rolled out later":  {[]*snapshot.Snapshot{with(cordoned, 1, ""), with(cordoned, 1), with(cordoned, 0)}, true},
		"deleted after the grace period": {[]*snapshot.Snapshot{with(forced, 1, ""), with(forced, 1, terminating), with(forced, 1)}, true},
	} {
		t.Run(name, func(t *testing.T) {
			gone := observe(append(c.series, new(fixture.Cluster).Snapshot())...)
			if len(gone) != 1 || (len(gone[0].Workloads) > 0) != c.named {
				t.Errorf("gone are %+v", gone)
			}
		})
	}
}

func TestAPodThatItsRollingUpdateReplacesBetweenTwoLooksIsNotNamed(t *testing.T) {
	const (
		old     = `metadata: {labels: {controller-revision-hash: r1}}`
		updated = `metadata: {labels: {controller-revision-hash: r2}, creationTimestamp: "2027-01-14T14:49:00Z"}`
		stuck   = `{` + updated + `, status: {conditions: [{type: Ready, status: "False"}]}}`
	)
	for name, c := range map[string]struct {
		kind, spec string
		// first is db-0 once it has left the cordoned node, and last is db-1, which was never there.
		first, last string
		named       bool
	}{
		"its turn":                      {kind: "StatefulSet", first: updated, last: updated},
		"its turn, and not made yet":    {kind: "StatefulSet", last: updated},
		"a DaemonSet's":                 {kind: "DaemonSet", last: updated},
		"no update":                     {kind: "StatefulSet", first: old, last: old, named: true},
		"evicted before its turn":       {kind: "StatefulSet", first: updated, last: old, named: true},
		"the update is stuck before it": {kind: "StatefulSet", first: updated, last: stuck, named: true},
		"below the partition":           {kind: "StatefulSet", spec: "updateStrategy: {rollingUpdate: {partition: 1}}", first: old, last: updated, named: true},
		"updated only on deletion":      {kind: "StatefulSet", spec: "updateStrategy: {type: OnDelete}", first: updated, last: updated, named: true},
	} {
		with := func(firstOn, first string) *snapshot.Snapshot {
			var objects fixture.Cluster
			objects.Pool("default")
			objects.Node(fixture.Node{Name: "n1", Patch: "spec: {unschedulable: true}"})
			objects.Node(fixture.Node{Name: "n2"})
			objects.Add(fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {namespace: default, name: db}, spec: {replicas: 2, %s}}`, c.kind, c.spec))
			owned := fixture.YAML(fmt.Sprintf("metadata: {ownerReferences: [{kind: %s, name: db, controller: true}]}", c.kind))
			objects.Pod("n2", fixture.Pod{Name: "db-1", Patch: string(fixture.Patch(owned, c.last))})
			if first != "" {
				objects.Pod(firstOn, fixture.Pod{Name: "db-0", Patch: string(fixture.Patch(owned, first))})
			}
			return objects.Snapshot()
		}
		gone := observe(with("n1", old), with("n2", c.first), new(fixture.Cluster).Snapshot())
		gone = slices.DeleteFunc(gone, func(r removal.Removal) bool { return r.Node != "n1" })
		if len(gone) != 1 || (len(gone[0].Workloads) > 0) != c.named {
			t.Errorf("%s: gone are %+v", name, gone)
		}
	}
}
