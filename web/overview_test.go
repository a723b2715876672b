package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/live/timeline"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

func TestTheFirstPageLeadsWithWhatNeedsAttention(t *testing.T) {
	t.Parallel()
	s := newSite(t, Start(t))
	s.addPool(t, "calm", `spec: {limits: {cpu: "100"}}`)
	viewer := s.as(t, auth.Viewer)
	viewer.get("/").is(http.StatusOK, "Nothing needs attention")

	var objects fixture.Cluster
	objects.Pool("tight", `spec: {limits: {cpu: "9"}}`)
	objects.Node(fixture.Node{Name: "old-1", Pool: "tight", Drifted: "NodePoolDrifted"})
	objects.Node(fixture.Node{Name: "old-2", Pool: "tight", Drifted: "NodePoolDrifted"})
	objects.Pod("", fixture.Pod{App: "picky", Patch: "spec: {nodeSelector: {disk: nvme}}"})
	s.Fill(t, s.cluster, &objects)
	home := viewer.get("/").lacks("Nothing needs attention")
	for _, want := range []struct{ id, says, link, leadsTo string }{
		{"pending-selector", "1 pod is Pending. No pool or node group matches its selector: default/picky, for up to", "Cause and fix", "does not offer disk=nvme"},
		{"limit-tight", "Pool tight is at 89% of its cpu limit. It uses 8 of 9 vCPU.", "Open the pool", "Use against limits"},
		{"drifted", "2 nodes are drifted. In pool tight.", "Why they wait", "old-2"},
	} {
		home.labelled("#concern-"+want.id, want.says)
		viewer.get(home.labelled("#concern-"+want.id+" a", want.link).AttrOr("href", "")).is(http.StatusOK, want.leadsTo)
	}
	if first := home.doc.Find("#live .card").First(); first.AttrOr("id", "") != "attention" || first.Find("li").Length() != 3 {
		t.Errorf("the page starts with %q", first.Text())
	}
	for _, tile := range home.doc.Find(".tiles > div").EachIter() {
		viewer.get(tile.Find(".figure a").AttrOr("href", "/the-tile-is-no-link")).is(http.StatusOK, "Sign out")
	}
	viewer.get(home.labelled("#pods a", "1").AttrOr("href", "")).labelled("#total", "1 pod")
	viewer.get(home.doc.Find("#drifted a").AttrOr("href", "")).is(http.StatusOK, "old-1").lacks("calm-a")
	viewer.get(home.doc.Find("#spot a").AttrOr("href", "")).is(http.StatusOK, "Nodes").lacks("calm-a")
}

func TestTheTimelineShowsAChangeToThoseWhomItConcerns(t *testing.T) {
	t.Parallel()
	s := newSite(t, Start(t))
	s.addPool(t, "default")
	s.addPool(t, "other")
	Check(t, timeline.Log{Store: s.Accounts.Store, Now: s.Now}.Recorder().Look(t.Context(), s.cluster.Snapshot()))
	s.as(t, auth.Editor).get("/pools/default/edit").set("weight", "7").press("Review the change").apply().is(http.StatusOK, "Change 1")

	viewer := s.as(t, auth.Viewer)
	viewer.get("/timeline").is(http.StatusOK, "Change 1 by editor", "NodePool/default spec.weight: set to 7", "Reason: because", "Nodes4")
	viewer.get("/timeline?pool=default").is(http.StatusOK, "Change 1", "Nodes2")
	viewer.get("/timeline?pool=other").is(http.StatusOK, "no change, launch or removal")
	viewer.get("/timeline?kind=launch").is(http.StatusOK, "No event in this span matches").follow("Show all events").is(http.StatusOK, "Change 1")
	pool := viewer.get("/pools/default")
	pool.labelled("#lane-change", "Changes 1")
	viewer.get(pool.doc.Find(".chooser a").Last().AttrOr("href", "")).is(http.StatusOK, "Timeline of pool default", "Zoom out")

	var objects fixture.Cluster
	objects.Pod("", fixture.Pod{Name: "web-1"})
	objects.Pod("", fixture.Pod{Name: "api-1", App: "api"})
	s.Fill(t, s.cluster, &objects)
	for _, name := range []string{"default/web", "default/deployment/web"} {
		viewer.get("/timeline?workload="+name).is(http.StatusOK, "1 pod is Pending now")
		viewer.get("/pending?workload="+name).is(http.StatusOK, "1 Pending pod")
		viewer.get("/pods?workload="+name).is(http.StatusOK, "web-1").lacks("api-1")
	}
	viewer.get("/timeline?workload=default/nope").is(http.StatusUnprocessableEntity, "no record of the workload default/nope")
	viewer.get("/timeline?pool=nope").is(http.StatusUnprocessableEntity, "no record of the pool nope")

	refused := viewer.get("/timeline?from=2027-01-02T10:00&to=2027-01-02T09:00").is(http.StatusUnprocessableEntity, "not after the start")
	if refused.doc.Find("#f-to[aria-invalid]").Length() != 1 || refused.values.Get("from") != "2027-01-02T10:00" {
		t.Errorf("the form has %v, and its error elsewhere", refused.values)
	}
}

func TestTheSideBarKeepsThePageInAnotherCluster(t *testing.T) {
	t.Parallel()
	s := newSite(t, Start(t))
	s.addPool(t, "default")
	viewer, in := s.as(t, auth.Viewer), url.Values{"cluster": {clusterName}}.Encode()
	for from, want := range map[string]string{
		"/pods?cluster=gone&namespace=shop&page=3": "/pods?" + in + "&namespace=shop",
		"/pools/default?cluster=gone":              "/pools/default?" + in,
		"/nodes/default-a":                         "/nodes?" + in,
	} {
		if got := viewer.get(from).doc.Find("#clusters-nav a").AttrOr("href", ""); got != want {
			t.Errorf("%s leads to %s, want %s", from, got, want)
		}
	}
	for path, want := range map[string]string{"/": "Overview", "/pods": "Workloads", "/pools/default": "Pools", "/savings": "Savings", "/account": ""} {
		if got := strings.TrimSpace(viewer.get(path).doc.Find(`nav[aria-label=Main] [aria-current]`).Text()); got != want {
			t.Errorf("%s is under %q, want %q", path, got, want)
		}
	}
	viewer.get("/changes/99").is(http.StatusNotFound, "Not found").follow("Go to History").is(http.StatusOK, "History")
	viewer.get("/?cluster=gone").follow("Go to the overview").is(http.StatusOK, "1 pool")
}
