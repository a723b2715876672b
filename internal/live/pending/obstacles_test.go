package pending_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/simulate"
)

// Nine pods need a node each. The pool has one, and its limit has room for one more.
func TestNoObstacleHidesAnother(t *testing.T) {
	const (
		spread = `topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule,
			labelSelector: {matchLabels: {app: web}}}]`
		claim     = "volumes: [{name: data, persistentVolumeClaim: {claimName: lost}}]"
		ephemeral = "volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: {}}}}]"
		unready   = `status: {conditions: [{type: Ready, status: "False", observedGeneration: 1, message: no subnet}]}`
	)
	tainted := fixture.Template("taints: [{key: team, effect: NoSchedule}]")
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
			barriers := lists.Map(obstacles, func(o simulate.Obstacle) simulate.Barrier { return o.Barrier })
			if !slices.Equal(barriers, c.barriers) || !strings.Contains(fmt.Sprint(got.Note, obstacles), c.says) {
				t.Fatalf("want %v and %q; got %+v", c.barriers, c.says, got)
			}
			const want = (1 + 9 + 1) * 4000 // One node is to spare.
			if limit := obstacles[len(obstacles)-1]; limit.Remedy == nil || limit.Remedy.Limits["cpu"] != want {
				t.Errorf("want a limit of %d millicores; got %s", want, limit.Fix)
			}
		})
	}
}
