package pending_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

func TestVerdicts(t *testing.T) {
	zones, seenType := fixture.Requirements(fixture.In(fixture.Zone, "a")), fixture.Requirements(fixture.In("node.kubernetes.io/instance-type", "m-4"))
	tainted := fixture.Template("taints: [{key: team, value: ml, effect: NoSchedule}]")
	const family = "karpenter.kwok.sh/instance-family"
	const spread = `spec: {topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule,
		labelSelector: {matchLabels: {app: web}}}]}`
	for name, c := range map[string]struct {
		pool, pod, cpu string
		cause          string
		outlook        simulate.Outlook
		says           string
		remedy         *simulate.Remedy
	}{
		"nothing in the way": {cause: "launchable", outlook: simulate.CanLaunch},
		"a taint":            {pool: tainted, cause: "taint", outlook: simulate.RuledOut, says: "{key: team, operator: Exists}"},
		"a label that no pool sets": {
			pod: "spec: {nodeSelector: {disk: nvme}}", cause: "selector", outlook: simulate.RuledOut, says: "does not offer disk=nvme",
			remedy: &simulate.Remedy{Key: "disk", Label: "nvme"},
		},
		"a selector and a taint are both named": {
			pool: tainted, pod: "spec: {nodeSelector: {disk: nvme}}", cause: "selector", outlook: simulate.RuledOut, says: "team=ml:NoSchedule",
			remedy: &simulate.Remedy{Key: "disk", Label: "nvme"},
		},
		"a pool that is not there": {
			pool: tainted, pod: "spec: {nodeSelector: {karpenter.sh/nodepool: other}}", cause: "selector", outlook: simulate.RuledOut, says: "or create the pool",
		},
		"a label that Karpenter reserves": {
			pod: "spec: {nodeSelector: {karpenter.sh/provisioner-name: old}}", cause: "selector", outlook: simulate.RuledOut, says: "reserves that label",
		},
		"an architecture that the families rule out too": {
			pool: fixture.Requirements(fixture.In("kubernetes.io/arch", "arm64"), fixture.In(family, "g")), pod: "spec: {nodeSelector: {kubernetes.io/arch: amd64}}",
			cause: "selector", outlook: simulate.RuledOut, says: "Widen its " + family, remedy: &simulate.Remedy{Key: "kubernetes.io/arch", Allow: "amd64"},
		},
		"more than the whole limit, and than any node": {
			pool: `spec: {limits: {cpu: "100"}}`, cpu: "900", cause: "size", outlook: simulate.RuledOut, says: "Request less", remedy: &simulate.Remedy{},
		},
		"a spent limit, and no type seen that fits": {
			pool: `spec: {limits: {cpu: "8"}}`, cpu: "6", cause: "limit", outlook: simulate.RuledOut, says: "may not be enough",
			remedy: &simulate.Remedy{Limits: snapshot.Resources{"cpu": 10000}},
		},
		"a spread over more zones than there are": {
			pool: zones, pod: strings.Replace(spread, "maxSkew: 1", "maxSkew: 1, minDomains: 5", 1),
			cause: "spread", outlook: simulate.RuledOut, says: "5 zones (minDomains)",
		},
		"a scheduler that is silent": {pod: "spec: {schedulerName: volcano}", cause: "scheduler", outlook: simulate.CanLaunch, says: "scheduler volcano"},
		"a scheduler that has spoken": {
			pod:   `{spec: {schedulerName: volcano}, status: {conditions: [{type: PodScheduled, status: "False", message: no room}]}}`,
			cause: "launchable", outlook: simulate.CanLaunch,
		},
		"a volume in another zone": {
			pool: zones, pod: "spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: far}}]}", cause: "volume", outlook: simulate.RuledOut,
			says: "which the volume far needs", remedy: &simulate.Remedy{Key: fixture.Zone, Allow: "z"},
		},
		"a claim that is missing": {pod: "spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: lost}}]}", cause: "volume", says: "lost does not exist"},
		"a storage class that is missing": {
			pod: "spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: new}}]}", cause: "volume", says: "storage class nope does not exist",
		},
		"a taint and a limit are both named": {
			pool: `spec: {limits: {cpu: "4"}, template: {spec: {taints: [{key: team, effect: NoSchedule}]}}}`,
			pod:  "spec: {nodeSelector: {karpenter.sh/nodepool: default}}", cpu: "3",
			cause: "taint", outlook: simulate.RuledOut, says: "would also exceed its limit of 4 vCPU",
		},
		"a spent limit": {
			pool: `spec: {limits: {cpu: "4", memory: 1Ti}}`, cause: "limit", outlook: simulate.RuledOut, says: "at least 8 vCPU",
			remedy: &simulate.Remedy{Limits: snapshot.Resources{"cpu": 8000}},
		},
		"a limit that only an unseen type would fit": {
			pool: `spec: {limits: {cpu: "6"}}`, cause: "unknown", outlook: simulate.Uncertain, says: "limit of 6 vCPU",
			remedy: &simulate.Remedy{Limits: snapshot.Resources{"cpu": 8000}},
		},
		"larger than every allowed type": {pool: seenType, cpu: "6", cause: "size", outlook: simulate.RuledOut, says: "large enough", remedy: &simulate.Remedy{}},
		"too large, and not tolerated": {
			pool: fixture.Template("taints: [{key: k, effect: NoSchedule}], requirements: [" + fixture.In("node.kubernetes.io/instance-type", "m-4") + "]"),
			cpu:  "6", cause: "size", outlook: simulate.RuledOut, says: "the roomiest has 3.9 vCPU left", remedy: &simulate.Remedy{},
		},
		"too large by a millicore": {
			pool: seenType, cpu: "3901m", cause: "size", outlook: simulate.RuledOut, says: "3.9 vCPU left, and it requests 3.901 vCPU", remedy: &simulate.Remedy{},
		},
		"an architecture that its types lack": {
			pool: seenType, pod: "spec: {nodeSelector: {kubernetes.io/arch: arm64}}", cause: "selector", outlook: simulate.RuledOut,
			says: "has kubernetes.io/arch=arm64", remedy: &simulate.Remedy{},
		},
		"larger than every seen type": {cpu: "6", cause: "unknown", outlook: simulate.Uncertain, says: "catalogue is not visible"},
		"a spread that needs a zone": {
			pool: zones, pod: spread, cause: "spread", outlook: simulate.RuledOut, says: "cannot put it in b", remedy: &simulate.Remedy{Key: fixture.Zone, Allow: "b"},
		},
		"a resource claim": {pod: "spec: {resourceClaims: [{name: gpu}]}", cause: "unknown", outlook: simulate.Uncertain, says: "does not evaluate"},
		"a static pool":    {pool: "spec: {replicas: 1}", cause: "static-pool", outlook: simulate.RuledOut, says: "fixed number"},
		"a scheduling gate": {
			pod:   `status: {conditions: [{type: PodScheduled, status: "False", message: Scheduling is blocked due to non-empty scheduling gates}]}`,
			cause: "gated", says: "scheduling gate",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var objects fixture.Cluster
			objects.Pool("default", c.pool)
			objects.Pool("fixed", "spec: {replicas: 1}")
			objects.Node(fixture.Node{Name: "n1"}, fixture.Pod{})
			objects.Node(fixture.Node{Name: "n2", Pool: "fixed", Zone: "b"})
			objects.Volume("far", fixture.Zone, "z")
			objects.Add("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: default, name: new}, spec: {storageClassName: nope}}")
			objects.Pod("", fixture.Pod{CPU: c.cpu, Patch: c.pod})
			got := pending.Explain(objects.Snapshot(), pending.Query{}, fixture.Now).Cases[0]
			var nearest simulate.Prospect
			if len(got.Pools) > 0 {
				nearest = got.Pools[0]
			}
			if string(got.Cause) != c.cause || nearest.Outlook != c.outlook || !strings.Contains(fmt.Sprint(got.Note, nearest.Obstacles), c.says) {
				t.Fatalf("want %s, %q and %q; got %+v", c.cause, c.outlook, c.says, got)
			}
			if len(nearest.Obstacles) > 0 {
				if diff := cmp.Diff(c.remedy, nearest.Obstacles[0].Remedy); diff != "" {
					t.Error(diff)
				}
			}
		})
	}
}

