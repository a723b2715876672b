package change

import (
	"context"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
)

// Drifts lists a cluster's.
func (v View) Drifts(cluster string) (all []planner.Drift, err error) {
	ledgers, err := v.service.store.Ledgers(v.ctx, cluster)
	if err != nil || len(ledgers) == 0 {
		return nil, err
	}
	baselines, err := v.service.store.Baselines(v.ctx, cluster)
	for _, ref := range planner.SortedRefs(ledgers) {
		// What has only just arrived through Git has no baseline yet.
		if baselines[ref].Content != tree.Absent || !v.service.mayHave(cluster, ref) {
			all = append(all, planner.DriftsOf(cluster, ledgers[ref], baselines[ref].Content, baselines[ref].Change)...)
		}
	}
	return seen(v, all), err
}

func (s *Service) mayHave(name string, ref plan.ObjectRef) bool {
	cluster, err := s.Planner.Snapshot(name)
	if err != nil || !cluster.Health.Loaded() {
		return true
	}
	return s.watched(cluster)[ref] != tree.Absent || isWorkload(ref) && cluster.Workload(ref.Kind, ref.Namespace, ref.Name) != nil
}

func (s *Service) driftEdits(ctx context.Context, cluster string, m planner.ResolveDrift) ([]plan.Edit, error) {
	held, err := s.store.Holdings(ctx, cluster)
	revision := planner.RevisionOf(held, m.Document)
	if err == nil && revision.Spec == tree.Absent {
		err = fault.New(fault.NotFound, "%s does not have the document %s. Name a cluster that has it.", cluster, m.Document)
	}
	return []plan.Edit{planner.Unrevised(revision)}, err
}
