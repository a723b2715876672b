package pool

import (
	"time"

	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Work implements forecast.Worker: the nodes that are drifted after a change, by it or before it.
func (Kind) Work(before, after *snapshot.Snapshot, _ time.Time) (work simulate.Work) {
	for _, next := range after.Pools {
		old := before.Pool(next.Name)
		if old == nil {
			continue
		}
		class, will := newClassDrift(next, before.Class(next), after.Class(next)), newStandard(old, next)
		touched := old.Body != next.Body || class.changed
		for _, node := range after.NodesOf(next.Name) {
			if !judged(node) {
				continue
			}
			causes, maybe := class.causes(node.Claim)
			switch {
			case !touched && node.Claim.Drifted == "":
			case !touched, will.drifts(node.Claim), cloudDrifted(node.Claim) && !class.mends(node.Claim), len(causes) > 0 && !maybe:
				work.Drifted = append(work.Drifted, node)
			case len(causes) > 0:
				work.MaybeDrifted = append(work.MaybeDrifted, node)
			}
		}
	}
	return work
}
