package store

import "context"

// Replicas counts a workload's pods.
type Replicas struct{ Wanted, Ready, Pending int32 }

// ReplicasAt holds from its Time until the next of its Workload.
type ReplicasAt struct {
	Workload string
	Time     int64
	Replicas
}

func replicasColumns(r *ReplicasAt) []any {
	return []any{&r.Workload, &r.Time, &r.Wanted, &r.Ready, &r.Pending}
}

// PutReplicas adds or replaces one.
func (t Tx) PutReplicas(ctx context.Context, cluster string, r ReplicasAt) error {
	return t.into(ctx, Series{cluster, r.Workload}, `INSERT OR REPLACE INTO replicas VALUES (`+seriesID+`, ?3, ?4, ?5, ?6)`, r.Time, r.Wanted, r.Ready, r.Pending)
}

// LatestReplicas has the last of each of a cluster's workloads.
func (r Reader) LatestReplicas(ctx context.Context, cluster string) ([]ReplicasAt, error) {
	return all(ctx, r, replicasColumns, `SELECT subject, time, wanted, ready, pending FROM series AS s CROSS JOIN replicas ON series = id
		WHERE cluster = ? AND time = (SELECT max(time) FROM replicas WHERE series = s.id)`, cluster)
}

// ReplicasDuring lists those that hold at some time in a span, the oldest first.
func (r Reader) ReplicasDuring(ctx context.Context, series Series, span Span) ([]ReplicasAt, error) {
	return all(ctx, r, replicasColumns, `SELECT ?2, time, wanted, ready, pending FROM replicas WHERE series = `+seriesID+` AND time < ?4
		AND time >= coalesce((SELECT max(time) FROM replicas WHERE series = `+seriesID+` AND time <= ?3), 0) ORDER BY time`,
		series.Cluster, series.Subject, span.From, span.To)
}

// ThinReplicas keeps, of each step of a span, a workload's last and the one with its most Pending pods.
func (t Tx) ThinReplicas(ctx context.Context, span Span) error {
	return t.exec(ctx, `DELETE FROM replicas WHERE (series, time) IN (SELECT series, time FROM (
		SELECT series, time, pending, row_number() OVER (step ORDER BY time DESC) AS age, row_number() OVER (step ORDER BY pending DESC, time DESC) AS rank
		FROM replicas WHERE time >= ? AND time < ? WINDOW step AS (PARTITION BY series, time / ?)
	) WHERE age > 1 AND rank > 1)`, span.From, span.To, span.Step)
}

// PruneReplicas forgets what no longer held at a time, or at a later one if more than so many rows would be left.
func (t Tx) PruneReplicas(ctx context.Context, before int64, most int) error {
	full, err := one(ctx, t.Reader, column[int64], `SELECT time FROM replicas ORDER BY time DESC LIMIT 1 OFFSET ?`, most)
	if err != nil {
		return err
	}
	return t.exec(ctx, `DELETE FROM replicas AS r WHERE time < ?1
		AND (wanted + ready + pending = 0 OR EXISTS (SELECT 1 FROM replicas WHERE series = r.series AND time > r.time AND time <= ?1))`, max(before, full))
}
