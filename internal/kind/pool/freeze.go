package pool

import (
	"time"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate/budget"
	"github.com/berth-dev/berth/internal/words"
)

// Freeze stops all voluntary disruption between two dates.
type Freeze struct {
	// Start and End are dates, or dates with a time. An End without a time includes that whole day.
	Start    string `json:"start"`
	End      string `json:"end"`
	TimeZone string `json:"timeZone,omitempty"`
}

// The parts of FreezePeriod that an error can be about.
const (
	FreezeStart    = FreezePeriod + ".start"
	FreezeEnd      = FreezePeriod + ".end"
	FreezeTimeZone = FreezePeriod + ".timeZone"
)

// Cron has no year: a freeze that ended further ahead would be in force now, a year early.
const freezeHorizon = 364 * 24 * time.Hour

// Period returns when a valid freeze starts and ends.
func (f Freeze) Period() (from, to time.Time) { return new(validator).period(f) }

func (v *validator) period(f Freeze) (from, to time.Time) {
	zone := v.timeZone(FreezeTimeZone, f.TimeZone)
	return v.moment(FreezeStart, f.Start, zone, 0), v.moment(FreezeEnd, f.End, zone, 1)
}

func (v *validator) moment(setting Setting, text string, zone *time.Location, daysAfterDate int) time.Time {
	if date, err := time.ParseInLocation(time.DateOnly, text, zone); err == nil {
		return date.AddDate(0, 0, daysAfterDate)
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04", "2006-01-02 15:04", "2006-01-02T15:04:05", time.DateTime} {
		if moment, err := time.ParseInLocation(layout, text, zone); err == nil {
			return moment
		}
	}
	v.fail(setting, "%q is not a date. Write one such as 2027-12-24 or 2027-12-24T18:00.", text)
	return time.Time{}
}

func (v *validator) freeze(f *Freeze, now time.Time) {
	if f == nil {
		return
	}
	switch from, to := v.period(*f); {
	case from.IsZero() || to.IsZero():
	case !to.After(from):
		v.fail(FreezeEnd, "The freeze ends before it starts. Swap the dates.")
	case to.Sub(now) > freezeHorizon:
		v.fail(FreezeEnd, "A freeze must end within 364 days, because Karpenter's schedules have no year. Shorten it, or add it later.")
	}
}

// render returns the freeze's budget, or none once it is over.
func (f Freeze) render(now time.Time) ([]Budget, plan.Findings) {
	var findings plan.Findings
	from, to := f.Period()
	if !now.Before(to) {
		findings.Add(plan.Warning, "freeze-over", "The freeze ended on %s, so it adds nothing.", words.UTC(to))
		return nil, findings
	}
	findings.Add(plan.Info, "freeze", "No voluntary disruption from %s until %s. Berth removes the budget afterwards.",
		words.UTC(from), words.UTC(to))
	return zeroBudgets([]budget.Period{budget.Once(from, to)}, nil), findings
}
