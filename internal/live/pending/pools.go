package pending

import (
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

// ByPool counts the Pending pods that wait for each pool: the nearest, if it meets their selectors, tolerations and volumes.
func ByPool(cluster *snapshot.Snapshot, q Query) map[string]int {
	groups := groupAlike(cluster, q)
	groups = groups[:min(len(groups), mostCases(len(cluster.Pools)))]
	counts := map[string]int{}
	examples := lists.Map(groups, func(g *group) *snapshot.Pod { return g.example(cluster) })
	for i, pools := range simulate.Prospects(cluster, examples) {
		if len(pools) > 0 && !mismatched(pools[0].Obstacles) && !groups[i].oldest.PerNode() {
			counts[pools[0].Pool] += len(groups[i].pods)
		}
	}
	return counts
}
