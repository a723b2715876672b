package live

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/views"
)

var (
	causeTitles = map[pending.Cause]string{
		pending.Cause(simulate.Limit):    "A pool is at its limit",
		pending.Cause(simulate.NotReady): "A pool is not ready",
		pending.Cause(simulate.Spread):   "No pool offers the zone that its spread needs",
		pending.Cause(simulate.Size):     "Too large for its pool",
		pending.Cause(simulate.Volume):   "Held back by a volume",
		pending.Cause(simulate.Taint):    "A taint is not tolerated",
		pending.Cause(simulate.Selector): "No pool matches its selector",
		pending.Cause(simulate.Static):   "Its pool has a fixed size",
		pending.Launchable:               "A pool can launch a node",
		pending.Gated:                    "Held by a scheduling gate",
		pending.Scheduler:                "Its scheduler has not looked at it",
		pending.OwnNode:                  "Waiting for its own node",
		pending.NoPools:                  "There is no pool",
		pending.Unknown:                  "Berth cannot tell",
	}
	outlookTones = map[simulate.Outlook]views.Tone{simulate.CanLaunch: views.Good, simulate.Uncertain: views.Warning, simulate.RuledOut: views.Bad}
)

// remedyURL opens a pool's form with a remedy typed in.
func remedyURL(ctx context.Context, pool string, r *simulate.Remedy) string {
	var query []string
	for _, name := range slices.Sorted(maps.Keys(r.Limits)) {
		amount := resource.NewQuantity(r.Limits[name], resource.DecimalSI)
		switch name {
		case corev1.ResourceCPU:
			amount.SetMilli(r.Limits[name])
		case corev1.ResourceMemory, corev1.ResourceEphemeralStorage:
			const gib = 1 << 30
			amount = resource.NewQuantity((r.Limits[name]+gib-1)/gib*gib, resource.BinarySI)
		}
		query = append(query, "limit", string(name)+"="+amount.String())
	}
	if r.Allow != "" {
		query = append(query, "allow", r.Key+"="+r.Allow)
	} else if r.Key != "" {
		query = append(query, "label", r.Key+"="+r.Label)
	}
	return views.Here(ctx, views.PoolPath(pool)+"/edit", query...)
}
