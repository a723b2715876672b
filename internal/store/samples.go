package store

import "context"

// Series names what is sampled. Its Subject is empty for the cluster, a pool's name, or a workload's namespace/Kind/name.
type Series struct{ Cluster, Subject string }

const seriesID = `(SELECT id FROM series WHERE cluster = ?1 AND subject = ?2)`

// into runs a statement whose first two parameters name a series, which it adds if need be.
func (t Tx) into(ctx context.Context, s Series, statement string, args ...any) error {
	if err := t.exec(ctx, `INSERT OR IGNORE INTO series VALUES (NULL, ?, ?)`, s.Cluster, s.Subject); err != nil {
		return err
	}
	return t.exec(ctx, statement, append([]any{s.Cluster, s.Subject}, args...)...)
}

// Sample sums Count looks at some nodes. CPU is in millicores, and memory in MiB.
type Sample struct {
	Time, Count               int64
	Nodes, Spot               int64
	CPU, CPUAllocatable       int64
	Memory, MemoryAllocatable int64
	// Hourly sums the Priced looks.
	Priced int64
	Hourly float64
	// Unpriced nodes and Pending pods are the most that any look found.
	Unpriced, Pending int64
}

// AddSample adds one to the sum of its step, which is in seconds.
func (t Tx) AddSample(ctx context.Context, series Series, step int64, s Sample) error {
	return t.into(ctx, series, `INSERT INTO samples VALUES (`+seriesID+`, ?3, ?4 / ?3 * ?3, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15)
		ON CONFLICT DO UPDATE SET count = count + ?5, nodes = nodes + ?6, spot = spot + ?7, cpu = cpu + ?8, cpu_allocatable = cpu_allocatable + ?9,
			memory = memory + ?10, memory_allocatable = memory_allocatable + ?11, priced = priced + ?12, hourly = hourly + ?13,
			unpriced = max(unpriced, ?14), pending = max(pending, ?15)`,
		step, s.Time, s.Count, s.Nodes, s.Spot, s.CPU, s.CPUAllocatable, s.Memory, s.MemoryAllocatable, s.Priced, s.Hourly, s.Unpriced, s.Pending)
}

// Span is a time from From up to To, cut into steps. All are in seconds.
type Span struct{ From, To, Step int64 }

// Samples sums those that are kept at one step by the span's, which is a multiple of it.
func (r Reader) Samples(ctx context.Context, series Series, kept int64, span Span) ([]Sample, error) {
	return all(ctx, r, func(s *Sample) []any {
		return []any{&s.Time, &s.Count, &s.Nodes, &s.Spot, &s.CPU, &s.CPUAllocatable, &s.Memory, &s.MemoryAllocatable, &s.Priced, &s.Hourly, &s.Unpriced, &s.Pending}
	}, `SELECT time / ?6 * ?6, sum(count), sum(nodes), sum(spot), sum(cpu), sum(cpu_allocatable), sum(memory), sum(memory_allocatable),
			sum(priced), sum(hourly), max(unpriced), max(pending)
		FROM samples WHERE series = `+seriesID+` AND step = ?3 AND time >= ?4 AND time < ?5 GROUP BY 1 HAVING sum(count) > 0 ORDER BY 1`,
		series.Cluster, series.Subject, kept, span.From, span.To, span.Step)
}

// HasSeries reports whether anything is left of one.
func (r Reader) HasSeries(ctx context.Context, series Series) (bool, error) {
	return one(ctx, r, column[bool], `SELECT `+seriesID+` IS NOT NULL`, series.Cluster, series.Subject)
}

// FirstSample is the time of a series' oldest at one step, or 0.
func (r Reader) FirstSample(ctx context.Context, series Series, step int64) (int64, error) {
	return one(ctx, r, column[int64], `SELECT time FROM samples WHERE series = `+seriesID+` AND step = ?3 ORDER BY time LIMIT 1`,
		series.Cluster, series.Subject, step)
}

// PruneSamples forgets those of one step from before a time.
func (t Tx) PruneSamples(ctx context.Context, step, before int64) error {
	return t.exec(ctx, `DELETE FROM samples WHERE series IN (SELECT id FROM series WHERE instr(subject, '/') = 0) AND step = ? AND time < ?`, step, before)
}

// PruneSeries forgets those of which nothing is left.
func (t Tx) PruneSeries(ctx context.Context) error {
	return t.exec(ctx, `DELETE FROM series WHERE NOT EXISTS (SELECT 1 FROM replicas WHERE series = id)
		AND NOT EXISTS (SELECT 1 FROM samples WHERE series = id) AND NOT EXISTS (SELECT 1 FROM happenings WHERE series = id)`)
}
