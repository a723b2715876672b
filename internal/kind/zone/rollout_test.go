package zone_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
)

// web has that many of the nodes a1, b1, c1 and a2, and pods web-0 and so on, one on each of the first.
func web(nodes, pods int) *fixture.Cluster {
	c := &fixture.Cluster{}
	for i, name := range []string{"a1", "b1", "c1", "a2"}[:nodes] {
		c.Host(name, name[:1])
		if i < pods {
			c.Pod(name, fixture.Pod{Name: fmt.Sprint("web-", i)})
		}
	}
	return c
}

const (
	two           = "spec: {replicas: 2}"
	unschedulable = `status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", message: 0/3 nodes are available.}]}`
	hpa           = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {namespace: default, name: by-load},
		spec: {minReplicas: 2, maxReplicas: 3, scaleTargetRef: {kind: Deployment, name: web}}}`
)

var apart = "affinity: {" + required("topologyKey: "+host+", labelSelector: {matchLabels: {app: web}}") + "}"

func TestADeploymentScalesBeforeItRolls(t *testing.T) {
	for name, test := range map[string]struct {
		nodes, replicas int
		strategy        string
		stranded        int
		says            string
	}{
		"an old pod takes the free node":    {3, 3, "{}", 3, "stalls with 1 Pending"},
		"old pods take every node":          {4, 5, "{}", 5, "stalls with 3 Pending"},
		"a node is left over":               {4, 3, "{}", 0, ""},
		"as many replicas as before":        {3, 2, "{}", 0, ""},
		"an old pod may go first":           {3, 3, "{rollingUpdate: {maxUnavailable: 1}}", 0, ""},
		"all old pods go, and one is extra": {4, 5, "{type: Recreate}", 1, "1 pod will stay Pending."},
	} {
		t.Run(name, func(t *testing.T) {
			o := workload(t, web(test.nodes, 2), "Deployment", "spec: {replicas: 2, strategy: "+test.strategy+"}",
				fmt.Sprint("antiAffinity: Hard, replicas: ", test.replicas))
			same(t, len(o.PodsStranded), test.stranded)
			if test.stranded == 0 {
				o.quiet()
			} else {
				o.finds(plan.Warning, "pods-stranded", test.says)
			}
		})
	}
}

func TestUndoingAStuckRollout(t *testing.T) {
	const bad = "nodeSelector: {" + fixture.Zone + ": b}"
	for name, test := range map[string]struct {
		kind, spec string
		recreated  []string
		codes      []string
	}{
		"OrderedReady waits for the pod": {"StatefulSet", "replicas: 2", []string{"default/web-1"}, []string{"rollout-stuck"}},
		"Parallel replaces it":           {"StatefulSet", "replicas: 2, podManagementPolicy: Parallel", []string{"default/web-1"}, nil},
		"a Deployment drops its surge":   {"Deployment", "replicas: 1", nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			c := web(3, 1)
			c.Pod("", fixture.Pod{Name: "web-1", Patch: "{spec: {" + bad + "}, " + unschedulable + "}"})
			good := workload(t, c, test.kind, "spec: {"+test.spec+"}", "")
			stuck, err := good.after.With(fixture.Patch(good.object, fixture.Template(bad)))
			if err != nil {
				t.Fatal(err)
			}
			o := outcome{t: t}
			o.Impact, o.findings = zone.Kind{}.Assess(stuck, good.after, fixture.Now)
			same(t, o.Layouts[0].Replicas[0].Action, plan.Keep)
			same(t, o.PodsRecreated, test.recreated)
			same(t, o.findings.Codes(), test.codes)
			if test.codes != nil {
				o.finds(plan.Warning, "rollout-stuck", "kubectl delete pod -n default web-1")
			}
		})
	}
}

func TestAHorizontalPodAutoscaler(t *testing.T) {
	c := web(4, 2)
	c.Add(hpa)
	for document, says := range map[string]string{
		"replicas: 6": "change 6 to 3", "replicas: 1": "change 1 to 2", "replicas: 3": "according to its metrics", "replicas: 0": "stops scaling",
	} {
		workload(t, c, "Deployment", two, document).finds(plan.Warning, "hpa-sets-replicas", "by-load", says)
	}
	workload(t, c, "Deployment", two, "antiAffinity: Soft").quiet()
	workload(t, c, "StatefulSet", two, "replicas: 6").quiet()

	unread := workload(t, web(4, 2), "Deployment", two, "")
	unread.after.Health.Unread = []string{snapshot.PodScalerResource}
	for document, codes := range map[string][]string{"replicas: 6": {"hpa-unknown"}, "antiAffinity: Soft": nil} {
		same(t, apply(t, unread.after, unread.object, "workload: Deployment/web, "+document).findings.Codes(), codes)
	}
}

func TestAVolumeOutsideTheSelectedZoneIsTheReason(t *testing.T) {
	c := running()
	c.Pool("stable")
	const clash = "data-db-mysql-1 needs " + fixture.Zone + "=b, and the pod itself needs " + fixture.Zone + "=a."
	for i, reason := range []string{"It keeps its old spec until db-mysql-2 runs.", clash} {
		if got := mysql(t, c, "singleZone: true").Layouts[0].Replicas[i].Reason; !strings.HasSuffix(got, reason) {
			t.Errorf("got %q, want %q", got, reason)
		}
	}
}

func TestFollowingADeployment(t *testing.T) {
	const (
		hard     = "antiAffinity: Hard"
		reverted = "{metadata: {generation: 3}, spec: {template: {spec: {affinity: null, topologySpreadConstraints: null}}}}"
	)
	scaled := func(c *fixture.Cluster) { c.Add(hpa) }
	surge := func(c *fixture.Cluster) {
		c.Pod("", fixture.Pod{Name: "web-new", Patch: fmt.Sprintf("{metadata: {creationTimestamp: %s}, spec: {%s}, %s}", tree.Of(fixture.Now), apart, unschedulable)})
	}
	withPool := func(c *fixture.Cluster) {
		surge(c)
		c.Pool("default")
		c.Node(fixture.Node{Name: "full"}, fixture.Pod{App: "other", CPU: "3500m"})
	}
	for name, test := range map[string]struct {
		document, since string
		more            func(*fixture.Cluster)
		after           time.Duration
		state           plan.ProgressState
		detail          string
	}{
		"just refused":          {hard, "", surge, time.Second, plan.Starting, "web-new has found no node yet"},
		"deadlocked":            {hard, "", surge, 2 * time.Minute, plan.Broken, "web-new stays Pending. 0/3"},
		"a pool may launch":     {hard, "", withPool, 2 * time.Minute, plan.Starting, "web-new has found no node yet"},
		"reverted":              {hard, reverted, surge, time.Second, plan.Unconfirmed, "changed again"},
		"reverted, with an HPA": {hard, reverted, scaled, time.Second, plan.Unconfirmed, "changed again"},
		"scaled on the way":     {hard, "{metadata: {generation: 3}, " + two + "}", scaled, time.Second, plan.Starting, "not been recreated yet"},
		"overruled": {
			"replicas: 6", "{metadata: {generation: 3}, spec: {replicas: 3}}", scaled, time.Second,
			plan.Unconfirmed, "3 replicas, not 6. The HorizontalPodAutoscaler by-load",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := web(3, 3)
			o := workload(t, c, "Deployment", "metadata: {generation: 2}", test.document)
			test.more(c)
			cluster, err := c.Snapshot().With(fixture.Patch(o.object, test.since))
			if err != nil {
				t.Fatal(err)
			}
			got := zone.Kind{}.Follow(plan.Rollout{}, o.Impact, fixture.Now, cluster, fixture.Now.Add(test.after)).Placement
			if got.State != test.state || !strings.Contains(got.Detail, test.detail) {
				t.Errorf("got %+v; want %s, %q", got, test.state, test.detail)
			}
		})
	}
}

func TestARevertEndsTheWaitForAnOperator(t *testing.T) {
	o := mysql(t, running(), "replicas: 4")
	o.Layouts[0].Generation = 2
	reverted := fixture.Edit(running().Snapshot(), snapshot.DatabaseKind, "default/db", "metadata: {generation: 3}")
	same(t, zone.Kind{}.Follow(plan.Rollout{}, o.Impact, fixture.Now, reverted, fixture.Now).Placement.State, plan.Unconfirmed)
}

func TestAStalledRolloutLeavesTheOldPodsRunning(t *testing.T) {
	const toC = "availabilityZones: [c]"
	full := func() *fixture.Cluster {
		c := web(2, 2)
		c.Host("c1", "c", "spec: {unschedulable: true}")
		return c
	}
	for name, test := range map[string]struct {
		kind, spec                  string
		recreated, waiting, pending int
	}{
		"a Deployment ends no pod":            {"Deployment", "replicas: 2", 0, 2, 1},
		"or as many as maxUnavailable allows": {"Deployment", "replicas: 2, strategy: {rollingUpdate: {maxUnavailable: 1}}", 1, 1, 2},
		"or all, if it recreates them":        {"Deployment", "replicas: 2, strategy: {type: Recreate}", 2, 0, 2},
		"a StatefulSet stops at its last pod": {"StatefulSet", "replicas: 2", 1, 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			o := workload(t, full(), test.kind, "spec: {"+test.spec+"}", toC)
			same(t, []int{len(o.PodsRecreated), len(o.PodsWaiting)}, []int{test.recreated, test.waiting})
			same(t, o.Layouts[0].Without("c", plan.Replica.After), plan.Survivors{Least: test.waiting, Most: test.waiting, Of: test.waiting})
			same(t, o.Disrupts(), true)
			same(t, []int{len(o.PodsPending), len(zone.Kind{}.Work(o.before, o.after, fixture.Now).Newcomers)}, []int{test.pending, test.pending})
		})
	}
}

func TestTheGridHasADeploymentsSurge(t *testing.T) {
	c := web(2, 2)
	c.Pod("", fixture.Pod{Name: "web-new"})
	o := workload(t, c, "Deployment", two, "antiAffinity: Soft")
	report, err := zone.Inspect(o.after, plan.Subject{Namespace: "default", Workload: "Deployment/web"}, plan.Ledger{})
	if err != nil {
		t.Fatal(err)
	}
	same(t, lists.Map(report.Layout.Replicas, func(r plan.Replica) string { return r.Name + " " + r.Zone }), []string{"web-0 a", "web-1 b", "web-new "})
}

func TestADatabasesNewPodsComeFirstAndInOrder(t *testing.T) {
	o := mysql(t, running(), "antiAffinity: Hard, replicas: 5")
	same(t, o.PodsCreated, []string{"default/db-mysql-3"})
	same(t, o.PodsRecreated, nil)
	o.finds(plan.Warning, "rollout-stalls", "db-mysql-4: It is not created until db-mysql-3 runs.", "db-mysql-0: It keeps its old spec")

	// The unnamed template's pods are made first, and may take the only node of the zone.
	same(t, mysql(t, fresh(), "antiAffinity: Hard, "+inA).PodsUnknown, []string{"default/db-mysql-p-0"})
}
