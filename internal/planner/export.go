package planner

import (
	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
)

// export writes an object's change in each form that someone might keep it in.
func (t *clusterPlan) export(ref plan.ObjectRef, live, desired tree.Value) {
	add := func(format plan.Format, text string) {
		t.target.Exports = append(t.target.Exports, plan.NewExport(ref, format, text))
	}
	if ref.APIVersion != "" {
		add(plan.FullManifest, gitops.YAML(gitops.Clean(desired)))
	}
	if ref.APIVersion != "" && live != tree.Absent {
		add(plan.KustomizePatch, gitops.YAML(gitops.Patch(live, desired)))
	}
	for _, kind := range t.Kinds {
		if exporter, ok := kind.(plan.Exporter); ok {
			t.target.Exports = append(t.target.Exports, exporter.Export(ref, live, desired)...)
		}
	}
	if t.before.Health.File != "" && live != tree.Absent {
		t.dropPartialExports(ref)
	}
}
