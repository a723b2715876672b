package site

import (
	"context"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/whatif"
	"github.com/berth-dev/berth/internal/snapshot"
)

// PlanAhead returns a plan at once, and the part of the page in which show renders its forecasts when they come.
func (s *Site) PlanAhead(c echo.Context, proposal change.Proposal, show func([]plan.Target) templ.Component) (plan.Plan, templ.Component, error) {
	s.Abandon(c)
	p, forecast, err := s.View(c).PlanAhead(proposal)
	if forecast == nil {
		return p, templ.NopComponent, err
	}
	return p, s.Simulating(c, "The forecast", func(ctx context.Context, progress func(float64)) (templ.Component, error) {
		targets, err := forecast(ctx, progress)
		return show(targets), err
	}), nil
}

// Simulating is Later for work that lets a cluster settle, of which only so much runs at once.
func (s *Site) Simulating(c echo.Context, title string, work Work) templ.Component {
	return s.Later(c, title, func(ctx context.Context, progress func(float64)) (templ.Component, error) {
		leave, err := s.SimulationTurn(ctx)
		if err != nil {
			return nil, err
		}
		defer leave()
		return work(ctx, progress)
	})
}

// SimulationTurn waits for one, and returns what gives it back.
func (s *Site) SimulationTurn(ctx context.Context) (leave func(), _ error) {
	return s.forecasts.Take(ctx)
}

// ZoneLosses returns a recent result. It is nil while that of a large cluster is first worked out, and where there can be none.
func (s *Site) ZoneLosses(c echo.Context, cluster *snapshot.Snapshot) whatif.ZoneLosses {
	if !cluster.Health.Loaded() {
		return nil
	}
	wait := Patient
	if cluster.Total.Pods >= manyPods {
		wait = Brisk
	}
	ctx, cancel := context.WithTimeout(c.Request().Context(), time.Duration(wait))
	defer cancel()
	view := s.View(c).Lasting(context.Background())
	losses, _ := s.zoneLosses.Latest(ctx, cluster.Cluster, func() whatif.ZoneLosses {
		losses, _ := view.ZoneLosses(cluster.Cluster) // The cluster is served, and nothing ends the work.
		return losses
	})
	return losses
}
