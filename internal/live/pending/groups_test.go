package pending_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

func TestNodeGroups(t *testing.T) {
	const (
		backoff = "Backoff, backoffInfo: {errorCode: QUOTA_EXCEEDED}"
		asg     = "eks-web-1a2b"
	)
	roomy, full := fixture.GroupStatus(asg, 1, 1, 3, "NoActivity"), fixture.GroupStatus(asg, 1, 1, 1, "NoActivity")
	status := func(groups ...string) string { return fixture.AutoscalerStatus(fixture.Now, groups...) }
	for name, c := range map[string]struct {
		status, flags, deployment, node, pod, cpu, pool string
		secondZone                                      bool
		cause                                           pending.Cause
		group                                           string
		outlook                                         simulate.Outlook
		says                                            string
	}{
		"room to grow":                     {status: status(roomy), cause: "group-can-grow", outlook: simulate.CanLaunch},
		"at its maximum":                   {status: status(full), cause: "group-maximum", says: "maximum of 1 node"},
		"the target counts, not the nodes": {status: status(fixture.GroupStatus(asg, 1, 3, 3, "NoActivity")), cause: "group-maximum", says: "maximum of 3"},
		"its last nodes are on the way": {
			status: status(fixture.GroupStatus(asg, 1, 3, 3, "InProgress")), cause: "unknown", outlook: simulate.Uncertain, says: "2 nodes on the way",
		},
		"backed off":    {status: status(fixture.GroupStatus(asg, 1, 1, 3, backoff)), cause: "group-backoff", says: "QUOTA_EXCEEDED"},
		"unhealthy":     {status: status(strings.Replace(roomy, "Healthy", "Unhealthy", 1)), cause: "group-stopped", says: "too many of its nodes"},
		"all halted":    {status: strings.Replace(status(roomy), "Healthy", "Unhealthy", 1), cause: "group-stopped", says: "has halted"},
		"no replica":    {status: status(roomy), deployment: "spec: {replicas: 0}", cause: "group-stopped", says: "scaled to zero"},
		"not managed":   {status: status(), cause: "group-stopped", says: "does not manage it"},
		"all its nodes": {status: status(roomy), flags: "--max-nodes-total=1", cause: "group-maximum", says: "--max-nodes-total"},
		"all its cores": {status: status(roomy), flags: "--cores-total=0:7", cause: "group-maximum", says: "--cores-total"},
		"cores enough":  {status: status(roomy), flags: "--cores-total=0:8", cause: "group-can-grow", outlook: simulate.CanLaunch},
		"expendable":    {status: status(roomy), pod: "spec: {priority: -11}", cause: "group-stopped", says: "below -10"},

		"no status":              {flags: "--nodes=1:3:web", cause: "unknown", outlook: simulate.Uncertain, says: "There is no ConfigMap"},
		"no status, and no room": {flags: "--nodes=1:1:web", cause: "group-maximum", says: "--nodes flag"},
		"an old status": {
			status: fixture.AutoscalerStatus(fixture.Now.Add(-time.Hour), full), cause: "unknown", outlook: simulate.Uncertain, says: "may not be running",
		},
		"a group under a name that says nothing": {
			status: status(fixture.GroupStatus("asg7", 1, 1, 3, "NoActivity")), cause: "unknown", outlook: simulate.Uncertain, says: "know the group's maximum",
		},

		"too large beside the DaemonSet": {status: status(roomy), cpu: "3500m", cause: "size", says: "no room for 3.5 vCPU"},
		"a request is not rounded":       {status: status(roomy), cpu: "3950m", cause: "size", says: "no room for 3.95 vCPU"},
		"too large, and at its maximum":  {status: status(full), cpu: "5", cause: "size", says: "maximum of 1"},
		"a label":                        {status: status(roomy), pod: "spec: {nodeSelector: {disk: nvme}}", cause: "selector", says: "do not have disk=nvme"},
		"a taint":                        {status: status(roomy), node: "spec: {taints: [{key: ml, effect: NoSchedule}]}", cause: "taint", says: "ml:NoSchedule"},
		"a cordon": {status: status(roomy), node: "spec: {taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}",
			cause: "group-can-grow", outlook: simulate.CanLaunch},
		"a volume": {status: status(roomy), pod: "spec: {volumes: [{name: d, persistentVolumeClaim: {claimName: far}}]}", cause: "volume", says: "volume far"},
		"a zone that another pod closes": {
			status: status(roomy), cause: "spread", says: "spread or affinity", pod: `spec: {affinity: {podAntiAffinity: {
				requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: busy}}}]}}}`,
		},
		"one of its zones": {
			status: status(roomy), secondZone: true, pod: "spec: {nodeSelector: {topology.kubernetes.io/zone: b}}",
			cause: "unknown", outlook: simulate.Uncertain, says: "only some",
		},

		"a group with no node": {
			status: status(roomy, fixture.GroupStatus("gpu", 0, 0, 2, "NoActivity")), cpu: "9",
			cause: "unknown", group: "gpu", outlook: simulate.Uncertain, says: "no node of the group",
		},
		"a group with no node has backed off": {
			status: status(roomy, fixture.GroupStatus("gpu", 0, 0, 2, backoff)), pod: "spec: {nodeSelector: {gpu: a100}}",
			cause: "group-backoff", group: "gpu", says: "no node of the group",
		},
		"a maximum, before a group with no node": {status: status(full, fixture.GroupStatus("gpu", 0, 0, 2, "NoActivity")), cause: "group-maximum"},
		"a pod that names its group": {
			status: status(roomy, fixture.GroupStatus("gpu", 0, 0, 2, "NoActivity")), cpu: "9", pod: "spec: {nodeSelector: {eks.amazonaws.com/nodegroup: web}}",
			cause: "size",
		},

		"a pool can launch, though the group is full": {status: status(full), pool: "{}", cause: "launchable"},
		"the group can grow, though the pool is full": {
			status: status(roomy), pool: `spec: {limits: {cpu: "0"}}`, cause: "group-can-grow", outlook: simulate.CanLaunch,
		},
		"a pod that names a pool": {
			status: status(roomy), pool: `spec: {limits: {cpu: "0"}}`, pod: "spec: {nodeSelector: {karpenter.sh/nodepool: default}}",
			cause: "limit", says: "selects karpenter.sh/nodepool=default",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var objects fixture.Cluster
			objects.Add(string(fixture.Patch(fixture.YAML(fixture.Autoscaler("cluster-autoscaler:v1.32.0",
				strings.Fields("./cluster-autoscaler "+c.flags), nil)), c.deployment)))
			if c.status != "" {
				objects.Add(c.status)
			}
			node := func(name, zone string) {
				objects.Add(string(fixture.Patch(fixture.YAML(fmt.Sprintf(`{apiVersion: v1, kind: Node,
					metadata: {name: %s, labels: {eks.amazonaws.com/nodegroup: web, topology.kubernetes.io/zone: %s}},
					status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}}`, name, zone)), c.node)))
			}
			node("n1", "a")
			if c.secondZone {
				node("n2", "b")
			}
			objects.Pod("n1", fixture.Pod{App: "busy", CPU: "3"})
			objects.Pod("n1", fixture.Pod{App: "logs", Patch: "metadata: {ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: logs, controller: true}]}"})
			if c.pool != "" {
				objects.Pool("default", c.pool)
				objects.Node(fixture.Node{Name: "k1"})
			}
			objects.Volume("far", fixture.Zone, "z")
			objects.Pod("", fixture.Pod{CPU: c.cpu, Patch: c.pod})
			got := pending.Explain(objects.Snapshot(), pending.Query{}, fixture.Now).Cases[0]
			nearest := got.Groups[0]
			if got.Cause != c.cause || nearest.Group != cmp.Or(c.group, "web") || nearest.Outlook != cmp.Or(c.outlook, simulate.RuledOut) ||
				!strings.Contains(fmt.Sprint(nearest.Obstacles), c.says) {
				t.Errorf("want %s, %q and %q; got %+v", c.cause, c.outlook, c.says, got)
			}
		})
	}
}

