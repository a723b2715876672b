package runtimeclass_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
)

// kata is the class of that name, with more members.
func kata(members string) string {
	return "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, handler: kata, " + members + "}"
}

// podSpec uses kata.
func podSpec(cpu, members string) string {
	return fmt.Sprintf("{runtimeClassName: kata, containers: [{name: app, image: app, resources: {requests: {cpu: %q}}}], %s}", cpu, members)
}

// workload is in the namespace "default", and uses kata.
func workload(kind, name, cpu, members string) string {
	version, spec := "apps/v1", fmt.Sprintf("{template: {metadata: {labels: {app: %s}}, spec: %s}}", name, podSpec(cpu, members))
	if strings.HasSuffix(kind, "Job") {
		version = "batch/v1"
	}
	if kind == "CronJob" {
		spec = "{jobTemplate: {spec: " + spec + "}}"
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: default, name: %s}, spec: %s}", version, kind, name, spec)
}

// running is a pod of the Deployment app, as admission left it.
func running(app, name, cpu, members string) fixture.Pod {
	return fixture.Pod{Name: name, App: app, Patch: "spec: " + podSpec(cpu, members)}
}

func ownedBy(pod fixture.Pod, kind, name string) fixture.Pod {
	owner := fmt.Sprintf("metadata: {ownerReferences: [{apiVersion: v1, kind: %s, name: %s, uid: u, controller: true}]}", kind, name)
	pod.Patch = string(fixture.Patch(fixture.YAML(pod.Patch), owner))
	return pod
}

// static adds a node outside Karpenter.
func static(c *fixture.Cluster, name, cpu, labels, taints string, pods ...fixture.Pod) {
	c.Add(fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {%s}}, spec: {taints: [%s]},
		status: {allocatable: {cpu: %q, memory: 16Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}}`, name, labels, taints, cpu))
	for _, pod := range pods {
		c.Pod(name, pod)
	}
}

func assess(c *fixture.Cluster, patch string) (plan.Impact, plan.Findings) {
	before := c.Snapshot()
	return runtimeclass.Kind{}.Assess(before, fixture.Edit(before, snapshot.RuntimeClassKind, "kata", patch), fixture.Now)
}

func want(cluster *snapshot.Snapshot, spec string) plan.Desired {
	return runtimeclass.Kind{}.Named("kata").Want(fixture.YAML(spec), cluster, fixture.Now)
}

func prospects(impact plan.Impact) map[string]plan.Prospect {
	all := map[string]plan.Prospect{}
	for _, r := range impact.Runtimes {
		for _, next := range r.Workloads {
			all[strings.TrimPrefix(next.Workload, "default/")] = next.Prospect
		}
	}
	return all
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %q", part, text)
		}
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
