package live

import (
	"context"
	"maps"
	"slices"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
)

var outlookTones = map[simulate.Outlook]views.Tone{simulate.CanLaunch: views.Good, simulate.Uncertain: views.Warning, simulate.RuledOut: views.Bad}

// verdict is a row of a case's table: a pool's, or a node group's.
type verdict struct {
	name, url string
	isGroup   bool
	outlook   simulate.Outlook
	obstacles []simulate.Obstacle
}

// verdictsOf has the most promising first, of whichever sort.
func verdictsOf(ctx context.Context, c pending.Case) (all []verdict) {
	for pools, groups := c.Pools, c.Groups; len(pools)+len(groups) > 0; {
		if len(pools) == 0 || len(groups) > 0 && groups[0].Nearer(pools[0]) {
			g := groups[0]
			all, groups = append(all, verdict{g.Title(), views.Here(ctx, "/autoscaler"), true, g.Outlook, g.Obstacles}), groups[1:]
		} else {
			p := pools[0]
			all, pools = append(all, verdict{p.Pool, views.Here(ctx, views.PoolPath(p.Pool)), false, p.Outlook, p.Obstacles}), pools[1:]
		}
	}
	return all
}

func verdictHeading(c pending.Case) string {
	if len(c.Groups) > 0 {
		return "Pool or group"
	}
	return "Pool"
}

// remedyURL opens a pool's form with a remedy typed in.
func remedyURL(ctx context.Context, pool string, r *simulate.Remedy) string {
	var query []string
	for _, name := range slices.Sorted(maps.Keys(r.Limits)) {
		query = append(query, "limit", string(name)+"="+snapshot.Spelling(name, r.Limits[name]))
	}
	if r.Allow != "" {
		query = append(query, "allow", r.Key+"="+r.Allow)
	} else if r.Key != "" {
		query = append(query, "label", r.Key+"="+r.Label)
	}
	return views.Here(ctx, views.PoolPath(pool)+"/edit", query...)
}

func causeFilter() views.Control {
	causes := lists.Map(pending.Causes, func(c pending.Cause) views.Option { return views.Option{Value: string(c), Label: c.Title()} })
	return views.Control{Name: "cause", Label: "Cause", Options: append([]views.Option{{Label: "Any"}}, causes...)}
}
