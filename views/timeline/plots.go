// Package timeline draws a cluster over time.
package timeline

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/timeline"
	"github.com/berth-dev/berth/internal/words"
	"github.com/berth-dev/berth/views"
)

// plot is one figure over time.
type plot struct {
	id, label string
	tone      views.Tone
	write     func(float64) string
	unit      string
	values    []value
	keeps     keeping
	// whole is what the values are a part of, if anything. It has the same times.
	whole []value
	// top is the least that its height stands for.
	top float64
	// absent stands for no values, if not "no data".
	absent string
}

// keeping is what a step keeps of its samples.
type keeping int

const (
	mean keeping = iota
	highest
	lowest
)

type value struct {
	time   time.Time
	amount float64
}

func valuesOf[T any](points []T, at func(T) time.Time, amount func(T) float64) []value {
	return lists.Map(points, func(p T) value { return value{at(p), amount(p)} })
}

func count(amount float64) string { return fmt.Sprintf("%.0f", amount) }

func plotsOf(c timeline.Chart, scope timeline.Scope) []plot {
	if scope.Workload.Name != "" {
		of := func(amount func(timeline.Replicas) int32) []value {
			return valuesOf(c.Replicas, func(r timeline.Replicas) time.Time { return r.Time }, func(r timeline.Replicas) float64 { return float64(amount(r)) })
		}
		return []plot{
			{id: "pending", label: "Pending pods", tone: views.Warning, write: count, keeps: highest, values: of(func(r timeline.Replicas) int32 { return r.Pending })},
			{
				id: "ready", label: "Ready pods", tone: views.Info, write: count, keeps: lowest, values: of(func(r timeline.Replicas) int32 { return r.Ready }),
				whole: of(func(r timeline.Replicas) int32 { return r.Wanted }),
			},
		}
	}
	of := func(amount func(timeline.Point) float64) []value { return valuesOf(c.Points, timeOf, amount) }
	return []plot{
		{
			id: "pending", label: "Pending pods", tone: views.Warning, write: count, keeps: highest,
			values: of(func(p timeline.Point) float64 { return float64(p.Pending) }),
		},
		{id: "nodes", label: "Nodes", tone: views.Info, write: count, values: of(func(p timeline.Point) float64 { return p.Nodes })},
		{
			id: "cpu", label: "CPU requested", tone: views.Info, write: count, unit: " vCPU",
			values: of(func(p timeline.Point) float64 { return p.CPU }),
			whole:  of(func(p timeline.Point) float64 { return p.CPUAllocatable }),
		},
		{
			id: "memory", label: "Memory requested", tone: views.Info, write: func(bytes float64) string { return count(bytes / (1 << 30)) }, unit: " GiB",
			values: of(func(p timeline.Point) float64 { return p.Memory }),
			whole:  of(func(p timeline.Point) float64 { return p.MemoryAllocatable }),
		},
		{
			id: "spot", label: "Spot", tone: views.Info, write: views.Percent, top: 1, values: of(func(p timeline.Point) float64 { return p.Spot / max(p.Nodes, 1e-9) }),
		},
		costPlot(c.Points),
	}
}

func timeOf(p timeline.Point) time.Time { return p.Time }

func costPlot(points []timeline.Point) plot {
	cost := plot{id: "cost", label: "Cost a month", tone: views.Info, write: words.Monthly}
	priced := lists.Filter(points, func(p timeline.Point) bool { return p.Hourly != nil })
	if slices.ContainsFunc(points, func(p timeline.Point) bool { return p.Unpriced > 0 }) {
		cost.absent = "unknown"
		// A time without nodes costs nothing, which must not pass for the cost of those that have no price.
		if !slices.ContainsFunc(priced, func(p timeline.Point) bool { return *p.Hourly > 0 }) {
			return cost
		}
		cost.label += ", where priced"
	}
	cost.values = valuesOf(priced, timeOf, func(p timeline.Point) float64 { return *p.Hourly })
	return cost
}

func extremes(values []value) (least, most float64) {
	least = math.Inf(1)
	for _, v := range values {
		least, most = min(least, v.amount), max(most, v.amount)
	}
	return least, most
}

// legend is the row's figure and its small print. It names a peak or a low only where the steps have kept that.
func (p plot) legend(step time.Duration) (figure, small string) {
	least, most := extremes(p.values)
	switch {
	case len(p.values) == 0:
		return p.ranged(nil), ""
	case p.keeps == highest:
		return "peak " + p.write(most), ""
	case p.keeps == lowest:
		return "low " + p.write(least), ""
	case step > time.Minute:
		return p.ranged(p.values), "mean"
	default:
		return p.ranged(p.values), ""
	}
}

// ranged is "26 to 31", or one figure if all the values read the same.
func (p plot) ranged(values []value) string {
	if len(values) == 0 {
		return cmp.Or(p.absent, "no data")
	}
	least, most := extremes(values)
	return strings.Join(lists.Distinct([]string{p.write(least), p.write(most)}), " to ") + p.unit
}

// A plot's own coordinates. It is stretched to its place.
const width, height = 1000, 100

// paths draws some values as stairs, with a break wherever a step has none. The area is the line, closed along the axis.
func (p plot) paths(c timeline.Chart, values []value) (line, area string) {
	_, most := extremes(slices.Concat(p.values, p.whole))
	scale := (height - 6) / max(most, p.top, 1e-9)
	var lines, areas, run strings.Builder
	for i, v := range values {
		y, end := height-1-v.amount*scale, v.time.Add(c.Step())
		if run.Len() == 0 {
			fmt.Fprintf(&run, "M%.0f %.0f", width*place(c, v.time), y)
			fmt.Fprintf(&areas, "M%.0f %d", width*place(c, v.time), height)
		}
		fmt.Fprintf(&run, "V%.0fH%.0f", y, width*place(c, end))
		if i+1 == len(values) || !values[i+1].time.Equal(end) {
			lines.WriteString(run.String())
			fmt.Fprintf(&areas, "%sV%dZ", run.String()[strings.IndexByte(run.String(), 'V'):], height)
			run.Reset()
		}
	}
	return lines.String(), areas.String()
}

// place is how far along a chart a time is, from 0 to 1.
func place(c timeline.Chart, t time.Time) float64 {
	return min(1, max(0, float64(t.Sub(c.From))/float64(c.To.Sub(c.From))))
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }
