package inventory_test

import (
	"fmt"
	"testing"

	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
)

// withPrices prices the nodes of small's pools, but not the one outside Karpenter.
func withPrices[T any](list lister[T]) lister[T] {
	return func(cluster *snapshot.Snapshot, q inventory.Query) (inventory.List[T], error) {
		var types fixture.Cluster
		types.Types(fixture.Type{})
		cluster.FileTypes = types.Listing
		return list(cluster, q)
	}
}

func ofCosts[T any](list func(*cost.Report, inventory.Query) (inventory.List[T], error)) lister[T] {
	return withPrices(func(cluster *snapshot.Snapshot, q inventory.Query) (inventory.List[T], error) {
		return list(cost.Of(cluster), q)
	})
}

func TestListsOfCosts(t *testing.T) {
	node := func(n inventory.Node) string { return n.Name + ":" + n.Cost.String() }
	lists(t, withPrices(inventory.Nodes), node, inventory.Query{Kind: "pool"}, map[inventory.Query]string{
		{Sort: "-cost"}: "n2:$146 n1:$58 n3:unknown",
		{Sort: "cost"}:  "n3:unknown n1:$58 n2:$146",
	})
	group := func(g cost.Group) string { return fmt.Sprint(g.Kind, "/", g.Name) }
	lists(t, ofCosts(inventory.GroupCosts), group, inventory.Query{Kind: "Deployment"}, map[inventory.Query]string{
		{}:                  "pool/web pool/default other/",
		{Sort: "idle"}:      "other/ pool/default pool/web",
		{Kind: "pool"}:      "pool/web pool/default",
		{Text: "DEF"}:       "pool/default",
		{State: "unpriced"}: "other/",
	})
	lists(t, ofCosts(inventory.NamespaceCosts), func(n cost.Namespace) string { return n.Name }, inventory.Query{Pool: "web"}, map[inventory.Query]string{
		{State: "unpriced"}: "default",
		{Text: "shop"}:      "",
	})
	lists(t, ofCosts(inventory.WorkloadCosts), func(w cost.Workload) string { return w.Name }, inventory.Query{Zone: "a"}, map[inventory.Query]string{
		{}:                  "web debug old-web nightly",
		{Sort: "cpu"}:       "old-web debug nightly web",
		{Text: "web"}:       "web old-web",
		{Kind: "pod"}:       "debug",
		{Namespace: "shop"}: "",
		{State: "unpriced"}: "nightly",
	})
}
