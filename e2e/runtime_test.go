package e2e

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// withRuntimes has only the part of the seed that is about runtime classes.
func withRuntimes(t *testing.T) Box {
	box := withControllers(t)
	seed, err := template.ParseFiles("../internal/sandbox/manifests/runtime.yaml.tmpl")
	Check(t, err)
	var manifest strings.Builder
	Check(t, seed.Execute(&manifest, struct{ Zones []string }{sandbox.Zones}))
	box.Put(t, manifest.String())
	Eventually(t, func() error {
		pods, err := box.Client.CoreV1().Pods("builds").List(t.Context(), metav1.ListOptions{FieldSelector: "status.phase=Running"})
		Check(t, err)
		return Unless(len(pods.Items) == 6, "%d pods run", len(pods.Items))
	})
	return box
}

func TestRuntimeJourney(t *testing.T) {
	t.Parallel()
	box := withRuntimes(t)
	s := serve(t, installEditing(t, box))
	b, original := s.signIn(t, "editor", true), plan.Content(box.Get(t, runtimeclass.Ref("kata")))

	b.follow("Runtime classes")
	b.sees("#class-kata", "2 nodes: metal-0 and metal-1")
	b.sees("#class-gvisor", "builds/fuzz")
	b.picture("runtime-classes")

	t.Log("another handler is refused as it is typed")
	b.follow("Edit kata")
	b.fill("Handler", "kata-fc")
	b.sees("#impact", "builds/Deployment/runner")
	b.fill("Handler", "kata-qemu")

	t.Log("a selector rejects one workload, and leaves the other no node")
	b.fill("Amount for each pod", "500m")
	b.sees("#impact", "cpu +1")
	b.press("Add label")
	Check(t, b.Locator(`[name="selector.1.key"]`).Fill("kubernetes.io/arch"))
	Check(t, b.Locator(`[name="selector.1.value"]`).Fill("arm64"))
	b.sees("#impact", "the next pod of 1 workload will be rejected")
	b.picture("runtime-form")
	b.press("Review the change")
	b.sees("#summary", "3 pods will have nowhere to run")
	b.sees("#next-pods-kata tr:has-text('signer')", "rejected")
	b.sees("#next-pods-kata tr:has-text('runner')", "stays Pending")
	b.fill("Reason", "Moving to Graviton")
	b.picture("runtime-review")
	Check(t, b.field("I have read").Check())
	b.press("Apply to sandbox")
	b.sees("#status", "applied")

	t.Log("and so it turns out, once their pods go")
	pods := box.Client.CoreV1().Pods("builds")
	Check(t, pods.DeleteCollection(t.Context(), metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))},
		metav1.ListOptions{LabelSelector: "app in (runner, signer)"}))
	Eventually(t, func() error {
		runners, err := pods.List(t.Context(), metav1.ListOptions{LabelSelector: "app=runner"})
		Check(t, err)
		unschedulable := 0
		for _, pod := range runners.Items {
			if len(pod.Status.Conditions) > 0 && pod.Status.Conditions[0].Reason == corev1.PodReasonUnschedulable {
				unschedulable++
			}
		}
		signer := box.Get(t, plan.ObjectRef{APIVersion: "apps/v1", Resource: "deployments", Namespace: "builds", Name: "signer"}).At("status")
		return Unless(unschedulable == 3 && strings.Contains(string(signer), "conflict"), "%d are unschedulable; signer has %s", unschedulable, signer)
	})

	b.follow("Revert")
	b.sees("main", "no longer rejected")
	b.sees("#summary", "3 Pending pods must be recreated")
	b.fill("Reason", "There are no such nodes yet")
	b.picture("runtime-revert")
	Check(t, b.field("I have read").Check())
	b.press("Apply to sandbox")
	b.sees("h1", "Change 2")
	if restored := plan.Content(box.Get(t, runtimeclass.Ref("kata"))); restored != original {
		t.Errorf("got  %s\nwant %s", restored, original)
	}

	b.open(s.client.URL + "/pending?namespace=builds")
	b.sees(".case", "still selects kubernetes.io/arch=arm64")
	b.sees(".recreate", "builds/runner-")
	b.fits("pending-outdated")

	t.Log("an old manifest is converted, in the browser and on the command line")
	const manifest = "apiVersion: node.k8s.io/v1beta1\nkind: RuntimeClass\nmetadata:\n  name: wasm\n  labels: {team: edge}\nhandler: spin\n"
	b.follow("Runtime classes")
	b.follow("Import manifests")
	b.fill("Text to import", manifest)
	Check(t, b.Locator("button.primary").Click())
	b.sees("#imported", "converted from node.k8s.io/v1beta1")
	b.picture("runtime-import")
	var p plan.Plan
	Check(t, json.Unmarshal([]byte(s.berth(s.client.Token, manifest, "plan", "-f", "-", "-o", "json").exits(0)), &p))
	if runtimes := p.Targets[0].Impact.Runtimes; len(runtimes) != 1 || !runtimes[0].Created {
		t.Errorf("got %+v", runtimes)
	}
	s.berth(s.client.Token, manifest, "apply", "-f", "-", "--reason", "x").exits(0, "written as node.k8s.io/v1", "metadata.labels")
	s.berth(s.client.Token, "{apiVersion: berth/v1, kind: RuntimeClass, metadata: {name: gvisor}, spec: {overhead: {podFixed: {cpu: 8}}}}",
		"plan", "-f", "-", "-o", "markdown").exits(0, "<summary>Next pods", "builds/CronJob/fuzz (pending)", "once recreated: cpu +16")

	viewer := s.signIn(t, "viewer", false)
	viewer.follow("Runtime classes")
	viewer.sees("#class-wasm", "spin")
	if actions := viewer.texts("main .button, main button"); len(actions) > 0 {
		t.Errorf("a viewer is offered %q", actions)
	}
}

