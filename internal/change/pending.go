package change

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
)

// Difference is a document that a cluster should have and has not, or the reverse. Berth never closes one unasked.
type Difference struct {
	Cluster  string       `json:"cluster"`
	Document document.Ref `json:"document"`
	Why      string       `json:"why"`
}

// Pending lists the differences in some clusters, but for those that a change under way is about to close.
func (s *Service) Pending(ctx context.Context, clusters ...*snapshot.Snapshot) (pending []Difference, err error) {
	latest, err := s.store.LatestRevisions(ctx)
	if err != nil {
		return nil, err
	}
	open, err := readOpen(ctx, s.store.Reader)
	if err != nil {
		return nil, err
	}
	for _, cluster := range clusters {
		held, err := s.store.Holdings(ctx, cluster.Cluster)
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

func differs(latest store.Revision, held []store.Revision, cluster *snapshot.Snapshot) string {
	has, against := revisionOf(held, latest.Ref), objections(latest.Spec, cluster)
	switch {
	case len(against) > 0 && has.Spec != tree.Absent:
		return "The cluster has it, and no longer should: " + strings.Join(against, "; ") + "."
	case len(against) > 0 || has.Spec == latest.Spec:
		return ""
	case has.Spec == tree.Absent:
		return "The cluster matches it, and does not have it yet."
	default:
		return fmt.Sprintf("The cluster has revision %d, and the latest is %d.", has.Number, latest.Number)
	}
}

// revisionOf has an Absent spec if the document is not among the revisions.
func revisionOf(revisions []store.Revision, ref document.Ref) store.Revision {
	if i := slices.IndexFunc(revisions, func(r store.Revision) bool { return r.Ref == ref }); i >= 0 {
		return revisions[i]
	}
	return store.Revision{Ref: ref}
}
