package main

import (
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/plan"
)

func TestAPlanIsPrintedWithItsForecast(t *testing.T) {
	f := plan.Forecast{
		Now:     plan.Size{Nodes: 4, Hourly: 0.8},
		After:   plan.Settled{Nodes: plan.Range[int]{Min: 2, Likely: 2, Max: 3}, Hourly: plan.Range[float64]{Min: 0.4, Likely: 0.4, Max: 0.6}},
		Seconds: plan.Range[int]{Min: 420, Likely: 420, Max: 420},
		Mix: []plan.Mix{
			{NodeSort: plan.NodeSort{Pool: "default", InstanceType: "m6i.xlarge", Zone: "a", CapacityType: "spot"}, Now: 3, After: 2},
			{Now: 1},
		},
		Moves: []plan.WorkloadImpact{{Name: "shop/Deployment/web", Moving: 2, Pods: 6}},
	}
	p := plan.Plan{Targets: []plan.Target{{Cluster: "prod", Forecast: &f}}}
	var text, comment strings.Builder
	if err := printText(&text, p, false); err != nil {
		t.Fatal(err)
	}
	if err := printMarkdown(&comment, p); err != nil {
		t.Fatal(err)
	}
	for got, headline := range map[string]string{
		text.String():    "4 → about 2 nodes, $584 → about $292 a month, in about 7 minutes.",
		comment.String(): "4 → about 2 nodes, <span>$</span>584 → about <span>$</span>292 a month, in about 7 minutes.",
	} {
		for _, want := range []string{
			headline, "Expect 2 to 3 nodes and $292 to $438 a month.", "default: m6i.xlarge spot a: 3 → 2",
			"outside Karpenter: unknown type: 1 → 0", "shop/Deployment/web: 2 of 6 pods",
		} {
			if !strings.Contains(got, want) {
				t.Errorf("no %q in\n%s", want, got)
			}
		}
	}
}
