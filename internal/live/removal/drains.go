package removal

import (
	"slices"
	"sync"

	"github.com/berth-dev/berth/internal/snapshot"
)

// drains has the removals that have begun and not ended, by cluster. A blocked one can last for days, with its other pods long evicted.
type drains struct {
	mu sync.Mutex
	in map[string][]Removal
}

func (d *drains) set(cluster string, removals []Removal) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.in[cluster] = removals
}

// matching returns a page at most.
func (d *drains) matching(q Query) (found []Removal) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range d.in[q.Cluster] {
		if q.Workload != (snapshot.WorkloadRef{}) {
			i := slices.IndexFunc(r.Workloads, func(t Tenant) bool { return t.WorkloadRef == q.Workload })
			if i < 0 {
				continue
			}
			r.Workloads = r.Workloads[i : i+1]
		}
		if len(found) < pageSize && q.selects(r) {
			found = append(found, r)
		}
	}
	return found
}
