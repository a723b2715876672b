package pools

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/live/timeline"
	"github.com/berth-dev/berth/internal/snapshot"
	pages "github.com/berth-dev/berth/views/pools"
)

func (s *handlers) list(c echo.Context, cluster *snapshot.Snapshot) (pages.ListPage, error) {
	overrides, err := overridesIn(s.View(c), cluster.Cluster)
	return pages.ListPage{Cluster: cluster, Costs: s.RecentCost(cluster), Overrides: overrides.all}, err
}

func (s *handlers) overview(c echo.Context, cluster *snapshot.Snapshot) (pages.OverviewPage, error) {
	list, err := s.list(c, cluster)
	outstanding, outstandingErr := s.View(c).Outstanding(cluster)
	open, openErr := s.View(c).Open()
	chart, chartErr := s.RecentChart(c, cluster, timeline.Query{})
	page := pages.OverviewPage{ListPage: list, Outstanding: outstanding, Open: open, Chart: chart}
	page.Pending = s.RecentPending(cluster, pending.Query{})
	return page, cmp.Or(err, outstandingErr, openErr, chartErr)
}
