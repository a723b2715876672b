package store

import (
	"context"
	"fmt"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
)

func revisionColumns(r *document.Revision) []any {
	return []any{&r.Kind, &r.Name, &r.Number, &r.Change, &r.Spec}
}

// LatestRevision has the number 0 for a document that never existed.
func (r Reader) LatestRevision(ctx context.Context, ref document.Ref) (document.Revision, error) {
	return one(ctx, r, revisionColumns, `SELECT kind, name, revision, change, spec FROM revisions
		WHERE kind = ? AND name = ? ORDER BY revision DESC LIMIT 1`, ref.Kind, ref.Name)
}

// AddRevision does nothing if the revision is there already, as it is after a change's first cluster.
func (t Tx) AddRevision(ctx context.Context, r document.Revision) error {
	*t.added = append(*t.added, r)
	return t.exec(ctx, `INSERT INTO revisions VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`, r.Kind, r.Name, r.Number, r.Change, r.Spec)
}

// Holdings lists the revisions that a cluster has.
func (r Reader) Holdings(ctx context.Context, cluster string) ([]document.Revision, error) {
	return all(ctx, r, revisionColumns, `SELECT kind, name, revision, change, spec
		FROM holdings JOIN revisions USING (kind, name, revision) WHERE cluster = ? ORDER BY kind, name`, cluster)
}

// Holding is a revision that a cluster has.
type Holding struct {
	document.Revision
	Cluster string
}

// TemporaryHoldings lists the revisions with an end that any cluster has, served or not.
func (r Reader) TemporaryHoldings(ctx context.Context) ([]Holding, error) {
	return all(ctx, r, func(h *Holding) []any { return append(revisionColumns(&h.Revision), &h.Cluster) }, `SELECT kind, name, revision, change, spec, cluster
		FROM holdings JOIN revisions USING (kind, name, revision) WHERE spec != '' AND spec ->> 'expires' IS NOT NULL ORDER BY kind, name, cluster`)
}

// Hold records that a cluster has a revision.
func (t Tx) Hold(ctx context.Context, cluster string, r document.Revision) error {
	return t.exec(ctx, `INSERT OR REPLACE INTO holdings VALUES (?, ?, ?, ?)`, cluster, r.Kind, r.Name, r.Number)
}

// Release records that a cluster has no revision of a document.
func (t Tx) Release(ctx context.Context, cluster string, ref document.Ref) error {
	return t.exec(ctx, `DELETE FROM holdings WHERE cluster = ? AND kind = ? AND name = ?`, cluster, ref.Kind, ref.Name)
}

// Ledgers returns what Berth has set on a cluster's objects.
func (r Reader) Ledgers(ctx context.Context, cluster string) (map[plan.ObjectRef]plan.Ledger, error) {
	ledgers := map[plan.ObjectRef]plan.Ledger{}
	err := each(ctx, r, column[tree.Value], func(body tree.Value) error {
		ledger, err := tree.As[plan.Ledger](body)
		ledgers[ledger.Object] = ledger
		return err
	}, `SELECT body FROM ledgers WHERE cluster = ?`, cluster)
	if err != nil {
		return nil, fmt.Errorf("read the ledgers of %s: %w", cluster, err)
	}
	return ledgers, nil
}

// PutLedger replaces an object's ledger. An empty one is removed.
func (t Tx) PutLedger(ctx context.Context, cluster string, ledger plan.Ledger) error {
	if len(ledger.Fields) == 0 {
		return t.exec(ctx, `DELETE FROM ledgers WHERE cluster = ? AND object = ?`, cluster, ledger.Object.String())
	}
	return t.exec(ctx, `INSERT OR REPLACE INTO ledgers VALUES (?, ?, ?)`, cluster, ledger.Object.String(), tree.Of(ledger))
}

// LatestRevisions returns that of every document, removed ones included.
func (r Reader) LatestRevisions(ctx context.Context) ([]document.Revision, error) {
	// SQLite takes the other columns from the row that has the maximum.
	return all(ctx, r, revisionColumns, `SELECT kind, name, max(revision), change, spec FROM revisions GROUP BY kind, name ORDER BY kind, name`)
}

// Revisions returns all of a document's, the latest first.
func (r Reader) Revisions(ctx context.Context, ref document.Ref) ([]document.Revision, error) {
	return all(ctx, r, revisionColumns, `SELECT kind, name, revision, change, spec FROM revisions
		WHERE kind = ? AND name = ? ORDER BY revision DESC`, ref.Kind, ref.Name)
}
