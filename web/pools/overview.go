package pools

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/snapshot"
	pages "github.com/berth-dev/berth/views/pools"
)

func (s *handlers) overview(c echo.Context, cluster *snapshot.Snapshot) (pages.OverviewPage, error) {
	overrides, err := overridesIn(s.View(c), cluster.Cluster)
	outstanding, outstandingErr := s.View(c).Outstanding(cluster)
	page := pages.OverviewPage{Cluster: cluster, Costs: s.RecentCost(cluster), Overrides: overrides.all, Outstanding: outstanding}
	return page, cmp.Or(err, outstandingErr)
}
