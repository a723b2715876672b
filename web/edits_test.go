package web_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/sandbox/memory"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
)

var requirements = []string{"template", "spec", "requirements"}

func zones(names ...string) string { return "[" + fixture.In(zoneKey, names...) + "]" }

func TestNoEditIsLost(t *testing.T) {
	t.Parallel()
	s := newClocked(t, memory.Start(t))
	one, other := s.as(t, auth.Editor), s.as(t, auth.Editor)
	// open gives each test the two editors, and a pool of its own in the zones a and b.
	open := func(t *testing.T, name string) (path string) {
		one.t, other.t = t, t
		s.addPool(t, name, "spec: {limits: {cpu: 32}}", fixture.Requirements(fixture.In(zoneKey, "a", "b")))
		return "/pools/" + name + "/edit"
	}

	t.Run("two forms add to one list", func(t *testing.T) {
		path := open(t, "lists")
		first, second := one.get(path), other.get(path)
		first.set("picks.0.other", "c").press("Review").apply()
		second.set("picks.0.other", "d").press("Review").lacks("Warning").apply()
		s.has(t, "lists", zones("a", "b", "d", "c"), requirements...)
	})

	t.Run("a budget from kubectl stays", func(t *testing.T) {
		path := open(t, "budgets")
		one.get(path).set("budgets.0.nodes", "20%").press("Review").apply()
		stale := one.get(path)
		s.kubectl(t, "budgets", fixture.Budgets("{nodes: 20%}", `{nodes: "0", reasons: [Empty]}`))
		stale.set("budgets.0.nodes", "30%").press("Review").apply()
		s.has(t, "budgets", `[{nodes: 30%}, {nodes: "0", reasons: [Empty]}]`, budgets...)
	})

	t.Run("a conflict names kubectl", func(t *testing.T) {
		stale := one.get(open(t, "conflict"))
		s.kubectl(t, "conflict", "spec: {limits: {cpu: 48}}")
		stale.set("cpu", "64").press("Review").is(ok, "kubectl, outside Berth, has changed limits.cpu from 32 to 48. This change replaces that with 64.").
			set("review.reason", "because").press("Apply to").is(http.StatusConflict, "not acknowledged")
	})

	t.Run("a revert says what it writes that its change did not", func(t *testing.T) {
		added := one.get(open(t, "redone")).set("picks.0.other", "c").press("Review").apply()
		s.kubectl(t, "redone", fixture.Requirements(fixture.In(zoneKey, "a", "b")))
		added.follow("Revert").apply().follow("Revert").is(ok, "of NodePool/redone had its present value before change")
	})

	t.Run("a field that kubectl has changed stays until it is typed", func(t *testing.T) {
		path := open(t, "drifted")
		one.get(path).set("cpu", "44").press("Review").apply()
		s.kubectl(t, "drifted", "spec: {limits: {cpu: 100}}")
		one.get(path).set("weight", "5").press("Review").lacks("Warning").apply()
		s.has(t, "drifted", "100", "limits", "cpu")
		one.get(path).set("cpu", "50").set("reset", "limits.cpu").press("Review").is(invalid, "both reset and changed to 50")
		typed := one.get(path).set("cpu", "44").press("Review").apply()
		s.has(t, "drifted", `"44"`, "limits", "cpu")
		one.get(path).set("cpu", "60").press("Review").apply().follow("Revert").apply()
		s.has(t, "drifted", `"44"`, "limits", "cpu")
		typed.follow("Revert").apply()
		s.has(t, "drifted", "100", "limits", "cpu")
	})

	t.Run("a stale reset is a conflict", func(t *testing.T) {
		path := open(t, "reset")
		one.get(path).set("cpu", "44").press("Review").apply()
		stale := one.get(path)
		other.get(path).set("cpu", "55").press("Review").apply()
		stale.set("reset", "limits.cpu").press("Review").is(ok, "has changed limits.cpu from 44 to 55. This change replaces that with 32.")
	})

	t.Run("a change can be reverted after a later one was", func(t *testing.T) {
		path := open(t, "undo")
		a := one.get(path).set("cpu", "40").press("Review").apply().Request.URL.Path
		b := one.get(path).set("cpu", "50").press("Review").apply()
		one.get(a).is(ok, fmt.Sprintf("cannot be reverted: change %d has made a later revision", s.latest().ID))
		b.follow("Revert").apply()
		one.get(b.Request.URL.Path).is(ok, fmt.Sprint("Reverted byChange ", s.latest().ID))
		one.get("/changes").is(ok, fmt.Sprint("Reverted by change ", s.latest().ID))
		other.get(path).set("weight", "7").press("Review").apply()
		one.get(a).follow("Revert").apply()
		s.has(t, "undo", "32", "limits", "cpu")
		s.has(t, "undo", "7", "weight")
	})

	t.Run("a reverted change gives no advice that would bring another back", func(t *testing.T) {
		path := open(t, "twice")
		a := one.get(path).set("cpu", "40").press("Review").apply().Request.URL.Path
		b := one.get(path).set("cpu", "50").press("Review").apply()
		b.follow("Revert").apply()
		revert := one.get(a).follow("Revert").apply()
		one.get(b.Request.URL.Path).is(ok, "has been reverted").lacks("Revert that one first")
		revert.follow("Revert").apply()
		one.get(path).set("cpu", "60").press("Review").apply()
		one.get(a).is(ok, fmt.Sprintf("cannot be reverted: change %d has made a later revision", s.latest().ID))
	})

	t.Run("a revert leaves what kubectl had added", func(t *testing.T) {
		path := open(t, "adopted")
		one.get(path).set("picks.0.other", "c").press("Review").apply()
		s.kubectl(t, "adopted", fixture.Requirements(fixture.In(zoneKey, "a", "b", "c", "d")))
		one.get(path).set("picks.0.other", "e").press("Review").lacks("Warning").apply().follow("Revert").apply()
		s.has(t, "adopted", zones("a", "b", "c", "d"), requirements...)
	})

	t.Run("only the accepted value is accepted, and a deletion is drift", func(t *testing.T) {
		one.get(open(t, "accepted")).set("weight", "5").press("Review").apply()
		drift := func() planner.Drift {
			s.pass(10 * time.Second)
			s.pass(10 * time.Second) // A deletion takes a second look.
			all, err := s.Changes.As(t.Context(), root).Drifts(clusterName)
			Check(t, err)
			return all[slices.IndexFunc(all, func(d planner.Drift) bool { return d.Document.Name == "accepted" })]
		}
		s.kubectl(t, "accepted", "spec: {weight: 6}")
		one.get("/documents/PoolOverride/accepted/accept").confirm("Accept the outside edits")
		accepted := drift()
		s.kubectl(t, "accepted", "spec: {weight: 7}")
		moved := drift()
		Check(t, s.Resource(pool.Ref("")).Delete(t.Context(), "accepted", metav1.DeleteOptions{}))
		Await(t, s.cluster, "the deletion", func(c *snapshot.Snapshot) bool { return c.Pool("accepted") == nil })
		if deleted := drift(); !accepted.Accepted || moved.Accepted || !deleted.Deleted {
			t.Errorf("got %+v, then %+v, then %+v", accepted, moved, deleted)
		}
		one.get("/inbox").is(ok, "NodePool/accepted was deleted")
	})

	t.Run("a limit that a created pool never had is no drift", func(t *testing.T) {
		var class fixture.Cluster
		class.Add(`{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: default}}`)
		s.Fill(t, s.cluster, &class)
		s.propose(t, author, override("made", "create: {preset: cronjob, nodeClass: default}"), because, history.Applied)
		s.kubectl(t, "made", "spec: {limits: {cpu: 8}}")
		s.pass(time.Second)
		s.as(t, auth.Editor).get("/inbox").lacks("PoolOverride/made")
	})

	t.Run("an object that is made again keeps its ledger", func(t *testing.T) {
		one.get(open(t, "replaced")).set("cpu", "8").press("Review").apply()
		one.get("/hold?pool=replaced").apply()
		s.recreate(t, "replaced")
		one.get("/release?pool=replaced").apply()
		one.get("/documents/PoolOverride/replaced/remove").apply()
		s.has(t, "replaced", "[{nodes: 10%}]", budgets...)
		s.has(t, "replaced", "32", "limits", "cpu")
		one.get("/changes").is(ok, "NodePool/replaced was deleted and created again outside Berth")
	})

	t.Run("an object's past keeps its exact time", func(t *testing.T) {
		made := one.get(open(t, "past")).set("weight", "11").press("Review").apply()
		made.follow("before this change").lacks("weight: 11").is(ok, "cpu: 32")
		shown := made.follow("after this change")
		one.get("/changes/object?"+shown.values.Encode()).is(ok, "weight: 11")
	})
}

