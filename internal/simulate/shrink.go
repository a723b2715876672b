package simulate

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/snapshot"
)

// Shrinker takes nodes away one after another without launching any, as the cluster-autoscaler simulates it.
type Shrinker struct {
	s     *simulation
	moves map[*snapshot.Node]map[*snapshot.Pod]*snapshot.Node // since Begin
}

// NewShrinker has the pods that are ignored take up no room.
func NewShrinker(cluster *snapshot.Snapshot, ignored func(*snapshot.Pod) bool) *Shrinker {
	s := newSimulation(cluster, true)
	s.scheduler, s.launchers = true, nil
	for _, h := range s.hosts {
		for _, pod := range h.pods {
			if ignored(pod) {
				h.free = h.free.plus(amountsOf(pod.Requests))
			}
		}
	}
	return &Shrinker{s: s}
}

// Begin comes before the removals, and takes back any earlier ones. The nodes that may go are filled only when no other has room.
func (k *Shrinker) Begin(mayGo []*snapshot.Node) {
	s := k.s
	s.rollBack(0)
	s.hosts, s.room, k.moves = nil, roomIndex{}, map[*snapshot.Node]map[*snapshot.Pod]*snapshot.Node{}
	// Those that go last are filled first, so that few pods have to move twice.
	listed := make(sets.Set[*snapshot.Node], len(s.cluster.Nodes))
	for _, node := range slices.Concat(mayGo, s.cluster.Nodes) {
		if !listed.Has(node) {
			s.hosts = append(s.hosts, s.byName[node.Name])
		}
		listed.Insert(node)
	}
	slices.Reverse(s.hosts)
	for i, h := range s.hosts {
		h.index = i
	}
}

// Remove moves the pods, and any that came to the node before, to other nodes. If one fits nowhere it
// is returned, and nothing moves. doubt names a constraint that was taken to hold without being evaluated.
func (k *Shrinker) Remove(node *snapshot.Node, pods []*snapshot.Pod) (stuck *snapshot.Pod, doubt string) {
	s := k.s
	leaving, mark, moves := s.byName[node.Name], s.mark(), map[*snapshot.Pod]*snapshot.Node{}
	var tenants []tenant
	for _, pod := range pods {
		tenants = append(tenants, tenant{pod, s.demand(pod.Shape, pod.VolumeClaims)})
	}
	tenants = append(tenants, leaving.arrivals...)
	for _, t := range tenants {
		s.uncount(t.Shape, leaving)
	}
	s.close(leaving) // It still counts as a domain of spreads until its pods have moved.
	for _, t := range tenants {
		h := s.place(t)
		if h == nil {
			s.rollBack(mark)
			return t.pod, ""
		}
		moves[t.pod] = h.node
		if ignored := s.required(t.demand).doubt; ignored != "" {
			doubt = "pod " + t.pod.Key() + " has " + ignored
		}
	}
	s.remove(leaving)
	k.moves[node] = moves
	return nil, doubt
}

// Moves says where the pods went when a node was removed. It is nil for a node that was not.
func (k *Shrinker) Moves(node *snapshot.Node) map[*snapshot.Pod]*snapshot.Node { return k.moves[node] }