func TestAPendingPodKeepsItsOldClass(t *testing.T) {
	t.Parallel()
	read := func(name string) string {
		content, err := os.ReadFile(filepath.Join("testdata", "class-edit-pending-pod", name))
		Check(t, err)
		return string(content)
	}
	box := withControllers(t)
	box.Put(t, read("setup.yaml"))
	s, stuck := serve(t, box.Kubeconfig()), onlyPod(t, box, "app")
	key := "c45/" + stuck.Name
	awaitCause := func(cause pending.Cause, recreate ...string) {
		t.Helper()
		Eventually(t, func() error {
			r, err := s.client.Pending(t.Context(), url.Values{"namespace": {"c45"}})
			Check(t, err)
			return Unless(len(r.Cases) == 1 && r.Cases[0].Cause == cause && slices.Equal(r.Cases[0].Recreate, recreate) &&
				strings.Contains(r.Cases[0].Scheduler, "untolerated taint"), "want %s; got %+v", cause, r.Cases)
		})
	}
	awaitCause(pending.NoPools)
	Eventually(t, func() error { // The node has to be Ready first.
		var p plan.Plan
		Check(t, json.Unmarshal([]byte(s.berth(s.client.Token, read("change.yaml"), "plan", "-f", "-", "-o", "json").exits(0)), &p))
		runtimes := p.Targets[0].Impact.Runtimes
		return Unless(slices.Equal(runtimes[0].PodsToRecreate, []string{key}), "got %+v", runtimes)
	})
	s.berth(s.client.Token, read("change.yaml"), "apply", "-f", "-", "--reason", "x", "--yes").exits(0, "1 Pending pod must be recreated", key)
	awaitCause(pending.Outdated, key)
	s.berth(s.client.Token, "", "pending").exits(0, "(outdated-class)", "does not tolerate case", "To recreate: "+key)

	t.Log("the scheduler places a new pod, and passes the old one over")
	twin := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "twin", Labels: map[string]string{"app": "twin"}}}
	twin.Spec.RuntimeClassName, twin.Spec.Containers = stuck.Spec.RuntimeClassName, []corev1.Container{{Name: "app", Image: "app"}}
	pods := box.Client.CoreV1().Pods("c45")
	Eventually(t, func() error { // Admission reads classes from a cache.
		admitted, err := pods.Create(t.Context(), twin, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		Check(t, err)
		return Unless(slices.ContainsFunc(admitted.Spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == "case" }), "no toleration yet")
	})
	_, err := pods.Create(t.Context(), twin, metav1.CreateOptions{})
	Check(t, err)
	Eventually(t, func() error {
		return Unless(onlyPod(t, box, "twin").Spec.NodeName == "c45-0", "the new pod has no node")
	})
	if old := onlyPod(t, box, "app"); old.UID != stuck.UID || old.Spec.NodeName != "" {
		t.Errorf("%s is on %q", old.Name, old.Spec.NodeName)
	}
	Check(t, pods.Delete(t.Context(), stuck.Name, metav1.DeleteOptions{}))
	Eventually(t, func() error {
		return Unless(onlyPod(t, box, "app").Spec.NodeName == "c45-0", "the recreated pod has no node")
	})
}
