// Package budget evaluates Karpenter's disruption budgets over time, and renders windows and freezes as budgets.
package budget

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/plan"
)

// Reasons are the causes of disruption that budgets govern.
var Reasons = []karpv1.DisruptionReason{
	karpv1.DisruptionReasonDrifted, karpv1.DisruptionReasonUnderutilized, karpv1.DisruptionReasonEmpty,
}

// stopped is a clock that stands at one moment.
type stopped struct {
	clock.RealClock
	at time.Time
}

func (s stopped) Now() time.Time { return s.at }

// At asks Karpenter's own code how many of a pool's nodes may be disrupted at once.
func At(budgets []karpv1.Budget, nodes int, reason karpv1.DisruptionReason, at time.Time) plan.Allowance {
	pool := karpv1.NodePool{Spec: karpv1.NodePoolSpec{Disruption: karpv1.Disruption{Budgets: budgets}}}
	allowed := pool.MustGetAllowedDisruptions(stopped{at: at}, nodes, reason)
	if allowed == math.MaxInt32 {
		return plan.Unlimited
	}
	return plan.Allowance(allowed)
}

// ErrNeverFires is for a schedule such as 30 February, which Karpenter takes to be always active.
var ErrNeverFires = errors.New("names a date that never comes")

// ParseSchedule reads a budget's schedule as Karpenter does.
func ParseSchedule(text string) (cron.Schedule, error) {
	schedule, err := cron.ParseStandard("TZ=UTC " + text)
	if err != nil {
		return nil, err
	}
	// The search looks five years ahead, so any start finds 29 February.
	if schedule.Next(time.Unix(0, 0)).IsZero() {
		return nil, ErrNeverFires
	}
	return schedule, nil
}

// Spans divides [from, to) where the allowance for a reason changes.
func Spans(budgets []karpv1.Budget, nodes int, reason karpv1.DisruptionReason, from, to time.Time) []plan.Span {
	edges := []time.Time{from}
	for _, b := range budgets {
		edges = append(edges, edgesOf(b, from, to)...)
	}
	slices.SortFunc(edges, time.Time.Compare)
	var spans []plan.Span
	for _, edge := range slices.CompactFunc(edges, time.Time.Equal) {
		allowance, last := At(budgets, nodes, reason, edge), len(spans)-1
		if last >= 0 && spans[last].Nodes == allowance {
			continue
		}
		if last >= 0 {
			spans[last].To = edge
		}
		spans = append(spans, plan.Span{From: edge, To: to, Nodes: allowance})
	}
	return spans
}

// edgesOf lists the moments inside (from, to) at which a budget starts or stops being active.
func edgesOf(b karpv1.Budget, from, to time.Time) []time.Time {
	schedule, err := ParseSchedule(ptr.Deref(b.Schedule, ""))
	if err != nil || b.Duration == nil {
		return nil // Its effect never changes.
	}
	var edges []time.Time
	for hit := schedule.Next(from.Add(-b.Duration.Duration)); !hit.IsZero() && hit.Before(to); hit = schedule.Next(hit) {
		// Runs that overlap or touch have no edge between them.
		if last := len(edges) - 1; last >= 0 && !hit.After(edges[last]) {
			edges[last] = hit.Add(b.Duration.Duration)
		} else {
			edges = append(edges, hit, hit.Add(b.Duration.Duration))
		}
	}
	return slices.DeleteFunc(edges, func(edge time.Time) bool { return !edge.After(from) || !edge.Before(to) })
}

// NextWindow returns when the allowance for a reason next stops being zero, or zero if it does not within a year.
func NextWindow(budgets []karpv1.Budget, nodes int, reason karpv1.DisruptionReason, now time.Time) time.Time {
	always := slices.DeleteFunc(slices.Clone(budgets), func(b karpv1.Budget) bool { return b.Schedule != nil })
	if At(always, nodes, reason, now) == 0 {
		return time.Time{}
	}
	// Most windows are weekly, so look no further unless it is needed.
	for _, days := range []int{8, 366} {
		for _, span := range Spans(budgets, nodes, reason, now, now.AddDate(0, 0, days)) {
			if span.Nodes != 0 {
				return span.From
			}
		}
	}
	return time.Time{}
}

// Covers reports whether a budget governs a reason. An empty list of reasons, unlike a missing one, governs none.
func Covers(b karpv1.Budget, reason karpv1.DisruptionReason) bool {
	return b.Reasons == nil || slices.Contains(b.Reasons, reason)
}

// Zero reports whether a budget allows no disruption while it is active.
func Zero(b karpv1.Budget) bool { return cmp.Or(b.Nodes, "0") == "0" || b.Nodes == "0%" }
