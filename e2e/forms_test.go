package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

func TestBackAfterApply(t *testing.T) {
	t.Parallel()
	s := serve(t, quiet(t).Kubeconfig())
	apply := func(b tab, weight string) {
		b.open("/pools/default/edit")
		b.fill("Weight", weight)
		b.press("Review the change")
		b.press("Apply to")
		b.sees(".mistake", "Give a reason")
		b.fill("Reason", "because")
		b.press("Apply to")
		b.sees("#status", "applied")
	}
	back := func(b tab, selector, text string) {
		b.t.Helper()
		_, err := b.GoBack() // A prompt to resubmit is ERR_CACHE_MISS here.
		Check(b.t, err)
		b.sees(selector, text)
	}

	t.Log("with scripts, Back leads to the form as the pool now is")
	b := s.signIn(t, "editor", true)
	apply(b, "7")
	back(b, ".origin", `Set by override "default"`)
	back(b, "h1", "Edit pool default")

	t.Log("without, it leads to the review, whose button only shows the change again")
	plain := s.signIn(t, "admin", false)
	apply(plain, "8")
	back(plain, "h1", "Review the change")
	plain.fill("Reason", "again")
	plain.press("Apply to")
	plain.sees("h1", "Change 2")

	changes, err := s.client.Search(t.Context(), nil)
	Check(t, err)
	if len(changes) != 2 {
		t.Errorf("history has %d changes, want 2", len(changes))
	}
}

func TestTheReviewGroupsPodsAndTheFormIsShort(t *testing.T) {
	t.Parallel()
	box := Start(t)
	var objects fixture.Cluster
	objects.Pool("default", `spec: {limits: {cpu: "160"}}`)
	for i := range 15 {
		objects.Node(fixture.Node{Name: fmt.Sprint("node-", i)}, fixture.Pod{App: []string{"web", "api"}[i%2]})
	}
	box.Put(t, objects.Manifest())
	b := serve(t, box.Kubeconfig()).signIn(t, "admin", true)
	for name, path := range map[string]string{"form-settings": "/settings", "form-runtime": "/runtime-classes/edit", "form-what-if": "/what-if"} {
		b.open(path)
		b.sees("main", "sandbox")
		b.picture(name)
	}

	b.open("/pools/default/edit")
	b.sees("#impact", "No changes")
	b.picture("form-pool")
	size, err := b.Locator("#editor").BoundingBox()
	Check(t, err)
	if size.Height > 1200 {
		t.Errorf("the form is %.0f px long", size.Height)
	}
	b.fill("CPU limit", "200")
	b.unfold("Make it temporary")
	b.fill("Until", time.Now().Add(48*time.Hour).Format("2006-01-02T15:04"))
	b.sees("#returns", "At this time the CPU limit goes back to 160.")
	Check(t, b.Locator("#returns").ScrollIntoViewIfNeeded())
	b.picture("form-temporary")

	b.open("/pools/default/edit")
	b.unfold("Labels and taints")
	b.press("Add taint")
	Check(t, b.Locator(`[name="taints.0.key"]`).Fill("dedicated"))
	b.press("Review the change")
	b.sees("#troubled", "8 pods of default/Deployment/web")
	if rows := b.texts("#troubled tbody tr"); len(rows) != 2 || strings.Contains(strings.Join(rows, ""), "node-14") {
		t.Errorf("want two rows with the names folded, got %q", rows)
	}
	Check(t, b.GetByText("Show the 8 pods").Click())
	b.sees("#troubled li", "on node-14")
	b.picture("review-groups")
}

func TestZonesFitAPhone(t *testing.T) {
	t.Parallel()
	box := Start(t)
	var objects fixture.Cluster
	const name = "recommendationsbatchscoringworkerforthestorefrontineurope"
	objects.Pool("default", `spec: {limits: {cpu: "4"}}`)
	objects.Add(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: %s}, spec: {replicas: 3,
		selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: app}]}}}}`, name))
	for _, zone := range []string{"ap-southeast-1a", "ap-southeast-1b", "ap-southeast-1c"} {
		objects.Node(fixture.Node{Name: "node-" + zone, Zone: zone}, fixture.Pod{Name: "in-" + zone, App: name, CPU: "3"})
	}
	box.Put(t, objects.Manifest())
	b := serve(t, box.Kubeconfig()).signIn(t, "editor", true)
	Check(t, b.SetViewportSize(390, 844))
	// Of the texts, those that leave their card, and the zones that take more than one line.
	const faults = `texts => texts.filter(e => {
		const range = document.createRange();
		range.selectNodeContents(e);
		const lines = [...range.getClientRects()], edge = e.closest(".card").getBoundingClientRect().right;
		return lines.some(line => line.right > edge) || e.textContent.startsWith("ap-") && lines.length > 1;
	}).map(e => e.textContent)`
	check := func(selector, text, picture string) {
		t.Helper()
		b.sees(selector, text)
		Check(t, b.Locator(selector).Last().ScrollIntoViewIfNeeded())
		b.picture(picture)
		cut, err := b.Locator(selector).EvaluateAll(faults)
		Check(t, err)
		if fmt.Sprint(cut) != "[]" {
			t.Errorf("%s: cut or wrapped: %v", picture, cut)
		}
	}
	b.open("/zones")
	check("#workloads tbody th", name, "phone-zones")
	b.sees("#workloads", "on losing ap-southeast-1a, ap-southeast-1b or ap-southeast-1c")
	check("#workloads .nowrap", "ap-southeast-1c", "phone-zones")
	b.follow("default/Deployment/" + name)
	check(".grid tbody th, #zone-loss tbody th", "ap-southeast-1a", "phone-layout")
}
