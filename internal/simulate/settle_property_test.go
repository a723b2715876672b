package simulate_test

import (
	"fmt"
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/simulate"
)

func TestConsolidationLosesNoPodAndRaisesNoPrice(t *testing.T) {
	rules := []string{"", "", protected, apart("kubernetes.io/hostname")}
	pods := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) pod {
		return pod{CPU: rapid.SampledFrom([]string{"200m", "500m", "1200m"}).Draw(t, "cpu"), Patch: rapid.SampledFrom(rules).Draw(t, "rule")}
	}), 0, 3)
	rapid.Check(t, func(rt *rapid.T) {
		objects := priced(fixture.Budgets(rapid.SampledFrom([]string{`{nodes: "1"}`, `{nodes: 50%}`, `{nodes: 100%}`}).Draw(rt, "budget")))
		for i := range rapid.IntRange(1, 8).Draw(rt, "nodes") {
			objects.Node(node{Name: fmt.Sprint("n", i), CPU: rapid.SampledFrom([]int64{4, 8}).Draw(rt, "size")}, pods.Draw(rt, "pods")...)
		}
		scene, seed := sceneOf(objects), rapid.IntRange(0, 24).Draw(rt, "seed")
		s := settle(t, scene, seed)

		prices, kept := catalogue.PricesOf(scene.Cluster), map[string]bool{}
		var change float64
		for _, n := range s.Kept {
			kept[n.Name] = true
		}
		for _, l := range s.Launched {
			change += l.Price
		}
		for _, n := range scene.Cluster.Nodes {
			if kept[n.Name] {
				continue
			}
			price, _ := prices.Node(n)
			change -= price
			for _, p := range n.Pods {
				if p.DoNotDisrupt != "" {
					rt.Fatalf("%s went with %s on it", n.Name, p.Name)
				}
			}
		}
		if s.Pending > 0 || s.Endless || change > 1e-9 && !anyRepels(scene) {
			rt.Fatalf("%s: %d pods are Pending, and the price changes by %.2f", describe(s), s.Pending, change)
		}

		used := simulate.NewSettler(scene)
		_, _ = used.Run(t.Context(), seed+1, true)
		again, _ := used.Run(t.Context(), seed, false)
		if describe(again) != describe(s) || !maps.Equal(again.Ends, s.Ends) {
			rt.Fatalf("a second run gives %s by %v, and a first %s by %v", describe(again), again.Ends, describe(s), s.Ends)
		}
	})
}

// anyRepels is for pods that the scheduler may place so that another needs a node of its own, as it may in a real cluster.
func anyRepels(scene simulate.Scene) bool {
	for p := range scene.Cluster.AllPods() {
		if p.Affinity != nil {
			return true
		}
	}
	return false
}
