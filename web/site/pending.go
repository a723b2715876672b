package site

import (
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/snapshot"
)

type pendingKey struct {
	cluster string
	query   pending.Query
}

// RecentPending explains Pending pods for a live page. A large cluster's report may be some seconds old.
func (s *Site) RecentPending(cluster *snapshot.Snapshot, q pending.Query) pending.Report {
	if len(cluster.Pending) == 0 || !cluster.Health.Loaded() {
		return pending.Report{}
	}
	report, _ := Latest(&s.pending, cluster, pendingKey{cluster.Cluster, q}, Patient, func() pending.Report { return pending.Explain(cluster, q, s.Now()) })
	return report
}
