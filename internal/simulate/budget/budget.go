// Package budget evaluates Karpenter's disruption budgets over time, and renders windows and freezes as budgets.
package budget

import (
	"cmp"
	"errors"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/utils/clock"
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

// Active returns the budgets that are in force at a moment, without their schedules. One that cannot be read allows nothing.
func Active(budgets []karpv1.Budget, at time.Time) (active []karpv1.Budget) {
	for _, b := range budgets {
		if on, err := b.IsActive(stopped{at: at}); err != nil {
			active = append(active, karpv1.Budget{Nodes: "0"})
		} else if on {
			active = append(active, karpv1.Budget{Nodes: b.Nodes, Reasons: b.Reasons})
		}
	}
	return active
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

// Spans divides [from, to) where the allowance for a reason changes. There may be one for every minute.
func Spans(budgets []karpv1.Budget, nodes int, reason karpv1.DisruptionReason, from, to time.Time) iter.Seq[plan.Span] {
	t := newTimetable(budgets, nodes, reason, from)
	return func(yield func(plan.Span) bool) {
		span := plan.Span{From: from}
		for moment, allowance := range t.changes(from, to) {
			span.To = moment
			if moment.After(from) && !yield(span) {
				return
			}
			span.From, span.Nodes = moment, allowance
		}
		span.To = to
		yield(span)
	}
}

// NextWindow returns when the allowance for a reason next stops being zero, or zero if it does not within a year.
func NextWindow(budgets []karpv1.Budget, nodes int, reason karpv1.DisruptionReason, now time.Time) time.Time {
	t := newTimetable(budgets, nodes, reason, now)
	if t.steady == 0 {
		return time.Time{}
	}
	t.scheduled = slices.DeleteFunc(t.scheduled, func(s scheduled) bool { return s.allows != 0 })
	for moment, allowance := range t.changes(now, now.AddDate(0, 0, 366)) {
		if allowance != 0 {
			return moment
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
