package budget

import (
	"iter"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/plan"
)

// MaxSpans is the most that a line of the calendar has. An allowance that changes every hour fits, and no screen could show more.
const MaxSpans = 250

// Flickers reports whether there are more spans than a line of the calendar has.
func Flickers(spans iter.Seq[plan.Span]) bool {
	count := 0
	for range spans {
		count++
		if count > MaxSpans {
			return true
		}
	}
	return false
}

// Line returns spans as they are, or if they flicker, with the most that is allowed in each hour.
func Line(spans iter.Seq[plan.Span]) []plan.Span {
	if !Flickers(spans) {
		return slices.Collect(spans)
	}
	var line []plan.Span
	for _, hour := range hours(spans) {
		last := len(line) - 1
		if last >= 0 && line[last].Nodes == hour.Nodes {
			line[last].To = hour.To
		} else {
			line = append(line, hour)
		}
	}
	return line
}

func hours(spans iter.Seq[plan.Span]) (all []plan.Span) {
	var hourEnds time.Time
	for span := range spans {
		for span.From.Before(span.To) {
			if !span.From.Before(hourEnds) {
				all = append(all, span)
				hourEnds = span.From.Truncate(time.Hour).Add(time.Hour)
			}
			hour := &all[len(all)-1]
			hour.To = span.To
			if hourEnds.Before(span.To) {
				hour.To = hourEnds
			}
			if stricter(hour.Nodes, span.Nodes) == hour.Nodes {
				hour.Nodes = span.Nodes
			}
			span.From = hour.To
		}
	}
	return all
}
