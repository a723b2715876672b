package history

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
)

// AddForecasts gives a change's targets theirs, with what came of them. Lists of changes go without.
func (l *Log) AddForecasts(ctx context.Context, c Change) error {
	rows, err := l.Store.ForecastsOf(ctx, c.ID)
	for _, row := range rows {
		t := c.In(row.Cluster)
		t.Forecast, t.Actual, err = DecodeForecast(row)
		if err != nil {
			return err
		}
	}
	return err
}

// DecodeForecast gives a nil Actual until the change has taken effect.
func DecodeForecast(row store.Forecast) (*plan.Forecast, *plan.Actual, error) {
	forecast, forecastErr := tree.As[*plan.Forecast](row.Forecast)
	actual, err := tree.As[*plan.Actual](cmp.Or(row.Actual, "null"))
	if err := cmp.Or(forecastErr, err); err != nil {
		return nil, nil, fmt.Errorf("read the forecast of change %d: %w", row.Change, err)
	}
	return forecast, actual, nil
}

// Drains are how long the latest of Karpenter's nodes in a cluster took to go. One that was blocked says nothing of the others.
func (l *Log) Drains(ctx context.Context, cluster string) (drains []time.Duration, _ error) {
	removals, err := l.Store.Removals(ctx, store.RemovalQuery{Cluster: cluster, Limit: 50})
	for _, r := range removals {
		if took := time.Duration(r.Gone-r.Began) * time.Second; r.Pool != "" && took > 0 && took < time.Hour && !r.BeganUnknown && !r.GoneUnknown {
			drains = append(drains, took)
		}
	}
	return drains, err
}

// Remaining is "about 4 minutes left" while a roll goes on and that is known, and else empty.
func (t Target) Remaining(now time.Time) string {
	if t.Actual == nil || t.Rollout.State != plan.Rolling && t.Rollout.State != plan.Held {
		return ""
	}
	return t.Actual.RollRemaining(now)
}
