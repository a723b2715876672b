package e2e

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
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

// bufferingProxy sends nothing of an answer before it has all of it.
func bufferingProxy(t *testing.T, to string, down *atomic.Bool) *httptest.Server {
	target, err := url.Parse(to)
	Check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.ModifyResponse = func(response *http.Response) error {
		body, err := io.ReadAll(response.Body)
		response.Body = io.NopCloser(bytes.NewReader(body))
		return errors.Join(err, Unless(!down.Load(), "down"))
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server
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

		b.unfold("Labels and taints")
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
		b.unfold("Labels and taints")
		b.press("Add taint")
		Check(t, b.Locator(`[name="taints.0.key"]`).Fill("dedicated"))
		b.press("Review the change")
		b.sees("#troubled", "has the taint dedicated:NoSchedule")
		b.fill("Reason", "No scripts here")
		Check(t, b.field("I have read").Check())
		b.press("Apply to sandbox")
		b.sees("#status", "applied")
		b.follow("History")
		b.follow("Change 1")
		b.follow("Revert")
		b.fill("Reason", "Nor here")
		b.press("Apply to sandbox")
		b.sees("h1", "Change 2")
	})

	t.Run("by keyboard alone", func(t *testing.T) {
		s.local("user", "create", "typist", "--role", "editor")
		b := s.newTab(t, true)
		b.open(s.local("user", "link", "typist", "--url", s.client.URL))
		b.journeyByKeyboard()
	})

	t.Run("pages follow the cluster, and leave the reader alone", func(t *testing.T) {
		b := s.signIn(t, "auditor", true)
		var down atomic.Bool
		proxy := bufferingProxy(t, s.client.URL, &down)
		b.follow("default")
		// More tabs than a browser has connections to one site over HTTP/1.1.
		var others []tab
		for range 8 {
			page, err := b.Context().NewPage()
			Check(t, err)
			others = append(others, tab{page, t})
			others[len(others)-1].open(proxy.URL + "/pools/default")
		}
		summary := b.Locator("summary", playwright.PageLocatorOptions{HasText: "Europe/Paris time"})
		Check(t, summary.Click())
		box.Patch(t, pool.Ref("default"), `spec: {limits: {cpu: "48"}}`)
		start := time.Now()
		b.sees("main", "8 of 48 vCPU")
		t.Log("on the page after", time.Since(start))
		for _, other := range others {
			other.sees("main", "8 of 48 vCPU")
		}
		t.Log("and so they do through a proxy that buffers, and after it has dropped them")
		down.Store(true)
		proxy.CloseClientConnections()
		others[0].sees("#offline", "Not updating")
		box.Patch(t, pool.Ref("default"), `spec: {limits: {cpu: "64"}}`)
		down.Store(false)
		for _, other := range others {
			other.sees("main", "8 of 64 vCPU")
			Check(t, other.Close())
		}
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
		b.sees("#settings", `Set by override "o"`)
	})
}

func TestAnOutsideRollIsPausedFromItsChange(t *testing.T) {
	t.Parallel()
	box := quiet(t)
	s := serve(t, box.Kubeconfig())
	b := s.signIn(t, "editor", true)
	Eventually(t, func() error { // Until Berth has first seen the pool, an edit is no change.
		box.Patch(t, pool.Ref("default"), fmt.Sprintf("spec: {weight: %d}", 1+time.Now().Second()))
		all, err := s.client.Search(t.Context(), nil)
		return cmp.Or(err, Unless(len(all) > 0, "history is empty"))
	})
	box.Patch(t, pool.Ref("default"), fixture.Requirements(fixture.In(fixture.Zone, "a")))
	c := s.awaitLatest(t, "a roll", func(c history.Change) bool { return len(c.Targets[0].Impact.NodesReplaced) == 1 })
	page := fmt.Sprint("/changes/", c.ID)
	b.open(page)
	b.follow("Pause the rollout in sandbox")
	b.fill("Reason", "Not on a Friday")
	b.press("Apply to sandbox")
	b.sees("#status", "applied")
	budgets := box.Get(t, pool.Ref("default")).At("spec", "disruption", "budgets")
	if budgets != fixture.YAML(`[{nodes: 10%}, {nodes: "0", reasons: [Drifted]}]`) {
		t.Errorf("the budgets are %s", budgets)
	}
	b.open(page)
	b.sees("main", "Release the rollout in sandbox")
	b.picture("outside-paused")

	t.Log("a poll that is answered while signing out leaves no way back to this page")
	held := make(chan playwright.Route, 1)
	Check(t, b.Route("**/sign-out", func(route playwright.Route) { held <- route }))
	refused := make(chan struct{}, 2)
	b.OnResponse(func(r playwright.Response) {
		if r.Status() == http.StatusUnauthorized && len(refused) < cap(refused) {
			refused <- struct{}{}
		}
	})
	_, err := b.Evaluate(`document.getElementById("sign-out").requestSubmit()`)
	Check(t, err)
	route := <-held
	response, err := route.Fetch(playwright.RouteFetchOptions{MaxRedirects: new(0)})
	Check(t, err)
	Eventually(t, func() error {
		return Unless(len(refused) == cap(refused), "the page has stopped polling, at %s", b.URL())
	})
	Check(t, route.Fulfill(playwright.RouteFulfillOptions{Response: response}))
	Check(t, b.WaitForURL("**/sign-in"))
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
