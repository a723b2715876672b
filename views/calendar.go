package views

import (
	"slices"
	"strconv"
	"time"

	"github.com/berth-dev/berth/internal/plan"
)

// week is the seven days from the reader's last midnight.
type week struct{ from, to time.Time }

func weekOf(now time.Time) week {
	from := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	return week{from: from, to: from.AddDate(0, 0, 7)}
}

func (w week) days() []time.Time {
	days := make([]time.Time, 7)
	for i := range days {
		days[i] = w.from.AddDate(0, 0, i)
	}
	return days
}

// at is how far through the week a moment is, from 0 to 1.
func (w week) at(t time.Time) float64 { return t.Sub(w.from).Seconds() / w.to.Sub(w.from).Seconds() }

func (w week) clip(spans []plan.Span) []plan.Span {
	var clipped []plan.Span
	for _, span := range spans {
		if span.From.Before(w.from) {
			span.From = w.from
		}
		if span.To.After(w.to) {
			span.To = w.to
		}
		if span.From.Before(span.To) {
			clipped = append(clipped, span)
		}
	}
	return clipped
}

// lane is one row of the calendar.
type lane struct {
	label string
	spans []plan.Span
}

// lanes gives a reason two rows only if the change alters it.
func (w week) lanes(lines []plan.BudgetLine) []lane {
	var lanes []lane
	for _, line := range lines {
		if altered(line) {
			lanes = append(lanes, lane{line.Reason + ", before", w.clip(line.Before)}, lane{line.Reason + ", after", w.clip(line.After)})
		} else {
			lanes = append(lanes, lane{line.Reason, w.clip(line.After)})
		}
	}
	return lanes
}

func altered(line plan.BudgetLine) bool {
	return line.Before != nil && !slices.EqualFunc(line.Before, line.After,
		func(a, b plan.Span) bool { return a.From.Equal(b.From) && a.Nodes == b.Nodes })
}

func allowanceTone(a plan.Allowance) Tone {
	switch a {
	case plan.Unlimited:
		return Warning
	case 0:
		return Plain
	default:
		return Info
	}
}

// allowanceLabel is as much as fits in a span that takes the given share of the week.
func allowanceLabel(a plan.Allowance, width float64) string {
	switch {
	case width > 0.25:
		return a.String()
	case width < 0.02:
		return ""
	case a == plan.Unlimited:
		return "∞"
	default:
		return strconv.Itoa(int(a))
	}
}
