package budget

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
)

const day = 24 * time.Hour

// timetable works allowances out a day at a time, so that its cost does not depend on how often a schedule fires.
// Karpenter's own code, which At asks, parses every schedule again for each moment.
type timetable struct {
	// steady is what the budgets whose effect never changes allow.
	steady plan.Allowance
	// scheduled has the strictest first.
	scheduled []scheduled
}

// scheduled is a budget that comes and goes.
type scheduled struct {
	*cron.SpecSchedule
	// allows is its allowance while it is active.
	allows plan.Allowance
	// covers are the minutes in which it is active for having fired that day, and lastEnd is where those end, which may be days later.
	covers  minutes
	lastEnd int
}

// minutes is a set of a day's, as bits.
type minutes [(minutesPerDay + 63) / 64]uint64

// add takes in the part of [from, to) that is within the day.
func (m *minutes) add(from, to int) {
	for to = min(to, minutesPerDay); from < to; {
		count := min(to-from, 64-from%64)
		m[from/64] |= (1<<count - 1) << (from % 64)
		from += count
	}
}

func newTimetable(budgets []karpv1.Budget, nodes int, reason karpv1.DisruptionReason, at time.Time) timetable {
	var t timetable
	var steady []karpv1.Budget
	for _, b := range budgets {
		schedule, _ := ParseSchedule(ptr.Deref(b.Schedule, "")) // With one that cannot be used, the effect never changes.
		spec, varies := schedule.(*cron.SpecSchedule)
		if !varies || b.Duration == nil || b.Duration.Duration <= 0 {
			steady = append(steady, b)
			continue
		}
		s, length := scheduled{SpecSchedule: spec}, int((b.Duration.Duration-1)/time.Minute)+1
		b.Schedule, b.Duration = nil, nil
		s.allows = At([]karpv1.Budget{b}, nodes, reason, at)
		for minute := range minutesPerDay {
			if has(spec.Hour, minute/60) && has(spec.Minute, minute%60) {
				s.covers.add(max(minute, s.lastEnd), minute+length)
				s.lastEnd = minute + length
			}
		}
		if s.allows != plan.Unlimited {
			t.scheduled = append(t.scheduled, s)
		}
	}
	slices.SortFunc(t.scheduled, func(a, b scheduled) int { return cmp.Compare(a.allows, b.allows) })
	t.steady = At(steady, nodes, reason, at)
	return t
}

func has(set uint64, n int) bool { return set&(1<<n) != 0 }

// firesOn follows cron: if both the day of the month and the weekday are restricted, either is enough.
func (s scheduled) firesOn(midnight time.Time) bool {
	const star = 63 // the bit that marks a field written as *
	_, month, date := midnight.Date()
	byDate, byWeekday := has(s.Dom, date), has(s.Dow, int(midnight.Weekday()))
	if has(s.Dom, star) || has(s.Dow, star) {
		return has(s.Month, int(month)) && byDate && byWeekday
	}
	return has(s.Month, int(month)) && (byDate || byWeekday)
}

// carried is how many minutes past a midnight the budget stays active for having fired on an earlier day.
// The search ends within eight years, however long the budget lasts: by then even 29 February has come.
func (s scheduled) carried(midnight time.Time) int {
	for left := s.lastEnd - minutesPerDay; left > 0; left -= minutesPerDay {
		midnight = midnight.Add(-day)
		if s.firesOn(midnight) {
			return left
		}
	}
	return 0
}

// dayPlan has the allowance for each minute of a day.
type dayPlan [minutesPerDay]plan.Allowance

// active returns the budget's minutes of a day, and how many it carries into the next.
func (s scheduled) active(midnight time.Time, carried int) (set minutes, carriedOn int) {
	end := carried
	if s.firesOn(midnight) {
		set, end = s.covers, max(end, s.lastEnd)
	}
	set.add(0, carried)
	return set, max(0, end-minutesPerDay)
}

// fill works a day out. It takes what each budget carries into that day, and leaves what it carries into the next.
func (t timetable) fill(allowances *dayPlan, midnight time.Time, carried []int) {
	for minute := range allowances {
		allowances[minute] = t.steady
	}
	var settled, active minutes
	for i, s := range t.scheduled {
		active, carried[i] = s.active(midnight, carried[i])
		for w, word := range active {
			for fresh := word &^ settled[w]; fresh != 0; fresh &= fresh - 1 {
				allowances[w*64+bits.TrailingZeros64(fresh)] = stricter(t.steady, s.allows)
			}
			settled[w] |= word
		}
	}
}

func stricter(a, b plan.Allowance) plan.Allowance {
	if a == plan.Unlimited || b != plan.Unlimited && b < a {
		return b
	}
	return a
}

// changes yields from, and each later moment before to at which the allowance becomes another.
func (t timetable) changes(from, to time.Time) iter.Seq2[time.Time, plan.Allowance] {
	return func(yield func(time.Time, plan.Allowance) bool) {
		midnight := from.UTC().Truncate(day)
		carried := lists.Map(t.scheduled, func(s scheduled) int { return s.carried(midnight) })
		var allowances dayPlan
		t.fill(&allowances, midnight, carried)
		minute := int(from.Sub(midnight) / time.Minute)
		current := allowances[minute]
		if !yield(from, current) {
			return
		}
		for midnight.Before(to) {
			for ; minute < minutesPerDay; minute++ {
				if allowances[minute] == current {
					continue
				}
				current = allowances[minute]
				moment := midnight.Add(time.Duration(minute) * time.Minute).In(from.Location())
				if !moment.Before(to) || !yield(moment, current) {
					return
				}
			}
			midnight, minute = midnight.Add(day), 0
			t.fill(&allowances, midnight, carried)
		}
	}
}
