package fleet

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/web/pools"
)

func (s *handlers) apiClusters(c echo.Context) (clusters []api.Cluster, err error) {
	for _, cluster := range s.View(c).Snapshots() {
		health := cluster.Health
		entry := api.Cluster{
			Name: cluster.Cluster, State: health.State, AsOf: health.Since, Problem: cmp.Or(health.Problem, health.NoKarpenter),
			Nodes: cluster.Total.Nodes, Pods: cluster.Total.Pods, Pending: len(cluster.Pending), Settings: cluster.Settings,
		}
		entry.Differences, err = s.View(c).Pending(cluster)
		if err != nil {
			return nil, err
		}
		entry.Drifts, err = s.View(c).Drifts(cluster.Cluster)
		if err != nil {
			return nil, err
		}
		entry.Pools = lists.Map(cluster.Pools, func(p *snapshot.Pool) api.Pool { return pools.Summary(cluster, p) })
		clusters = append(clusters, entry)
	}
	return clusters, nil
}
