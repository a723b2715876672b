package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/backend"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/importer"
	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
)

// addCluster serves a second cluster. Of the site that it returns, only the cluster's part is of use.
func (s *site) addCluster(t *testing.T, name string) *site {
	other := &site{Box: Start(t)}
	other.cluster = Connect(t, name, other.Box.Config)
	member, err := backend.NewMember(t.Context(), other.cluster, nil, s.changes.Store)
	Check(t, err)
	s.serveBackends(t, s.member, member)
	for _, each := range []*site{s, other} {
		Await(t, each.cluster, "everything", func(c *snapshot.Snapshot) bool { return len(c.Health.Unread) == 0 })
	}
	return other
}

// classBecomes is classIs, and then waits until Berth sees that too.
func (s *site) classBecomes(t *testing.T, name, members string) {
	t.Helper()
	s.classIs(t, name, members)
	want := plan.Content(s.Get(t, runtimeclass.Ref(name)))
	Await(t, s.cluster, name, func(c *snapshot.Snapshot) bool { return plan.Content(c.Body(runtimeclass.KindName, name)) == want })
}

func (s *site) deleteClass(t *testing.T, name string) {
	Check(t, s.Client.NodeV1().RuntimeClasses().Delete(t.Context(), name, metav1.DeleteOptions{}))
	Await(t, s.cluster, "no "+name, func(c *snapshot.Snapshot) bool { return c.RuntimeClass(name) == nil })
}

