package store

import "context"

// PutDrain keeps the state of a node's drain, as JSON.
func (t Tx) PutDrain(ctx context.Context, cluster, node, state string) error {
	return t.exec(ctx, `INSERT OR REPLACE INTO drains VALUES (?, ?, ?)`, cluster, node, state)
}

// DeleteDrain forgets one that has ended or was called off.
func (t Tx) DeleteDrain(ctx context.Context, cluster, node string) error {
	return t.exec(ctx, `DELETE FROM drains WHERE cluster = ? AND node = ?`, cluster, node)
}

// Drains lists the states of those under way in a cluster.
func (r Reader) Drains(ctx context.Context, cluster string) ([]string, error) {
	return all(ctx, r, column[string], `SELECT state FROM drains WHERE cluster = ? ORDER BY node`, cluster)
}
