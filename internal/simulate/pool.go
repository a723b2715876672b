package simulate

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// Admits returns a test of whether a pod could run on a node of the pool that also has the given label.
func Admits(cluster *snapshot.Snapshot, pool *snapshot.Pool, key, value string) func(*snapshot.Pod) bool {
	s := &simulation{cluster: cluster, census: newCensus(cluster), demands: map[demandKey]*demand{}}
	l := newLauncher(cluster, pool, specimens(cluster))
	l.requirements.Add(scheduling.NewRequirement(key, corev1.NodeSelectorOpIn, value))
	return func(pod *snapshot.Pod) bool { return s.demand(pod).offer(l).refusal == "" }
}

// NodeCPU returns the millicores of the pool's nodes, if its requirements leave them only one size.
func NodeCPU(cluster *snapshot.Snapshot, pool *snapshot.Pool) (millicores int64, single bool) {
	l := newLauncher(cluster, pool, specimens(cluster))
	if least, most := l.cpuRange(l.requirements); most > 0 && least == most {
		return most, true
	}
	seen := map[string]int64{}
	for _, m := range l.matching(l.requirements) {
		seen[m.name], seen[m.labels[l.provider.SizeKey]] = m.capacity[corev1.ResourceCPU], m.capacity[corev1.ResourceCPU]
	}
	for _, key := range []string{corev1.LabelInstanceTypeStable, l.provider.SizeKey} {
		r := l.requirements.Get(key)
		if r.Operator() != corev1.NodeSelectorOpIn {
			continue
		}
		sizes := sets.New[int64]()
		for _, name := range r.Values() {
			size := seen[name]
			if cpus, known := provider.MaxCPU(name[strings.LastIndex(name, ".")+1:]); size == 0 && known {
				size = cpus * 1000
			}
			sizes.Insert(size)
		}
		if size := sizes.UnsortedList()[0]; sizes.Len() == 1 && size > 0 {
			return size, true
		}
	}
	return 0, false
}
