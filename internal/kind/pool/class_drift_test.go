package pool_test

import (
	"testing"

	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

func TestAnyFieldOfANodeClass(t *testing.T) {
	for _, c := range []struct {
		cloud       provider.Provider
		patch       string
		sure, maybe int
	}{
		{provider.AWS, "tags: {team: a}", 2, 0},
		{provider.AWS, "kubelet: {maxPods: 20}, subnetSelectorTerms: [{id: subnet-2}]", 2, 0},
		{provider.AWS, "subnetSelectorTerms: [{id: subnet-2}]", 0, 2},
		{provider.AWS, "fieldOfALaterVersion: 1", 0, 2},
		{provider.AWS, "ipPrefixCount: 1", 0, 0},
		{provider.Azure, "tags: {team: a}", 0, 0},
		{provider.Azure, "imageFamily: AzureLinux", 2, 0},
		{provider.AutoMode, "snatPolicy: Disabled", 0, 2},
	} {
		cluster := withNodes(2, fixture.Class(c.cloud, "c"))
		cluster.Add("{apiVersion: " + c.cloud.APIVersion() + ", kind: " + c.cloud.Kind + ", metadata: {name: c}, spec: {role: r}}")
		before := cluster.Snapshot()
		impact, _ := pool.Kind{}.Assess(before, fixture.Edit(before, c.cloud.Kind, "c", "spec: {"+c.patch+"}"), fixture.Now)
		if len(impact.NodesReplaced) != c.sure || len(impact.NodesMaybeReplaced) != c.maybe {
			t.Errorf("%s %s: %v, and maybe %v", c.cloud.Kind, c.patch, impact.NodesReplaced, impact.NodesMaybeReplaced)
		}
	}
}

func TestADeletedPoolTakesAllItsNodes(t *testing.T) {
	c := withNodes(1, fixture.Budgets(`{nodes: "0"}`))
	c.Node(node{Name: "busy", Drifted: "NodePoolDrifted"}, pod{Name: "web"})
	before := c.Snapshot()
	impact, findings := pool.Kind{}.Assess(before, fixture.Delete(before, snapshot.PoolKind, "default"), fixture.Now)
	same(t, impact.NodesReplaced, []string{"busy", "n0"})
	same(t, impact.PodsStranded, []string{"default/web"})
	contains(t, impact.Pods[0].Consequence, "evicted and stays Pending")
	finding(t, findings, plan.Warning, "pool-deleted", "2 nodes at once")
}

func TestAStaticPoolThatShrinks(t *testing.T) {
	_, findings := assess(withNodes(2, "spec: {replicas: 2}"), "spec: {replicas: 1}")
	finding(t, findings, plan.Warning, "static-scale-down", "from 2 nodes to 1")
}
