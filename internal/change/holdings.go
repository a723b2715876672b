package change

import (
	"context"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
)

// Holdings is what Berth has put in a cluster.
type Holdings struct {
	Documents []store.Revision
	Ledgers   map[plan.ObjectRef]plan.Ledger
}

// Holdings returns a cluster's documents, and the fields that they have set.
func (s *Service) Holdings(ctx context.Context, cluster string) (h Holdings, err error) {
	h.Documents, err = s.store.Holdings(ctx, cluster)
	if err != nil {
		return Holdings{}, err
	}
	h.Ledgers, err = s.store.Ledgers(ctx, cluster)
	return h, err
}

// Has reports whether the cluster has a document.
func (h Holdings) Has(ref document.Ref) bool {
	return slices.ContainsFunc(h.Documents, func(r store.Revision) bool { return r.Ref == ref })
}

// OfKind lists the cluster's documents of one kind.
func (h Holdings) OfKind(kind string) []store.Revision {
	return slices.DeleteFunc(slices.Clone(h.Documents), func(r store.Revision) bool { return r.Kind != kind })
}

// Document returns a document's latest revision. Its spec is Absent if it does not exist.
func (s *Service) Document(ctx context.Context, ref document.Ref) (store.Revision, error) {
	return s.store.LatestRevision(ctx, ref)
}
