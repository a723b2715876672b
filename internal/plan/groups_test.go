package plan_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
)

func TestPodsWithAVolumeEachAreGroupedByCause(t *testing.T) {
	var (
		pods    []plan.PodImpact
		details []plan.PodDetail
		layout  plan.Layout
	)
	for i, zone := range []string{"a", "a", "b"} {
		name := fmt.Sprint("db-", i)
		reason := "No pool offers zone " + zone + ", which its volume data-" + name + " needs."
		pods = append(pods, plan.PodImpact{Name: "shop/" + name, Workload: "db", Reason: reason})
		details = append(details, plan.PodDetail{Pod: "shop/" + name, Workload: "db", Cause: reason, Line: "shop/" + name + ": " + reason})
		layout.Replicas = append(layout.Replicas, plan.Replica{Name: name, Reason: reason})
	}
	const several, lone = "No pool offers zone a, which its volume data-* needs.", "No pool offers zone b, which its volume data-db-2 needs."

	for _, got := range [][]string{lists.Map(plan.GroupPods(pods), plan.PodGroup.Reason), lists.Map(layout.Groups(), plan.ReplicaGroup.Reason)} {
		if !slices.Equal(got, []string{several, lone}) {
			t.Errorf("the reasons are %q", got)
		}
	}
	got := lists.Map(plan.GroupDetails(details), func(g plan.DetailGroup) string { return g.Text })
	if !slices.Equal(got, []string{"2 pods of db: " + several, "shop/db-2: " + lone}) {
		t.Errorf("the details are %q", got)
	}
}
