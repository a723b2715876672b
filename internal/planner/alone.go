package planner

import (
	"context"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// NoRecords are those of a planner without a server: no document has been applied before.
type NoRecords struct{}

// LatestRevision implements Records.
func (NoRecords) LatestRevision(context.Context, document.Ref) (document.Revision, error) {
	return document.Revision{}, nil
}

// Revisions implements Records.
func (NoRecords) Revisions(context.Context, document.Ref) ([]document.Revision, error) {
	return nil, nil
}

// Holdings implements Records.
func (NoRecords) Holdings(context.Context, string) (Holdings, error) { return Holdings{}, nil }

// Recall implements Records.
func (NoRecords) Recall(context.Context, int64) (Past, error) { return Past{}, nil }

// Pending implements Records.
func (NoRecords) Pending(context.Context, *snapshot.Snapshot) ([]Difference, error) {
	return nil, nil
}

// Drains implements Records.
func (NoRecords) Drains(context.Context, string) ([]time.Duration, error) { return nil, nil }

// assumesMatch holds for an assignment that cannot be tried, since only a server or a Cluster document has a cluster's labels.
func (p *Planner) assumesMatch(edit plan.Edit, cluster *snapshot.Snapshot) bool {
	return p.Alone && document.TargetOf(edit.Spec).Assignment != nil && len(cluster.Settings.Labels)+len(cluster.Settings.Taints) == 0
}

// noteNoRecords is for documents alone. A manifest is compared with the cluster, and needs no ledger.
func (t *clusterPlan) noteNoRecords() {
	if !t.Alone || !t.needsCluster() {
		return
	}
	f := t.target.Findings.Add(plan.Info, "no-ledger", "Without a server there is no history, so each document is planned as if it were new. "+
		"The plan does not undo what an earlier revision set, and ignores other documents, freezes and the cluster's settings in Berth.")
	for _, edit := range t.edits {
		if t.assumesMatch(edit, t.before) {
			f.Details = append(f.Details, edit.String()+" is assumed to select this cluster. To check that, add its Cluster document.")
		}
	}
}

func (t *clusterPlan) noteMissingKinds() {
	if missing := t.before.Health.Unknowns(); len(missing) > 0 {
		t.target.Findings.Add(plan.Info, "missing-kinds", "The snapshot lacks %s that Berth reads. kubectl writes nothing for a kind that has no objects.",
			words.Count(len(missing), "kind")).Details = missing
	}
}

// read warns where a file cannot tell that an object does not exist, since taking it for new hides all that its change would do.
func (t *clusterPlan) read(ctx context.Context, ref plan.ObjectRef) (tree.Value, error) {
	live, err := t.source.Read(ctx, ref)
	if err == nil && slices.ContainsFunc(t.before.Health.Missing, func(m snapshot.Missing) bool { return m.Kind == ref.Kind }) {
		t.target.Findings.Add(plan.Warning, "taken-as-new",
			"%s, so Berth assumes that %s does not exist. If it does, this plan is wrong. Take a snapshot with `berth snapshot`.",
			t.before.Health.Lacks(ref.Resource), ref)
	}
	return live, err
}

// dropPartialExports keeps what a file has only in part, or as digests, from being committed over the real object.
func (t *clusterPlan) dropPartialExports(ref plan.ObjectRef) {
	t.target.Exports = slices.DeleteFunc(t.target.Exports, func(e plan.Export) bool {
		return e.Object == ref.String() && (e.Format == plan.FullManifest || e.Sensitive)
	})
	t.target.Findings.Add(plan.Info, CodePartialExport,
		"A snapshot may have only a part of %s, so it is not exported whole, or with hidden values. For that, use --context.", ref)
}

// noteUnattended takes back what other findings say that Berth will do later.
func (t *clusterPlan) noteUnattended() {
	if !t.Alone || len(t.target.Exports) == 0 {
		return
	}
	severity := plan.Info
	if t.needsUpkeep {
		severity = plan.Warning
	}
	t.target.Findings.Add(severity, "unattended", "No server follows this export. Nothing ends a temporary edit or a freeze, keeps a window at its local time, "+
		"or restores flags that crash-loop; commit that yourself.")
}
