package pending_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

func explain(objects *fixture.Cluster) []pending.Case {
	return pending.Explain(objects.Snapshot(), pending.Query{}, fixture.Now).Cases
}

func mounting(claims ...string) string {
	volumes := lists.Map(claims, func(name string) string {
		return fmt.Sprintf("{name: %[1]s, persistentVolumeClaim: {claimName: %[1]s}}", name)
	})
	return "spec: {volumes: [" + strings.Join(volumes, ", ") + "]}"
}

func TestEachWorkloadIsToldOfItsOwnClaims(t *testing.T) {
	var objects fixture.Cluster
	objects.Pool("default", fixture.Requirements(fixture.In(fixture.Zone, "a")))
	objects.Node(fixture.Node{Name: "n1"})
	objects.Add(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: eager}, provisioner: csi.example.com}`)
	objects.Add(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: only-c}, provisioner: csi.example.com,
		volumeBindingMode: WaitForFirstConsumer, allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [c]}]}]}`)
	for name, class := range map[string]string{"zoned": "only-c", "orphan": "absent", "early": "eager", "plain": `""`} {
		objects.Add(fmt.Sprintf("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: default, name: %s}, spec: {storageClassName: %s}}", name, class))
		objects.Pod("", fixture.Pod{Name: name, App: name, Patch: mounting(name)})
	}
	objects.Pod("", fixture.Pod{Name: "one", App: "one", Patch: mounting("first")})
	objects.Pod("", fixture.Pod{Name: "one", App: "one", Patch: "{metadata: {namespace: shop}, " + mounting("second") + "}"})
	objects.Pod("", fixture.Pod{Name: "both", App: "both", Patch: mounting("third", "orphan")})
	objects.Pod("", fixture.Pod{Name: "db-0", App: "db", Patch: mounting("data-0")})
	objects.Pod("", fixture.Pod{Name: "db-1", App: "db", Patch: mounting("data-1")})
	want := map[string]string{
		"default/zoned":  "which the volume zoned needs",
		"default/orphan": "orphan is not bound, and the storage class absent does not exist",
		"default/early":  "csi.example.com has made no volume",
		"default/plain":  "plain is not bound, and names no storage class",
		"default/one":    "claim first does not exist",
		"shop/one":       "claim second does not exist",
		"default/both":   "third does not exist. Create it, or remove it from the pod. The volume claim orphan is not bound",
		"default/db-0":   "claims data-0 and data-1 do not exist",
	}
	cases := explain(&objects)
	for _, c := range cases {
		if says := fmt.Sprint(c.Note, c.Pools); c.Cause != "volume" || want[c.Example] == "" || !strings.Contains(says, want[c.Example]) {
			t.Errorf("%s: want %q; got %s: %s", c.Example, want[c.Example], c.Cause, says)
		}
	}
	if len(cases) != len(want) {
		t.Errorf("got %d cases, want %d", len(cases), len(want))
	}
}

func TestAPodThatAsksTooMuchIsToldWhichRequest(t *testing.T) {
	for name, c := range map[string]struct {
		requests, says string
		builtIn, event bool
		cause          pending.Cause
	}{
		"memory, by the built-in table": {requests: "memory: 2Ti", builtIn: true, cause: "size", says: "of memory left, and it requests 2048 GiB"},
		"disk, by the built-in table":   {requests: "ephemeral-storage: 5Ti", builtIn: true, cause: "size", says: "a larger disk"},
		"memory, by Karpenter's event":  {requests: "memory: 2Ti", event: true, cause: "size", says: "of memory left"},
		"disk, by Karpenter's event":    {requests: "ephemeral-storage: 5Ti", event: true, cause: "size", says: "a larger disk"},
		"with only the nodes to go by":  {requests: "memory: 2Ti", cause: "unknown", says: "of memory left"},
	} {
		t.Run(name, func(t *testing.T) {
			var objects fixture.Cluster
			if c.builtIn {
				objects.Add(`{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: default}, spec: {amiSelectorTerms: [{alias: al2023@latest}]},
					status: {subnets: [{id: subnet-a, zone: eu-west-1a}]}}`)
				objects.Pool("default", fixture.Class(provider.AWS, "default"), `spec: {limits: {cpu: "100", memory: 400Gi}}`,
					fixture.Requirements(`{key: `+provider.AWS.CPUKey+`, operator: Lt, values: ["17"]}`))
			} else {
				objects.Pool("default")
				objects.Node(fixture.Node{Name: "n1"})
			}
			if c.event {
				objects.Add(`{apiVersion: v1, kind: Event, metadata: {name: e}, involvedObject: {kind: Pod, namespace: default, name: big}, reason: FailedScheduling,
					message: "Failed to schedule pod, no instance type has enough resources, requirements=x", lastTimestamp: "2027-01-14T14:49:00Z"}`)
			}
			objects.Pod("", fixture.Pod{Name: "big", Patch: "spec: {containers: [{name: app, resources: {requests: {" + c.requests + "}}}]}"})
			if got := explain(&objects)[0]; got.Cause != c.cause || !strings.Contains(fmt.Sprint(got.Pools), c.says) {
				t.Errorf("want %s with %q; got %s: %+v", c.cause, c.says, got.Cause, got.Pools)
			}
		})
	}
}

