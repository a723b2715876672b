package runtimeclass_test

import (
	"fmt"
	"testing"

	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
)

type expected = map[string]plan.Prospect

func TestEveryKindOfWorkloadIsJudgedFromItsTemplate(t *testing.T) {
	var c fixture.Cluster
	c.Add(kata(""))
	static(&c, "a", "4", "disk: ssd", "")
	static(&c, "b", "4", "disk: hdd", "")
	rejected := expected{}
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"} {
		c.Add(workload(kind, "picky", "1", "nodeSelector: {disk: ssd}"))
		c.Add(workload(kind, "easy", "1", ""))
		rejected[kind+"/picky"] = plan.Rejected
	}
	impact, findings := assess(&c, "scheduling: {nodeSelector: {disk: hdd}}")
	same(t, prospects(impact), rejected)
	same(t, findings.Codes(), []string{"next-pod-rejected"})
	same(t, impact.Runtimes[0].NodesLost, []string{"a"})
	contains(t, plan.Plan{Targets: []plan.Target{{Changes: []plan.Change{{}}, Impact: impact}}}.Summarize(),
		"kata has 1 eligible node, down from 2; the next pod of 5 workloads will be rejected.")
}

func TestWhatTheOldClassAddedToAPodIsNotItsOwn(t *testing.T) {
	var c fixture.Cluster
	c.Add(kata("overhead: {podFixed: {cpu: 250m}}, scheduling: {nodeSelector: {runtime: old}}"))
	c.Add(workload("Deployment", "web", "1", ""))
	admitted := "nodeSelector: {runtime: old}, overhead: {cpu: 250m}"
	static(&c, "old", "4", "runtime: old", "", running("web", "web-1", "1", admitted), ownedBy(running("x", "x-1", "1", admitted), "Rollout", "x"))
	static(&c, "new", "4", "runtime: new", "")

	impact, _ := assess(&c, "{overhead: {podFixed: {cpu: 500m}}, scheduling: {nodeSelector: {runtime: new}}}")
	same(t, prospects(impact), expected{"Rollout/x": plan.MayNotRun}) // Its template cannot be read.
	same(t, impact.PodsUnknown, []string{"default/x-1"})
}

func TestDroppingAToleration(t *testing.T) {
	const tolerates = "tolerations: [{key: metal, operator: Exists}]"
	var c fixture.Cluster
	c.Add(kata("scheduling: {" + tolerates + "}"))
	c.Add(workload("Deployment", "web", "1", ""))
	c.Add(workload("Deployment", "own", "1", tolerates))
	static(&c, "n1", "4", "", "{key: metal, effect: NoSchedule}", running("web", "web-1", "1", tolerates),
		running("own", "own-1", "1", tolerates), ownedBy(running("x", "x-1", "1", tolerates), "Rollout", "x"))

	impact, _ := assess(&c, "scheduling: null")
	same(t, prospects(impact), expected{"Deployment/web": plan.StaysPending, "Rollout/x": plan.MayNotRun})
}

func TestOnlyWhatGetsWorseIsTheChangesDoing(t *testing.T) {
	var c fixture.Cluster
	c.Add(kata("scheduling: {nodeSelector: {runtime: kata}}"))
	c.Add(workload("Deployment", "huge", "64", ""))
	c.Add(workload("Deployment", "contrary", "1", "nodeSelector: {runtime: runc}"))
	static(&c, "n1", "4", "runtime: kata", "")
	static(&c, "m", "4", "runtime: runc", "")

	impact, findings := assess(&c, "overhead: {podFixed: {cpu: 100m}}")
	same(t, prospects(impact), nil)
	same(t, findings.Of(plan.Info), findings)
	same(t, findings.Codes(), []string{"next-pod-still-stuck"})

	_, findings = assess(&c, "scheduling: null")
	same(t, findings.Codes(), []string{"next-pod-admitted", "next-pod-still-stuck"})
	same(t, findings[0].Details, []string{"default/Deployment/contrary"})
}

