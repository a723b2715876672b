package history

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Holdings returns a cluster's documents, and the fields that they have set.
func (l *Log) Holdings(ctx context.Context, cluster string) (h planner.Holdings, err error) {
	h.Documents, err = l.Store.Holdings(ctx, cluster)
	if err != nil {
		return planner.Holdings{}, err
	}
	h.Ledgers, err = l.Store.Ledgers(ctx, cluster)
	return h, err
}

// Revisions lists a document's, the latest first.
func (l *Log) Revisions(ctx context.Context, ref document.Ref) ([]document.Revision, error) {
	return l.Store.Revisions(ctx, ref)
}

// Recall returns a change as a plan needs it.
func (l *Log) Recall(ctx context.Context, id int64) (planner.Past, error) {
	c, err := ReadChange(ctx, l.Store.Reader, id)
	return c.Past(), err
}

// Past is the change as a plan needs it.
func (c Change) Past() planner.Past {
	past := planner.Past{ID: c.ID, Reverts: c.Reverts, Actor: c.Actor, Documents: c.Documents, Steps: c.Steps, Undecided: c.Undecided()}
	past.Written = lists.Pick(c.Targets, func(t Target) (string, bool) { return t.Cluster, len(t.Written) > 0 })
	return past
}

// LatestRevision has an Absent spec if the document does not exist.
func (l *Log) LatestRevision(ctx context.Context, ref document.Ref) (document.Revision, error) {
	return l.Store.LatestRevision(ctx, ref)
}

// Pending lists the differences in a cluster, but for those that a change under way is about to close.
func (l *Log) Pending(ctx context.Context, cluster *snapshot.Snapshot) (pending []planner.Difference, err error) {
	latest, err := l.Store.LatestRevisions(ctx)
	open, openErr := ReadOpen(ctx, l.Store.Reader)
	held, heldErr := l.Store.Holdings(ctx, cluster.Cluster)
	if err := cmp.Or(err, openErr, heldErr); err != nil {
		return nil, err
	}
	for _, revision := range latest {
		coming := slices.ContainsFunc(open, func(c Change) bool {
			return c.Stage.Open() && c.ID == revision.Change && c.In(cluster.Cluster).Cluster != ""
		})
		coming = coming || Awaits(open, cluster.Cluster, revision)
		if why := planner.Differs(revision, held, cluster); why != "" && !coming && cluster.Settings.Mode != snapshot.Observe {
			pending = append(pending, planner.Difference{Cluster: cluster.Cluster, Document: revision.Ref, Why: why})
		}
	}
	return pending, nil
}

// Awaits reports whether an exported change to a document is on its way to a cluster.
func Awaits(open []Change, cluster string, revision document.Revision) bool {
	return slices.ContainsFunc(open, func(c Change) bool { return c.In(cluster).Awaited() && c.HasEdit(revision.Ref) })
}
