package whatif

import (
	"context"
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/planner/forecast"
	"github.com/berth-dev/berth/internal/planner/whatif"
	"github.com/berth-dev/berth/internal/snapshot"
	pages "github.com/berth-dev/berth/views/whatif"
)

func (s *handlers) upgrade(c echo.Context) error {
	view := s.View(c)
	report := s.Simulating(c, "The readiness", func(ctx context.Context, progress func(float64)) (templ.Component, error) {
		var all []whatif.Readiness
		clusters := view.Snapshots()
		for i, cluster := range clusters {
			share := 1 / float64(len(clusters))
			r, err := s.readiness(view.Lasting(ctx), cluster, forecast.Progress(progress).Part(float64(i)*share, float64(i+1)*share))
			if err != nil {
				return nil, err
			}
			all = append(all, r)
		}
		return pages.Readiness(all), nil
	})
	return s.Render(c, http.StatusOK, pages.Upgrade(report))
}

func (s *handlers) apiUpgrade(c echo.Context, cluster *snapshot.Snapshot) (whatif.Readiness, error) {
	leave, err := s.SimulationTurn(c.Request().Context())
	if err != nil {
		return whatif.Readiness{}, err
	}
	defer leave()
	return s.readiness(s.View(c), cluster, nil)
}

func (s *handlers) readiness(view change.View, cluster *snapshot.Snapshot, progress forecast.Progress) (whatif.Readiness, error) {
	p, err := view.Plan(change.Proposal{WhatIf: whatif.Scenario{ReplaceAll: true}, Cluster: cluster.Cluster, Forecast: true, Progress: progress})
	if err != nil {
		return whatif.Readiness{}, err
	}
	return whatif.ReadinessOf(cluster, p.Targets[0], s.Now()), nil
}
