package history

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
)

const eventGap = "cluster.unwatched"

// Gap is a time in which Berth did not see a cluster. A change made and undone within it has left no trace.
type Gap struct {
	Cluster string `json:"cluster"`
	// From is zero for the time before Berth first saw it, and To while the gap lasts.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
}

// Gaps returns those that overlap a period, oldest first.
func (l *Log) Gaps(ctx context.Context, from, to time.Time) (gaps []Gap, err error) {
	for _, cluster := range l.Clusters() {
		coverage, err := l.Store.Coverage(ctx, cluster.Cluster)
		switch {
		case err != nil:
			return nil, err
		case coverage.First == 0:
			gaps = append(gaps, Gap{Cluster: cluster.Cluster})
			continue
		case cluster.Health.State != snapshot.Live:
			gaps = append(gaps, Gap{Cluster: cluster.Cluster, From: time.Unix(coverage.Last, 0)})
		}
		gaps = append(gaps, Gap{Cluster: cluster.Cluster, To: time.Unix(coverage.First, 0)})
	}
	events, err := l.Store.AccessEvents(ctx, store.AccessQuery{Types: []string{eventGap}, From: from})
	for _, e := range events {
		gap, decodeErr := tree.As[Gap](e.Body)
		gaps, err = append(gaps, gap), errors.Join(err, decodeErr)
	}
	slices.SortStableFunc(gaps, func(a, b Gap) int { return a.From.Compare(b.From) })
	return slices.DeleteFunc(gaps, func(g Gap) bool { return !g.From.Before(to) || !g.To.IsZero() && !g.To.After(from) }), err
}
