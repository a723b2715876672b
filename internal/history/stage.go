package history

import (
	"slices"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/words"
)

// Stage is how far a change in several waves has come.
type Stage string

// The stages.
const (
	Running   Stage = "running"
	Paused    Stage = "paused"
	Halted    Stage = "halted" // by Berth, on a failure, a stall or a stale plan
	Cancelled Stage = "cancelled"
	Done      Stage = "done" // every wave has been written
)

// Open reports whether waves are still to come.
func (s Stage) Open() bool { return s == Running || s == Paused || s == Halted }

// NextWave lists the clusters of the first wave that has not started.
func (c Change) NextWave() []string {
	for _, wave := range c.Waves {
		if waiting := lists.Filter(wave, func(name string) bool { return c.In(name).Status == Waiting }); len(waiting) > 0 {
			return waiting
		}
	}
	return c.Waiting()
}

// WaveOf is the index of a cluster's wave, or -1.
func (c Change) WaveOf(cluster string) int {
	return slices.IndexFunc(c.Waves, func(wave []string) bool { return slices.Contains(wave, cluster) })
}

// Soak is how long each wave has to stay settled before the next starts.
func (c Change) Soak() time.Duration { return time.Duration(c.SoakSeconds) * time.Second }

// ResumptionAsks lists how a resumption that waits for approval departs from the change as it was. It is empty for any other change.
func (c Change) ResumptionAsks() (asks []string) {
	was := c.unresumed
	if was == nil {
		return nil
	}
	if c.Soak() != was.Soak() {
		asks = append(asks, "The wait between waves goes from "+words.Duration(was.Soak())+" to "+words.Duration(c.Soak())+".")
	}
	for _, t := range c.Targets {
		before, ungated := was.In(t.Cluster), t.Target
		ungated.Gates = before.Gates
		switch {
		case t.Status == Skipped && before.Status != Skipped:
			asks = append(asks, t.Cluster+" is left out.")
		case t.Excused && !before.Excused:
			asks = append(asks, "The next wave does not wait for "+t.Cluster+" to settle.")
		case t.Status == Waiting && was.Departure(ungated, c.Steps[t.Cluster]) != "":
			asks = append(asks, "The plan for "+t.Cluster+" is new.")
		case t.Status == Waiting && t.Gates.Approval && !before.Gates.Approval:
			asks = append(asks, t.Cluster+" has come to require approval.")
		}
	}
	return asks
}

// Outlived says that the change is temporary and that its time has passed. It is empty otherwise.
func (c Change) Outlived(now time.Time) string {
	for _, edit := range c.Documents {
		if !edit.Unrevised && !edit.Until().IsZero() && !now.Before(edit.Until()) {
			return "It was to last until " + words.UTC(edit.Until()) + ", which has passed."
		}
	}
	return ""
}

// Departure says how a fresh plan goes beyond the recorded one.
func (c Change) Departure(fresh plan.Target, steps []planner.Step) string {
	old, errs := c.In(fresh.Cluster), fresh.Findings.Unpassed(c.Typed)
	switch {
	case len(errs) > 0:
		return errs[0].Message
	case fresh.Export != old.Export:
		return "The cluster's mode has changed."
	case fresh.Repository != old.Repository:
		return "The cluster's repository has changed."
	case tree.Of(c.Steps[fresh.Cluster]) != tree.Of(steps) || !slices.Equal(old.Impact.VolumesDeleted, fresh.Impact.VolumesDeleted):
		return "What it changes has been edited since."
	case fresh.Gates.Approval && !old.Gates.Approval:
		return "The cluster now requires approval."
	default:
		return strings.Join(fresh.Beyond(plan.ExtentOf(old.Target)), " ")
	}
}

// Running reports whether its waves go on by themselves. They do not while it, or its resumption, waits for approval.
func (c Change) Running() bool { return c.Stage == Running && c.Approval != Requested }
