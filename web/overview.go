package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	poolviews "github.com/berth-dev/berth/views/pools"
)

func (s *server) overview(c echo.Context) error {
	ctx := c.Request().Context()
	cluster, err := s.cluster(c)
	if err != nil {
		return err
	}
	overrides, err := s.overridesIn(ctx, cluster.Cluster)
	if err != nil {
		return err
	}
	underWay, err := s.view(c).UnderWay(ctx, cluster.Cluster)
	if err != nil {
		return err
	}
	page := poolviews.OverviewPage{Cluster: cluster, Overrides: overrides.all, UnderWay: underWay}
	page.Differences, err = s.Changes.History.Pending(ctx, cluster)
	if err != nil {
		return err
	}
	page.Drifts, err = s.Changes.Drifts(ctx, cluster.Cluster)
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, poolviews.Overview(page))
}