func TestTheFixNamesEveryToleration(t *testing.T) {
	var objects fixture.Cluster
	objects.Pool("default", fixture.Template("taints: [{key: a, effect: NoSchedule}, {key: b, effect: NoExecute}, {key: c, effect: NoSchedule}]"))
	objects.Node(fixture.Node{Name: "n1"})
	objects.Pod("", fixture.Pod{Patch: "spec: {tolerations: [{key: c, operator: Exists}]}"})
	const want = "If the pod belongs there, give it the tolerations {key: a, operator: Exists} and {key: b, operator: Exists}."
	if got := explain(&objects)[0].Pools[0].Obstacles; len(got) != 1 || got[0].Fix != want {
		t.Errorf("got %+v", got)
	}
}

// The limit that is shown must leave no pod Pending, whatever the pods and the room that is left.
func TestTheLimitShownHasRoomForAllThePods(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit, tainted := rapid.IntRange(4, 12).Draw(t, "limit"), rapid.Bool().Draw(t, "tainted")
		counts, cpus := rapid.SliceOfN(rapid.IntRange(14, 40), 1, 3).Draw(t, "pods"), rapid.SliceOfN(rapid.IntRange(1, 5), 3, 3).Draw(t, "cpus")
		if tainted { // Each workload's fix is for that one being mended.
			counts = counts[:1]
		}
		build := func(limit int64, patch string) *snapshot.Snapshot {
			var objects fixture.Cluster
			objects.Types(fixture.Type{Name: "m-4", CPU: 4, Price: 1}, fixture.Type{Name: "m-8", CPU: 8, Price: 2})
			taints := map[bool]string{true: fixture.Template("taints: [{key: team, effect: NoSchedule}]")}
			objects.Pool("default", fmt.Sprintf("spec: {limits: {cpu: %dm}}", limit), taints[tainted])
			objects.Node(fixture.Node{Name: "n1"}, fixture.Pod{App: "old", CPU: "3500m"})
			for i, count := range counts {
				for range count {
					objects.Pod("", fixture.Pod{App: fmt.Sprint("app", i), CPU: fmt.Sprint(cpus[i]), Patch: patch})
				}
			}
			return objects.Snapshot()
		}
		// Asked about one workload, it still leaves room for the others, which may take the new nodes first.
		got := pending.Explain(build(int64(limit)*1000, ""), pending.Query{Workload: snapshot.ParseWorkloadRef("default/Deployment/app0")}, fixture.Now).Cases[0]
		last := got.Pools[0].Obstacles[len(got.Pools[0].Obstacles)-1]
		if last.Barrier != simulate.Limit || last.Remedy == nil || !tainted && got.Cause != "limit" {
			t.Fatalf("got %+v", got)
		}
		raised, requested := last.Remedy.Limits["cpu"], int64(0)
		for i, count := range counts {
			requested += int64(count*cpus[i]) * 1000
		}
		fixed := build(raised, "spec: {tolerations: [{key: team, operator: Exists}]}")
		most := 12000 + 2*requested
		if len(lists.Distinct(cpus[:len(counts)])) > 1 { // The large pods may need their nodes twice.
			most += requested
		}
		after := pending.Explain(fixed, pending.Query{}, fixture.Now)
		if raised < 4000+requested || raised > most || len(after.Causes) != 1 || after.Causes[0].Cause != pending.Launchable {
			t.Fatalf("%d millicores are requested, and under a limit of %d the causes are %v", requested, raised, after.Causes)
		}
	})
}

