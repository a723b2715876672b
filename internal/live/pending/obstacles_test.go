package pending_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/simulate"
)

const (
	spread = `topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule,
			labelSelector: {matchLabels: {app: web}}}]`
	claim     = "volumes: [{name: data, persistentVolumeClaim: {claimName: lost}}]"
	ephemeral = "volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: {}}}}]"
	unready   = `status: {conditions: [{type: Ready, status: "False", observedGeneration: 1, message: no subnet}]}`
)

var tainted = fixture.Template("taints: [{key: team, effect: NoSchedule}]")

// Nine pods need a node each. The pool has one, and its limit has room for one more.
func TestNoObstacleHidesAnother(t *testing.T) {
	for name, c := range map[string]struct {
		pool, pod, cpu string
		barriers       []simulate.Barrier
		says           string
	}{
		"a spread":             {pod: spread, barriers: []simulate.Barrier{"spread", "limit"}, says: "Allow b in the pool"},
		"a taint and a spread": {pool: tainted, pod: spread, barriers: []simulate.Barrier{"taint", "spread", "limit"}, says: "With b allowed, raise the limit"},
		"a size and a spread":  {pod: spread, cpu: "6", barriers: []simulate.Barrier{"size", "spread", "limit"}, says: "With the smaller request"},
		"a claim":              {pod: claim, barriers: []simulate.Barrier{"limit"}, says: "lost does not exist"},
		"an ephemeral claim":   {pod: ephemeral, barriers: []simulate.Barrier{"limit"}, says: "do not exist"},
		"a claim and a taint":  {pool: tainted, pod: claim, barriers: []simulate.Barrier{"taint", "limit"}, says: "needs the fix below as well"},
		"a silent scheduler":   {pod: "schedulerName: volcano", barriers: []simulate.Barrier{"limit"}, says: "scheduler volcano"},
		"a pool not ready":     {pool: unready, barriers: []simulate.Barrier{"pool-not-ready", "limit"}, says: "Raise the limit too"},
	} {
		t.Run(name, func(t *testing.T) {
			var objects fixture.Cluster
			objects.Types(fixture.Type{Name: "m-4", CPU: 4, Price: 1})
			objects.Pool("default", `spec: {limits: {cpu: "8"}}`, fixture.Requirements(fixture.In(fixture.Zone, "a")), c.pool)
			objects.Pool("fixed", "spec: {replicas: 1}")
			objects.Node(fixture.Node{Name: "n1"}, fixture.Pod{CPU: "3"})
			objects.Node(fixture.Node{Name: "n2", Pool: "fixed", Zone: "b"}, fixture.Pod{App: "old", CPU: "3"})
			for range 9 {
				objects.Pod("", fixture.Pod{CPU: cmp.Or(c.cpu, "3"), Patch: "spec: {" + c.pod + "}"})
			}

			got := explain(&objects)[0]
			if len(got.Pools) == 0 {
				t.Fatalf("no pool is judged: %+v", got)
			}
			obstacles := got.Pools[0].Obstacles
			if !slices.Equal(barriersOf(got), c.barriers) || !strings.Contains(fmt.Sprint(got.Note, obstacles), c.says) {
				t.Fatalf("want %v and %q; got %+v", c.barriers, c.says, got)
			}
			const want = (1 + 9 + 1) * 4000 // One node is to spare.
			if limit := obstacles[len(obstacles)-1]; limit.Remedy == nil || limit.Remedy.Limits["cpu"] != want {
				t.Errorf("want a limit of %d millicores; got %s", want, limit.Fix)
			}
		})
	}
}

