package simulate

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// provisioned is how a trial ends.
type provisioned struct {
	left []tenant
	// used is the pool's capacity, and nodes that of each that it has launched.
	used  snapshot.Resources
	nodes []snapshot.Resources
}

func (p provisioned) podsLeft() sets.Set[*snapshot.Pod] {
	return sets.New(lists.Map(p.left, func(t tenant) *snapshot.Pod { return t.pod })...)
}

// binding is how pods come to the nodes of the first batch. The scheduler knows nothing of Karpenter's plan,
// so small pods can take the room that was launched for a large one, which then needs another node.
type binding int

const (
	asPlanned    binding = iota
	smallSpread          // the nodes are Ready together
	smallOnFirst         // they are Ready one by one
)

const mostTrialBatches = 200

// trial is tryOut, taken back.
func (s *simulation) trial(l *launcher, limits snapshot.Resources, pods []*snapshot.Pod, how binding) provisioned {
	defer s.rollBack(s.mark())
	return s.tryOut(l, limits, pods, how)
}

// tryOut provisions batch after batch under some limits of a pool.
func (s *simulation) tryOut(l *launcher, limits snapshot.Resources, pods []*snapshot.Pod, how binding) (p provisioned) {
	own, hosts := l.limits, len(s.hosts)
	defer func() { l.limits = own }()
	l.limits = limits
	p.left = lists.Map(pods, func(pod *snapshot.Pod) tenant { return tenant{pod, s.demand(pod.Shape, pod.AllClaims())} })
	for batch := range mostTrialBatches {
		before := len(p.left)
		p.left, _ = s.pack(p.left, before)
		for _, f := range s.launch(nil) {
			p.left = append(p.left, f.tenant)
		}
		if len(p.left) == before {
			break
		}
		if batch == 0 && how != asPlanned {
			p.left = append(p.left, s.rebind(s.hosts[hosts:], how)...)
		}
	}
	p.used = l.used.Clone()
	p.nodes = lists.Pick(s.hosts[hosts:], func(h *host) (snapshot.Resources, bool) { return h.capacity, h.pool == l.pool.Name })
	return p
}

// rebind empties some new nodes, and binds their pods again: the smallest first, and first to the nodes of the largest.
// It returns those that then have no room.
func (s *simulation) rebind(hosts []*host, how binding) (displaced []tenant) {
	var tenants []tenant
	largest := map[*host]int64{}
	for _, h := range hosts {
		for _, t := range h.arrivals {
			tenants, largest[h] = append(tenants, t), max(largest[h], t.bulk())
			s.takeOff(h, func(pod *snapshot.Pod, _ *snapshot.Shape) bool { return pod == t.pod })
		}
	}
	slices.SortStableFunc(tenants, func(a, b tenant) int { return cmp.Compare(a.bulk(), b.bulk()) })
	hosts = slices.SortedStableFunc(slices.Values(hosts), func(a, b *host) int { return cmp.Compare(largest[b], largest[a]) })
	ring, next := slices.Concat(hosts, hosts), 0
	for _, t := range tenants {
		a := s.required(t.demand)
		g := s.gate(a)
		turn := slices.IndexFunc(ring[next:next+len(hosts)], func(h *host) bool { return s.welcomes(h, a, g) })
		if turn < 0 {
			displaced = append(displaced, t)
			continue
		}
		at := (next + turn) % len(hosts)
		s.settle(t, hosts[at])
		if how == smallSpread {
			next = (at + 1) % len(hosts)
		}
	}
	return displaced
}

// bulk is how much of a general-purpose node, with 4 GiB to a vCPU, a pod takes. It is in millicores.
func (d *demand) bulk() int64 {
	return max(d.requests.common[cpu], d.requests.common[memory]/(4<<30/1000))
}
