package timeline

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
)

// sample has the cluster under "", and its largest pools.
func sample(cluster *snapshot.Snapshot, now time.Time) map[string]store.Sample {
	prices, samples := catalogue.PricesOf(cluster), peaks(cluster, now)
	byPool := lists.GroupBy(cluster.Nodes, func(node *snapshot.Node) string { return node.Pool })
	for pool, s := range samples {
		t, nodes := cluster.TotalsOf(pool), byPool[pool]
		if pool == "" {
			t, nodes = cluster.Total, cluster.Nodes
		}
		sum := cost.OfNodes(prices, nodes)
		s.Count, s.Nodes, s.Spot, s.Unpriced = 1, int64(t.Nodes), int64(t.Spot), int64(sum.Unpriced)
		s.CPU, s.CPUAllocatable = t.Requested[corev1.ResourceCPU], t.Allocatable[corev1.ResourceCPU]
		s.Memory, s.MemoryAllocatable = t.Requested[corev1.ResourceMemory]/mebibyte, t.Allocatable[corev1.ResourceMemory]/mebibyte
		if sum.Cost != nil {
			s.Priced, s.Hourly = 1, sum.Cost.Hourly
		}
		samples[pool] = s
	}
	return samples
}

const mebibyte = 1 << 20

// peaks is sample with only the Pending pods. It adds nothing to a mean.
func peaks(cluster *snapshot.Snapshot, now time.Time) map[string]store.Sample {
	pools, waiting := cluster.PoolNames(), pending.ByPool(cluster, pending.Query{})
	slices.SortStableFunc(pools, func(a, b string) int { return cmp.Compare(cluster.TotalsOf(b).Nodes, cluster.TotalsOf(a).Nodes) })
	samples := map[string]store.Sample{"": {Time: now.Unix(), Pending: int64(pendingPods(cluster))}}
	for _, pool := range pools[:min(len(pools), mostPools)] {
		samples[pool] = store.Sample{Time: now.Unix(), Pending: int64(waiting[pool])}
	}
	return samples
}

func pendingPods(cluster *snapshot.Snapshot) int {
	return len(lists.Filter(cluster.Pending, func(pod *snapshot.Pod) bool { return !pod.Terminating }))
}
