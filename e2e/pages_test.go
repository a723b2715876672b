package e2e

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/berth-dev/berth/internal/fixture"
	"github.com/berth-dev/berth/internal/pool"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// quiet is a cluster without controllers: a pool "default" with a node in each of the zones a and b.
func quiet(t *testing.T) Box {
	box := Start(t)
	var objects fixture.Cluster
	objects.Pool("default", `spec: {limits: {cpu: "32"}}`)
	objects.Node(fixture.Node{Name: "node-a"}, fixture.Pod{})
	objects.Node(fixture.Node{Name: "node-b", Zone: "b"}, fixture.Pod{})
	box.Put(t, objects.Manifest())
	return box
}

func (b tab) hasFocus(locator playwright.Locator) {
	b.t.Helper()
	Check(b.t, locator.And(b.Locator(":focus")).WaitFor())
}

func TestPages(t *testing.T) {
	t.Parallel()
	box := quiet(t)
	s := serve(t, box.Kubeconfig())

	t.Run("the form as it is typed into", func(t *testing.T) {
		b := s.signIn(t, "editor", true)
		b.open("/pools/default/edit")
		b.fill("Consolidate after", "1d")
		b.sees("#impact", "Write 24h")
		b.hasFocus(b.field("Consolidate after"))

		b.press("Add label")
		b.hasFocus(b.Locator(`[name="labels.0.key"]`))
		Check(t, b.Keyboard().Type("team"))
		Check(t, b.Keyboard().Press("Enter"))
		b.sees("[role=alert]", "Write 24h")
		b.hasFocus(b.field("Consolidate after"))

		b.fill("Consolidate after", "10m")
		b.sees("#impact", "Replaces 2 of 2 nodes")
		b.press("Remove label 1")
		b.sees("#impact", "Changes 1 field and replaces no nodes")

		b.open("/pools/default/edit")
		b.fill("Weight", "7")
		b.press("Review the change")
		b.sees("#summary", "Changes 1 field")
		_, err := b.GoBack()
		Check(t, err)
		b.sees("#impact", "spec.weight")
	})

	t.Run("without JavaScript", func(t *testing.T) {
		b := s.signIn(t, "admin", false)
		b.follow("default")
		b.follow("Edit pool")
		b.press("Add taint")
		Check(t, b.Locator(`[name="taints.0.key"]`).Fill("dedicated"))
		b.press("Review the change")
		b.sees("#troubled", "has the taint dedicated:NoSchedule")
		b.fill("Reason", "No scripts here")
		Check(t, b.field("I have read").Check())
		b.press("Apply to sandbox")
		b.sees("#status", "applied")
	})

	t.Run("pages follow the cluster, and leave the reader alone", func(t *testing.T) {
		b := s.signIn(t, "auditor", true)
		b.follow("default")
		summary := b.Locator("summary", playwright.PageLocatorOptions{HasText: "in Europe/Paris"})
		Check(t, summary.Click())
		box.Patch(t, pool.Ref("default"), `spec: {limits: {cpu: "48"}}`)
		start := time.Now()
		b.sees("main", "8 of 48 vCPU")
		t.Log("on the page after", time.Since(start))
		b.hasFocus(summary)
		b.sees("details[open]", "1 node from")

		box.KillAPIServer()
		b.sees(".health", "Stale")
		b.sees("#node-list", "node-a")
		change := override("o", "pool: default, weight: 5")
		s.berth(s.client.Token, change, "apply", "-f", "-", "--reason", "x", "--yes").exits(1, "cannot be reached")

		Check(t, box.StartAPIServer(t.Context()))
		b.sees(".health", "Live")
		Eventually(t, func() error {
			_, err := s.client.Apply(t.Context(), because(request(t, change)))
			return err
		})
		b.sees("#settings", "override o")
	})
}

func TestWithoutAUsableCluster(t *testing.T) {
	t.Parallel()
	box := Bare(t)
	b := serve(t, box.Kubeconfig()).signIn(t, "viewer", true)
	b.sees("main", "Karpenter is not installed")

	box.Stop()
	for kubeconfig, says := range map[string]string{
		box.Kubeconfig():                      "connection refused",
		filepath.Join(t.TempDir(), "missing"): "the kubeconfig cannot be read",
		"":                                    "no kubeconfig was found",
	} {
		b := serve(t, kubeconfig).signIn(t, "viewer", true)
		b.sees(".health", "Not connected")
		b.sees("main", says)
	}
}
