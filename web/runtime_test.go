package web_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/kind/importer"
	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
)

func (s *site) addClass(t *testing.T, name, members string) {
	s.Put(t, "---\n{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: "+name+"}, "+members+"}")
	Await(t, s.cluster, name, func(c *snapshot.Snapshot) bool { return c.RuntimeClass(name) != nil })
}

func (s *site) classIs(t *testing.T, name, members string) {
	t.Helper()
	if got, want := plan.Content(s.Get(t, runtimeclass.Ref(name))), fixture.YAML("{"+members+"}"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestRuntimeClasses(t *testing.T) {
	t.Parallel()
	const ok, refused = http.StatusOK, http.StatusUnprocessableEntity
	s := newSite(t, Start(t))
	s.addPool(t, "default")
	Await(t, s.cluster, "everything", func(c *snapshot.Snapshot) bool { return len(c.Health.Unread) == 0 })
	s.as(t, auth.Viewer).get("/runtime-classes").is(ok, "No runtime classes")
	s.Put(t, `---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: runner}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {runtimeClassName: kata, containers: [{name: a, image: a}]}}}}`)
	Await(t, s.cluster, "runner", func(c *snapshot.Snapshot) bool { return c.Workload("Deployment", "default", "runner") != nil })

	t.Run("a missing class is created, and stays when that is reverted", func(t *testing.T) {
		v := s.as(t, auth.Editor)
		create := v.get("/runtime-classes").is(ok, "rejects every new pod", "default/runner").follow("Create kata").set("handler", "kata-qemu")
		create = create.press("Add overhead").set("overhead.0.key", "memory").set("overhead.0.value", "2048Mi").press("Review")
		made := create.is(ok, "creates the runtime class kata", "no longer rejected").apply()
		const class = "handler: kata-qemu, overhead: {podFixed: {memory: 2Gi}}"
		s.classIs(t, "kata", class)
		v.get("/runtime-classes").is(ok, "memory 2Gi", "Eligible poolsdefault", "Berth's documents")

		made.follow("Revert").is(ok, "Berth deletes nothing, so RuntimeClass/kata stays").apply().is(ok, "applied")
		s.classIs(t, "kata", class)
		const again = "{apiVersion: berth/v1, kind: RuntimeClass, metadata: {name: kata}, spec: {handler: kata-qemu, overhead: {podFixed: {memory: 2048Mi}}}}"
		v.get("/import").set("input", again).press("Review").is(ok, "only the document is recorded").apply().is(ok, "applied")
		s.classIs(t, "kata", class)
	})

	t.Run("a class shows its owner", func(t *testing.T) {
		s.Put(t, "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: a, metadata: {name: owned, annotations: {meta.helm.sh/release-name: vms}}}")
		Await(t, s.cluster, "the class", func(c *snapshot.Snapshot) bool { return c.RuntimeClass("owned") != nil })
		s.as(t, auth.Viewer).get("/runtime-classes").is(ok, "managed by Helm vms")
	})

	t.Run("another handler takes a copy", func(t *testing.T) {
		p := s.as(t, auth.Editor).get("/runtime-classes/edit?class=kata").set("handler", "kata-fc").press("Review")
		p.is(refused, "does not let it change", "default/Deployment/runner").labelled("#f-handler-errors", "Copy the class")
		p = p.follow("copy kata").set("name", "kata").set("handler", "kata-fc").press("Review").is(refused, "named kata already")
		p.set("name", "fc").press("Review").apply().is(ok, "applied")
		s.classIs(t, "fc", "handler: kata-fc, overhead: {podFixed: {memory: 2Gi}}")
	})

	t.Run("a created class loses what its document drops", func(t *testing.T) {
		v := s.as(t, auth.Editor)
		dropped := v.get("/runtime-classes/edit?class=fc").press("Remove").press("Review").apply()
		s.classIs(t, "fc", "handler: kata-fc")
		dropped.follow("Revert").apply()
		v.get("/documents/RuntimeClass/fc/remove").is(ok, "RuntimeClass/fc stays").apply()
		s.classIs(t, "fc", "handler: kata-fc, overhead: {podFixed: {memory: 2Gi}}")
	})

	t.Run("an edit is sparse, and its revert exact", func(t *testing.T) {
		const original = `handler: runsc, overhead: {podFixed: {cpu: 100m}},
			scheduling: {nodeSelector: {a: b, example.com/c: d}, tolerations: [{key: p}, {operator: Exists, effect: NoExecute}, {key: q}]}`
		s.addClass(t, "gvisor", strings.ReplaceAll(original, "\t", " "))
		v := s.as(t, auth.Editor)
		v.get("/runtime-classes/edit?class=gvisor").press("Review").is(ok, "No changes.")
		made := v.get("/runtime-classes/edit?class=gvisor").press("Removelabel 2").press("Removetoleration 2").
			set("tolerations.0.operator", "Exists").press("Review").apply().is(ok, "scheduling.nodeSelector.example.com/c", "scheduling.tolerations.*")
		const edited = "handler: runsc, overhead: {podFixed: {cpu: 100m}}, scheduling: {nodeSelector: {a: b}, tolerations: [{key: p, operator: Exists}, {key: q}]}"
		s.classIs(t, "gvisor", edited)
		if text := made.doc.Find("pre").Text(); strings.Contains(text, "100m") {
			t.Errorf("the document claims what was not edited:\n%s", text)
		}
		made.follow("Revert").apply()
		s.classIs(t, "gvisor", original)
		made.follow("Open this revision in the form").press("Review").apply()
		s.classIs(t, "gvisor", edited)
	})

	t.Run("two people edit at once", func(t *testing.T) {
		s.addClass(t, "shared", "handler: h, overhead: {podFixed: {cpu: 100m, memory: 1Mi}}")
		first, second := s.as(t, auth.Editor).get("/runtime-classes/edit?class=shared"), s.as(t, auth.Editor).get("/runtime-classes/edit?class=shared")
		first.set("overhead.0.value", "200m").press("Review").apply()
		second.set("overhead.1.value", "2Mi").press("Review").apply()
		s.classIs(t, "shared", "handler: h, overhead: {podFixed: {cpu: 200m, memory: 2Mi}}")
	})

	t.Run("every error is beside its field", func(t *testing.T) {
		p := s.as(t, auth.Editor).get("/runtime-classes/edit").set("name", "bad").press("Add overhead").press("Add label").press("Add toleration").
			set("overhead.0.key", "cpu").set("overhead.0.value", "lots").set("selector.0.key", "a b").
			set("tolerations.0.key", "a").set("tolerations.0.seconds", "5").press("Review").is(refused, "Nothing was changed")
		for id, message := range map[string]string{
			"handler": "needs a handler", "overhead-0-key": "not a quantity", "selector-0-key": "not a valid key", "tolerations-0-key": "only to the effect",
		} {
			p.labelled("#f-"+id+"-errors", message)
		}
		if p.values.Get("overhead.0.value") != "lots" || !p.doc.Find("#f-handler").Is("[autofocus]") {
			t.Errorf("the form came back with %v", p.values)
		}
	})

	t.Run("pasted manifests", func(t *testing.T) {
		const old = "{apiVersion: node.k8s.io/v1alpha1, kind: RuntimeClass, metadata: {name: old, labels: {a: b}}, spec: {runtimeHandler: h}}"
		p := s.as(t, auth.Editor).get("/import")
		for text, message := range map[string]string{"": "Paste at least one", "a: [": "Not valid YAML", old + "\n---\n" + old: "given twice"} {
			if kept := p.set("input", text).press("Review").is(refused, message).values.Get("input"); kept != text {
				t.Errorf("%q came back as %q", text, kept)
			}
		}
		p.set("input", old).press("Review").is(ok, "converted from node.k8s.io/v1alpha1", "metadata.labels").apply()
		s.classIs(t, "old", "handler: h")
	})

	t.Run("without permission", func(t *testing.T) {
		s.Put(t, `---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: core}, rules: [{apiGroups: [""], resources: ["*"], verbs: [list, watch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: core},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: core}, subjects: [{kind: User, name: limited}]}`)
		config := rest.CopyConfig(s.Box.Config)
		config.Impersonate.UserName = "limited"
		v := newSite(t, Box{Sandbox: &sandbox.Sandbox{Config: config}}).as(t, auth.Editor)
		v.get("/runtime-classes").is(ok, "No classes to show", "runtimeclasses.node.k8s.io")
		v.get("/runtime-classes/edit").is(http.StatusServiceUnavailable, "runtimeclasses.node.k8s.io")
	})
}

func TestUpstreamRuntimeClasses(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(filepath.Join(UpstreamDir(t), "placement", "runtimeclass-*.yaml"))
	Check(t, err)
	if len(files) == 0 {
		t.Fatal(os.ErrNotExist)
	}
	box := Bare(t)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			Check(t, box.Client.NodeV1().RuntimeClasses().DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
			s, text := newSite(t, box), Upstream(t, "placement", filepath.Base(file))
			v := s.as(t, auth.Editor)
			review := v.get("/import").set("input", text).press("Review")
			if strings.Contains(file, "allfields") { // Kubernetes' own serialization fixture: every field, and no valid value.
				review.is(http.StatusUnprocessableEntity, `"nameValue" is not a valid name`)
				v.get("/import").set("input", strings.ReplaceAll(text, "nameValue", "name")).press("Review").is(http.StatusUnprocessableEntity,
					"not a valid handler", `"podFixedKey" is not a resource`, `no operator "operatorValue"`, "metadata.finalizers")
				return
			}
			review.is(http.StatusOK, "node.k8s.io/v1").apply().is(http.StatusOK, "applied")
			stream, err := importer.Convert(importer.Options{}, importer.Input{Content: []byte(text)})
			Check(t, err)
			if len(stream.Documents) != strings.Count(text, "kind: RuntimeClass") {
				t.Errorf("read %d documents", len(stream.Documents))
			}
			for _, d := range stream.Documents {
				got, want := runtimeclass.ClassOf(s.Get(t, runtimeclass.Ref(d.Metadata.Name))), runtimeclass.ClassOf(d.Spec)
				if got.Handler != want.Handler || len(got.Settings()) != len(want.Settings()) {
					t.Errorf("got %+v, want %+v", got, want)
				}
			}
			v.get("/import").set("input", text).press("Review").is(http.StatusOK, "No changes.")
		})
	}
}
