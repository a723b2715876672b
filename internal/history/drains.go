package history

import (
	"context"
	"time"

	"github.com/berth-dev/berth/internal/store"
)

// Drains are how long the latest of Karpenter's nodes in a cluster took to go. One that was blocked says nothing of the others.
func (l *Log) Drains(ctx context.Context, cluster string) (drains []time.Duration, _ error) {
	removals, err := l.Store.Removals(ctx, store.RemovalQuery{Cluster: cluster, Limit: 50})
	for _, r := range removals {
		if took := time.Duration(r.Gone-r.Began) * time.Second; r.Pool != "" && took > 0 && took < time.Hour {
			drains = append(drains, took)
		}
	}
	return drains, err
}
