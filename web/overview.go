package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	poolviews "github.com/berth-dev/berth/views/pools"
)

func (s *poolsArea) overview(c echo.Context) error {
	cluster, err := s.cluster(c)
	if err != nil {
		return err
	}
	overrides, err := overridesIn(s.view(c), cluster.Cluster)
	if err != nil {
		return err
	}
	underWay, err := s.view(c).UnderWay(cluster.Cluster)
	if err != nil {
		return err
	}
	page := poolviews.OverviewPage{Cluster: cluster, Overrides: overrides.all, UnderWay: underWay}
	page.Differences, err = s.view(c).Pending(cluster)
	if err != nil {
		return err
	}
	page.Drifts, err = s.view(c).Drifts(cluster.Cluster)
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, poolviews.Overview(page))
}
