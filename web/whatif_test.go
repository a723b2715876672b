package web_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/backend/kube"
	"github.com/berth-dev/berth/internal/planner/whatif"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/sandbox/memory"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// tight has a pool of one zone, whose limit has room for one more node. Each of web's two pods fills a node.
func tight(t *testing.T) *site {
	var objects fixture.Cluster
	objects.Pool("default", `spec: {limits: {cpu: "12"}, disruption: {consolidateAfter: Never}}`, fixture.Requirements(fixture.In(fixture.Zone, "a")))
	objects.Types(fixture.Type{NoSpot: true})
	objects.Add(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: web}, spec: {replicas: 2, selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app, resources: {requests: {cpu: "3"}}}]}}}}`)
	for _, name := range []string{"n0", "n1"} {
		objects.Node(fixture.Node{Name: name}, fixture.Pod{CPU: "3"})
	}
	s := newSiteAt(t, memory.Start(t), func() time.Time { return fixture.Now }, func(c *kube.Cluster) { c.UseCatalogue(objects.Listing) })
	s.Fill(t, s.cluster, &objects)
	return s
}

const (
	tripled  = "/what-if?scale=default/Deployment/web=3x"
	tooTight = "3 pods stay Pending: pool default needs a limit of"
)

func (p *page) answer() *page { return p.follow("Show the answer") }

func TestAScenarioHasAnAddressForEveryRole(t *testing.T) {
	t.Parallel()
	s := tight(t)
	asked := s.as(t, auth.Viewer).get("/what-if").set("workload", " default/deploy/web ").set("amount", "3x").press("Simulate")
	if got := asked.Request.URL.Query()["scale"]; !slices.Equal(got, []string{"default/deploy/web=3x"}) {
		t.Errorf("the form leads to %s", asked.Request.URL)
	}
	asked.answer().is(ok, "It does not fit", tooTight, "Ask an editor to apply this").lacks("Open the form")
	s.as(t, auth.Auditor).get(asked.Request.URL.RequestURI()).answer().is(ok, tooTight)
	asked.set("amount", "3", "").press("Simulate").answer().is(ok, "Fits: 1 more node, $146 a month more, 12 of 12 vCPU.")
	s.as(t, auth.Auditor).get("/changes").lacks("Change 1")
}

func TestAFixOpensItsFormAndIsEnough(t *testing.T) {
	t.Parallel()
	editor := tight(t).as(t, auth.Editor)
	review := editor.get(tripled).answer().follow("Open the form of default").is(ok, "Filled in for you").press("Review")
	review.follow("Try it with a scenario").set("workload", "default/Deployment/web").set("amount", "6").press("Simulate").answer().is(ok, "It fits")
	review.apply().is(ok, "Change 1")
	editor.get(tripled).answer().is(ok, "Fits: 4 more nodes")
}

func TestAMistakeInAScenarioStandsBesideItsField(t *testing.T) {
	t.Parallel()
	viewer := tight(t).as(t, auth.Viewer)
	for _, c := range []struct{ query, control, want string }{
		{"scale=default/Deployment/wbe=3", "workload", "Did you mean default/Deployment/web?"},
		{"scale=default/Deployment/web=<b>many", "workload", `"<b>many" is no amount`},
		{"drain=pool=deflt", "drain", "Did you mean default?"},
		{"lose-zone=mars", "lose-zone", `has no zone "mars"`},
		{"lose-spot&edit=" + url.QueryEscape("kind: ["), "edit", "line 1"},
	} {
		p := viewer.get("/what-if?"+c.query).is(http.StatusUnprocessableEntity, c.want)
		if p.doc.Find(`[aria-invalid][name="`+c.control+`"], [aria-invalid] [name="`+c.control+`"]`).Length() == 0 || len(p.values[c.control]) == 0 {
			t.Errorf("%s: %s is not marked, or has lost its input", c.query, c.control)
		}
	}
	viewer.get("/what-if").press("Simulate").is(http.StatusUnprocessableEntity, "Choose at least one event")
}

func TestAManifestStaysOutOfTheAddress(t *testing.T) {
	t.Parallel()
	const larger = `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: web}, spec: {selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 500m}}, env: [{name: A, value: hunter2}]}]}}}}`
	p := tight(t).as(t, auth.Viewer).get(tripled).set("edit", string(fixture.YAML(larger))).press("Simulate").is(ok, "URL does not include the edit")
	if strings.Contains(p.Request.URL.String(), "hunter2") {
		t.Errorf("the address is %s", p.Request.URL)
	}
	p.answer().is(ok, "It fits", "goes from 2 to 6 replicas").lacks("hunter2")
}

func TestAWorkloadsPageKnowsThatItsPoolHasOneZone(t *testing.T) {
	t.Parallel()
	viewer := tight(t).as(t, auth.Viewer)
	p := viewer.get("/workloads/default/Deployment/web").is(ok, "2 stay Pending")
	p.follow("Full result").answer().is(ok, "2 pods stay Pending: pool default needs", "The zone a is lost, with 2 nodes.")
	viewer.get("/zones/layout?namespace=default&workload=Deployment/web").is(ok, "2 stay Pending")
}

func TestUpgradeReadinessNeedsNoInput(t *testing.T) {
	t.Parallel()
	s := tight(t)
	readiness := func() *page { return s.as(t, auth.Viewer).get("/upgrade").follow("Show the readiness") }
	readiness().is(ok, "Every node can be replaced, and nothing is lost.", "2 nodes are replaced in")

	var budget fixture.Cluster
	budget.Add(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: default, name: web},
		spec: {selector: {matchLabels: {app: web}}, minAvailable: 2}, status: {expectedPods: 2, currentHealthy: 2, desiredHealthy: 2}}`)
	s.Fill(t, s.cluster, &budget)
	readiness().is(ok, "not ready", "No node can be replaced", "default/Deployment/web", "Add a replica, or give the PDB maxUnavailable: 1.")
}

func TestAScenarioCannotBeApplied(t *testing.T) {
	t.Parallel()
	s := tight(t)
	token, err := s.Accounts.IssueToken(t.Context(), auth.CommandLine, auth.TokenRequest{Name: "ci", Role: auth.Editor})
	Check(t, err)
	request := api.PlanRequest{WhatIf: whatif.Scenario{ReplaceAll: true}, Documents: editingDocuments[2:3]}
	_, err = api.Client{URL: s.url, Token: token, HTTP: http.DefaultClient}.Apply(t.Context(), api.ApplyRequest{PlanRequest: request, Reason: "because"})
	if err == nil || !strings.Contains(err.Error(), "scenario") {
		t.Errorf("got %v", err)
	}
}
