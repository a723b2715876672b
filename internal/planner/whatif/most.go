package whatif

import (
	"context"
	"slices"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

// findMostThatFit searches for some of the scaled workloads, the fewer the larger the cluster. Of others it counts the pods that have found a place.
func (v *solver) findMostThatFit(ctx context.Context, found shortfall, rows []plan.WorkloadFate) error {
	const effort, mostSearches = 30_000, 5
	searches := max(1, min(mostSearches, effort/(1+v.after.Total.Pods+v.events.NewPods())))
	for i, row := range rows {
		ref := snapshot.ParseWorkloadRef(row.Name)
		r, l := v.byRef[ref], found.workloads[ref]
		if l != nil && ref.Kind != snapshot.DaemonSetKind && (r == nil || !r.rolls()) {
			rows[i].MostThatFit = new(max(0, row.Wanted-len(l.pods)-v.anyway[ref].total()))
		}
		if r != nil && r.scaled && !r.rolls() && searches > 0 {
			searches--
			if err := v.search(ctx, r, found, &rows[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// search asks for far too many unless the scenario has, and then for as many as found a place, until all do.
func (v *solver) search(ctx context.Context, r *revision, found shortfall, row *plan.WorkloadFate) error {
	const fewest, most, tries = 200, 2000, 4
	fits, replicas := r.Replicas, r.Replicas+min(most, max(fewest, 4*r.Replicas))
	others := found.most()
	if l := found.workloads[r.Ref()]; l != nil {
		fits, replicas, others = min(row.Ready, *row.MostThatFit), *row.MostThatFit, others-len(l.pods)
	}
	scene, open := v.scene(v.after), row.MostThatFit == nil
	for try := 0; try < tries && replicas > fits; try++ {
		scene.Rollouts = v.rolloutsWith(r, replicas)
		_, left, err := v.try(ctx, scene)
		if err != nil {
			return err
		}
		over := max(0, left.most()-others)
		if over == 0 {
			fits, row.OrMore = replicas, open && try == 0
		}
		replicas -= over + v.anyway[r.Ref()].total()
	}
	row.MostThatFit = &fits
	return nil
}

func (v *solver) rolloutsWith(changed *revision, replicas int) []simulate.Rollout {
	rollouts := []simulate.Rollout{changed.rollout(v.after, replicas)}
	for _, r := range slices.DeleteFunc(slices.Clone(v.revisions), func(r *revision) bool { return r == changed }) {
		rollouts = append(rollouts, v.rollouts[r])
	}
	return rollouts
}
