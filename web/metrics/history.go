package metrics

import (
	"context"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/store"
)

var changesByStatus = prometheus.NewDesc("berth_changes", "Changes in history, by their present status.", []string{"status"}, nil)

// collectChanges counts them from the search index, so that a scrape reads no events.
func collectChanges(db *store.Store, out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for _, status := range history.Statuses {
		count, err := countChanges(ctx, db, status)
		if err != nil {
			out <- prometheus.NewInvalidMetric(changesByStatus, err)
			return
		}
		out <- gauge(changesByStatus, count, string(status))
	}
}

func countChanges(ctx context.Context, db *store.Store, status history.Status) (count int, _ error) {
	outcome := []store.Facet{{Name: "outcome", Value: string(status)}}
	for last := int64(math.MaxInt64); last > 0; {
		ids, reached, err := db.ChangesWith(ctx, outcome, 1, last, math.MaxInt32)
		if err != nil {
			return 0, err
		}
		count, last = count+len(ids), reached-1
	}
	return count, nil
}