func TestPoolsAndTheirOverhead(t *testing.T) {
	var c fixture.Cluster
	c.Add(kata("overhead: {podFixed: {cpu: 100m, memory: 64Mi}}"))
	c.Add(workload("Deployment", "web", "1", ""))
	c.Pool("default")
	c.Pool("metal", "spec: {template: {metadata: {labels: {runtime: kata}}}}", fixture.Template("taints: [{key: metal, effect: NoSchedule}]"))
	const had = "overhead: {cpu: 100m, memory: 64Mi}"
	c.Node(fixture.Node{Name: "d"}, running("web", "web-1", "1", had), running("web", "web-2", "1", had))
	c.Node(fixture.Node{Name: "m", Pool: "metal"})

	impact, _ := assess(&c, "overhead: {podFixed: {cpu: 350m, memory: null}}")
	same(t, impact.Runtimes[0].Pools[0].Added(), "cpu +500m, memory -128Mi")

	impact, findings := assess(&c, "scheduling: {nodeSelector: {runtime: kata}, tolerations: [{key: metal, operator: Exists}]}")
	same(t, findings, nil)
	same(t, impact.Runtimes[0].Pools, []plan.RuntimePool{
		{Name: "default", Before: plan.Eligible, After: plan.Ineligible, NodesBefore: 1, Pods: 2},
		{Name: "metal", Before: plan.Ineligible, After: plan.Eligible, NodesAfter: 1},
	})

	impact, findings = assess(&c, "scheduling: {nodeSelector: {runtime: kata}}")
	same(t, impact.PodsStranded, []string{"default/web-1", "default/web-2"})
	same(t, findings.Of(plan.Warning).Codes(), []string{"pods-stranded", "no-eligible-node"})
}

func TestAPoolLaunchesForAPodThatNoLongerFits(t *testing.T) {
	var c fixture.Cluster
	c.Add(kata(""))
	c.Add(workload("Deployment", "web", "1900m", ""))
	c.Pool("default")
	c.Node(fixture.Node{Name: "n1"}, running("web", "web-1", "1900m", ""), running("web", "web-2", "1900m", ""))

	impact, _ := assess(&c, "overhead: {podFixed: {cpu: 1}}")
	same(t, prospects(impact), nil)
	impact, _ = assess(&c, "overhead: {podFixed: {cpu: 3}}") // Only the cloud knows of a larger type.
	same(t, prospects(impact), expected{"Deployment/web": plan.MayNotRun})
}

func TestRoomForEachButNotForAll(t *testing.T) {
	var c fixture.Cluster
	c.Add(kata(""))
	c.Add(workload("Deployment", "web", "1", ""))
	static(&c, "n1", "2300m", "", "", running("web", "web-1", "1", ""), running("web", "web-2", "1", ""))

	impact, _ := assess(&c, "overhead: {podFixed: {cpu: 250m}}")
	same(t, impact.PodsStranded, nil)
	same(t, impact.PodsUnknown, []string{"default/web-2"})
}

func TestAnAutoscalerMayAddANode(t *testing.T) {
	var c fixture.Cluster
	c.Add(kata(""))
	c.Add(workload("Deployment", "web", "1", ""))
	static(&c, "n1", "2", "", "", running("web", "web-1", "1", ""), fixture.Pod{App: "other"})
	impact, _ := assess(&c, "overhead: {podFixed: {cpu: 250m}}")
	same(t, prospects(impact), expected{"Deployment/web": plan.StaysPending})

	c.Add(fixture.Autoscaler("cluster-autoscaler:v1.34.0", []string{"./cluster-autoscaler"}, nil))
	impact, _ = assess(&c, "overhead: {podFixed: {cpu: 250m}}")
	same(t, prospects(impact), expected{"Deployment/web": plan.MayNotRun})
}

func TestPodsThatAreTiedDown(t *testing.T) {
	var c fixture.Cluster
	c.Add(kata(""))
	c.Add(workload("DaemonSet", "agent", "100m", ""))
	c.Add(workload("StatefulSet", "db", "100m", ""))
	c.Add(workload("Deployment", "pinned", "100m", "nodeName: a"))
	db := ownedBy(running("db", "db-0", "100m", ""), "StatefulSet", "db")
	db.Patch = string(fixture.Patch(fixture.YAML(db.Patch), c.Volume("data", fixture.Zone, "a")))
	static(&c, "a", "4", fixture.Zone+": a", "", db, ownedBy(running("agent", "agent-a", "100m", ""), "DaemonSet", "agent"))
	static(&c, "b", "4", fixture.Zone+": b, runtime: kata", "", ownedBy(running("agent", "agent-b", "100m", ""), "DaemonSet", "agent"))

	impact, _ := assess(&c, "scheduling: {nodeSelector: {runtime: kata}}")
	same(t, prospects(impact), expected{"DaemonSet/agent": plan.StaysPending, "StatefulSet/db": plan.StaysPending, "Deployment/pinned": plan.Rejected})
	same(t, impact.PodsStranded, []string{"default/agent-a", "default/db-0"})
}

