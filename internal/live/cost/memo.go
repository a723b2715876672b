package cost

import (
	"strings"
	"sync"

	"github.com/berth-dev/berth/internal/snapshot"
)

// Memo works a cluster's report out once for each state of it. It is safe for concurrent use, and its zero value is ready.
type Memo struct {
	mu   sync.Mutex
	last map[string]memoized // by cluster
}

type memoized struct {
	from   inputs
	report func() *Report
}

// inputs are what a report depends on.
type inputs struct {
	stamp                       snapshot.Stamp
	fileTypes, metricTypes      *snapshot.Listing
	discount                    float64
	pools, groupLabels          string
	loaded, seesNodes, seesPods bool
}

func inputsOf(cluster *snapshot.Snapshot) inputs {
	return inputs{
		stamp: cluster.Stamp(), fileTypes: cluster.FileTypes, metricTypes: cluster.MetricTypes, discount: cluster.Settings.OnDemandDiscount,
		pools: strings.Join(cluster.PoolNames(), ","), groupLabels: strings.Join(cluster.GroupLabels, ","),
		loaded: cluster.Health.Loaded(), seesNodes: cluster.Sees("nodes"), seesPods: cluster.Sees("pods"),
	}
}

// Of is the package's Of. Those who ask together share one report, and no cluster waits for another's.
func (m *Memo) Of(cluster *snapshot.Snapshot) *Report { return m.entry(cluster).report() }

func (m *Memo) entry(cluster *snapshot.Snapshot) memoized {
	from := inputsOf(cluster)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.last == nil {
		m.last = map[string]memoized{}
	}
	if last, found := m.last[cluster.Cluster]; !found || last.from != from {
		m.last[cluster.Cluster] = memoized{from, sync.OnceValue(func() *Report { return Of(cluster) })}
	}
	return m.last[cluster.Cluster]
}
