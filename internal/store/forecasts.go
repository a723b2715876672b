package store

import (
	"context"

	"github.com/berth-dev/berth/internal/document/tree"
)

// Forecast is a change's in one cluster, and what came of it.
type Forecast struct {
	Change           int64
	Cluster          string
	Forecast, Actual tree.Value
	// Watched is set while Actual may still change.
	Watched bool
}

func forecastColumns(f *Forecast) []any {
	return []any{&f.Change, &f.Cluster, &f.Forecast, &f.Actual, &f.Watched}
}

// ForecastsOf lists a change's.
func (r Reader) ForecastsOf(ctx context.Context, change int64) ([]Forecast, error) {
	return all(ctx, r, forecastColumns, `SELECT change, cluster, forecast, actual, watched FROM forecasts WHERE change = ?`, change)
}

// WatchedForecasts lists a cluster's, oldest first.
func (r Reader) WatchedForecasts(ctx context.Context, cluster string) ([]Forecast, error) {
	return all(ctx, r, forecastColumns, `SELECT change, cluster, forecast, actual, watched FROM forecasts WHERE watched AND cluster = ? ORDER BY change`, cluster)
}

// PutForecast adds or replaces one.
func (t Tx) PutForecast(ctx context.Context, f Forecast) error {
	return t.exec(ctx, `INSERT OR REPLACE INTO forecasts VALUES (?, ?, ?, ?, ?)`, f.Change, f.Cluster, f.Forecast, f.Actual, f.Watched)
}