// fullPool has one node of 4 vCPU in zone a, with a pod of 3, and is at its limit. Zone b is another pool's.
func fullPool(patch string) *fixture.Cluster {
	var objects fixture.Cluster
	objects.Types(fixture.Type{Name: "m-4", CPU: 4, Price: 1})
	objects.Pool("default", `spec: {limits: {cpu: "4"}}`, fixture.Requirements(fixture.In(fixture.Zone, "a")), patch)
	objects.Pool("fixed", "spec: {replicas: 1}")
	objects.Node(fixture.Node{Name: "n1"}, fixture.Pod{App: "old", CPU: "3"})
	objects.Node(fixture.Node{Name: "n2", Pool: "fixed", Zone: "b"}, fixture.Pod{App: "old", CPU: "3900m"})
	return &objects
}

func barriersOf(c pending.Case) []simulate.Barrier {
	return lists.Map(c.Pools[0].Obstacles, func(o simulate.Obstacle) simulate.Barrier { return o.Barrier })
}

func TestASpreadIsShownThoughTheFirstPodCouldGoAnywhere(t *testing.T) {
	for name, c := range map[string]struct {
		pool, pod string
		barriers  []simulate.Barrier
	}{
		"behind a limit":    {barriers: []simulate.Barrier{"spread", "limit"}},
		"with no limit":     {pool: "spec: {limits: null}", barriers: []simulate.Barrier{"spread"}},
		"behind a taint":    {pool: tainted, barriers: []simulate.Barrier{"taint", "spread", "limit"}},
		"behind a claim":    {pod: claim, barriers: []simulate.Barrier{"spread", "limit"}},
		"behind a selector": {pod: "nodeSelector: {disk: nvme}", barriers: []simulate.Barrier{"selector", "spread", "limit"}},
	} {
		t.Run(name, func(t *testing.T) {
			objects := fullPool(c.pool)
			objects.Pool("other", fixture.Requirements(fixture.In(fixture.Zone, "b")), fixture.Template("taints: [{key: other, effect: NoSchedule}]"))
			for range 6 {
				objects.Pod("", fixture.Pod{CPU: "3", Patch: "spec: {" + spread + ", " + c.pod + "}"})
			}
			got := explain(objects)[0]
			if len(got.Pools) == 0 || !slices.Equal(barriersOf(got), c.barriers) || !strings.Contains(fmt.Sprint(got.Pools[0]), "After 1 pod, the next has no place") {
				t.Errorf("want %v; got %+v", c.barriers, got)
			}
		})
	}
}

func TestALimitIsNotNamedWhenTheNodesThatRunHaveRoom(t *testing.T) {
	objects := fullPool(tainted)
	objects.Pod("", fixture.Pod{CPU: "100m"})
	if got := explain(objects)[0]; !slices.Equal(barriersOf(got), []simulate.Barrier{"taint"}) {
		t.Errorf("got %+v", got)
	}
}

// Each of ten replicas needs a node, and only two of them have been made. One node is to spare.
func TestALimitHasRoomForTheReplicasThatAreNotMadeYet(t *testing.T) {
	const ofSet = "metadata: {ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: web, controller: true}]}"
	const earlier = `{metadata: {creationTimestamp: "2027-01-01T00:00:00Z", labels: {pod-template-hash: h0},
		ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-h0, controller: true}]}, spec: {nodeSelector: {disk: nvme}}}`
	for name, c := range map[string]struct {
		kind, pod string
		outdated  int
	}{
		"a StatefulSet": {kind: "StatefulSet", pod: ofSet},
		"a rollout":     {kind: "Deployment", outdated: 1},
	} {
		t.Run(name, func(t *testing.T) {
			objects := fullPool("")
			objects.Add("{apiVersion: apps/v1, kind: " + c.kind + ", metadata: {namespace: default, name: web}, spec: {replicas: 10}}")
			for range 2 {
				objects.Pod("", fixture.Pod{CPU: "3", Patch: c.pod})
			}
			for range c.outdated {
				objects.Pod("", fixture.Pod{CPU: "3", Patch: earlier})
			}
			const want = "Raise the limit to at least 48 vCPU, for the 10 pods that it holds back."
			if got := explain(objects)[0].Pools[0].Obstacles[0]; got.Fix != want {
				t.Errorf("got %q", got.Fix)
			}
		})
	}
}
