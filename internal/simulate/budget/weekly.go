package budget

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/lists"
)

const (
	minutesPerDay  = 24 * 60
	minutesPerWeek = 7 * minutesPerDay
)

// Week is a set of minutes of the week, in UTC, counted from Sunday 00:00 as cron does.
type Week [minutesPerWeek]bool

// Weekly returns the minutes of a period that starts on the given days at a local time of day.
// Cron knows no time zones, so it holds only while the zone is offset from UTC as given.
func Weekly(days []time.Weekday, start, length, offset time.Duration) *Week {
	var week Week
	for _, day := range days {
		first := int(day)*minutesPerDay + int((start - offset).Minutes()) + minutesPerWeek
		for minute := range int(length.Minutes()) {
			week[(first+minute)%minutesPerWeek] = true
		}
	}
	return &week
}

// Mark adds the minutes of [from, to).
func (w *Week) Mark(from, to time.Time) {
	for t := from.UTC(); t.Before(to); t = t.Add(time.Minute) {
		w[int(t.Weekday())*minutesPerDay+t.Hour()*60+t.Minute()] = true
	}
}

// Complement returns the other minutes.
func (w *Week) Complement() *Week {
	var other Week
	for minute, in := range w {
		other[minute] = !in
	}
	return &other
}

// Period is a budget's schedule with its duration.
type Period struct {
	Schedule string
	Length   time.Duration
}

// Periods covers exactly the week's minutes. Runs with the same time of day and length share a schedule.
func (w *Week) Periods() []Period {
	if !slices.Contains(w[:], false) {
		return []Period{{Schedule: "0 0 * * *", Length: 24 * time.Hour}}
	}
	type run struct{ start, length int }
	var (
		runs []run
		days = map[run][]int{}
	)
	for minute, in := range w {
		if !in || w[(minute+minutesPerWeek-1)%minutesPerWeek] {
			continue
		}
		r := run{start: minute % minutesPerDay}
		for w[(minute+r.length)%minutesPerWeek] {
			r.length++
		}
		if days[r] == nil {
			runs = append(runs, r)
		}
		days[r] = append(days[r], minute/minutesPerDay)
	}
	return lists.Map(runs, func(r run) Period {
		return Period{
			Schedule: fmt.Sprintf("%d %d * * %s", r.start%60, r.start/60, cronDays(days[r])),
			Length:   time.Duration(r.length) * time.Minute,
		}
	})
}

func cronDays(days []int) string {
	first, last := days[0], days[len(days)-1]
	switch {
	case len(days) == 7:
		return "*"
	case len(days) > 2 && last-first == len(days)-1:
		return fmt.Sprintf("%d-%d", first, last)
	}
	return strings.Join(lists.Map(days, strconv.Itoa), ",")
}

// Once covers [from, to). Cron has no year, so the period comes back in each, and has to be removed when it is over.
func Once(from, to time.Time) Period {
	from = from.UTC().Truncate(time.Minute)
	return Period{
		Schedule: fmt.Sprintf("%d %d %d %d *", from.Minute(), from.Hour(), from.Day(), from.Month()),
		Length:   (to.Sub(from) + time.Minute - 1).Truncate(time.Minute),
	}
}
