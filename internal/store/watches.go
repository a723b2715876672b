package store

import (
	"context"
	"math"

	"github.com/berth-dev/berth/internal/document/tree"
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
	return r.WatchesOf(ctx, 1, math.MaxInt64)
}

// WatchesOf lists those of the changes first to last.
func (r Reader) WatchesOf(ctx context.Context, first, last int64) ([]Watch, error) {
	return all(ctx, r, func(w *Watch) []any { return []any{&w.Change, &w.Cluster, &w.Settled, &w.Rollout} },
		`SELECT change, cluster, settled, rollout FROM watches WHERE change BETWEEN ? AND ? ORDER BY change, cluster`, first, last)
}

// PutWatch adds or replaces one.
func (t Tx) PutWatch(ctx context.Context, w Watch) error {
	return t.exec(ctx, `INSERT OR REPLACE INTO watches VALUES (?, ?, ?, ?)`, w.Change, w.Cluster, w.Settled, w.Rollout)
}

// EndWatch removes one.
func (t Tx) EndWatch(ctx context.Context, change int64, cluster string) error {
	return t.exec(ctx, `DELETE FROM watches WHERE change = ? AND cluster = ?`, change, cluster)
}

// OpenChanges lists the changes that have writes to come, oldest first.
func (r Reader) OpenChanges(ctx context.Context) ([]int64, error) {
	return all(ctx, r, column[int64], `SELECT change FROM open_changes ORDER BY change`)
}

// SetOpen adds a change to those, or takes it out.
func (t Tx) SetOpen(ctx context.Context, change int64, open bool) error {
	if open {
		return t.exec(ctx, `INSERT OR IGNORE INTO open_changes VALUES (?)`, change)
	}
	return t.exec(ctx, `DELETE FROM open_changes WHERE change = ?`, change)
}
