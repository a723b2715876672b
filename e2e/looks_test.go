package e2e

import (
	"flag"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mxschmitt/playwright-go"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/views"
)

var everyLook = flag.Bool("every-look", false, "check every page as every role and in every state, not only as an admin of a full cluster")

// look is one way that a page is seen.
type look struct {
	width  int
	scheme *playwright.ColorScheme
}

// withAxe has axe-core in every page that the tab opens from now on.
func (b tab) withAxe() tab {
	Check(b.t, b.AddInitScript(playwright.Script{Path: new("testdata/axe.min.js")}))
	return b
}

// check fails the test on a serious finding of axe-core's, and on a page that is wider than the screen.
func (b tab) check(name string) {
	b.t.Helper()
	looks := []look{{1440, playwright.ColorSchemeLight}, {390, playwright.ColorSchemeDark}}
	if *everyLook {
		looks = append(looks, look{1440, playwright.ColorSchemeDark}, look{390, playwright.ColorSchemeLight})
	}
	for i, l := range looks {
		Check(b.t, b.SetViewportSize(l.width, 900))
		Check(b.t, b.EmulateMedia(playwright.PageEmulateMediaOptions{ColorScheme: l.scheme}))
		found, err := b.Evaluate(`async (first) => {
			const ofLayout = {runOnly: ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]};
			const {violations} = await axe.run(document, {resultTypes: ["violations"], preload: false, ...(first ? {} : ofLayout)});
			const found = violations.filter(v => ["serious", "critical"].includes(v.impact)).map(v => v.id + " in " + v.nodes[0].html.slice(0, 200));
			return document.documentElement.scrollWidth > innerWidth ? [...found, "wider than the screen"] : found;
		}`, i == 0)
		Check(b.t, err)
		for _, finding := range tree.Of(found).Items() {
			b.t.Errorf("%s at %d px, %s: %s", name, l.width, *l.scheme, finding.Text())
		}
		if *screenshots != "" && *everyLook {
			file := fmt.Sprintf("%s-%d-%s.png", regexp.MustCompile(`\W+`).ReplaceAllString(name, "-"), l.width, *l.scheme)
			_, err := b.Screenshot(playwright.PageScreenshotOptions{
				Path: new(filepath.Join(*screenshots, file)), FullPage: new(true), Caret: playwright.ScreenshotCaretInitial,
			})
			Check(b.t, err)
		}
	}
}

// kindOfPage leaves the names and numbers out of a path.
var kindOfPage = strings.NewReplacer("/default", "/_", "/viewer", "/_", "/editor", "/_", "/auditor", "/_", "/users/admin", "/users/_")

// crawl checks one page of each kind that links lead to, and returns their paths.
func (b tab) crawl(state string) []string {
	b.t.Helper()
	seen := map[string]bool{}
	for queue := []string{"/", "/search?q=a"}; len(queue) > 0; queue = queue[1:] {
		link, err := url.Parse(queue[0])
		Check(b.t, err)
		kind := regexp.MustCompile(`^/(documents)/\w+/[^/]+|^/(nodes|workloads)/.+|\d+`).ReplaceAllString(kindOfPage.Replace(link.Path), "/$1$2/_")
		if seen[kind] || strings.HasSuffix(kind, "/export") || strings.HasSuffix(kind, "/chain") {
			continue
		}
		seen[kind] = true
		b.open(queue[0])
		links, err := b.Evaluate(`[...document.querySelectorAll("a[href^='/']")].map(a => a.getAttribute("href"))`)
		Check(b.t, err)
		for _, next := range tree.Of(links).Items() {
			queue = append(queue, next.Text())
		}
		if heading := b.texts("h1"); slices.Contains(heading, "Something went wrong") || slices.Contains(heading, "Not allowed") {
			b.t.Errorf("%s: a link leads to %s, which says %q", state, queue[0], heading)
		}
		b.check(state + " " + link.Path)
	}
	return slices.Sorted(maps.Keys(seen))
}

