package site

import (
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/snapshot"
)

// RecentPending explains all of a cluster's Pending pods for a live page. A large cluster's report may be some seconds old.
func (s *Site) RecentPending(cluster *snapshot.Snapshot) pending.Report {
	if len(cluster.Pending) == 0 || !cluster.Health.Loaded() {
		return pending.Report{}
	}
	report, _ := Latest(&s.pending, cluster, cluster.Cluster, Patient, func() pending.Report { return pending.Explain(cluster, pending.Query{}, s.Now()) })
	return report
}
