package removal

import "github.com/berth-dev/berth/internal/snapshot"

// byController groups a snapshot's pods, each namespace on first use: a large drain asks about many pods at once, and most looks about none.
type byController struct {
	cluster    *snapshot.Snapshot
	namespaces map[string]map[snapshot.Owner][]*snapshot.Pod
}

func newByController(cluster *snapshot.Snapshot) *byController {
	return &byController{cluster, map[string]map[snapshot.Owner][]*snapshot.Pod{}}
}

// siblings are the pods of a pod's controller.
func (b *byController) siblings(pod *snapshot.Pod) []*snapshot.Pod {
	owners := b.namespaces[pod.Namespace]
	if owners == nil {
		owners = map[snapshot.Owner][]*snapshot.Pod{}
		for other := range b.cluster.PodsIn(pod.Namespace) {
			owners[other.Controller] = append(owners[other.Controller], other)
		}
		b.namespaces[pod.Namespace] = owners
	}
	return owners[pod.Controller]
}
