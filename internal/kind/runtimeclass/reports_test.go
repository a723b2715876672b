package runtimeclass_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/kind/importer"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
)

// https://github.com/aws/karpenter-provider-aws/issues/4392
func TestOverheadTipsAPodOverItsNode(t *testing.T) {
	var c fixture.Cluster
	c.Add(kata(""))
	c.Add(workload("Deployment", "big", "3800m", ""))
	static(&c, "n1", "3920m", "", "", running("big", "big-1", "3800m", ""))

	impact, findings := assess(&c, "overhead: {podFixed: {cpu: 250m}}")
	same(t, impact.PodsStranded, []string{"default/big-1"})
	contains(t, impact.Runtimes[0].Workloads[0].Reason, "4050m")
	same(t, findings.Of(plan.Warning).Codes(), []string{"pods-stranded"})

	impact, findings = assess(&c, "overhead: {podFixed: {cpu: 120m}}")
	same(t, prospects(impact), nil)
	same(t, findings, nil)
}

// https://github.com/NVIDIA/gpu-operator/issues/446
func TestAHandlerCannotBeChanged(t *testing.T) {
	var c fixture.Cluster
	c.Add(kata(""))
	c.Add(workload("CronJob", "nightly", "1", ""))
	c.Pod("", fixture.Pod{Name: "bare", Patch: "{metadata: {ownerReferences: null}, spec: {runtimeClassName: kata}}"})

	desired := want(c.Snapshot(), "handler: other")
	same(t, desired.Findings.Of(plan.Error).Codes(), []string{"immutable-handler"})
	same(t, len(desired.Fields), 0)
	contains(t, desired.Findings.About("handler")[0], "is kata", "under a new name with the handler other")
	same(t, desired.Findings[0].Details, []string{"default/CronJob/nightly", "default/Pod/bare"})
	same(t, want(c.Snapshot(), "handler: kata").Findings, nil)
}

// https://github.com/NVIDIA/gpu-operator/issues/401
func TestOldManifestsAreConverted(t *testing.T) {
	const rest = "overhead: {podFixed: {cpu: 1}}, scheduling: {nodeSelector: {kata: true}, tolerations: [{key: a, operator: Exists}]}"
	stream, err := importer.Convert(importer.Options{}, importer.Input{Content: []byte(`
{apiVersion: node.k8s.io/v1alpha1, kind: RuntimeClass, metadata: {name: a, labels: {x: y}, uid: u}, spec: {runtimeHandler: kata, ` + rest + `}}
---
{apiVersion: node.k8s.io/v1beta1, kind: RuntimeClass, metadata: {name: b}, handler: kata, ` + rest + `}
---
{apiVersion: v1, kind: List, items: [{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: c}, handler: kata, ` + rest + `}]}
`)})
	if err != nil || len(stream.Documents) != 3 {
		t.Fatalf("got %+v, %v", stream, err)
	}
	for _, d := range stream.Documents {
		same(t, d.Spec, fixture.YAML(`{handler: kata, overhead: {podFixed: {cpu: "1"}},
			scheduling: {nodeSelector: {kata: "true"}, tolerations: [{key: a, operator: Exists}]}}`))
		same(t, want(new(fixture.Cluster).Snapshot(), string(d.Spec)).Creates[0].Body.At("apiVersion").Text(), "node.k8s.io/v1")
	}
	contains(t, strings.Join(stream.Notes, "\n"), "RuntimeClass/a: converted from node.k8s.io/v1alpha1", "scheduling: metadata.labels.",
		"RuntimeClass/b: converted from node.k8s.io/v1beta1", "written as node.k8s.io/v1", "RuntimeClass/c: read from")
}

func TestManifestsThatCannotBeRead(t *testing.T) {
	for manifest, message := range map[string]string{
		"apiVersion: node.k8s.io/v2, kind: RuntimeClass, metadata: {name: a}":                      "use v1, v1beta1 or v1alpha1",
		"apiVersion: node.k8s.io/v1, kind: Node, metadata: {name: a}":                              "write kind: RuntimeClass",
		"apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: a":                               "metadata.name is missing",
		"apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: a}, handlr: a":           "did you mean handler?",
		"apiVersion: node.k8s.io/v1alpha1, kind: RuntimeClass, metadata: {name: a}, handler: kata": "unknown field handler",
	} {
		_, err := importer.Convert(importer.Options{}, importer.Input{Content: []byte("{" + manifest + "}")})
		if err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: got %v, want %q", manifest, err, message)
		}
	}
}

func TestDocumentsThatAreRefused(t *testing.T) {
	for members, message := range map[string]string{
		`overhead: {podFixed: {cpu: "1e-999999999"}}`:                     "out of range",
		"remove: [handler]":                                               "cannot be removed",
		"remove: [overhead.cpu]":                                          "Write overhead.podFixed.RESOURCE",
		"overhead: {podFixed: {cpu: 1}}, remove: [overhead.podFixed.cpu]": "named twice",
	} {
		desired := want(new(fixture.Cluster).Snapshot(), "{handler: kata, "+members+"}")
		if len(desired.Fields) > 0 || len(desired.Findings) != 1 {
			t.Fatalf("%s: got %+v", members, desired)
		}
		contains(t, desired.Findings[0].Message, message)
	}
}

func TestAnEditedClassCountsInAPoolPreview(t *testing.T) {
	var c fixture.Cluster
	c.Add(kata(""))
	c.Add(workload("Deployment", "big", "3700m", ""))
	c.Pool("default", fixture.Requirements(fixture.In("node.kubernetes.io/instance-type", "m-4")))
	c.Node(fixture.Node{Name: "n1"}, running("big", "big-1", "3700m", ""))

	for patch, reason := range map[string]string{
		"overhead: {podFixed: {cpu: 200m}}":           "",
		"overhead: {podFixed: {cpu: 250m}}":           "no instance type large enough",
		"scheduling: {nodeSelector: {runtime: kata}}": "does not offer runtime=kata",
	} {
		before := fixture.Edit(c.Snapshot(), snapshot.RuntimeClassKind, "kata", patch)
		after := fixture.Edit(before, snapshot.PoolKind, "default", "spec: {template: {metadata: {labels: {team: data}}}}")
		impact, _ := pool.Kind{}.Assess(before, after, fixture.Now)
		same(t, impact.NodesReplaced, []string{"n1"})
		if reason == "" {
			same(t, impact.Pods, nil)
			continue
		}
		same(t, impact.PodsStranded, []string{"default/big-1"})
		contains(t, impact.Pods[0].Reason, reason)
	}
}

func TestTheManualsExampleIsValid(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join("..", "..", "..", "docs", "runtime-classes.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(manual), "```yaml")
	example, _, _ = strings.Cut(example, "```")
	documents, err := document.Parse([]byte(example))
	if err != nil {
		t.Fatal(err)
	}
	same(t, want(new(fixture.Cluster).Snapshot(), string(documents[0].Spec)).Findings, nil)
}
