package views

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// tone is a state's colour, and the class that gives it.
type tone string

const (
	plain   tone = "plain"
	info    tone = "info"
	good    tone = "good"
	warning tone = "warning"
	bad     tone = "error"
)

var (
	severityTones = map[plan.Severity]tone{plan.Error: bad, plan.Warning: warning, plan.Info: plain}
	severityNames = map[plan.Severity]string{plan.Error: "Error", plan.Warning: "Warning", plan.Info: "Note"}
	statusTones   = map[history.Status]tone{
		history.Applying: info, history.Applied: good, history.Partial: warning, history.Failed: bad, history.Waiting: warning,
		history.Rejected: plain, history.External: plain, history.Exported: info, history.Skipped: plain,
	}
	fateTones = map[plan.Fate]tone{plan.Stranded: bad, plan.Lost: bad, plan.Unknown: warning}

	rolloutTones = map[plan.RolloutState]tone{
		plan.NothingToRoll: plain, plan.Rolling: info, plan.Held: warning, plan.Stalled: bad, plan.Complete: good, plan.Stopped: plain,
	}
	takeoverTones  = map[plan.ProgressState]tone{plan.Starting: info, plan.Confirmed: good, plan.Unconfirmed: warning, plan.Broken: bad, plan.Simulated: plain}
	nodeStateTones = map[plan.NodeState]tone{
		plan.Waiting: plain, plan.Blocked: bad, plan.Draining: info, plan.Gone: good, plan.Kept: plain,
	}
	phaseTones = map[pool.Phase]tone{
		pool.Launching: info, pool.InUse: plain, pool.Waiting: plain, pool.Held: warning, pool.Blocked: bad, pool.Draining: info,
	}
	predictions = map[plan.Prediction]string{plan.WillGo: "Will go", plan.MayGo: "May go", plan.WillStay: "Not predicted"}
)

func share[N int | int64](part, whole N) float64 {
	if whole <= 0 {
		return min(1, float64(part)) // Any use of nothing is all of it.
	}
	return float64(part) / float64(whole)
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// extent is an SVG length.
func extent(share float64) string { return fmt.Sprintf("%.2f%%", 100*min(1, max(0, share))) }

func limitTone(used float64) tone {
	switch {
	case used >= 1:
		return bad
	case used >= 0.85:
		return warning
	default:
		return info
	}
}

func outOf(name corev1.ResourceName, part, whole int64) string {
	return snapshot.Figure(name, part) + " of " + snapshot.Quantity(name, whole)
}

func localTime(ctx context.Context, t time.Time) string {
	now := frame(ctx).Now
	t = t.In(now.Location())
	if t.Year() != now.Year() {
		return t.Format("Mon 2 Jan 2006, 15:04 MST")
	}
	return t.Format("Mon 2 Jan, 15:04 MST")
}

func age(ctx context.Context, t time.Time) string { return words.Roughly(frame(ctx).Now.Sub(t)) }

func orUnknown(text string) string {
	if text == "" {
		return "unknown"
	}
	return text
}
