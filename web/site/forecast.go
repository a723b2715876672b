package site

import (
	"context"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/plan"
)

// PlanAhead returns a plan at once, and the part of the page in which show renders its forecasts when they come.
func (s *Site) PlanAhead(c echo.Context, proposal change.Proposal, show func([]plan.Target) templ.Component) (plan.Plan, templ.Component, error) {
	s.Abandon(c)
	p, forecast, err := s.View(c).PlanAhead(proposal)
	if forecast == nil {
		return p, templ.NopComponent, err
	}
	return p, s.Later(c, "The forecast", func(ctx context.Context, progress func(float64)) (templ.Component, error) {
		leave, err := s.forecasts.Take(ctx)
		if err != nil {
			return nil, err
		}
		defer leave()
		targets, err := forecast(ctx, progress)
		return show(targets), err
	}), nil
}
