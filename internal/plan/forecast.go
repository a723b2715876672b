package plan

import (
	"fmt"
	"math"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Forecast says where a whole cluster will settle. It is no part of the fingerprint.
type Forecast struct {
	// Supposed is set if it is that of a scenario.
	Supposed bool   `json:"supposed,omitempty"`
	Summary  string `json:"summary"`
	// Prices is zero where none is known.
	Prices catalogue.PriceSource `json:"prices,omitzero"`
	Now    Size                  `json:"now"`
	// Unchanged is where it would settle without the change, so the change's own effect is After less Unchanged.
	Unchanged Settled `json:"unchanged"`
	After     Settled `json:"after"`
	// Seconds is how long it takes until the last node has come or gone.
	Seconds Range[int] `json:"seconds"`
	// Pools are those whose waits and windows have been sat out. RollSeconds is when their last drifted node is likely to go.
	Pools       []string `json:"pools,omitempty"`
	RollSeconds int      `json:"rollSeconds,omitempty"`

	// These are of the likely outcome.
	Launched []Launched `json:"launched"`
	Mix      []Mix      `json:"mix,omitempty"`
	// StayDrifted counts the nodes that the change drifts, and that cannot be replaced.
	StayDrifted int `json:"stayDrifted,omitempty"`
	// PodsMoved counts those that consolidation moves. Moves are the first hundred of their workloads, the most moved first.
	PodsMoved int              `json:"podsMoved"`
	Moves     []WorkloadImpact `json:"moves,omitempty"`

	// Notes say what the figures leave out.
	Notes []string `json:"notes,omitempty"`
	// Load is what the workloads ask for once the change is made. The forecast holds for as long as they ask the same.
	Load Load `json:"load"`
}

// Size is a cluster's nodes, and their price in US dollars an hour.
type Size struct {
	Nodes  int     `json:"nodes"`
	Hourly float64 `json:"hourly"`
	// Unpriced counts the nodes that Hourly leaves out.
	Unpriced int `json:"unpriced,omitempty"`
}

// Settled is a Size that is yet to come.
type Settled struct {
	Nodes    Range[int]     `json:"nodes"`
	Hourly   Range[float64] `json:"hourly"`
	Unpriced int            `json:"unpriced,omitempty"`
}

// Range is a figure that the controllers' chance has a say in.
type Range[N int | float64] struct {
	Min    N `json:"min"`
	Likely N `json:"likely"`
	Max    N `json:"max"`
}

// Holds reports whether a figure is in the range, errors of rounding aside.
func (r Range[N]) Holds(n N) bool {
	const slack = 1e-4
	return float64(r.Min)-slack <= float64(n) && float64(n) <= float64(r.Max)+slack
}

// NodeSort is what like nodes have in common. InstanceType is empty for one that the catalogue lacks.
type NodeSort struct {
	Pool         string `json:"pool"`
	InstanceType string `json:"instanceType"`
	Zone         string `json:"zone"`
	CapacityType string `json:"capacityType"`
}

// Launched counts the new nodes of one sort that stay.
type Launched struct {
	NodeSort
	Count int `json:"count"`
}

// Mix counts the nodes of one sort.
type Mix struct {
	NodeSort
	Now   int `json:"now"`
	After int `json:"after"`
}

// Load sums the requests of the pods that belong to no node, the Pending ones included.
type Load struct {
	Pods       int   `json:"pods"`
	Millicores int64 `json:"millicores"`
	Memory     int64 `json:"memory"` // bytes
}

// Add counts some pods in, or out if their number is negative.
func (l *Load) Add(shape *snapshot.Shape, pods int) {
	l.Pods += pods
	l.Millicores += int64(pods) * shape.Requests[corev1.ResourceCPU]
	l.Memory += int64(pods) * shape.Requests[corev1.ResourceMemory]
}

// Effect is what the change itself adds to the price of an hour. A saving is negative.
func (f Forecast) Effect() float64 { return f.After.Hourly.Likely - f.Unchanged.Hourly.Likely }

// Duration is the likely one.
func (f Forecast) Duration() time.Duration { return time.Duration(f.Seconds.Likely) * time.Second }

// Longest is the most that it is expected to take.
func (f Forecast) Longest() time.Duration { return time.Duration(f.Seconds.Max) * time.Second }

// Still reports whether no node is likely to come or go.
func (f Forecast) Still() bool { return len(f.Launched) == 0 && f.After.Nodes.Likely == f.Now.Nodes }

// Holds reports whether a cluster has settled in the range: of the price, or where there is none, of the nodes.
func (f Forecast) Holds(size Size) bool {
	if f.Priced() {
		return f.After.Hourly.Holds(size.Hourly)
	}
	return f.After.Nodes.Holds(size.Nodes)
}

// Priced reports whether any node, now or after, has a price.
func (f Forecast) Priced() bool { return f.Now.Hourly+f.After.Hourly.Max > 0 }

// RollDuration is zero if no node of the Pools is replaced for drift.
func (f Forecast) RollDuration() time.Duration { return time.Duration(f.RollSeconds) * time.Second }

// Summarize adds to the Headline that a roll does not finish, or does much sooner, and what would happen anyway.
func (f Forecast) Summarize() string {
	summary := strings.TrimSpace(f.Headline() + " " + f.credit())
	switch roll := f.RollDuration(); {
	case f.StayDrifted > 0:
		summary += " The rollout does not finish: " + words.Count(f.StayDrifted, "drifted node") + words.Pick(f.StayDrifted, " stays.", " stay.")
	case roll > 0 && f.Duration() > 2*roll+time.Minute:
		summary += " The rollout itself takes " + words.About(roll) + "."
	}
	return summary
}

// Headline is "26 → about 22 nodes, $2,490 → about $2,200 a month, in about 7 minutes."
func (f Forecast) Headline() string {
	now, after := words.Monthly(f.Now.Hourly), words.Monthly(f.After.Hourly.Likely)
	parts := []string{fmt.Sprintf("%d → about %s", f.Now.Nodes, words.Count(f.After.Nodes.Likely, "node")), now + " → about " + after + " a month"}
	if f.Still() {
		parts = []string{"Stays at " + words.Count(f.Now.Nodes, "node"), now + " a month"}
	}
	switch {
	case !f.Priced():
		parts[1] = "at an unknown price"
	case f.After.Unpriced != f.Now.Unpriced:
		parts[1] += fmt.Sprintf(" (%d → %d without a price)", f.Now.Unpriced, f.After.Unpriced)
	case f.Now.Unpriced > 0:
		parts[1] += fmt.Sprintf(" (%d without a price)", f.Now.Unpriced)
	}
	if !f.Still() && f.Seconds.Likely > 0 {
		parts = append(parts, "in "+words.About(f.Duration()))
	}
	return strings.Join(parts, ", ") + "."
}

// credit sets apart what would happen anyway.
func (f Forecast) credit() string {
	const anyway = "Without the change it would settle at about %s, so the change itself %s about %s a month."
	was := f.Unchanged
	switch cents := math.Round(f.Effect() * words.HoursAMonth * 100); {
	case was.Nodes.Likely == f.Now.Nodes && words.Monthly(was.Hourly.Likely) == words.Monthly(f.Now.Hourly):
		return ""
	case f.Supposed && f.Priced(): // An outage is no saving.
		return "Without the scenario it would settle at about " + words.Monthly(was.Hourly.Likely) + "."
	case cents == 0 && was.Nodes.Likely == f.After.Nodes.Likely:
		return "That happens without the change too."
	case !f.Priced() || was.Unpriced != f.After.Unpriced:
		return "Without the change it would settle at about " + words.Count(was.Nodes.Likely, "node") + "."
	case was.Hourly.Holds(f.After.Hourly.Likely) && f.After.Hourly.Holds(was.Hourly.Likely):
		return "Without the change it would settle at about the same price."
	case cents < 0:
		return fmt.Sprintf(anyway, words.Monthly(was.Hourly.Likely), "saves", words.Monthly(-f.Effect()))
	default:
		return fmt.Sprintf(anyway, words.Monthly(was.Hourly.Likely), "adds", words.Monthly(f.Effect()))
	}
}

// Spread is a sentence on how far the outcome may be from the likely one. It is empty if chance has no say.
func (f Forecast) Spread() string {
	nodes, hourly := f.After.Nodes, f.After.Hourly
	var parts []string
	if nodes.Min < nodes.Max {
		parts = append(parts, fmt.Sprintf("%d to %d nodes", nodes.Min, nodes.Max))
	}
	if least, most := words.Monthly(hourly.Min), words.Monthly(hourly.Max); least != most {
		parts = append(parts, least+" to "+most+" a month")
	}
	if least, most := words.Rounded(time.Duration(f.Seconds.Min)*time.Second), words.Rounded(f.Longest()); least != most {
		parts = append(parts, least+" to "+most+" until it settles")
	}
	if len(parts) == 0 {
		return ""
	}
	return "Runs of the simulation differ. Expect " + words.And(parts) + "."
}

// Forecasts lists those of the targets that have one.
func (p Plan) Forecasts() (all []Forecast) {
	for _, t := range p.Targets {
		if t.Forecast != nil {
			all = append(all, *t.Forecast)
		}
	}
	return all
}

// Sum has the figures of several clusters together, and the time of the slowest.
func Sum(forecasts []Forecast) (sum Forecast) {
	for _, f := range forecasts {
		sum.Now = Size{sum.Now.Nodes + f.Now.Nodes, sum.Now.Hourly + f.Now.Hourly, sum.Now.Unpriced + f.Now.Unpriced}
		sum.Unchanged, sum.After, sum.Launched = sum.Unchanged.plus(f.Unchanged), sum.After.plus(f.After), append(sum.Launched, f.Launched...)
		if f.Seconds.Likely > sum.Seconds.Likely {
			sum.Seconds = f.Seconds
		}
		sum.RollSeconds, sum.StayDrifted = max(sum.RollSeconds, f.RollSeconds), sum.StayDrifted+f.StayDrifted
	}
	sum.Summary = sum.Summarize()
	return sum
}

func (s Settled) plus(other Settled) Settled {
	return Settled{s.Nodes.plus(other.Nodes), s.Hourly.plus(other.Hourly), s.Unpriced + other.Unpriced}
}

func (r Range[N]) plus(other Range[N]) Range[N] {
	return Range[N]{r.Min + other.Min, r.Likely + other.Likely, r.Max + other.Max}
}
