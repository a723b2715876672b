package timeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/store"
)

// Chart is a span of a timeline, in steps.
type Chart struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Range names the span, unless it was given by its ends.
	Range       string `json:"range,omitempty"`
	StepSeconds int64  `json:"stepSeconds"`
	// Points are a cluster's or a pool's, and Replicas a workload's. The oldest is first, and a step without a sample has none.
	Points   []Point    `json:"points,omitempty"`
	Replicas []Replicas `json:"replicas,omitempty"`
	Marks    []Mark     `json:"marks,omitempty"`
	// ChangesFrom is set if there are too many changes, and only those since then are marked.
	ChangesFrom time.Time `json:"changesFrom,omitzero"`
	// Gaps are the times in which Berth was not watching, the oldest first.
	Gaps []Gap `json:"gaps,omitempty"`
}

// Point has the means of one step. CPU is in vCPUs, and memory in bytes.
type Point struct {
	Time              time.Time `json:"time"`
	Nodes             float64   `json:"nodes"`
	Spot              float64   `json:"spotNodes"`
	CPU               float64   `json:"cpuRequested"`
	CPUAllocatable    float64   `json:"cpuAllocatable"`
	Memory            float64   `json:"memoryRequested"`
	MemoryAllocatable float64   `json:"memoryAllocatable"`
	// Hourly is in US dollars, and is left out if no node had a price. It leaves out up to Unpriced nodes.
	Hourly   *float64 `json:"hourly,omitempty"`
	Unpriced int64    `json:"unpricedNodes,omitempty"`
	// Pending is the most pods at once. A pool has those that wait for it.
	Pending int64 `json:"pending"`
}

// Replicas has a workload's worst of one step: the most pods wanted and Pending, and the fewest Ready.
type Replicas struct {
	Time    time.Time `json:"time"`
	Wanted  int32     `json:"wanted"`
	Ready   int32     `json:"ready"`
	Pending int32     `json:"pending"`
}

// Mark counts one step's events of a kind: changes, nodes, failures or workloads.
type Mark struct {
	Time  time.Time     `json:"time"`
	Kind  Kind          `json:"kind"`
	Cause removal.Cause `json:"cause,omitempty"`
	Count int           `json:"count"`
}

// Gap is a time without samples.
type Gap struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Step is the length of a point.
func (c Chart) Step() time.Duration { return time.Duration(c.StepSeconds) * time.Second }

// Chart needs no connection to the cluster.
func (r Reader) Chart(ctx context.Context, q Query) (Chart, error) {
	read, err := r.begin(ctx, q)
	if err != nil {
		return Chart{}, err
	}
	c := Chart{From: moment(read.Span.From), To: moment(read.Span.To), Range: read.named.Name, StepSeconds: read.Step}
	if err := cmp.Or(read.addPoints(ctx, &c), read.addMarks(ctx, &c), read.addGaps(&c)); err != nil {
		return Chart{}, fmt.Errorf("read the timeline of %s: %w", r.Cluster.Cluster, err)
	}
	return c, nil
}

func (r reading) addPoints(ctx context.Context, c *Chart) error {
	samples, err := r.Store.Samples(ctx, store.Series{Cluster: r.Cluster.Cluster, Subject: r.Pool}, seconds(r.tier.step), r.Span)
	if err != nil || r.subject() == "" {
		c.Points = lists.Map(samples, pointOf)
		return err
	}
	rows, err := r.Store.ReplicasDuring(ctx, store.Series{Cluster: r.Cluster.Cluster, Subject: r.subject()}, r.Span)
	for i, s := range samples { // The cluster's tell when a workload's last count still held.
		for len(rows) > 1 && rows[1].Time < s.Time+seconds(lookEvery) { // A minute's count is written at its first look.
			rows = rows[1:]
		}
		afterGap := i > 0 && samples[i-1].Time < s.Time-r.Step
		if afterGap && len(rows) > 1 && rows[0].Time < s.Time && rows[1].Time < s.Time+r.Step { // That look may then come late in the step.
			rows = rows[1:]
		}
		if len(rows) > 0 && rows[0].Time < s.Time+r.Step {
			c.Replicas = append(c.Replicas, worstOf(rows, s.Time, s.Time+r.Step))
		}
	}
	return err
}

func pointOf(s store.Sample) Point {
	mean := func(sum int64) float64 { return float64(sum) / float64(s.Count) }
	p := Point{
		Time: moment(s.Time), Nodes: mean(s.Nodes), Spot: mean(s.Spot), CPU: mean(s.CPU) / 1000, CPUAllocatable: mean(s.CPUAllocatable) / 1000,
		Memory: mean(s.Memory) * mebibyte, MemoryAllocatable: mean(s.MemoryAllocatable) * mebibyte, Unpriced: s.Unpriced, Pending: s.Pending,
	}
	if s.Priced > 0 {
		p.Hourly = new(s.Hourly / float64(s.Priced))
	}
	return p
}

func worstOf(rows []store.ReplicasAt, from, to int64) Replicas {
	worst := Replicas{Time: moment(from), Ready: rows[0].Ready}
	for _, r := range rows {
		if r.Time >= to {
			break
		}
		worst.Wanted, worst.Ready, worst.Pending = max(worst.Wanted, r.Wanted), min(worst.Ready, r.Ready), max(worst.Pending, r.Pending)
	}
	return worst
}

func (r reading) addMarks(ctx context.Context, c *Chart) error {
	changes, whole, changesErr := r.changes(r.Span)
	for step, events := range lists.GroupBy(changes, func(e Event) time.Time { return e.Time.Truncate(c.Step()) }) {
		c.Marks = append(c.Marks, Mark{Time: step, Kind: Change, Count: len(events)})
	}
	happenings, happeningsErr := r.Store.CountHappenings(ctx, r.happenings(r.Span))
	for _, t := range happenings {
		c.Marks = append(c.Marks, Mark{Time: moment(t.Time), Kind: Kind(t.Sort), Count: t.Count})
	}
	gone, goneErr := r.Store.CountGone(ctx, r.gone(r.Span))
	for _, t := range gone {
		c.Marks = append(c.Marks, Mark{Time: moment(t.Time), Kind: Removal, Cause: removal.Cause(t.Sort), Count: t.Count})
	}
	slices.SortFunc(c.Marks, func(a, b Mark) int {
		return cmp.Or(a.Time.Compare(b.Time), a.Kind.Compare(b.Kind), cmp.Compare(a.Cause, b.Cause))
	})
	c.ChangesFrom = whole
	return cmp.Or(changesErr, happeningsErr, goneErr)
}

// addGaps joins history's to the time before the first sample.
func (r reading) addGaps(c *Chart) error {
	unwatched, err := r.Changes.Gaps(c.From, c.To)
	all := []Gap{{To: r.first}}
	for _, g := range unwatched {
		if g.Cluster == r.Cluster.Cluster && !g.From.IsZero() {
			all = append(all, Gap{g.From.UTC(), cmp.Or(g.To, r.Now()).UTC()})
		}
	}
	for _, g := range all {
		g = Gap{latest(g.From, c.From), earliest(g.To, c.To)}
		switch last := len(c.Gaps) - 1; {
		case !g.From.Before(g.To):
		case last >= 0 && !g.From.After(c.Gaps[last].To):
			c.Gaps[last].To = latest(c.Gaps[last].To, g.To)
		default:
			c.Gaps = append(c.Gaps, g)
		}
	}
	return err
}

func latest(times ...time.Time) time.Time   { return slices.MaxFunc(times, time.Time.Compare) }
func earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }
