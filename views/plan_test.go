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

func TestTheImpactNamesItsOnlyClusterInAFleet(t *testing.T) {
	targets := []plan.Target{{Cluster: "prod", Changes: []plan.Change{{Object: "NodePool/default", Path: "/spec/weight"}}, Forecast: &plan.Forecast{}}}
	got := inFleet(t, views.Impact(views.Editor{Plan: &plan.Plan{Targets: targets}, Forecast: views.BriefForecasts(targets)}))
	if !strings.Contains(got, `<h3 class="cluster">Production</h3>`) || !strings.Contains(got, "<strong>Production:</strong>") {
		t.Errorf("got %s", got)
	}
}