func TestAFileIsJudgedAsOfItsOwnTime(t *testing.T) {
	var objects fixture.Cluster
	objects.Add(fixture.Autoscaler("cluster-autoscaler:v1.32.0", []string{"./cluster-autoscaler"}, nil))
	objects.Add(fixture.AutoscalerStatus(fixture.Now, fixture.GroupStatus("web", 1, 1, 3, "NoActivity")))
	objects.GroupNode("n1", "web", 4)
	objects.Pod("", fixture.Pod{})
	file := objects.Builder().Snapshot(snapshot.Health{State: snapshot.Live, Since: fixture.Now, File: "prod.json"}, snapshot.PoolSchema{})
	if got := pending.Explain(file, pending.Query{}, fixture.Now.Add(time.Hour)).Cases[0]; got.Cause != pending.CanGrow {
		t.Errorf("got %+v", got)
	}
}

func TestOutdatedPodsAreJudgedByTheirSuccessors(t *testing.T) {
	for limit, want := range map[string]pending.Cause{"100": pending.Outdated, "4": "limit"} {
		var objects fixture.Cluster
		objects.Pool("default", `spec: {limits: {cpu: "`+limit+`"}}`, fixture.Template("taints: [{key: vm, effect: NoSchedule}]"))
		objects.Node(fixture.Node{Name: "n1"}, fixture.Pod{App: "busy", CPU: "3"})
		objects.Add("{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, handler: kata, " +
			"scheduling: {tolerations: [{key: vm, operator: Exists}]}}")
		for _, name := range []string{"old-1", "old-2"} {
			objects.Pod("", fixture.Pod{Name: name, Patch: "spec: {runtimeClassName: kata}"})
		}
		objects.Pod("", fixture.Pod{App: "classless"})
		cases := pending.Explain(objects.Snapshot(), pending.Query{}, fixture.Now).Cases
		if len(cases) != 2 || cases[0].Cause != want || !slices.Equal(cases[0].Recreate, []string{"default/old-1", "default/old-2"}) ||
			cases[1].Cause != "taint" || cases[1].Recreate != nil {
			t.Errorf("with a limit of %s, want %s; got %+v", limit, want, cases)
		}
	}
}