// Each of the two pods needs a node, and one more is to spare.
func TestALimitBehindAnotherObstacleCountsWholeNodes(t *testing.T) {
	for name, c := range map[string]struct {
		pod   fixture.Pod
		fix   string
		limit int64
	}{
		"too large":              {fixture.Pod{CPU: "6"}, "Request at most 3.9 vCPU, or allow larger instances", 4000 + 3*8000},
		"too large for any type": {fixture.Pod{CPU: "60"}, "Request at most 3.9 vCPU. No known instance type", 4000 + 3*4000},
		// The node that is there has room, and lacks the label.
		"a label that is missing": {fixture.Pod{CPU: "2500m", Patch: "spec: {nodeSelector: {disk: nvme}}"}, "the label disk=nvme", 4000 + 3*4000},
	} {
		t.Run(name, func(t *testing.T) {
			var objects fixture.Cluster
			objects.Types(fixture.Type{Name: "m-4", CPU: 4, Price: 1}, fixture.Type{Name: "m-8", CPU: 8, Price: 2})
			objects.Pool("default", `spec: {limits: {cpu: "8"}}`, fixture.Requirements(fixture.In("node.kubernetes.io/instance-type", "m-4")))
			objects.Node(fixture.Node{Name: "n1"}, fixture.Pod{App: "old"})
			objects.Pod("", c.pod)
			objects.Pod("", c.pod)
			got, limit := explain(&objects)[0].Pools[0].Obstacles, int64(0)
			if last := got[len(got)-1]; last.Barrier == simulate.Limit {
				limit = last.Remedy.Limits["cpu"]
			}
			if !strings.Contains(got[0].Fix, c.fix) || limit != c.limit {
				t.Errorf("want %q and a limit of %d; got %d in %+v", c.fix, c.limit, limit, got)
			}
		})
	}
}

func TestALimitHasRoomForLargePodsWhoseNodesSmallOnesTake(t *testing.T) {
	for name, c := range map[string]struct {
		allowed []string
		fix     string
	}{
		"a limit alone": {[]string{"c-8", "m-8"}, "Raise the limit to at least"},
		"behind a size": {[]string{"c-8"}, "With larger instances such as m-8, raise it to at least"},
	} {
		t.Run(name, func(t *testing.T) {
			var objects fixture.Cluster
			objects.Types(fixture.Type{Name: "c-8", CPU: 8, Memory: "16Gi", Price: 1}, fixture.Type{Name: "m-8", CPU: 8, Memory: "32Gi", Price: 2})
			objects.Pool("default", `spec: {limits: {memory: "0"}}`, fixture.Requirements(fixture.In("node.kubernetes.io/instance-type", c.allowed...)))
			requesting := func(app string, pods int, requests string) {
				for range pods {
					objects.Pod("", fixture.Pod{App: app, Patch: "spec: {containers: [{name: app, resources: {requests: {" + requests + "}}}]}"})
				}
			}
			requesting("large", 3, "cpu: 500m, memory: 28Gi")
			requesting("small", 30, "cpu: 1, memory: 2Gi")

			obstacles := explain(&objects)[1].Pools[0].Obstacles
			last := obstacles[len(obstacles)-1]
			// The small pods can spoil each of the three nodes of the large ones, and have four of their own.
			const least, most = (6*32 + 3*16) << 30, (6*32 + 6*16) << 30
			limit := last.Remedy.Limits["memory"]
			if !strings.Contains(last.Fix, c.fix) || !strings.Contains(last.Fix, "GiB of memory") || limit < least || limit > most {
				t.Errorf("got %+v", obstacles)
			}
		})
	}
}

// Karpenter plans the pods with the most CPU first, but the scheduler may fill the nodes that come last in its plan.
func TestALimitHasRoomWhenEachPodNeedsANode(t *testing.T) {
	var objects fixture.Cluster
	objects.Types(fixture.Type{Name: "c-2", CPU: 2, Memory: "4Gi", Price: 1}, fixture.Type{Name: "m-2", CPU: 2, Memory: "8Gi", Price: 2})
	objects.Pool("default", `spec: {limits: {memory: "0"}}`)
	for i := range 12 {
		requests := "cpu: 1, memory: 1500Mi"
		if i < 2 {
			requests = "cpu: 500m, memory: 7Gi"
		}
		objects.Pod("", fixture.Pod{Patch: "spec: {containers: [{name: app, resources: {requests: {" + requests + "}}}]}"})
	}
	// A node for each small pod and one to spare, and two for each large pod.
	const want = (11*4 + 4*8) << 30
	if got := explain(&objects)[0].Pools[0].Obstacles[0]; got.Remedy.Limits["memory"] != want {
		t.Errorf("got %s", got.Fix)
	}
}
