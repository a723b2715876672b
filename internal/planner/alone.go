package planner

import (
	"context"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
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
func (NoRecords) Pending(context.Context, ...*snapshot.Snapshot) ([]Difference, error) {
	return nil, nil
}

func (p *Planner) alone() bool { return p.Records == NoRecords{} }

// assumesMatch holds for an assignment that cannot be tried, since only a server or a Cluster document has a cluster's labels.
func (p *Planner) assumesMatch(edit plan.Edit, cluster *snapshot.Snapshot) bool {
	return p.alone() && document.TargetOf(edit.Spec).Assignment != nil && len(cluster.Settings.Labels)+len(cluster.Settings.Taints) == 0
}

// noteNoRecords is for documents alone. A manifest is compared with the cluster, and needs no ledger.
func (t *clusterPlan) noteNoRecords() {
	if !t.alone() || !t.needsCluster() {
		return
	}
	f := t.target.Findings.Add(plan.Info, "no-ledger", "Without a server there is no ledger, so each document is planned as if it were the first. "+
		"What an earlier revision set is not taken back, and other documents, freezes and the cluster's settings in Berth are not seen.")
	for _, edit := range t.edits {
		if t.assumesMatch(edit, t.before) {
			f.Details = append(f.Details, edit.Ref.String()+" is taken to select this cluster. To have that checked, add its Cluster document.")
		}
	}
}