func TestOtherFormsMerge(t *testing.T) {
	t.Parallel()
	s := newSite(t, Start(t))
	admin := s.as(t, auth.Admin)

	first, second := admin.get("/settings"), admin.get("/settings")
	first.set("zones", "a").set("displayName", "One").press("Review").apply()
	second.set("zones", "b").set("displayName", "Other").press("Review").is(ok, "has changed displayName from nothing to One").apply()
	if settings := s.Changes.Planner.Snapshots()[0].Settings; !slices.Equal(settings.Zones, []string{"b", "a"}) || settings.DisplayName != "Other" {
		t.Errorf("got %+v", settings)
	}

	const path = "/runtime-classes/edit?class=kata"
	s.addClass(t, "kata", "handler: kata")
	admin.get(path).press("Add overhead").set("overhead.0.key", "cpu").set("overhead.0.value", "100m").press("Review").apply()
	s.Patch(t, runtimeclass.Ref("kata"), "overhead: {podFixed: {cpu: 200m}}")
	Await(t, s.cluster, "the edit", func(c *snapshot.Snapshot) bool { return strings.Contains(string(c.RuntimeClass("kata").Body), "200m") })
	first, second = admin.get(path), admin.get(path)
	first.press("Add toleration").set("tolerations.0.key", "one").press("Review").apply()
	second.press("Add toleration").set("tolerations.0.key", "other").press("Review").apply()
	s.classIs(t, "kata", "handler: kata, overhead: {podFixed: {cpu: 200m}}, "+
		"scheduling: {tolerations: [{key: one, operator: Equal}, {key: other, operator: Equal}]}")
}
