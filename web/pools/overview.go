package pools

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/snapshot"
	pages "github.com/berth-dev/berth/views/pools"
)

func (s *handlers) overview(c echo.Context, cluster *snapshot.Snapshot) error {
	overrides, err := overridesIn(s.View(c), cluster.Cluster)
	if err != nil {
		return err
	}
	underWay, err := s.View(c).UnderWay(cluster.Cluster)
	if err != nil {
		return err
	}
	page := pages.OverviewPage{Cluster: cluster, Overrides: overrides.all, UnderWay: underWay}
	page.Differences, err = s.View(c).Pending(cluster)
	if err != nil {
		return err
	}
	page.Drifts, err = s.View(c).Drifts(cluster.Cluster)
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, pages.Overview(page))
}