func TestAGroupsMaximumIsRaisedForAllThePodsThatWait(t *testing.T) {
	const apart = `spec: {affinity: {podAntiAffinity: {
		requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}}`
	for name, c := range map[string]struct {
		most        int
		flags, pods string
		fixes       []string
	}{
		"two to a node":  {most: 1, fixes: []string{"The group needs a maximum of at least 16, for the 29 pods that it holds back."}},
		"one to a node":  {most: 1, pods: apart, fixes: []string{"The group needs a maximum of at least 30, for the 29 pods that it holds back."}},
		"a flag too":     {most: 1, flags: "--cores-total=0:20", fixes: []string{"at least 16", "Raise that flag by at least 44 cores."}},
		"only a flag":    {most: 16, flags: "--max-nodes-total=1", fixes: []string{"Raise that flag by at least 15 nodes."}},
		"after the flag": {most: 15, flags: "--max-nodes-total=1", fixes: []string{"at least 16", "by at least 15 nodes"}},
	} {
		t.Run(name, func(t *testing.T) {
			var objects fixture.Cluster
			objects.Add(fixture.Autoscaler("cluster-autoscaler:v1.32.0", strings.Fields("./cluster-autoscaler "+c.flags), nil))
			objects.Add(fixture.AutoscalerStatus(fixture.Now, fixture.GroupStatus("web", 1, 1, c.most, "NoActivity")))
			objects.GroupNode("n1", "web", 4, fixture.Pod{App: "busy", CPU: "3"})
			for range 28 {
				objects.Pod("", fixture.Pod{App: "web", CPU: "1500m", Patch: c.pods})
			}
			objects.Pod("", fixture.Pod{App: "large", CPU: "3"})
			objects.Pod("", fixture.Pod{App: "picky", Patch: "spec: {nodeSelector: {disk: nvme}}"})

			cases := explain(&objects)
			for _, held := range cases[:2] {
				fixes := lists.Map(held.Groups[0].Obstacles, func(o simulate.Obstacle) string { return o.Fix })
				if held.Cause != "group-maximum" || !slices.EqualFunc(fixes, c.fixes, strings.Contains) {
					t.Errorf("%s: want %q; got %s, %q", held.Example, c.fixes, held.Cause, fixes)
				}
			}
			if picky := cases[2]; picky.Cause != "selector" || strings.Contains(fmt.Sprint(picky.Groups), "at least") {
				t.Errorf("a pod that the group would not take: got %+v", picky)
			}
		})
	}
}

func TestAGroupsMaximumHasAFigureBehindATaint(t *testing.T) {
	var objects fixture.Cluster
	objects.Add(fixture.Autoscaler("cluster-autoscaler:v1.32.0", []string{"./cluster-autoscaler", "--nodes=1:1:ml"}, nil))
	objects.Add(`{apiVersion: v1, kind: Node, metadata: {name: n1, labels: {eks.amazonaws.com/nodegroup: ml}}, spec: {taints: [{key: ml, effect: NoSchedule}]},
		status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}}`)
	objects.Pod("n1", fixture.Pod{App: "busy", CPU: "3"})
	for range 20 {
		objects.Pod("", fixture.Pod{CPU: "1500m"})
	}
	const want = "The group needs a maximum of at least 11, for the 20 pods that it holds back. Raise the maximum in the --nodes flag"
	if got := explain(&objects)[0].Groups[0].Obstacles; len(got) != 2 || !strings.HasPrefix(got[1].Fix, want) {
		t.Errorf("got %+v", got)
	}
}

func TestAGroupsMaximumHasAFigureBehindAClaimOrASpread(t *testing.T) {
	for name, pod := range map[string]string{
		"a claim": mounting("lost"),
		"a spread": `spec: {topologySpreadConstraints: [{topologyKey: rack, maxSkew: 1, whenUnsatisfiable: DoNotSchedule,
			labelSelector: {matchLabels: {app: web}}}]}`,
	} {
		var objects fixture.Cluster
		objects.Add(fixture.Autoscaler("cluster-autoscaler:v1.32.0", []string{"./cluster-autoscaler", "--nodes=1:1:web"}, nil))
		objects.GroupNode("n1", "web", 4, fixture.Pod{App: "busy", CPU: "3"})
		for range 20 {
			objects.Pod("", fixture.Pod{CPU: "1500m", Patch: pod})
		}
		if got := explain(&objects)[0]; !strings.Contains(fmt.Sprint(got.Groups), "a maximum of at least 11, for the 20 pods") {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
