package fleet

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/web/pools"
)

func (s *handlers) apiClusters(c echo.Context) ([]api.Cluster, error) {
	return lists.TryMap(s.View(c).Snapshots(), func(cluster *snapshot.Snapshot) (api.Cluster, error) {
		health := cluster.Health
		outstanding, err := s.View(c).Outstanding(cluster)
		return api.Cluster{
			Name: cluster.Cluster, State: health.State, AsOf: health.Since, Problem: cmp.Or(health.Problem, health.NoKarpenter),
			Nodes: cluster.Total.Nodes, Pods: cluster.Total.Pods, Pending: len(cluster.Pending), Settings: cluster.Settings,
			Differences: outstanding.Differences, Drifts: outstanding.Drifts,
			Pools: lists.Map(cluster.Pools, func(p *snapshot.Pool) api.Pool { return pools.Summary(cluster, p) }),
		}, err
	})
}
