package e2e

import (
	"cmp"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

func TestTwoEditorsJourney(t *testing.T) {
	t.Parallel()
	box := Start(t)
	var objects fixture.Cluster
	objects.Pool("default", "spec: {limits: {cpu: 32}}")
	objects.Node(fixture.Node{Name: "a", Pool: "default"})
	box.Put(t, objects.Manifest())
	s := serve(t, box.Kubeconfig())
	b := s.signIn(t, "editor", true)

	t.Log("going back from the review keeps the rows that were added")
	b.open("/pools/default/edit")
	b.unfold("Labels and taints")
	b.press("Add label")
	Check(t, b.Locator(`[name="labels.0.key"]`).Fill("team"))
	Check(t, b.Locator(`[name="labels.0.value"]`).Fill("data"))
	b.fill("CPU limit", "64")
	b.unfold("Make it temporary")
	b.fill("Until", time.Now().Add(48*time.Hour).Format("2006-01-02T15:04"))
	b.press("Review the change")
	b.sees("main", "goes back to 32")
	_, err := b.GoBack()
	Check(t, err)
	b.sees("#impact", "labels.team")

	t.Log("what someone has changed meanwhile is a conflict")
	box.Patch(t, pool.Ref("default"), "spec: {limits: {cpu: 48}}")
	Eventually(t, func() error {
		history, err := s.client.Search(t.Context(), nil)
		return cmp.Or(err, Unless(len(history) == 1, "Berth has not seen the edit"))
	})
	b.press("Review the change")
	b.sees("main", "kubectl, outside Berth, has changed limits.cpu from 32 to 48")
	b.picture("conflict")
	b.fill("Reason", "A load test")
	Check(t, b.field("I have read the").Check())
	b.press("Apply to")
	b.sees("main", "goes back to 48")
	b.picture("temporary-change")

	b.open("/pools/default/edit")
	b.sees("main", "Earlier edits of this document are temporary")
	Check(t, b.field("Make all edits permanent").ScrollIntoViewIfNeeded())
	b.picture("temporary-form")
}
