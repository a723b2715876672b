package timeline

import (
	"context"
	"time"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/live/timeline"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
)

// Page is a span of a timeline, with a page of its events.
type Page struct {
	Cluster *snapshot.Snapshot
	Query   timeline.Query
	Chart   timeline.Chart
	Events  timeline.Events
}

func (p Page) title() string {
	switch q := p.Query; {
	case q.Pool != "":
		return "Timeline of pool " + q.Pool
	case q.Workload.Name != "":
		return "Timeline of " + q.Workload.Namespace + "/" + q.Workload.Name
	default:
		return "Timeline of " + p.Cluster.Title()
	}
}

func (p Page) controls(ctx context.Context) []*views.Control {
	moment := func(name, label string, t time.Time) *views.Control {
		zone := views.FrameOf(ctx).Now
		c := &views.Control{Name: name, Label: label, Unit: zone.Format("MST"), Type: "datetime-local"}
		if !t.IsZero() {
			c.Value = t.In(zone.Location()).Format(timeline.LocalLayout)
		}
		return c
	}
	kinds := lists.Map(timeline.Kinds, func(k timeline.Kind) views.Option { return views.Option{Value: string(k), Label: kindTitles[k]} })
	return []*views.Control{
		moment("from", "From", p.Query.From), moment("to", "To", p.Query.To),
		{Name: "pool", Label: "Pool", Value: p.Query.Pool, Options: views.AnyOf(p.Cluster.PoolNames())},
		{Name: "workload", Label: "Workload", Value: views.Asked(ctx, "workload"), Placeholder: "shop/web"},
		{Name: "kind", Label: "Events", Value: string(p.Query.Kind), Options: append([]views.Option{{Label: "All"}}, kinds...)},
		{Name: "cause", Label: "Removal cause", Value: string(p.Query.Cause), Options: views.AnyOf(removal.Causes)},
	}
}

// wider is three times the span, about the same middle.
func (p Page) wider(now time.Time) timeline.Query {
	length := p.Chart.To.Sub(p.Chart.From)
	q := during(p.Query, p.Chart.From.Add(-length), p.Chart.To.Add(length))
	if q.To.After(now) {
		q.To = time.Time{}
	}
	return q
}

// pendingNow counts the workload's Pending pods, or else the cluster's.
func (p Page) pendingNow() int {
	workload := p.Cluster.Resolve(p.Query.Workload)
	return len(lists.Filter(p.Cluster.Pending, func(pod *snapshot.Pod) bool {
		return !pod.Terminating && (workload.Name == "" || p.Cluster.Owns(workload, pod))
	}))
}
