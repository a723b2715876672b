package web_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/backend/kube"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/sandbox/memory"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/views"
)

// wasteful has a pool that never consolidates, with four nodes at $146 a month whose pods fit on two.
func wasteful(t *testing.T) *site {
	var objects fixture.Cluster
	objects.Pool("default", `spec: {disruption: {consolidateAfter: Never}}`)
	objects.Types(fixture.Type{NoSpot: true})
	for i := range 4 {
		objects.Node(fixture.Node{Name: fmt.Sprint("n", i)}, fixture.Pod{CPU: "1900m"})
	}
	s := newSiteAt(t, memory.Start(t), func() time.Time { return fixture.Now }, func(c *kube.Cluster) { c.UseCatalogue(objects.Listing) })
	s.Fill(t, s.cluster, &objects)
	return s
}

const halved = "4 → about 2 nodes, $584 → about $292 a month"

func TestASavingIsTakenWithoutScripts(t *testing.T) {
	t.Parallel()
	s := wasteful(t)
	editor := s.as(t, auth.Editor)
	savings := func(v *visitor) *page { return v.get("/savings").follow("Show the savings") }

	savings(s.as(t, auth.Viewer)).is(ok, "One change saves about $292 of $584 a month (50%).").follow("Consolidate default").is(ok, "n0").lacks("Review")
	review := savings(editor).is(ok, "About 2 nodes fewer", "list prices").follow("Consolidate default").is(ok, "Filled in for you").press("Review")
	review.lacks(halved).follow("Show the forecast").is(ok, halved, "Consolidation moves about 2 pods", "default/Deployment/web")
	review.apply().is(ok, "Change 1")
	s.has(t, "default", "30s", "disruption", "consolidateAfter")

	Eventually(t, func() error {
		s.Changes.RunOnce(t.Context())
		return Unless(editor.get("/changes/1").doc.Find("table.actual").Length() == 1, "the change's page has no comparison")
	})
	s.as(t, auth.Auditor).get("/changes/1").is(ok, halved, "settling", "So far")
	savings(editor).is(ok, "Without any change: "+halved).lacks("Consolidate default")
}

func TestAForecastIsItsAskersAndEndsWithItsForm(t *testing.T) {
	t.Parallel()
	s := wasteful(t)
	editor := s.as(t, auth.Editor)
	form := editor.get("/pools/default/edit")
	typed := func(wait string) (link string) {
		form.set("consolidateAfter", wait).values.Set("do", "preview")
		impact := form.send(http.MethodPost, "/pools/default/edit", form.values.Encode()).is(ok, "replaces no nodes").lacks(halved)
		form.values.Set(views.SlowField, impact.doc.Find(".working input").AttrOr("value", ""))
		return impact.labelled("a", "Show the forecast").AttrOr("href", "")
	}
	link := typed("1m")
	s.as(t, auth.Editor).get(link).is(http.StatusNotFound, "This result has expired")
	editor.get(link).is(ok, halved)
	editor.get(typed("20m")).is(ok, halved)
	editor.get(link).is(http.StatusNotFound, "This result has expired")
}

func TestASuggestionIsCheckedLikeAnyInput(t *testing.T) {
	t.Parallel()
	editor := wasteful(t).as(t, auth.Editor)
	editor.get(`/pools/default/edit?suggest={"consolidateAfter":"soon"}`).press("Review").is(http.StatusUnprocessableEntity, `Consolidate after: "soon" is not`)
	editor.get(`/pools/default/edit?suggest=nonsense`).is(http.StatusUnprocessableEntity, "suggestion cannot be read")
}
