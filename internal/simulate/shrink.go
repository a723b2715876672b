package simulate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/snapshot"
)

// Shrinker takes nodes away one after another without launching any, as the cluster-autoscaler simulates it.
type Shrinker struct {
	*simulation
	hostOf map[*snapshot.Node]*host
	nodeOf map[*host]*snapshot.Node

	// Since Begin.
	departures []*departure
	arrivals   map[*host][]*snapshot.Pod
	moves      map[*snapshot.Node]map[*snapshot.Pod]*snapshot.Node
}

// NewShrinker has the pods that are ignored take up no room.
func NewShrinker(cluster *snapshot.Snapshot, ignored func(*snapshot.Pod) bool) *Shrinker {
	s := &Shrinker{
		simulation: &simulation{cluster: cluster, hopeful: true, census: newCensus(cluster), demands: map[demandKey]*demand{}},
		hostOf:     make(map[*snapshot.Node]*host, len(cluster.Nodes)),
		nodeOf:     make(map[*host]*snapshot.Node, len(cluster.Nodes)),
	}
	for _, node := range cluster.Nodes {
		h := newHost(node)
		s.hostOf[node], s.nodeOf[h] = h, node
		for _, pod := range node.Pods {
			if ignored(pod) {
				h.free.Add(pod.Requests)
			}
		}
	}
	return s
}

// Begin comes before the removals, and takes back any earlier ones. The nodes that may go are filled only when no other has room.
func (s *Shrinker) Begin(mayGo []*snapshot.Node) {
	for _, d := range slices.Backward(s.departures) {
		d.revert()
	}
	for _, d := range s.demands {
		clear(d.domains)
	}
	s.fitter.reopen(0)
	s.hosts, s.departures = nil, nil
	s.arrivals, s.moves = map[*host][]*snapshot.Pod{}, map[*snapshot.Node]map[*snapshot.Pod]*snapshot.Node{}
	// Those that go last are filled first, so that few pods have to move twice.
	listed := make(sets.Set[*snapshot.Node], len(s.cluster.Nodes))
	for _, node := range slices.Concat(mayGo, s.cluster.Nodes) {
		if !listed.Has(node) && node.Ready && !node.Cordoned && !node.Leaving() {
			s.hosts = append(s.hosts, s.hostOf[node])
		}
		listed.Insert(node)
	}
	slices.Reverse(s.hosts)
}

// Remove moves the pods, and any that came to the node before, to other nodes. If one fits nowhere it
// is returned, and nothing moves. doubt names a constraint that was taken to hold without being evaluated.
func (s *Shrinker) Remove(node *snapshot.Node, pods []*snapshot.Pod) (stuck *snapshot.Pod, doubt string) {
	leaving := s.hostOf[node]
	pods = slices.Concat(pods, s.arrivals[leaving])
	s.current = &departure{node: node, lowest: len(s.hosts)}
	moves := map[*snapshot.Pod]*snapshot.Node{}
	for _, pod := range pods {
		s.count(pod.Shape, node.Zone(), -1)
	}
	for _, pod := range pods {
		d := s.demand(pod)
		zones := s.zoneGate(d)
		h := s.firstHost(d, zones, func(h *host) bool { return h != leaving && s.attracts(h, d, leaving) })
		if h == nil {
			s.current.revert()
			s.fitter.reopen(s.current.lowest)
			return pod, ""
		}
		s.settle(d, h)
		moves[pod] = s.nodeOf[h]
		s.arrivals[h] = append(s.arrivals[h], pod)
		s.onUndo(func() { s.arrivals[h] = s.arrivals[h][:len(s.arrivals[h])-1] })
		if d.unevaluated != "" && d.unevaluated != podAffinity {
			doubt = "pod " + pod.Key() + " has " + d.unevaluated
		}
	}
	leaving.gone, s.moves[node], s.departures = true, moves, append(s.departures, s.current)
	s.onUndo(func() { leaving.gone = false })
	return nil, doubt
}

// Moves says where the pods went when a node was removed. It is nil for a node that was not.
func (s *Shrinker) Moves(node *snapshot.Node) map[*snapshot.Pod]*snapshot.Node { return s.moves[node] }

// attracts reports whether a host is near the pods that this one must be near.
// With no node to launch, every domain is known, so any topology key can be evaluated.
func (s *Shrinker) attracts(h *host, d *demand, leaving *host) bool {
	for _, r := range s.census.attractions[d.Shape] {
		domain, inOne := h.labels[r.key]
		anywhere, near := false, false
		for _, other := range s.hosts {
			if other != leaving && !other.gone && slices.ContainsFunc(other.shapes, r.selects) {
				anywhere = true
				near = near || other == h || r.key != corev1.LabelHostname && other.labels[r.key] == domain
			}
		}
		// The first of a set of pods that attract each other may go anywhere.
		if !inOne && r.key != corev1.LabelHostname || !near && (anywhere || !r.selects(d.Shape)) {
			return false
		}
	}
	return true
}
