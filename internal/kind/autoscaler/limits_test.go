package autoscaler_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

func TestMinimumsLimitRemovalAndKeepTheCandidates(t *testing.T) {
	// With the roomy node, the cluster has 84 cores and 384 GiB.
	for flag, says := range map[string]string{
		"--nodes=4:8:general":     "at most 1 of these can go: the group's minimum is 4",
		"--cores-total=75:100":    "at most 2 of these can go: --cores-total keeps at least 75 cores, and the cluster has 84",
		"--memory-total=330:1000": "none of these can go: --memory-total keeps at least 330 GiB, and the cluster has 384",
		"--nodes=2:8:general":     "",
		"--cores-total=72:100":    "",
	} {
		t.Run(flag, func(t *testing.T) {
			c := running("v1.36.1", flag)
			for i, cpu := range []string{"1", "1", "1", "3", "3"} {
				c.GroupNode(fmt.Sprint("n", i), "general", 4, pod{CPU: cpu})
			}
			o := apply(t, c.Snapshot(), "")
			same(t, o.ScaleDownCandidates, []string{"n0", "n1", "n2"})
			if says == "" {
				same(t, o.ScaleDown.Limits, nil)
				return
			}
			o.is(t, "n2", plan.Candidate, says)
			o.finds(t, "removal-limited", "info", says)
		})
	}
}

func TestEachContestHasItsOwnSet(t *testing.T) {
	c := running("v1.36.1")
	c.Add(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {namespace: default, name: db-h1}, spec: {replicas: 2}}`)
	c.Add(`{kind: PodDisruptionBudget, metadata: {namespace: default, name: db}, spec: {selector: {matchLabels: {app: db}}}, status: {disruptionsAllowed: 1}}`)
	for _, pair := range []string{"a", "b"} {
		pinned := pod{Patch: `spec: {nodeSelector: {eks.amazonaws.com/nodegroup: ` + pair + `}}`}
		c.GroupNode(pair+"1", pair, 4, pinned)
		c.GroupNode(pair+"2", pair, 4, pinned)
	}
	c.GroupNode("p1", "general", 4, pod{App: "db"})
	c.GroupNode("p2", "general", 4, pod{App: "db"})
	o := apply(t, c.Snapshot(), "")
	for pair, over := range map[string]string{"a": "room", "b": "room", "p": "the PDB db"} {
		set := fmt.Sprintf("varies: %s1 and %[1]s2.", pair)
		o.is(t, pair+"1", plan.Candidate, over, set)
		o.is(t, pair+"2", plan.Stays, over, set)
	}
}

func TestUnknownIsNotHeadlinedAsZero(t *testing.T) {
	c := scene()
	c.Add(fixture.Autoscaler("cluster-autoscaler:v1.34.3", []string{"sh", "-c", "./cluster-autoscaler"}, nil))
	c.GroupNode("n1", "general", 4)
	c.GroupNode("n2", "general", 4)
	s := apply(t, c.Snapshot(), "").ScaleDown
	same(t, s.Headline(), "it is unknown which of 2 autoscaled nodes are candidates for removal")
	contains(t, s.Unreadable, "through a shell")
	s.Nodes[0].After = plan.Stays
	same(t, s.Headline(), "it is unknown whether 1 of 2 autoscaled nodes is a candidate for removal")
	s.Nodes[0].After = plan.Candidate
	same(t, s.Headline(), "1 of 2 autoscaled nodes is a candidate for removal; 1 more may be")
}

func TestNodeGroupsWithoutAStatus(t *testing.T) {
	const unknown = autoscaler.Unknown
	var c fixture.Cluster
	c.Add(fixture.Autoscaler("cluster-autoscaler:v1.34.3", strings.Fields("ca --nodes=1:1:eks-general-1a --nodes 0:$(MAX):batch"), nil))
	c.GroupNode("n", "general", 4)
	target, _ := autoscaler.Find(c.Snapshot(), "")
	general := autoscaler.NodeGroup{Name: "eks-general-1a", Min: 1, Size: 1, Max: 1}
	groups := target.NodeGroups(c.Snapshot())
	same(t, groups, []autoscaler.NodeGroup{{Name: "batch", Max: unknown}, general})
	same(t, []bool{groups[0].AtMaximum(), groups[1].AtMaximum()}, []bool{false, true})

	c.GroupNode("stray", "other", 4)
	same(t, target.NodeGroups(c.Snapshot()), []autoscaler.NodeGroup{
		{Name: "batch", Size: unknown, Max: unknown}, general, {Name: "other", Min: unknown, Size: 1, Max: unknown},
	})
}
