package timeline

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/timeline"
	"github.com/berth-dev/berth/views"
)

const day = 24 * time.Hour

type tick struct {
	place float64
	label string
}

var tickLengths = []time.Duration{
	time.Minute, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
	day, 2 * day, 7 * day,
}

// ticksOf puts a few at round times of the reader's clock, and none so near an end that its label would be cut.
func ticksOf(c timeline.Chart, zone *time.Location) (ticks []tick) {
	const most, margin = 6.2, 0.06
	length := lists.Find(tickLengths, func(d time.Duration) bool { return float64(c.To.Sub(c.From)) <= most*float64(d) })
	year, month, date := c.From.In(zone).Date()
	for minutes := 0; ; minutes += int(length.Minutes()) {
		t := time.Date(year, month, date, 0, minutes, 0, 0, zone)
		at, label := place(c, t), t.Format("15:04")
		if label == "00:00" {
			label = t.Format("2 Jan")
		}
		if at > 1-margin {
			return ticks
		} else if at >= margin {
			ticks = append(ticks, tick{at, label})
		}
	}
}

// slice is a part of a chart that can be chosen.
type slice struct{ from, to time.Time }

// slicesOf cuts at round times, so that a slice stays the same while the chart moves on.
func slicesOf(c timeline.Chart) (all []slice) {
	const most = 36
	length := lists.Find(tickLengths, func(d time.Duration) bool { return d%c.Step() == 0 && c.To.Sub(c.From) <= most*d })
	for t := c.From.Truncate(length); t.Before(c.To); t = t.Add(length) {
		all = append(all, slice{t, t.Add(length)})
	}
	return all
}

func (s slice) has(t time.Time) bool { return !t.Before(s.from) && t.Before(s.to) }

// summary is what the pointer shows over it.
func (s slice) summary(ctx context.Context, plots []plot, lanes []lane) string {
	lines := []string{period(ctx, s.from, s.to)}
	for _, p := range plots {
		if values := lists.Filter(p.values, func(v value) bool { return s.has(v.time) }); len(values) > 0 {
			lines = append(lines, p.label+": "+p.ranged(values))
		}
	}
	for _, l := range lanes {
		l.marks = lists.Filter(l.marks, func(m timeline.Mark) bool { return s.has(m.Time) })
		if len(l.marks) > 0 {
			lines = append(lines, fmt.Sprint(l.title(), ": ", l.total()))
		}
	}
	return strings.Join(lines, "\n")
}

// period leaves out the second date if it is the first.
func period(ctx context.Context, from, to time.Time) string {
	zone := views.FrameOf(ctx).Now.Location()
	from, to = from.In(zone), to.In(zone)
	if from.YearDay() == to.YearDay() {
		return from.Format("Mon 2 Jan, 15:04") + " to " + to.Format("15:04 MST")
	}
	return from.Format("Mon 2 Jan, 15:04") + " to " + to.Format("Mon 2 Jan, 15:04 MST")
}

// URL is the timeline's page for a query. Its page of events is the first.
func URL(ctx context.Context, q timeline.Query) string {
	var query []string
	add := func(name, value string, set bool) {
		if set {
			query = append(query, name, value)
		}
	}
	add("pool", q.Pool, q.Pool != "")
	add("workload", q.Workload.String(), q.Workload.Name != "")
	add("range", q.Range.Name, q.Range.Name != "")
	add("from", q.From.UTC().Format(time.RFC3339), !q.From.IsZero())
	add("to", q.To.UTC().Format(time.RFC3339), !q.To.IsZero())
	add("kind", string(q.Kind), q.Kind != "")
	add("cause", string(q.Cause), q.Cause != "")
	return views.Here(ctx, "/timeline", query...)
}

func during(q timeline.Query, from, to time.Time) timeline.Query {
	q.Range, q.From, q.To = timeline.Range{}, from, to
	return q
}

func lasting(q timeline.Query, r timeline.Range) timeline.Query {
	q.Range, q.From, q.To = r, time.Time{}, time.Time{}
	return q
}

func only(q timeline.Query, l lane) timeline.Query {
	q.Kind, q.Cause = l.kind, l.cause
	return q
}
