package timeline

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
)

// sample has the cluster under "", and its largest pools.
func sample(cluster *snapshot.Snapshot, now time.Time) map[string]store.Sample {
	type price struct {
		hourly   float64
		unpriced int
	}
	prices, whole, byPool := catalogue.PricesOf(cluster), price{}, map[string]price{}
	for _, node := range cluster.Nodes {
		p := price{unpriced: 1}
		if hourly, known := prices.Node(node); known {
			p = price{hourly: hourly}
		}
		whole = price{whole.hourly + p.hourly, whole.unpriced + p.unpriced}
		byPool[node.Pool] = price{byPool[node.Pool].hourly + p.hourly, byPool[node.Pool].unpriced + p.unpriced}
	}
	samples := peaks(cluster, now)
	for pool, s := range samples {
		t, p := cluster.TotalsOf(pool), byPool[pool]
		if pool == "" {
			t, p = cluster.Total, whole
		}
		s.Count, s.Nodes, s.Spot, s.Unpriced = 1, int64(t.Nodes), int64(t.Spot), int64(p.unpriced)
		s.CPU, s.CPUAllocatable = t.Requested[corev1.ResourceCPU], t.Allocatable[corev1.ResourceCPU]
		s.Memory, s.MemoryAllocatable = t.Requested[corev1.ResourceMemory]/mebibyte, t.Allocatable[corev1.ResourceMemory]/mebibyte
		if t.Nodes == 0 || p.unpriced < t.Nodes {
			s.Priced, s.Hourly = 1, p.hourly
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