func TestRuntimeClassesInTwoClusters(t *testing.T) {
	t.Parallel()
	const ok, refused = http.StatusOK, http.StatusUnprocessableEntity
	s := newSite(t, Start(t))
	staging := s.addCluster(t, "staging")
	const form, inStaging = "/runtime-classes/edit?", "&cluster=staging"
	cpu := func(amount string) string { return "handler: h, overhead: {podFixed: {cpu: " + amount + "}}" }
	// The cluster is named each time: the last one is remembered.
	inProd := "&cluster=" + url.QueryEscape(clusterName)

	t.Run("a class that kubectl has deleted is created again", func(t *testing.T) {
		v := s.as(t, auth.Editor)
		v.get(form+inProd).set("name", "wasm").set("handler", "h").press("Add overhead").
			set("overhead.0.key", "cpu").set("overhead.0.value", "100m").press("Review").apply()
		s.classBecomes(t, "wasm", cpu("100m"))
		s.deleteClass(t, "wasm")
		again, stale := v.get("/runtime-classes?"+inProd).follow("Create wasm"), s.as(t, auth.Editor).get("/runtime-classes?"+inProd).follow("Create wasm")
		const instead = "delete RuntimeClass/wasm yourself"
		recreated := again.press("Review").is(ok, "creates the runtime class wasm").apply().is(ok, "applied", instead).lacks("is left to revert")
		v.get(recreated.Request.URL.Path+"/revert").is(http.StatusConflict, instead)
		s.classBecomes(t, "wasm", cpu("100m"))
		stale.set("handler", "other").press("Review").is(refused, "named wasm already")

		s.deleteClass(t, "wasm")
		v.get(form+inProd).set("name", "wasm").set("handler", "spin").press("Review").apply().is(ok, "applied")
		s.classBecomes(t, "wasm", "handler: spin")

		made := v.get(form+inStaging).set("name", "wasm").set("handler", "h").press("Review").apply()
		staging.classBecomes(t, "wasm", "handler: h")
		made.follow("Revert").is(ok, "RuntimeClass/wasm stays in the cluster", "deletes the document").lacks("is removed", "go back to").
			apply().is(ok, "applied").lacks("is removed", "go back to")
		staging.classIs(t, "wasm", "handler: h")
		s.classIs(t, "wasm", "handler: spin")
	})

	t.Run("a deleted class of the cluster's own is offered as it last was", func(t *testing.T) {
		const own = "handler: runsc, scheduling: {nodeSelector: {sandbox: 'yes'}"
		const edited = own + ", tolerations: [{key: vm, operator: Exists}]}"
		v := s.as(t, auth.Editor)
		for _, name := range []string{"own", "own-too"} {
			s.addClass(t, name, own+"}")
			s.change(t, change.Proposal{Put: []document.Document{{
				APIVersion: document.APIVersion, Kind: runtimeclass.KindName, Metadata: document.Metadata{Name: name},
				Spec: fixture.YAML(fmt.Sprintf("{clusters: [%q], scheduling: {tolerations: [{key: vm, operator: Exists}]}}", clusterName)),
			}}})
			s.classBecomes(t, name, edited)
		}
		compared := v.get("/fleet/compare?class=own")
		if origins := compared.labelled("tr", "handler").Find(".hint"); origins.Length() == 0 || origins.Text() != "" {
			t.Errorf("a handler that Berth has not set has the origin %q", origins.Text())
		}
		has(t, "the toleration's origin", compared.labelled("tr", "tolerations").Text(), `Set by document "own"`)

		s.deleteClass(t, "own")
		s.deleteClass(t, "own-too")
		create := func(name string) {
			v.get(form+"name="+name+inProd).is(ok, "its last known values").press("Review").apply()
			s.classBecomes(t, name, edited)
		}
		create("own")
		// Until the jobs run, history does not have the other deletion.
		Background(t, s.Changes.Run)
		Eventually(t, func() error {
			last, err := s.Changes.As(t.Context(), auth.Actor{Role: auth.Editor}).ObjectAt(clusterName, "RuntimeClass/own-too", time.Now())
			return Unless(err == nil && last.Content == tree.Absent, "history has %s: %v", last.Content, err)
		})
		create("own-too")
		v.get(form+"name=never"+inProd).is(ok, "New runtime class").lacks("last known")
	})

	t.Run("each cluster's class is edited by itself, and then both at once", func(t *testing.T) {
		s.addClass(t, "kata", cpu("100m"))
		staging.addClass(t, "kata", cpu("100m"))
		v := s.as(t, auth.Editor)
		v.get(form+"class=kata"+inProd).set("overhead.0.value", "200m").press("Review").apply()
		made := v.get(form+"class=kata"+inStaging).is(ok, "Edit runtime class kata").set("overhead.0.value", "300m").press("Review").apply()
		staging.classBecomes(t, "kata", cpu("300m"))
		v.get(form+"class=kata"+inStaging).set("overhead.0.value", "400m").press("Review").is(ok, "RuntimeClass/kata-2, revision 2").apply()
		staging.classBecomes(t, "kata", cpu("400m"))
		made.follow("Open this revision in the form").press("Review").apply()
		staging.classBecomes(t, "kata", cpu("300m"))
		s.classBecomes(t, "kata", cpu("200m"))
		v.get("/runtime-classes?" + inStaging).lacks("Create kata")

		const manifest = "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, handler: h, scheduling: {nodeSelector: {a: %s}}}"
		v.get("/import?"+inStaging).set("input", fmt.Sprintf(manifest, "b")).press("Review").apply()
		staging.classBecomes(t, "kata", cpu("300m")+", scheduling: {nodeSelector: {a: b}}")
		converted, err := importer.Convert(importer.Options{}, importer.Input{Content: fmt.Appendf(nil, manifest, "c")})
		Check(t, err)
		s.change(t, change.Proposal{Put: converted.Documents, Cluster: "staging"})
		staging.classBecomes(t, "kata", cpu("300m")+", scheduling: {nodeSelector: {a: c}}")

		v.get(form+"class=kata"+inProd).set("where.clusters", clusterName, "staging").set("overhead.0.value", "500m").press("Review").apply()
		s.classBecomes(t, "kata", cpu("500m"))
		staging.classBecomes(t, "kata", cpu("500m")+", scheduling: {nodeSelector: {a: c}}")

		staging.Patch(t, runtimeclass.Ref("kata"), "overhead: {podFixed: {cpu: 1m}}")
		staging.classBecomes(t, "kata", cpu("1m")+", scheduling: {nodeSelector: {a: c}}")
		v.get("/fleet/compare?class=kata").is(ok, "2 settings differ", `Changed outside Berth since document "kata" set it`).follow("Make staging like").apply()
		staging.classBecomes(t, "kata", cpu("500m"))
	})

	t.Run("Compare creates a class, and makes it like another", func(t *testing.T) {
		model := cpu("250m") + ", scheduling: {tolerations: [{key: vm, operator: Exists, effect: NoSchedule}]}"
		staging.addClass(t, "gvisor", model)
		v := s.as(t, auth.Editor)
		s.as(t, auth.Viewer).get("/fleet/compare").follow("Runtime class gvisor").is(ok, "no such runtime class", "vm:NoSchedule", "Settings in staging").
			lacks("Create it here", "settings differ")
		v.get("/fleet/compare?class=gvisor").follow("Create it here, as it is in staging").is(ok, "creates the runtime class gvisor").apply()
		s.classBecomes(t, "gvisor", model)
		v.get("/fleet/compare?class=gvisor").is(ok, "0 settings differ")

		s.deleteClass(t, "gvisor")
		staging.Patch(t, runtimeclass.Ref("gvisor"), "scheduling: null")
		staging.classBecomes(t, "gvisor", cpu("250m"))
		v.get("/fleet/compare?class=gvisor").follow("Create it here, as it is in staging").apply()
		s.classBecomes(t, "gvisor", cpu("250m"))

		s.addClass(t, "odd", "handler: a, scheduling: {nodeSelector: {empty: ''}}")
		staging.addClass(t, "odd", cpu("1m"))
		v.get("/fleet/compare?class=odd").is(ok, "3 settings differ")
		v.get(form+"class=odd"+inStaging).set("where.clusters", clusterName, "staging").press("Review").is(ok, "copies every setting", "handler stays a").apply()
		s.classBecomes(t, "odd", "handler: a, overhead: {podFixed: {cpu: 1m}}")
		v.get("/runtime-classes/copy?class=none&from=staging").is(http.StatusNotFound, "no runtime class named")
	})
}
