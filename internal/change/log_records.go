package change

import (
	"context"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Holdings returns a cluster's documents, and the fields that they have set.
func (l *Log) Holdings(ctx context.Context, cluster string) (h Holdings, err error) {
	h.Documents, err = l.Store.Holdings(ctx, cluster)
	if err != nil {
		return Holdings{}, err
	}
	h.Ledgers, err = l.Store.Ledgers(ctx, cluster)
	return h, err
}

// Revisions lists a document's, the latest first.
func (l *Log) Revisions(ctx context.Context, ref document.Ref) ([]document.Revision, error) {
	return l.Store.Revisions(ctx, ref)
}

// Recall returns a change as a plan needs it.
func (l *Log) Recall(ctx context.Context, id int64) (Past, error) {
	c, err := readChange(ctx, l.Store.Reader, id)
	return c.Past(), err
}

// Past is the change as a plan needs it.
func (c Change) Past() Past {
	past := Past{ID: c.ID, Reverts: c.Reverts, Actor: c.Actor, Documents: c.Documents, Steps: c.steps, Undecided: c.undecided()}
	for _, t := range c.Targets {
		if len(t.Written) > 0 {
			past.Written = append(past.Written, t.Cluster)
		}
	}
	return past
}

// LatestRevision has an Absent spec if the document does not exist.
func (l *Log) LatestRevision(ctx context.Context, ref document.Ref) (document.Revision, error) {
	return l.Store.LatestRevision(ctx, ref)
}

// Pending lists the differences in some clusters, but for those that a change under way is about to close.
func (l *Log) Pending(ctx context.Context, clusters ...*snapshot.Snapshot) (pending []Difference, err error) {
	latest, err := l.Store.LatestRevisions(ctx)
	if err != nil {
		return nil, err
	}
	open, err := readOpen(ctx, l.Store.Reader)
	if err != nil {
		return nil, err
	}
	for _, cluster := range clusters {
		held, err := l.Store.Holdings(ctx, cluster.Cluster)
		if err != nil {
			return nil, err
		}
		for _, revision := range latest {
			coming := slices.ContainsFunc(open, func(c Change) bool {
				return c.Stage.Open() && c.ID == revision.Change && c.target(cluster.Cluster).Cluster != ""
			})
			coming = coming || awaits(open, cluster.Cluster, revision)
			if why := differs(revision, held, cluster); why != "" && !coming && cluster.Settings.Mode != snapshot.Observe {
				pending = append(pending, Difference{Cluster: cluster.Cluster, Document: revision.Ref, Why: why})
			}
		}
	}
	return pending, nil
}

// awaits reports whether an exported change to a document is on its way to a cluster.
func awaits(open []Change, cluster string, revision document.Revision) bool {
	return slices.ContainsFunc(open, func(c Change) bool { return c.target(cluster).Awaited() && c.edits(revision.Ref) })
}