func TestEveryPageIsAccessible(t *testing.T) {
	t.Parallel()
	box := Start(t)
	s := serve(t, box.Kubeconfig())
	tabs := map[string]tab{"admin": s.signIn(t, "admin", true).withAxe()}
	for _, role := range []string{"viewer", "auditor", "editor"} {
		if *everyLook {
			tabs[role] = s.signIn(t, role, true).withAxe()
		}
	}
	admin := tabs["admin"]
	if *everyLook {
		admin.crawl("empty")
	}

	Check(t, box.InstallDatabaseCRD(t.Context()))
	var objects fixture.Cluster
	objects.Pool("default", `spec: {limits: {cpu: "32"}}`, `metadata: {annotations: {argocd.argoproj.io/tracking-id: "capacity:x"}}`)
	objects.Node(fixture.Node{Name: "node-a"}, fixture.Pod{})
	objects.Node(fixture.Node{Name: "node-b", Zone: "b", Drifted: "NodePoolDrifted"}, fixture.Pod{})
	objects.GroupNode("legacy-1", "legacy", 4, fixture.Pod{})
	objects.Pod("", fixture.Pod{Name: "waiting", Patch: "spec: {nodeSelector: {disk: ssd}}"})
	objects.Database(fixture.Component("replicas: 2"))
	objects.Add(fixture.Autoscaler("cluster-autoscaler:v1.34.0", []string{"./cluster-autoscaler"}, nil))
	box.Put(t, objects.Manifest())
	Eventually(t, func() error {
		_, err := s.client.Apply(t.Context(), because(request(t, override("default", "pool: default, weight: 5, labels: {team: a}")+`---
{apiVersion: berth/v1, kind: RuntimeClass, metadata: {name: kata}, spec: {handler: kata, expires: "2999-01-01T00:00:00Z"}}
---
{apiVersion: berth/v1, kind: AutoscalerProfile, metadata: {name: thrifty}, spec: {settings: {scan-interval: 20s}}}
---
{apiVersion: berth/v1, kind: ZoneTemplates, metadata: {name: db}, spec: {namespace: default, database: db, component: mysql, antiAffinity: Soft}}`)))
		return err
	})
	box.Patch(t, pool.Ref("default"), "spec: {weight: 6}")
	admin.open("/inbox")
	admin.sees(".drift", "undone outside Berth")
	for role, b := range tabs {
		pages := b.crawl("full " + role)
		if role == "admin" && len(pages) < 35 {
			t.Errorf("only %d kinds of page were found: %v", len(pages), pages)
		}
		for _, tab := range views.CostTabs {
			if !slices.Contains(pages, tab.Path) {
				t.Errorf("no link leads a %s to %s", role, tab.Path)
			}
		}
	}

	admin.open("/pools/default/edit")
	admin.fill("Consolidate after", "1d")
	admin.press("Review the change")
	admin.check("a refused form")
	admin.fill("Consolidate after", "1h")
	admin.unfold("Node lifetime")
	admin.fill("Expire after", "100h")
	admin.press("Review the change")
	admin.check("the review")
	admin.press("Export instead")
	admin.check("an export")
	admin.open("/nowhere")
	admin.check("not found")
	stranger := s.newTab(t, true).withAxe()
	stranger.open("/")
	stranger.check("sign-in")

	s.process.Stop()
	var release func()
	s.kubeconfig, release = holdPods(t, box)
	s.startUntil("/healthz")
	if *everyLook {
		admin.crawl("loading")
	}
	for _, path := range []string{
		"/pods", "/nodes", "/cost", "/pools/default", "/autoscaler", "/workloads/kube-system/Deployment/cluster-autoscaler", "/", "/search?q=node",
	} {
		admin.open(path)
		admin.sees("main", "read so far")
		if figures := admin.texts("#live .card, #results .card"); len(figures) > 0 {
			t.Errorf("%s has figures of a cluster that is still loading: %q", path, figures)
		}
	}
	admin.check("loading")
	release()
	admin.sees("#results", "node-a")

	if *everyLook {
		box.KillAPIServer()
		admin.open("/")
		admin.sees(".health", "Stale")
		admin.crawl("stale")
		s.process.Stop()
		s.start()
		admin.crawl("failed")
	}
}

// tabTo moves the focus with the Tab key alone.
func (b tab) tabTo(target playwright.Locator) {
	b.t.Helper()
	// Once it is there, further presses do nothing, so that the test need not ask after each.
	_, err := target.Evaluate(`e => {
		const hold = event => event.key === "Tab" && event.preventDefault();
		e.addEventListener("keydown", hold);
		e.release = () => e === document.activeElement && (e.removeEventListener("keydown", hold), true);
	}`, nil)
	Check(b.t, err)
	for range 30 {
		if there, err := target.Evaluate("e => e.release()", nil); err == nil && there == true {
			return
		}
		for range 8 {
			Check(b.t, b.Keyboard().Press("Tab"))
		}
	}
	b.t.Fatal("the Tab key does not reach it")
}

// journeyByKeyboard edits a pool, applies that, finds it in history and reverts it.
func (b tab) journeyByKeyboard() {
	named := func(role playwright.AriaRole, name string) playwright.Locator {
		return b.GetByRole(role, playwright.PageGetByRoleOptions{Name: name}).First()
	}
	enter := func(role playwright.AriaRole, name, heading string) {
		b.t.Helper()
		b.tabTo(named(role, name))
		Check(b.t, b.Keyboard().Press("Enter"))
		b.sees("h1", heading)
	}
	write := func(label, text string) {
		b.t.Helper()
		b.tabTo(b.field(label))
		Check(b.t, b.Keyboard().Type(text))
	}
	b.open("/")
	enter("link", "default", "default")
	enter("link", "Edit pool", "Edit")
	write("Weight", "9")
	enter("button", "Review the change", "Review")
	write("Reason", "By keyboard")
	enter("button", "Apply to", "Change")
	number := b.texts("h1")[0]
	enter("link", "History", "History")
	enter("link", number, number)
	enter("link", "Revert", "Revert")
	write("Reason", "And back")
	enter("button", "Apply to", "Change")
	b.sees(".facts", "Reverts")
}
