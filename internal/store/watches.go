package store

import (
	"context"

	"github.com/berth-dev/berth/internal/tree"
)

// Watch is a change that is still under way in a cluster.
type Watch struct {
	Change  int64
	Cluster string
	// Settled is false while it is not known whether the write happened.
	Settled bool
	Rollout tree.Value
}

// Watches lists them, oldest first.
func (r Reader) Watches(ctx context.Context) ([]Watch, error) {
	return all(ctx, r, func(w *Watch) []any { return []any{&w.Change, &w.Cluster, &w.Settled, &w.Rollout} },
		`SELECT change, cluster, settled, rollout FROM watches ORDER BY change, cluster`)
}

// PutWatch adds or replaces one.
func (t Tx) PutWatch(ctx context.Context, w Watch) error {
	return t.exec(ctx, `INSERT OR REPLACE INTO watches VALUES (?, ?, ?, ?)`, w.Change, w.Cluster, w.Settled, w.Rollout)
}

// EndWatch removes one.
func (t Tx) EndWatch(ctx context.Context, change int64, cluster string) error {
	return t.exec(ctx, `DELETE FROM watches WHERE change = ? AND cluster = ?`, change, cluster)
}
