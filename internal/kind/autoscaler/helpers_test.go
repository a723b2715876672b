package autoscaler_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
)

type pod = fixture.Pod

// scene is a cluster with a roomy node outside any group, and the ReplicaSet that a fixture's pods belong to.
func scene() *fixture.Cluster {
	var c fixture.Cluster
	c.Add(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {namespace: default, name: web-h1}, spec: {replicas: 1}}`)
	c.Add(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {namespace: kube-system, name: web-h1}, spec: {replicas: 1}}`)
	c.GroupNode("roomy", "", 64)
	return &c
}

// running is a scene with the autoscaler in a Deployment.
func running(tag string, flags ...string) *fixture.Cluster {
	c := scene()
	c.Add(fixture.Autoscaler("cluster-autoscaler:"+tag, append([]string{"./cluster-autoscaler"}, flags...), nil))
	return c
}

// onAKS is the snapshot of a cluster whose autoscaler Azure runs.
func onAKS(c *fixture.Cluster, version, profile string) *snapshot.Snapshot {
	body := fixture.Patch(tree.Member("spec", "autoScalerProfile").Set(`{"kind":"ManagedCluster"}`, autoscaler.AKSDefaults()),
		"spec: {autoScalerProfile: {"+profile+"}}",
		"status: {version: "+version+", pools: [{name: general, enableAutoScaling: true, minCount: 0}, {name: fixed}]}")
	s := c.Snapshot()
	s.Managed = snapshot.Managed{ID: "/id/prod", Body: &body}
	return s
}

// outcome is what a profile does to a cluster, worked out as a plan does, less the API server.
type outcome struct {
	plan.Impact
	findings plan.Findings
	changes  []plan.Change
	after    autoscaler.Target
}

func apply(t *testing.T, before *snapshot.Snapshot, settings string) outcome {
	t.Helper()
	desired := autoscaler.Kind{}.Want(fixture.YAML("settings: {"+settings+"}"), before, fixture.Now)
	if len(desired.Findings) > 0 {
		return outcome{findings: desired.Findings}
	}
	target, _ := autoscaler.Find(before, "")
	body := target.Body
	for _, fieldEdit := range desired.Fields {
		value, err := fieldEdit.Derive(fieldEdit.Field.Get(body))
		same(t, err, nil)
		body = fieldEdit.Field.Set(body, value)
	}
	after, err := before.With(body)
	same(t, err, nil)
	o := outcome{changes: plan.Changes(target.Ref, target.Body, body)}
	o.Impact, o.findings = autoscaler.Kind{}.Assess(before, after, fixture.Now)
	o.after, _ = autoscaler.Find(after, "")
	return o
}

func (o outcome) verdict(node string) plan.NodeVerdict {
	for _, v := range o.ScaleDown.Nodes {
		if v.Name == node {
			return v
		}
	}
	return plan.NodeVerdict{}
}

func (o outcome) is(t *testing.T, node string, want plan.Outcome, saying ...string) {
	t.Helper()
	if v := o.verdict(node); v.After != want {
		t.Errorf("%s: got %+v, want %s", node, v, want)
	}
	contains(t, o.verdict(node).Reason, saying...)
}

func (o outcome) finds(t *testing.T, code string, parts ...string) {
	t.Helper()
	var text string
	for _, f := range o.findings {
		if f.Code == code {
			text += fmt.Sprintln(f.Severity, f.Message, f.Details)
		}
	}
	contains(t, text, append(parts, " ")...)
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

func key(name string) autoscaler.Key {
	for _, k := range autoscaler.Keys {
		if k.Name == name {
			return k
		}
	}
	panic(name)
}

func configMap(name, key, text string) string {
	return fmt.Sprintf(`{kind: ConfigMap, metadata: {namespace: kube-system, name: %s}, data: {%s: %q}}`, name, key, text)
}
