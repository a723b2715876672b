package live

import (
	"context"
	"maps"
	"slices"

	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
)

var outlookTones = map[simulate.Outlook]views.Tone{simulate.CanLaunch: views.Good, simulate.Uncertain: views.Warning, simulate.RuledOut: views.Bad}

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
