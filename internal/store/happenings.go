package store

import (
	"context"
	"strings"
)

// Happening is a launch, a failed one, or a change of replicas. One with the same Time, Kind and Subject replaces it.
type Happening struct {
	Time          int64
	Kind, Subject string
	Pools         []string
	Detail        string
}

// HappeningQuery selects a cluster's. With a Workload, it finds those whose subject that is, and the pools' of the kind PoolKind.
type HappeningQuery struct {
	Cluster string
	Span
	// Pools and Kind, if set, narrow it.
	Pools              []string
	Kind               string
	Workload, PoolKind string
}

// Tally counts what happened in one step.
type Tally struct {
	Time int64
	// Sort is a happening's kind, or a removal's cause.
	Sort  string
	Count int
}

func tallyColumns(t *Tally) []any { return []any{&t.Time, &t.Sort, &t.Count} }

func spaced(names []string) string { return " " + strings.Join(names, " ") + " " }

// PutHappening adds or replaces one.
func (t Tx) PutHappening(ctx context.Context, cluster string, h Happening) error {
	return t.into(ctx, Series{Cluster: cluster}, `INSERT OR REPLACE INTO happenings VALUES (`+seriesID+`, ?3, ?4, ?5, ?6, ?7)`,
		h.Time, h.Kind, h.Subject, spaced(h.Pools), h.Detail)
}

// selection takes last as its ninth parameter. Either the happening or the query has one pool, so one list is within the other.
func (q HappeningQuery) selection(last int64) (clause string, args []any) {
	return `FROM happenings WHERE series = ` + seriesID + ` AND time >= ?3 AND time < ?4 AND ?5 IN ('', kind)
		AND iif(?7 = '', ?6 = '  ' OR instr(pools, ?6), subject = ?7 OR kind = ?8 AND instr(?6, pools))`,
		[]any{q.Cluster, "", q.From, q.To, q.Kind, spaced(q.Pools), q.Workload, q.PoolKind, last}
}

// Happenings lists so many, the newest first.
func (r Reader) Happenings(ctx context.Context, q HappeningQuery, limit int) (found []Happening, _ error) {
	type row struct {
		Happening
		pools string
	}
	clause, args := q.selection(int64(limit))
	err := each(ctx, r, func(h *row) []any { return []any{&h.Time, &h.Kind, &h.Subject, &h.pools, &h.Detail} }, func(h row) error {
		h.Pools = strings.Fields(h.pools)
		found = append(found, h.Happening)
		return nil
	}, `SELECT time, kind, subject, pools, detail `+clause+` ORDER BY time DESC LIMIT ?9`, args...)
	return found, err
}

// CountHappenings counts them by step and kind.
func (r Reader) CountHappenings(ctx context.Context, q HappeningQuery) ([]Tally, error) {
	clause, args := q.selection(q.Step)
	return all(ctx, r, tallyColumns, `SELECT time / ?9 * ?9, kind, count(*) `+clause+` GROUP BY 1, 2`, args...)
}

// PruneHappenings forgets a cluster's from before a time, and all but the newest so many.
func (t Tx) PruneHappenings(ctx context.Context, cluster string, before int64, most int) error {
	return t.exec(ctx, `DELETE FROM happenings WHERE series = `+seriesID+`
		AND time < max(?3, coalesce((SELECT time FROM happenings WHERE series = `+seriesID+` ORDER BY time DESC LIMIT 1 OFFSET ?4), 0))`, cluster, "", before, most)
}

// SampledClusters lists those that have a timeline, served or not.
func (r Reader) SampledClusters(ctx context.Context) ([]string, error) {
	return all(ctx, r, column[string], `SELECT cluster FROM series WHERE subject = ''`)
}

// GoneQuery selects the removals of a span. Its other fields, if set, narrow it.
type GoneQuery struct {
	Cluster string
	Span
	Pool, Workload, Cause string
}

// selection takes last as its seventh parameter.
func (q GoneQuery) selection(last int64) (clause string, args []any) {
	clause = `FROM removals WHERE ?6 = ''`
	if q.Workload != "" {
		clause = `FROM removal_workloads CROSS JOIN removals ON id = removal WHERE workload = ?6`
	}
	return clause + ` AND cluster = ?1 AND gone >= ?2 AND gone < ?3 AND ?4 IN ('', pool) AND ?5 IN ('', cause)`,
		[]any{q.Cluster, q.From, q.To, q.Pool, q.Cause, q.Workload, last}
}

// Gone lists so many, the newest first.
func (r Reader) Gone(ctx context.Context, q GoneQuery, limit int) ([]Removal, error) {
	clause, args := q.selection(int64(limit))
	return all(ctx, r, func(r *Removal) []any {
		return []any{&r.Node, &r.Pool, &r.Gone, &r.Cause, &r.Detail, &r.Change, &r.GoneUnknown}
	},
		`SELECT node, pool, gone, cause, detail, change, gone_unknown `+clause+` ORDER BY gone DESC LIMIT ?7`, args...)
}

// CountGone counts them by step and cause.
func (r Reader) CountGone(ctx context.Context, q GoneQuery) ([]Tally, error) {
	clause, args := q.selection(q.Step)
	return all(ctx, r, tallyColumns, `SELECT gone / ?7 * ?7, cause, count(*) `+clause+` GROUP BY 1, 2`, args...)
}
