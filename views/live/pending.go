package live

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/views"
)

var outlookTones = map[simulate.Outlook]views.Tone{simulate.CanLaunch: views.Good, simulate.Uncertain: views.Warning, simulate.RuledOut: views.Bad}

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
