package views_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/a-h/templ"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/views"
)

func inFleet(t *testing.T, c templ.Component) string {
	t.Helper()
	frame := views.Frame{URL: &url.URL{}, Clusters: []views.Option{{Value: "dev", Label: "Development"}, {Value: "prod", Label: "Production"}}}
	var html strings.Builder
	if err := c.Render(views.WithFrame(t.Context(), frame), &html); err != nil {
		t.Fatal(err)
	}
	return html.String()
}

func TestErrorsComeBeforeTheForecast(t *testing.T) {
	p := plan.Plan{Targets: []plan.Target{{Cluster: "dev"}, {Cluster: "prod"}}}
	p.Targets[1].Findings.Add(plan.Error, "volumes-deleted", "Data is lost.").Phrase = "db"
	forecast := templ.Raw("THE FORECAST")
	for name, page := range map[string]templ.Component{
		"review": views.Review(views.ReviewPage{Plan: p, Forecast: forecast}), "beside a form": views.Impact(views.Editor{Plan: &p, Forecast: forecast}),
	} {
		before, after, found := strings.Cut(inFleet(t, page), "THE FORECAST")
		if !found || !strings.Contains(before, "Errors in Production") || !strings.Contains(before, "Data is lost.") || strings.Contains(after, "Data is lost.") {
			t.Errorf("%s: want the error once, before the forecast; got %s and then %s", name, before, after)
		}
	}
}

func TestAReviewsWarningsComeBeforeTheForecast(t *testing.T) {
	p := plan.Plan{Targets: []plan.Target{{Cluster: "dev"}, {Cluster: "prod"}}}
	p.Targets[1].Findings.Add(plan.Warning, "pods-stranded", "Pods have nowhere to run.")
	p.Targets[1].Findings.Add(plan.Info, "slow", "It takes a day.")

	before, after, _ := strings.Cut(inFleet(t, views.PlanBody(p, templ.Raw("THE FORECAST"))), "THE FORECAST")
	if !strings.Contains(before, "Warnings in Production") || !strings.Contains(before, "nowhere to run") || strings.Contains(after, "nowhere to run") {
		t.Errorf("want the warning once, before the forecast; got %s and then %s", before, after)
	}
	if strings.Contains(before, "It takes a day.") || !strings.Contains(after, "It takes a day.") {
		t.Errorf("want the note after the forecast; got %s and then %s", before, after)
	}
}

func TestAReasonIsSaidOnceForPodsAndNodesInARow(t *testing.T) {
	var target plan.Target
	for _, app := range []string{"api", "web"} {
		target.Impact.Pods = append(target.Impact.Pods, plan.PodImpact{Name: app, Workload: app, Fate: plan.Stranded, Reason: "No pool takes it."})
		target.Impact.Nodes = append(target.Impact.Nodes, plan.NodeImpact{Name: app, Causes: []plan.Cause{{Reason: "It lacks a label."}}})
	}
	got := inFleet(t, views.TargetDetail(target))
	if strings.Count(got, "No pool takes it.") != 1 || strings.Count(got, "It lacks a label.") != 1 || strings.Count(got, "The same") != 1 {
		t.Errorf("got %s", got)
	}
}

func TestTheImpactNamesItsOnlyClusterInAFleet(t *testing.T) {
	targets := []plan.Target{{Cluster: "prod", Changes: []plan.Change{{Object: "NodePool/default", Path: "/spec/weight"}}, Forecast: &plan.Forecast{}}}
	got := inFleet(t, views.Impact(views.Editor{Plan: &plan.Plan{Targets: targets}, Forecast: views.BriefForecasts(targets)}))
	if !strings.Contains(got, `<h3 class="cluster">Production</h3>`) || !strings.Contains(got, "<strong>Production:</strong>") {
		t.Errorf("got %s", got)
	}
}

func TestTheApplyButtonPromisesOnlyTheNodesThatWillGo(t *testing.T) {
	roll := plan.NodeRoll{NodesReplaced: []string{"a", "b"}, NodesReleased: []string{"c"}, Nodes: make([]plan.NodeImpact, 2)}
	unsure := roll
	unsure.NodesReplaced, unsure.NodesMaybeReplaced = []string{"a"}, []string{"b"}
	with := func(pod plan.PodImpact) plan.Impact {
		return plan.Impact{NodeRoll: roll, PodFates: plan.PodFates{Pods: []plan.PodImpact{pod}}}
	}
	for name, tc := range map[string]struct {
		impact plan.Impact
		want   string
	}{
		"all can go":                   {plan.Impact{NodeRoll: roll}, "replace 3 nodes"},
		"one may not drift":            {plan.Impact{NodeRoll: unsure}, "replace up to 3 nodes"},
		"a stranded pod keeps one":     {with(plan.PodImpact{Node: "a", Fate: plan.Stranded}), "replace up to 3 nodes"},
		"a stranded pod is evicted":    {with(plan.PodImpact{Node: "a", Fate: plan.Stranded, When: "when its node is drained"}), "replace 3 nodes"},
		"it keeps another roll's node": {with(plan.PodImpact{Node: "z", Fate: plan.Stranded}), "replace 3 nodes"},
	} {
		ctx := views.WithFrame(t.Context(), views.Frame{URL: &url.URL{}})
		if got := views.ApplyLabel(ctx, plan.Plan{Targets: []plan.Target{{Cluster: "prod", Impact: tc.impact}}}); !strings.HasSuffix(got, " and "+tc.want) {
			t.Errorf("%s: got %q, want it to end in %q", name, got, tc.want)
		}
	}
}