func TestAReservedPoolIsNearestOnlyIfThePodPointsToIt(t *testing.T) {
	for selector, want := range map[string]string{fixture.Zone + ": c": "default", "kubernetes.io/arch: arm64": "reserved"} {
		var objects fixture.Cluster
		objects.Pool("default", fixture.Requirements(fixture.In(fixture.Zone, "a"), fixture.In("kubernetes.io/arch", "amd64")))
		objects.Pool("reserved", fixture.Requirements(fixture.In(fixture.Zone, "a", "c"), fixture.In("kubernetes.io/arch", "arm64")),
			fixture.Template("taints: [{key: team, effect: NoSchedule}]"))
		objects.Pod("", fixture.Pod{Patch: "spec: {nodeSelector: {" + selector + "}}"})
		if got := pending.Explain(objects.Snapshot(), pending.Query{}, fixture.Now).Cases[0].Pools; got[0].Pool != want {
			t.Errorf("%s: want %s first; got %+v", selector, want, got)
		}
	}
}

func TestPodsAreGroupedByCause(t *testing.T) {
	var objects fixture.Cluster
	objects.Pool("default")
	objects.Node(fixture.Node{Name: "n1"})
	objects.Pod("", fixture.Pod{App: "easy"})
	for _, app := range []string{"a", "a", "b"} {
		objects.Pod("", fixture.Pod{App: app, Patch: "spec: {nodeSelector: {disk: nvme}}"})
	}
	event := func(name, about, reason string) {
		objects.Add(fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: %s}, involvedObject: %s, reason: %s, message: %[1]s,
			lastTimestamp: "2027-01-14T14:49:00Z"}`, name, about, reason))
	}
	event("no-disk", "{kind: Pod, namespace: default, name: a-2}", "FailedScheduling")
	event("sold-out", "{kind: NodeClaim, name: gone}", "InsufficientCapacityError")
	objects.Add(`{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: stuck},
		status: {conditions: [{type: Launched, status: Unknown, reason: LaunchFailed, message: no quota}]}}`)
	cluster := objects.Snapshot()

	r := pending.Explain(cluster, pending.Query{}, fixture.Now)
	since := fixture.Now.Add(-time.Hour)
	deployments := func(names ...string) []snapshot.WorkloadRef {
		return lists.Map(names, func(name string) snapshot.WorkloadRef { return snapshot.ParseWorkloadRef("default/Deployment/" + name) })
	}
	want := []pending.Tally{
		{Cause: "selector", Pods: 3, Since: since, Workloads: deployments("a", "b"), WorkloadCount: 2},
		{Cause: "launchable", Pods: 1, Since: since, Workloads: deployments("easy"), WorkloadCount: 1, Pool: "default"},
	}
	if diff := cmp.Diff(want, r.Causes); diff != "" {
		t.Fatal(diff)
	}
	if c := r.Cases[0]; c.WorkloadCount != 2 || c.Karpenter == nil || c.Karpenter.Message != "no-disk" {
		t.Errorf("the first case is %+v", c)
	}
	if f := r.LaunchFailures; len(f) != 2 || f[0].Message != "sold-out" || f[1].Message != "NodeClaim stuck: ⟦no quota⟧" {
		t.Errorf("the launch failures are %+v", f)
	}
	if r := pending.Explain(cluster, pending.Query{Workload: snapshot.ParseWorkloadRef("default/Deployment/b")}, fixture.Now); r.Pods != 1 {
		t.Errorf("b has %+v", r)
	}
	if r := pending.Explain(cluster, pending.Query{Cause: pending.Launchable}, fixture.Now); len(r.Cases) != 1 || r.Cases[0].Example != "default/easy-1" {
		t.Errorf("launchable are %+v", r.Cases)
	}
}

func TestAnotherWorkloadsAntiAffinityClosesAZone(t *testing.T) {
	var objects fixture.Cluster
	objects.Pool("default", fixture.Requirements(fixture.In(fixture.Zone, "a")))
	objects.Node(fixture.Node{Name: "n1"}, fixture.Pod{App: "loner", Patch: `spec: {affinity: {podAntiAffinity: {
		requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: web}}}]}}}`})
	objects.Pod("", fixture.Pod{})
	got := pending.Explain(objects.Snapshot(), pending.Query{}, fixture.Now).Cases[0]
	if p := got.Pools[0]; p.Outlook != simulate.RuledOut || !strings.Contains(p.Obstacles[0].Why, "another pod's anti-affinity") {
		t.Errorf("got %+v", got)
	}
}

func TestTheCauseIsThatOfThePoolItWasMeantFor(t *testing.T) {
	for name, c := range map[string]struct {
		large, pod, cpu string
		cause           simulate.Barrier
		pool            string
	}{
		"a limit, before a type never seen": {large: `spec: {limits: {cpu: "16"}}`, cpu: "6", cause: simulate.Limit, pool: "large"},
		"a type never seen, before a taint": {large: fixture.Template("taints: [{key: ml, effect: NoSchedule}]"), cpu: "6", cause: simulate.Unseen, pool: "default"},
		"a mistyped zone, before a taint": {
			large: fixture.Template("taints: [{key: ml, effect: NoSchedule}]"), pod: "spec: {nodeSelector: {topology.kubernetes.io/zone: zz}}",
			cause: simulate.Selector, pool: "default",
		},
	} {
		t.Run(name, func(t *testing.T) {
			const family = "karpenter.kwok.sh/instance-family"
			var objects fixture.Cluster
			objects.Pool("default", fixture.Requirements(fixture.In(fixture.Zone, "a"), fixture.In(family, "m")))
			objects.Pool("large", c.large)
			objects.Node(fixture.Node{Name: "n1"})
			objects.Node(fixture.Node{Name: "n2", Pool: "large", CPU: 16, Labels: map[string]string{family: "x"}})
			objects.Pod("", fixture.Pod{CPU: c.cpu, Patch: c.pod})
			if got := pending.Explain(objects.Snapshot(), pending.Query{}, fixture.Now).Cases[0]; got.Cause != pending.Cause(c.cause) || got.Pools[0].Pool != c.pool {
				t.Errorf("want %s in %s; got %+v", c.cause, c.pool, got)
			}
		})
	}
}
