package site

import (
	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Cost returns the report of this very snapshot. It has nothing that is hidden from viewers, so every role shares it.
func (s *Site) Cost(cluster *snapshot.Snapshot) *cost.Report { return s.costs.Of(cluster) }

// RecentCost is Cost for a live page. A large cluster changes between any two polls, so its report may be some seconds old.
func (s *Site) RecentCost(cluster *snapshot.Snapshot) *cost.Report {
	if !cluster.Health.Loaded() {
		return s.Cost(cluster) // That it is unknown must not outlast the loading.
	}
	report, _ := Latest(&s.recentCosts, cluster, cluster.Cluster, Patient, func() *cost.Report { return s.Cost(cluster) })
	return report
}
