package store

import (
	"context"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
)

// Baseline is an object as history last has it.
type Baseline struct {
	Object  plan.ObjectRef
	UID     string
	Content tree.Value
	Change  int64 // that left it so; 0 if it was first seen so
}

// Baselines returns those of a cluster.
func (r Reader) Baselines(ctx context.Context, cluster string) (map[plan.ObjectRef]Baseline, error) {
	type row struct {
		Baseline
		ref tree.Value
	}
	baselines := map[plan.ObjectRef]Baseline{}
	err := each(ctx, r, func(b *row) []any { return []any{&b.ref, &b.UID, &b.Content, &b.Change} }, func(b row) (err error) {
		b.Object, err = tree.As[plan.ObjectRef](b.ref)
		baselines[b.Object] = b.Baseline
		return err
	}, `SELECT ref, uid, content, change FROM baselines WHERE cluster = ?`, cluster)
	return baselines, err
}

// PutBaseline replaces one. Without content, it is removed.
func (t Tx) PutBaseline(ctx context.Context, cluster string, b Baseline) error {
	if b.Content == tree.Absent {
		return t.exec(ctx, `DELETE FROM baselines WHERE cluster = ? AND object = ?`, cluster, b.Object.String())
	}
	return t.exec(ctx, `INSERT OR REPLACE INTO baselines VALUES (?, ?, ?, ?, ?, ?)`, cluster, b.Object.String(), tree.Of(b.Object), b.UID, b.Content, b.Change)
}

// Coverage is when Berth first and last saw a cluster, in Unix seconds. Both are 0 if it never has.
type Coverage struct{ First, Last int64 }

// Coverage returns a cluster's.
func (r Reader) Coverage(ctx context.Context, cluster string) (Coverage, error) {
	return one(ctx, r, func(c *Coverage) []any { return []any{&c.First, &c.Last} }, `SELECT first, last FROM coverage WHERE cluster = ?`, cluster)
}

// Saw extends a cluster's coverage.
func (t Tx) Saw(ctx context.Context, cluster string, at int64) error {
	return t.exec(ctx, `INSERT INTO coverage VALUES (?1, ?2, ?2) ON CONFLICT DO UPDATE SET last = ?2`, cluster, at)
}