func TestADatabaseIsJudgedByItsNearestPolicy(t *testing.T) {
	for component, prospect := range map[string]expected{
		"":                     {"Cluster/orders": plan.Rejected},
		"schedulingPolicy: {}": nil,
		"schedulingPolicy: {}, instances: [{name: p, schedulingPolicy: {nodeSelector: {disk: ssd}}}]": {"Cluster/orders": plan.Rejected},
	} {
		var c fixture.Cluster
		c.Add(kata(""))
		c.Add(`{apiVersion: apps.kubeblocks.io/v1, kind: Cluster, metadata: {namespace: default, name: orders}, spec: {runtimeClassName: kata,
			schedulingPolicy: {nodeSelector: {disk: ssd}}, componentSpecs: [{name: mysql, replicas: 2, ` + component + `}]}}`)
		pod := ownedBy(running("orders", "orders-mysql-0", "1", ""), "InstanceSet", "orders-mysql")
		pod.Patch = string(fixture.Patch(fixture.YAML(pod.Patch),
			"metadata: {labels: {app.kubernetes.io/instance: orders, apps.kubeblocks.io/component-name: mysql}}"))
		static(&c, "a", "4", "disk: ssd", "", pod)
		static(&c, "b", "4", "disk: hdd", "")

		impact, _ := assess(&c, "scheduling: {nodeSelector: {disk: hdd}}")
		same(t, prospects(impact), prospect)
		if users := runtimeclass.Users(c.Snapshot())["kata"]; len(users) != 1 || len(users[0].Pods) != 1 {
			t.Errorf("got the users %+v", users)
		}
	}
}

func TestWhatCannotBeReadIsUnknown(t *testing.T) {
	var c fixture.Cluster
	c.Add(kata(""))
	for resource, message := range map[string]string{"cronjobs": "may not read cronjobs", snapshot.RuntimeClassResource: "is unknown"} {
		before := c.Snapshot()
		before.Health.Unread = []string{resource}
		_, findings := runtimeclass.Kind{}.Assess(before, fixture.Edit(before, snapshot.RuntimeClassKind, "kata", "overhead: {podFixed: {cpu: 1}}"), fixture.Now)
		same(t, findings.Of(plan.Warning).Codes(), []string{"impact-unknown"})
		contains(t, findings[0].Message, message)
		same(t, len(want(before, "handler: kata").Findings) > 0, resource == snapshot.RuntimeClassResource)
	}
}

// BenchmarkAssess has every pod of a large, full cluster use the class.
func BenchmarkAssess(b *testing.B) {
	const nodes, podsPerNode, workloads = 5000, 30, 1500
	var c fixture.Cluster
	c.Add(kata(""))
	for i := range workloads {
		c.Add(workload("Deployment", fmt.Sprint("w", i), "100m", ""))
	}
	for i := range nodes {
		static(&c, fmt.Sprint("n", i), "3100m", "runtime: kata", "")
	}
	before := c.Snapshot()
	var shapes []*snapshot.Shape
	for _, w := range before.Workloads("Deployment") {
		shapes = append(shapes, new(*w.Template))
	}
	for i, node := range before.Nodes {
		node.Requested = snapshot.Resources{}
		for j := range podsPerNode {
			pod := &snapshot.Pod{Shape: shapes[(i*podsPerNode+j)%workloads], Name: fmt.Sprint("p", i, "-", j), Node: node.Name}
			node.Pods = append(node.Pods, pod)
			node.Requested.Add(pod.Requests)
		}
	}
	for name, patch := range map[string]string{
		"fits": "overhead: {podFixed: {cpu: 1m}}", "crowds": "overhead: {podFixed: {cpu: 50m}}",
		"full": "overhead: {podFixed: {cpu: 250m}}", "nowhere": "scheduling: {nodeSelector: {runtime: other}}",
	} {
		after := fixture.Edit(before, snapshot.RuntimeClassKind, "kata", patch)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				runtimeclass.Kind{}.Assess(before, after, fixture.Now)
			}
		})
	}
}
