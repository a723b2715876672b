package store

import (
	"cmp"
	"context"
	"math"
)

// Removal is a node that has gone. Its times are Unix seconds.
type Removal struct {
	ID                        int64
	Cluster, Node, Pool, Zone string
	Began, Gone               int64
	Cause, Detail             string
	Change                    int64
	// These are set where the time is only when Berth first noticed.
	BeganUnknown, GoneUnknown bool
}

// Tenant is a workload that had pods on a removed node.
type Tenant struct {
	Workload string
	Pods     int
}

// RemovalQuery selects a cluster's removals by all the filters that are set.
type RemovalQuery struct {
	Cluster, Node, Workload, Cause string
	// Pool points to "" for the nodes outside Karpenter.
	Pool *string
	// Before is an ID; 0 starts at the newest.
	Before int64
	Limit  int
}

// AddRemoval gives it the next ID.
func (t Tx) AddRemoval(ctx context.Context, r Removal, tenants []Tenant) error {
	id, err := one(ctx, t.Reader, column[int64], `INSERT INTO removals VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
		r.Cluster, r.Node, r.Pool, r.Zone, r.Began, r.Gone, r.Cause, r.Detail, r.Change, r.BeganUnknown, r.GoneUnknown)
	for i := 0; err == nil && i < len(tenants); i++ {
		err = t.exec(ctx, `INSERT INTO removal_workloads VALUES (?, ?, ?)`, id, tenants[i].Workload, tenants[i].Pods)
	}
	return err
}

// BlameRemoval names the change that caused one.
func (t Tx) BlameRemoval(ctx context.Context, id, change int64) error {
	return t.exec(ctx, `UPDATE removals SET change = ? WHERE id = ?`, change, id)
}

// UnblamedRemovals lists the ids and nodes of those of one cause that name no change, from a time on.
func (r Reader) UnblamedRemovals(ctx context.Context, cluster, cause string, since int64) ([]Removal, error) {
	return all(ctx, r, func(r *Removal) []any { return []any{&r.ID, &r.Node} },
		`SELECT id, node FROM removals WHERE gone >= ? AND +cluster = ? AND cause = ? AND change = 0`, since, cluster, cause)
}

// PruneRemovals forgets the nodes that went before a time.
func (t Tx) PruneRemovals(ctx context.Context, before int64) error {
	return t.exec(ctx, `DELETE FROM removals WHERE gone < ?`, before)
}

// Removals lists them, newest first.
func (r Reader) Removals(ctx context.Context, q RemovalQuery) ([]Removal, error) {
	from, id := `removals`, `id`
	where, args := `cluster = ?`, []any{q.Cluster}
	filter := func(column, value string) {
		where += ` AND ` + column + ` = ?`
		args = append(args, value)
	}
	if q.Workload != "" { // The workload's index has the order too.
		from, id = `removal_workloads CROSS JOIN removals ON id = removal`, `removal`
		filter(`workload`, q.Workload)
	}
	if q.Node != "" {
		filter(`node`, q.Node)
	}
	if q.Cause != "" {
		filter(`cause`, q.Cause)
	}
	if q.Pool != nil {
		filter(`pool`, *q.Pool)
	}
	query := `SELECT id, cluster, node, pool, zone, began, gone, cause, detail, change, began_unknown, gone_unknown
		FROM ` + from + ` WHERE ` + where + ` AND ` + id + ` < ? ORDER BY ` + id + ` DESC LIMIT ?`
	return all(ctx, r, func(r *Removal) []any {
		return []any{&r.ID, &r.Cluster, &r.Node, &r.Pool, &r.Zone, &r.Began, &r.Gone, &r.Cause, &r.Detail, &r.Change, &r.BeganUnknown, &r.GoneUnknown}
	}, query, append(args, cmp.Or(q.Before, math.MaxInt64), q.Limit)...)
}

// Tenants lists a removal's.
func (r Reader) Tenants(ctx context.Context, removal int64) ([]Tenant, error) {
	return all(ctx, r, func(t *Tenant) []any { return []any{&t.Workload, &t.Pods} },
		`SELECT workload, pods FROM removal_workloads WHERE removal = ? ORDER BY workload`, removal)
}
