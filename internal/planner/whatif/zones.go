package whatif

import (
	"cmp"
	"context"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/forecast"
	"github.com/berth-dev/berth/internal/snapshot"
)

// ZoneLosses has, by workload and then by zone, what becomes of it if that zone is lost. It has only those that the loss reaches.
type ZoneLosses map[snapshot.WorkloadRef]map[string]plan.WorkloadFate

// LoseEachZone gives the workloads' part of each answer, without the forecasts and fixes.
func LoseEachZone(ctx context.Context, b forecast.Basis) (ZoneLosses, error) {
	losses, v := ZoneLosses{}, &solver{Basis: Basis{Basis: b}}
	if len(b.Cluster.Pending) > 0 {
		idle := b.Scene(b.Cluster)
		idle.Explains, idle.Brief = true, true
		unchanged, err := b.Settle(ctx, idle, nil)
		if err != nil {
			return nil, err
		}
		v.anyway = countAnyway(b.Cluster, unchanged)
	}
	for _, zone := range Zones(b.Cluster) {
		v.Situation, _ = Suppose(b.Cluster, b.Cluster, Scenario{LoseZones: []string{zone}}, nil) // The zone is the cluster's.
		scene := v.scene(v.after)
		scene.Drifted, scene.MaybeDrifted = nil, nil // A roll is beside the point.
		_, found, err := v.try(ctx, scene)
		if err != nil {
			return nil, err
		}
		for _, fate := range v.fates(found, b.Now) {
			ref := snapshot.ParseWorkloadRef(fate.Name)
			if losses[ref] == nil {
				losses[ref] = map[string]plan.WorkloadFate{}
			}
			losses[ref][zone] = fate
		}
	}
	return losses, nil
}

// Of sums some workloads, such as the shards of a database, for each zone that reaches one of them.
func (l ZoneLosses) Of(workloads ...snapshot.WorkloadRef) map[string]plan.WorkloadFate {
	sums := map[string]plan.WorkloadFate{}
	for _, ref := range workloads {
		for zone, fate := range l[ref] {
			sum, begun := sums[zone]
			if begun {
				fate.Ready, fate.Wanted, fate.Moving, fate.AtWorst = fate.Ready+sum.Ready, fate.Wanted+sum.Wanted, fate.Moving+sum.Moving, fate.AtWorst+sum.AtWorst
				fate.Pending, fate.Unknown = fate.Pending+sum.Pending, fate.Unknown+sum.Unknown
				fate.Reason, fate.Advice = cmp.Or(sum.Reason, fate.Reason), cmp.Or(sum.Advice, fate.Advice)
			}
			sums[zone] = fate
		}
	}
	return sums
}
