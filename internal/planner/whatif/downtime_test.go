package whatif_test

import (
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

func TestADrainSaysThatASingleReplicaWillBeDown(t *testing.T) {
	c := shop{more: []string{oneAtATime, workload("Deployment", "solo", 1, "1", "")}}.build()
	c.Node(fixture.Node{Name: "lone"}, fixture.Pod{App: "solo", CPU: "1"})
	has(t, ask(t, c, scenario{Drain: []string{"node=lone"}}).Summary, "; default/Deployment/solo has one replica and will be down while it moves.")
	same(t, strings.Contains(ask(t, c, scenario{Drain: []string{"node=n0"}}).Summary, "down"), false)
}

func TestASurgingDeploymentWantsItsReplicas(t *testing.T) {
	c := shop{}.build()
	c.Node(fixture.Node{Name: "surge", Zone: "b"}, fixture.Pod{CPU: "3"})
	web := ask(t, c, scenario{LoseZones: []string{"a"}}).Targets[0].WhatIf.Workloads[0]
	same(t, [3]int{web.Ready, web.AtWorst, web.Wanted}, [3]int{4, 3, 3})
}
