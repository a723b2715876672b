package web_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/sandbox/memory"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

const (
	ok      = http.StatusOK
	invalid = http.StatusUnprocessableEntity
)

var (
	budgets = []string{"disruption", "budgets"}
	labels  = []string{"template", "metadata", "labels"}
)

func TestForms(t *testing.T) {
	t.Parallel()
	s := newSite(t, memory.Start(t))

	t.Run("a failed form keeps its input and shows every error", func(t *testing.T) {
		s.addPool(t, "invalid")
		p := s.as(t, auth.Editor).get("/pools/invalid/edit").press("Add label").
			set("labels.0.key", "<b>x</b>").set("memory", "256").set("consolidateAfter", "1d").set("weight", "heavy").set("cpu", "64").
			press("Review").is(invalid, "Write 256Gi", "Write 24h", `"heavy" is not a whole number`, `"<b>x</b>" is not a valid key`)
		p.get("/pools/invalid/edit").set("expireAfter", "").press("Review").is(invalid, "Expire after: This cannot be left empty. It is 720h now.")
		for name, want := range map[string]string{"labels.0.key": "<b>x</b>", "memory": "256", "weight": "heavy", "cpu": "64"} {
			if got := p.values.Get(name); got != want {
				t.Errorf("%s is %q, want %q", name, got, want)
			}
		}
		if marked, focused := p.doc.Find("[aria-invalid]").Length(), p.doc.Find("[autofocus]").AttrOr("name", ""); marked != 4 || focused != "weight" {
			t.Errorf("%d controls are marked, and the focus is on %q", marked, focused)
		}
	})

	t.Run("the review page wants a reason, and its warnings read", func(t *testing.T) {
		s.addPool(t, "consent")
		p := s.as(t, auth.Editor).get("/pools/consent/edit").set("cpu", "1").press("Review").is(ok, "below the 8 vCPU in use")
		p = p.press("Apply to").is(invalid, "Give a reason")
		p = p.set("review.reason", "<script>x</script>").press("Apply to").is(http.StatusConflict, "not acknowledged")
		if back := p.press("Back to the form"); back.values.Get("cpu") != "1" {
			t.Errorf("the form lost its input: %v", back.values)
		}
		done := p.set("review.acknowledge", "on").press("Apply to").is(ok, "applied", "<script>x</script>")
		if again := p.press("Apply to"); again.Request.URL.Path != done.Request.URL.Path {
			t.Errorf("a second click led to %s", again.Request.URL)
		}
	})

	t.Run("the second of two editors gets a fresh plan, and both edits stand", func(t *testing.T) {
		s.addPool(t, "shared", `spec: {limits: {cpu: 32}}`)
		first := s.as(t, auth.Editor).get("/pools/shared/edit").set("cpu", "64").set("weight", "1").press("Review")
		second := s.as(t, auth.Editor).get("/pools/shared/edit").set("picks.0.values", "a").set("weight", "2").press("Review")
		first.apply().is(ok, "applied")
		fresh := second.apply().is(http.StatusConflict, "Review the fresh plan", "spec.weight −was1+becomes2", "has changed weight from nothing to 1")
		s.has(t, "shared", "1", "weight")
		fresh.press("Apply to").is(http.StatusConflict, "not acknowledged").set("review.acknowledge", "on").press("Apply to").is(ok, "applied", "because")
		s.has(t, "shared", `{cpu: "64"}`, "limits")
		s.has(t, "shared", "2", "weight")
	})

	t.Run("rows, removals, origins and resets", func(t *testing.T) {
		s.addPool(t, "rows", `spec: {limits: {cpu: 32}, template: {metadata: {labels: {old: x}}}}`)
		v := s.as(t, auth.Editor)
		first := v.get("/pools/rows/edit").set("cpu", "").press("Removelabel 1").is(ok, "Now 32 · Not set by Berth").
			press("Add label").set("labels.0.key", "team").set("labels.0.value", "data").
			press("Add taint").set("taints.0.key", "dedicated").
			press("Add requirement").set("requirements.0.key", "size").set("requirements.0.values", "s, m").set("requirements.0.minValues", "2").
			set("spot", "false").press("Review").apply().is(ok, "applied")
		s.has(t, "rows", "null", "limits")
		s.has(t, "rows", "{team: data}", labels...)
		s.has(t, "rows", "[{key: dedicated, effect: NoSchedule}]", "template", "spec", "taints")

		v.get("/pools/rows/edit").is(ok, `Set by override "rows"`, "Reset to 32", "without Label old").
			set("reset", "limits.cpu", "labels.old", "spot").press("Removetaint 1").press("Review").apply().is(ok, "applied")
		s.has(t, "rows", "{cpu: 32}", "limits")
		s.has(t, "rows", "{old: x, team: data}", labels...)
		s.has(t, "rows", "[{key: size, operator: In, values: [s, m], minValues: 2}]", "template", "spec", "requirements")
		v.get("/pools/rows").is(ok, `Label teamdata Set by override "rows"`, "CPU limit32").lacks("CPU limit32 Set by")

		v.get(first.Request.URL.Path).follow("Open this revision").press("Review").apply().is(ok, "applied")
		s.has(t, "rows", "null", "limits")
		s.has(t, "rows", "{team: data}", labels...)

		v.get("/pools/rows").follow("Remove rows").apply().is(ok, "applied")
		s.has(t, "rows", "{old: x}", labels...)
	})

	t.Run("a window keeps the other budgets, and comes off again", func(t *testing.T) {
		s.addPool(t, "window")
		v := s.as(t, auth.Editor)
		v.get("/pools/window/edit").set("window.days", "Sat").set("window.start", "02:00").set("window.duration", "4h").
			set("window.timeZone", "Asia/Tokyo").press("Review").is(ok, "Underutilized, before", "Underutilized, after").apply()
		const closed = `{nodes: "0", reasons: [Underutilized], schedule: "0 21 * * 5", duration: 164h}`
		s.has(t, "window", `[{nodes: 10%}, `+closed+`]`, budgets...)
		v.get("/pools/window/edit").press("Review").is(ok, "No changes.")
		v.get("/pools/window/edit").set("budgets.0.nodes", "2").press("Review").apply()
		s.has(t, "window", `[{nodes: "2"}, `+closed+`]`, budgets...)
		v.get("/pools/window/edit").set("reset", "consolidationWindow", "budgets").press("Review").is(ok, "deletes the document PoolOverride/window").apply()
		s.has(t, "window", `[{nodes: 10%}]`, budgets...)
	})

	t.Run("hold, release and pause", func(t *testing.T) {
		s.addPool(t, "held")
		const held = `[{nodes: 10%}, {nodes: "0", reasons: [Drifted]}]`
		v := s.as(t, auth.Editor)
		done := v.get("/pools/held/edit").set("picks.0.values", "a").press("Review").is(ok, "Replaces 1 of 2 nodes.").
			press("hold the roll").is(ok, "none while the budget is zero").apply().is(ok, "applied")
		s.has(t, "held", held, budgets...)
		v.get("/pools/held").follow("Release the roll").is(ok, "lets 1 waiting node be replaced").apply().is(ok, "applied")
		s.has(t, "held", `[{nodes: 10%}]`, budgets...)
		v.get(done.Request.URL.Path).follow("Revert").is(ok, "1 drifted node will no longer be replaced").apply()

		var drifted fixture.Cluster
		drifted.Pool("held")
		drifted.Node(fixture.Node{Name: "old-image", Pool: "held", Drifted: "AMIDrift"})
		s.Fill(t, s.cluster, &drifted)
		Eventually(t, func() error { return Unless(s.cluster.Snapshot().TotalsOf("held").Drifted == 1, "not drifted") })
		v.get("/pools/held").is(ok, "2 of 3 nodes current", "Berth did not start this rollout", "AMIDrift").follow("Pause the roll").apply()
		s.has(t, "held", held, budgets...)
	})

	t.Run("a new pool", func(t *testing.T) {
		var class fixture.Cluster
		class.Add(`{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: default}}`)
		s.Fill(t, s.cluster, &class)
		v := s.as(t, auth.Editor)
		p := v.get("/").follow("New pool").set("pool", "Night Jobs").set("create.preset", "cronjob").press("Review").is(invalid, "lower-case")
		p.set("pool", "jobs").set("limits.cpu", "16").press("Review").is(ok, "nodepool/cronjob").apply().is(ok, "applied")
		v.get("/pools/jobs/edit").press("Review").is(ok, "No changes.")
		v.get("/pools/jobs/edit").set("cpu", "").set("weight", "20").press("Review").apply().is(ok, "applied")
		s.has(t, "jobs", "null", "limits")
	})

	t.Run("a freeze", func(t *testing.T) {
		s.addPool(t, "frozen")
		day := func(days int) string { return time.Now().UTC().AddDate(0, 0, days).Format("2006-01-02T15:04") }
		v := s.as(t, auth.Editor)
		p := v.get("/").follow("Add a freeze").set("freeze.start", day(31)).set("freeze.end", day(29)).set("pool", "frozen").press("Review").is(invalid, "Swap")
		p.set("freeze.start", day(29)).set("freeze.end", day(31)).press("Review").is(ok, "frozen-a expires on").apply().is(ok, "applied")
		v.get("/").is(ok, "no voluntary disruption in frozen").follow("Remove freeze-").apply()
		s.has(t, "frozen", `[{nodes: 10%}]`, budgets...)
	})

	t.Run("a live region gets only itself", func(t *testing.T) {
		v := s.as(t, auth.Viewer)
		v.header.Set("HX-Trigger", "live")
		if p := v.get("/").is(ok, clusterName); strings.Contains(p.body, "<html") || strings.Contains(p.body, "New pool") {
			t.Errorf("got %s", p.body)
		}
	})
}
