package file_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	poolkind "github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/planner/manifest"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// written is the test cluster's one object of a kind as Git has it, with a patch.
func written(ref plan.ObjectRef, patch string) (object tree.Value) {
	for text := range strings.SplitSeq(everything().Manifest(), "---\n") {
		if candidate := tree.Value(strings.TrimSpace(text)); candidate.At("kind").Text() == ref.Kind {
			object = candidate
		}
	}
	return fixture.Patch(object, patch)
}

// outcome is what a plan makes of an edit. Only a digest is left out: the value that a hidden field had.
type outcome struct {
	Changes    []plan.Change
	Generation tree.Value
	Hash       bool
	Refused    fault.Code
}

func preview(t *testing.T, of planner.Source, ref plan.ObjectRef, edit func(live tree.Value) tree.Value) (o outcome) {
	live, err := of.Read(t.Context(), ref)
	Check(t, err)
	result, err := of.Preview(t.Context(), ref, live, edit(live))
	if err != nil {
		return outcome{Refused: fault.CodeOf(err)}
	}
	o.Changes = plan.Changes(ref, live, result)
	for i, change := range o.Changes {
		o.Changes[i].Before = change.Concealed().Before
	}
	if ref.Kind != runtimeClass.Kind { // The API server counts none for these.
		o.Generation = result.At("metadata", "generation")
	}
	if before, err := snapshot.DecodePool(live); err == nil {
		after, err := snapshot.DecodePool(result)
		Check(t, err)
		o.Hash = before.Hash() != after.Hash()
	}
	return o
}

func previewsAlike(t *testing.T, cluster, files planner.Source) {
	for _, c := range []struct {
		ref     plan.ObjectRef
		patch   string
		changes int
	}{
		{pool, "", 0}, {class, "", 0}, {scaler, "", 0}, {database, "", 0}, {runtimeClass, "", 0},
		{pool, "spec: {weight: 5, disruption: {budgets: null}}", 1},
		{pool, "spec: {template: {metadata: {annotations: {note: new}}}}", 1},
		{pool, "spec: {weight: 500}", -1},
		{pool, "spec: {wieght: 5}", -1},
		{pool, fixture.Budgets("{nodes: '1', schedule: '@daily'}"), -1},
		{pool, fixture.Class(provider.Azure, "default"), -1},
		{class, "spec: {userData: new}", 1},
		{scaler, "spec: {template: {spec: {containers: [" + strings.Replace(container, "--key=SECRET", "--key=new", 1) + "]}}}", 1},
		{scaler, "spec: {replicas: 2}", 1},
		{scaler, "spec: {replcas: 2}", -1},
		{database, "spec: {" + fixture.Component("replicas: 2", "env: [{name: A, value: SECRET}, {name: B, value: new}]") + "}", 2},
		{runtimeClass, "overhead: {podFixed: {cpu: '0.5'}}", 1},
		{refTo("NodePool", "", "new"), "metadata: {name: new}", 5},
	} {
		m := manifest.Manifest{Object: written(c.ref, c.patch)}
		for how, edit := range map[string]func(tree.Value) tree.Value{
			"a manifest": func(live tree.Value) tree.Value { return m.Over(live, tree.Absent) },
			"an edit":    func(live tree.Value) tree.Value { return fixture.Patch(live, c.patch) },
		} {
			if c.ref.Name == "new" {
				edit = func(tree.Value) tree.Value { return gitops.Clean(m.Object) }
			}
			want, got := preview(t, cluster, c.ref, edit), preview(t, files, c.ref, edit)
			if diff := cmp.Diff(want, got); diff != "" || (got.Refused != "") != (c.changes < 0) || c.ref.Name != "new" && len(got.Changes) != max(0, c.changes) {
				t.Errorf("%s of %s with %q gives %+v; -cluster +file:\n%s", how, c.ref, c.patch, got, diff)
			}
		}
	}
	scale := func(live tree.Value) tree.Value { return fixture.Patch(live, "spec: {replicas: 3}") }
	if want, got := preview(t, cluster, set, scale), preview(t, files, set, scale); !cmp.Equal(want, got) || len(got.Changes) != 1 {
		t.Errorf("scaling %s gives %+v, want %+v", set, got, want)
	}
}

func plansAlike(t *testing.T, cluster, files planner.Source) {
	kinds, now := []plan.Kind{poolkind.Kind{}, autoscaler.Kind{}, zone.Kind{}, runtimeclass.Kind{}}, time.Now()
	documentOf := func(kind, spec string) tree.Value {
		return fixture.YAML("{apiVersion: " + document.APIVersion + ", kind: " + kind + ", metadata: {name: kata}, spec: {" + spec + "}}")
	}
	for _, c := range []struct {
		input    tree.Value
		replaces int
	}{
		{documentOf("PoolOverride", "pool: default, labels: {team: data}"), 1},
		{documentOf("PoolOverride", "pool: default, limits: {cpu: 100}"), 0},
		{documentOf("AutoscalerProfile", "settings: {scan-interval: 30s, scale-down-utilization-threshold: '0.7'}"), 0},
		{documentOf("RuntimeClass", "overhead: {podFixed: {cpu: 500m}}"), 0},
		{documentOf("ZoneTemplates", "namespace: default, workload: StatefulSet/web, replicas: 3, availabilityZones: [a]"), 0},
		{documentOf("ZoneTemplates", "namespace: default, database: db, component: mysql, replicas: 2, "+
			"templates: [{name: c, replicas: 1, availabilityZone: a, env: [{name: ROLE, value: standby}]}]"), 0},
		{written(class, "spec: {userData: new}"), 1},
		{written(pool, "spec: {template: {metadata: {annotations: {note: new}}}}"), 1},
		{written(pool, "spec: {weight: 5}"), 0},
		{written(scaler, "spec: {replicas: 2}"), 0},
	} {
		var bundle manifest.Bundle
		Check(t, bundle.Add("input", []byte(c.input), kinds))
		planIn := func(source planner.Source) plan.Target {
			p := planner.Planner{Sources: []planner.Source{source}, Kinds: kinds, Records: planner.NoRecords{}, Now: func() time.Time { return now }}
			made, err := p.Plan(t.Context(), planner.Request{Put: bundle.Documents, Manifests: planner.Manifests{Next: bundle.Manifests}, Cluster: source.Name()})
			Check(t, err)
			target := made.Targets[0]
			target.Findings = slices.DeleteFunc(target.Findings, func(f plan.Finding) bool { return f.Severity == plan.Info })
			for i, change := range target.Changes {
				target.Changes[i].Before = change.Concealed().Before
			}
			return target
		}
		want, got := planIn(cluster), planIn(files)
		if diff := cmp.Diff(gitops.YAML(tree.Of(want)), gitops.YAML(tree.Of(got))); diff != "" {
			t.Errorf("%s: -cluster +file:\n%s", c.input, diff)
		}
		if len(got.Changes) == 0 || len(got.Findings.Of(plan.Error)) > 0 || len(got.Impact.NodesReplaced) != c.replaces {
			t.Errorf("%s gives %s", c.input, tree.Of(got))
		}
	}
}
