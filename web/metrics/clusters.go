package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/snapshot"
)

var (
	clusterState   = prometheus.NewDesc("berth_cluster_state", "1 for the state that the connection is in.", []string{"cluster", "state"}, nil)
	clusterCurrent = perCluster("current_timestamp_seconds", "When the cluster's data was last known to be current.")
	clusterPools   = perCluster("pools", "Karpenter's pools.")
	clusterNodes   = perCluster("nodes", "Nodes.")
	clusterPods    = perCluster("pods", "Unfinished pods that have a node.")
	clusterPending = perCluster("pending_pods", "Pods that have no node.")
)

func perCluster(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("berth_cluster_"+name, help, []string{"cluster"}, nil)
}

// collectClusters gives each cluster's health, size and cost.
func collectClusters(changes *change.Service, costs *cost.Memo, out chan<- prometheus.Metric) {
	for _, s := range changes.Planner.Snapshots() {
		for _, state := range []snapshot.State{snapshot.Loading, snapshot.Live, snapshot.Stale, snapshot.Failed} {
			value := 0
			if state == s.Health.State {
				value = 1
			}
			out <- gauge(clusterState, value, s.Cluster, string(state))
		}
		if !s.Health.Loaded() {
			continue // It has never loaded, so its size is unknown and not zero.
		}
		out <- gauge(clusterCurrent, s.Health.Since.Unix(), s.Cluster)
		out <- gauge(clusterPools, len(s.Pools), s.Cluster)
		out <- gauge(clusterNodes, s.Total.Nodes, s.Cluster)
		out <- gauge(clusterPods, s.Total.Pods, s.Cluster)
		out <- gauge(clusterPending, len(s.Pending), s.Cluster)
		collectCost(costs.Of(s), out)
	}
}

func gauge[N int | int64 | float64](desc *prometheus.Desc, value N, labels ...string) prometheus.Metric {
	metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	if err != nil {
		return prometheus.NewInvalidMetric(desc, err)
	}
	return metric
}
