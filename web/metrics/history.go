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

// changeCounts counts changes from the search index, so that a scrape reads no events.
type changeCounts struct{ db *store.Store }

func (changeCounts) Describe(out chan<- *prometheus.Desc) { out <- changesByStatus }

func (h changeCounts) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for _, status := range history.Statuses {
		count, err := h.count(ctx, status)
		if err != nil {
			out <- prometheus.NewInvalidMetric(changesByStatus, err)
			return
		}
		out <- gauge(changesByStatus, count, string(status))
	}
}

func (h changeCounts) count(ctx context.Context, status history.Status) (count int, _ error) {
	outcome := []store.Facet{{Name: "outcome", Value: string(status)}}
	for last := int64(math.MaxInt64); last > 0; {
		ids, reached, err := h.db.ChangesWith(ctx, outcome, 1, last, math.MaxInt32)
		if err != nil {
			return 0, err
		}
		count, last = count+len(ids), reached-1
	}
	return count, nil
}
