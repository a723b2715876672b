package pool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // The image that Berth runs in may have no zone files.

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate/budget"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Window is when consolidation may happen. A Karpenter budget can only forbid,
// so a window becomes zero budgets over the rest of the week.
type Window struct {
	Days     []string        `json:"days"`
	Start    document.Scalar `json:"start"`
	Duration document.Scalar `json:"duration"`
	TimeZone string          `json:"timeZone,omitempty"`
	// Reasons are what waits for the window; Underutilized, if none are given.
	Reasons []karpv1.DisruptionReason `json:"reasons,omitzero"`
}

// ParseDay reads a weekday's name or its first three letters, in any case.
func ParseDay(name string) (time.Weekday, bool) {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if strings.EqualFold(name, day.String()) || strings.EqualFold(name, day.String()[:3]) {
			return day, true
		}
	}
	return 0, false
}

// Governed returns the reasons that wait for the window.
func (w Window) Governed() []karpv1.DisruptionReason {
	if w.Reasons == nil {
		return []karpv1.DisruptionReason{karpv1.DisruptionReasonUnderutilized}
	}
	return w.Reasons
}

func (w Window) String() string {
	return fmt.Sprintf("%s from %s for %s, %s", strings.Join(w.Days, ", "), w.Start, w.Duration, cmp.Or(w.TimeZone, "UTC"))
}

// weekly is a Window that has been read.
type weekly struct {
	days          []time.Weekday
	start, length time.Duration
	zone          *time.Location
}

func (v *validator) window(w *Window) (read weekly) {
	if w == nil {
		return read
	}
	if len(w.Days) == 0 {
		v.fail(ConsolidationWindow, "The window has no days. Choose at least one.")
	}
	for _, name := range w.Days {
		day, ok := ParseDay(name)
		if !ok {
			v.fail(ConsolidationWindow, "%q is not a day. Write Mon, Tue, Wed, Thu, Fri, Sat or Sun.", name)
		}
		read.days = append(read.days, day)
	}
	start, err := time.Parse("15:04", string(w.Start))
	if w.Start == "" {
		v.fail(ConsolidationWindow, "The window has no start. Give a time of day, such as 22:30.")
	} else if err != nil {
		v.fail(ConsolidationWindow, "%q is not a time of day. Write hours and minutes, such as 22:30.", w.Start)
	}
	read.start = time.Duration(start.Hour())*time.Hour + time.Duration(start.Minute())*time.Minute

	before := len(v.findings)
	read.length = v.duration(ConsolidationWindow, w.Duration, false)
	if len(v.findings) == before && (read.length == 0 || read.length%time.Minute != 0 || read.length > 7*24*time.Hour) {
		v.fail(ConsolidationWindow, "A window lasts whole minutes, from 1m to 168h. Give a length such as 4h or 2h45m.")
	}
	read.zone = v.timeZone(ConsolidationWindow, w.TimeZone)
	v.reasons(ConsolidationWindow, w.Reasons)
	return read
}

func (v *validator) timeZone(setting Setting, name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		v.fail(setting, "%q is not a time zone. Use a name such as Europe/Paris, America/New_York or UTC.", name)
		return time.UTC
	}
	return zone
}

// render returns the budgets that close the rest of the week, for the zone's present offset from UTC.
func (w Window) render(pools []*snapshot.Pool, now time.Time) ([]Budget, plan.Findings) {
	read := new(validator).window(&w)
	local := now.In(read.zone)
	_, offset := local.Zone()
	open := budget.Weekly(read.days, read.start, read.length, time.Duration(offset)*time.Second)

	var findings plan.Findings
	opens := lists.Map(open.Periods(), func(p budget.Period) string { return fmt.Sprintf("%q for %s", p.Schedule, words.Duration(p.Length)) })
	findings.Add(plan.Info, "window", "In UTC the window opens at %s. Zero budgets close the rest of the week.", words.And(opens))
	budgets := zeroBudgets(open.Complement().Periods(), w.Governed())
	severity := plan.Info // Whoever put the window there has been warned.
	if slices.ContainsFunc(pools, func(pool *snapshot.Pool) bool { return pool == nil || !hasBudgets(pool, budgets) }) {
		severity = plan.Warning
	}
	if change := nextClockChange(local); !change.IsZero() {
		findings.Add(severity, "clock-change",
			"The clocks in %s change on %s. Berth then rewrites these budgets as a recorded change; "+
				"while it is not running, the window is off by the difference.", read.zone, words.UTC(change))
	}
	return budgets, findings
}

func hasBudgets(pool *snapshot.Pool, budgets []Budget) bool {
	present := pool.Body.At("spec", "disruption", "budgets").Items()
	return !slices.ContainsFunc(budgets, func(b Budget) bool { return !slices.Contains(present, tree.Of(b)) })
}

// nextClockChange is zero if the offset stays for a year.
func nextClockChange(local time.Time) time.Time {
	_, offset := local.Zone()
	for t := local; t.Before(local.AddDate(1, 0, 0)); {
		_, end := t.ZoneBounds()
		if !end.After(t) {
			break
		}
		if _, next := end.Zone(); next != offset {
			return end
		}
		t = end
	}
	return time.Time{}
}

func zeroBudgets(periods []budget.Period, reasons []karpv1.DisruptionReason) []Budget {
	return lists.Map(periods, func(period budget.Period) Budget {
		return Budget{
			Nodes:    "0",
			Reasons:  slices.Clone(reasons),
			Schedule: period.Schedule,
			Duration: document.Scalar(words.Duration(period.Length)),
		}
	})
}
