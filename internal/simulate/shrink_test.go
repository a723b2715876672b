package simulate_test

import (
	"fmt"
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

func TestAShrinkerThatBeginsAgainIsAsANewOne(t *testing.T) {
	patches := []string{"", inZoneC, fmt.Sprintf(spreadOut, ""), apart(fixture.Zone), apart("kubernetes.io/hostname")}
	pods := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) pod {
		return pod{
			App: rapid.SampledFrom([]string{"web", "db"}).Draw(t, "app"), CPU: rapid.SampledFrom([]string{"200m", "1"}).Draw(t, "cpu"),
			Patch: rapid.SampledFrom(patches).Draw(t, "rule"),
		}
	}), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		var objects fixture.Cluster
		objects.Pool("default")
		for i := range rapid.IntRange(2, 5).Draw(t, "nodes") {
			objects.Node(node{Name: fmt.Sprint("n", i), Zone: rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "zone")}, pods.Draw(t, "pods")...)
		}
		cluster, none := objects.Snapshot(), func(*snapshot.Pod) bool { return false }
		used := simulate.NewShrinker(cluster, none)
		for range 3 {
			order, fresh := rapid.Permutation(cluster.Nodes).Draw(t, "order"), simulate.NewShrinker(cluster, none)
			used.Begin(order)
			fresh.Begin(order)
			for _, n := range order {
				got, _ := used.Remove(n, n.Pods)
				if want, _ := fresh.Remove(n, n.Pods); got != want || !maps.Equal(used.Moves(n), fresh.Moves(n)) {
					t.Fatalf("%s: stuck on %v after %v, and not on %v after %v", n.Name, got, used.Moves(n), want, fresh.Moves(n))
				}
			}
		}
	})
}
