package planner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Records is what Berth remembers of earlier changes.
type Records interface {
	// LatestRevision has an Absent spec for a document that does not exist. Revisions has the latest first.
	LatestRevision(context.Context, document.Ref) (document.Revision, error)
	Revisions(context.Context, document.Ref) ([]document.Revision, error)
	Holdings(ctx context.Context, cluster string) (Holdings, error)
	Recall(ctx context.Context, change int64) (Past, error)
	// Pending lists the differences in a cluster, but for those that a change under way is about to close.
	Pending(context.Context, *snapshot.Snapshot) ([]Difference, error)
	// Drains are how long the latest of a cluster's nodes took to go.
	Drains(ctx context.Context, cluster string) ([]time.Duration, error)
}

// Past is an earlier change. Its zero value is none.
type Past struct {
	ID, Reverts int64
	Actor       string
	Documents   plan.Edits
	Steps       map[string][]Step // by cluster
	// Written are the clusters that it has reached, and Undecided those of which that is not known yet.
	Written, Undecided []string
}

// step is zero if the change has none for the object.
func (c Past) step(cluster string, ref plan.ObjectRef) Step {
	return lists.Find(c.Steps[cluster], func(s Step) bool { return s.Ledger.Object == ref })
}

// Difference is a document that a cluster should have and has not, or the reverse. Berth never closes one unasked.
type Difference struct {
	Cluster  string       `json:"cluster"`
	Document document.Ref `json:"document"`
	Why      string       `json:"why"`
}

// Differs says why a cluster that holds some revisions does not match a document's latest. It is empty if it does.
func Differs(latest document.Revision, held []document.Revision, cluster *snapshot.Snapshot) string {
	has, against := RevisionOf(held, latest.Ref), Objections(latest.Spec, cluster)
	switch {
	case len(against) > 0 && has.Spec != tree.Absent:
		return "The cluster still has it, but no longer matches it: " + strings.Join(against, "; ") + "."
	case len(against) > 0 || has.Spec == latest.Spec:
		return ""
	case has.Spec == tree.Absent:
		return "The cluster matches it, and does not have it yet."
	default:
		return fmt.Sprintf("The cluster has revision %d, and the latest is %d.", has.Number, latest.Number)
	}
}

// RevisionOf has an Absent spec if the document is not among the revisions.
func RevisionOf(revisions []document.Revision, ref document.Ref) document.Revision {
	return cmp.Or(lists.Find(revisions, func(r document.Revision) bool { return r.Ref == ref }), document.Revision{Ref: ref})
}

// Holdings is what Berth has put in a cluster.
type Holdings struct {
	Documents []document.Revision
	Ledgers   map[plan.ObjectRef]plan.Ledger
}

// Has reports whether the cluster has a document.
func (h Holdings) Has(ref document.Ref) bool {
	return slices.ContainsFunc(h.Documents, func(r document.Revision) bool { return r.Ref == ref })
}

// OfKind lists the cluster's documents of one kind.
func (h Holdings) OfKind(kind string) []document.Revision {
	return lists.Filter(h.Documents, func(r document.Revision) bool { return r.Kind == kind })
}
