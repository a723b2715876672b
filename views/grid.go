package views

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
)

// gridRow is a zone, or the replicas that are in no single one.
type gridRow struct {
	title      string
	now, after []plan.Replica
	// isZone is set for a row that can fail.
	isZone bool
	zone   string
}

func gridRows(l plan.Layout, planned bool) (rows []gridRow) {
	add := func(row gridRow, holds func(zones []string) bool) {
		for _, r := range l.Replicas {
			if (r.Exists || !planned) && holds(r.Now()) {
				row.now = append(row.now, r)
			}
			if planned && r.Action != plan.Delete && holds(r.After()) || planned && r.Action == plan.Delete && holds(r.Now()) {
				row.after = append(row.after, r)
			}
		}
		if row.isZone || len(row.now)+len(row.after) > 0 {
			rows = append(rows, row)
		}
	}
	for _, zone := range l.Zones {
		add(gridRow{title: OrUnknown(zone), zone: zone, isZone: true}, func(zones []string) bool { return slices.Equal(zones, []string{zone}) })
	}
	add(gridRow{title: "Zone chosen by the scheduler"}, func(zones []string) bool { return len(zones) > 1 })
	add(gridRow{title: "Not on a node"}, func(zones []string) bool { return len(zones) == 0 })
	return rows
}

var (
	actionSigns = map[plan.Action]string{plan.Create: "+", plan.Recreate: "↻", plan.Delete: "−", plan.Defer: "…", plan.Wait: "…"}
	actionTones = map[plan.Action]Tone{
		plan.Keep: Plain, plan.Create: Good, plan.Recreate: Info, plan.Delete: Bad, plan.Defer: Warning, plan.Wait: Warning,
	}
	outlooks = map[plan.Outlook]struct {
		Tone
		text string
	}{
		plan.OnNode: {Good, "a node exists"}, plan.OnNewNode: {Info, "a pool can launch one"},
		plan.NoPlace: {Bad, "stays Pending"}, plan.Unsure: {Warning, "unknown"},
	}
)

// shortName leaves out what all of a subject's pods have in common, and what its heading says.
func shortName(s plan.Subject, r plan.Replica) string {
	return strings.TrimPrefix(r.Name, s.Database+"-")
}

func volumePlace(v plan.Volume) string {
	switch {
	case v.Unbound:
		return "claim not bound yet"
	case v.Unknown:
		return "volume's zone unknown"
	case len(v.Zones) == 0:
		return "volume not tied to a zone"
	default:
		return "volume in " + words.Or(v.Zones)
	}
}

// survivors answers "what is left if this zone fails?".
func survivors(s plan.Survivors) (t Tone, text string) {
	t, text = Good, fmt.Sprintf("%d of %d left", s.Least, s.Of)
	if s.Most > s.Least {
		text = fmt.Sprintf("%d to %d of %d left", s.Least, s.Most, s.Of)
	}
	switch {
	case s.Of == 0:
		return Plain, "no replica is running"
	case s.Most == 0:
		return Bad, text
	case 2*s.Least <= s.Of || len(s.ShardsLost) > 0:
		return Warning, text
	default:
		return t, text
	}
}
