package views

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Tone is a state's colour, and the class that gives it.
type Tone string

const (
	Plain   Tone = "plain"
	Info    Tone = "info"
	Good    Tone = "good"
	Warning Tone = "warning"
	Bad     Tone = "error"
)

var (
	severityTones = map[plan.Severity]Tone{plan.Error: Bad, plan.Warning: Warning, plan.Info: Plain}
	severityNames = map[plan.Severity]string{plan.Error: "Error", plan.Warning: "Warning", plan.Info: "Note"}
	StatusTones   = map[history.Status]Tone{
		history.Applying: Info, history.Applied: Good, history.Partial: Warning, history.Failed: Bad, history.Waiting: Warning,
		history.Rejected: Plain, history.External: Plain, history.Exported: Info, history.Skipped: Plain,
	}
	fateTones = map[plan.Fate]Tone{plan.Stranded: Bad, plan.Lost: Bad, plan.Unknown: Warning}

	RolloutTones = map[plan.RolloutState]Tone{
		plan.NothingToRoll: Plain, plan.Rolling: Info, plan.Held: Warning, plan.Stalled: Bad, plan.Complete: Good, plan.Stopped: Plain,
	}
	ProgressTones  = map[plan.ProgressState]Tone{plan.Starting: Info, plan.Confirmed: Good, plan.Unconfirmed: Warning, plan.Broken: Bad, plan.Simulated: Plain}
	NodeStateTones = map[plan.NodeState]Tone{
		plan.Waiting: Plain, plan.Blocked: Bad, plan.Draining: Info, plan.Gone: Good, plan.Kept: Plain,
	}
	PhaseTones = map[pool.Phase]Tone{
		pool.Launching: Info, pool.InUse: Plain, pool.Waiting: Plain, pool.Held: Warning, pool.Blocked: Bad, pool.Draining: Info,
	}
	Predictions = map[plan.Prediction]string{plan.WillGo: "To be replaced", plan.MayGo: "May be replaced", plan.WillStay: "Not predicted"}
)

func Share[N int | int64](part, whole N) float64 {
	if whole <= 0 {
		return min(1, float64(part)) // Any use of nothing is all of it.
	}
	return float64(part) / float64(whole)
}

func Percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// extent is an SVG length.
func extent(share float64) string { return fmt.Sprintf("%.2f%%", 100*min(1, max(0, share))) }

func LimitTone(used float64) Tone {
	switch {
	case used >= 1:
		return Bad
	case used >= 0.85:
		return Warning
	default:
		return Info
	}
}

func OutOf(name corev1.ResourceName, part, whole int64) string {
	return snapshot.Figure(name, part) + " of " + snapshot.Quantity(name, whole)
}

func LocalTime(ctx context.Context, t time.Time) string {
	now := FrameOf(ctx).Now
	t = t.In(now.Location())
	if t.Year() != now.Year() {
		return t.Format("Mon 2 Jan 2006, 15:04 MST")
	}
	return t.Format("Mon 2 Jan, 15:04 MST")
}

func Age(ctx context.Context, t time.Time) string { return words.Roughly(FrameOf(ctx).Now.Sub(t)) }

func OrUnknown(text string) string { return cmp.Or(text, "unknown") }

// DocumentTitle names a document as the pages do: override "default".
func DocumentTitle(ref document.Ref) string {
	nouns := map[string]string{pool.KindName: "override", autoscaler.KindName: "profile"}
	return fmt.Sprintf("%s %q", cmp.Or(nouns[ref.Kind], "document"), ref.Name)
}

// SetBy says where a value that Berth has set comes from.
func SetBy(ref document.Ref, overwritten bool) string {
	if overwritten {
		return "Changed outside Berth since " + DocumentTitle(ref) + " set it"
	}
	return "Set by " + DocumentTitle(ref)
}
