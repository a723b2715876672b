package simulate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/snapshot"
)

// Events befall a cluster from outside its pools and node groups.
type Events struct {
	Outage Outage
	// Drained are cordoned together, emptied as the PDBs allow, and deleted. Swapped are too, once a node like each has joined.
	Drained, Swapped []*snapshot.Node
	// Retired are the pools that launch no more nodes.
	Retired  []string
	Rollouts []Rollout
	Daemons  []DaemonRoll
}

// NewPods counts those that the rollouts make.
func (e Events) NewPods() (pods int) {
	for _, r := range e.Rollouts {
		pods += len(r.New)
	}
	return pods
}

// Outage is capacity that is gone at once. The pools still offer it, and every launch there fails.
type Outage struct {
	Zones []string
	Spot  bool
}

// Reaches reports whether it takes a zone's capacity of some type.
func (o Outage) Reaches(zone, capacityType string) bool {
	return slices.Contains(o.Zones, zone) || o.Spot && capacityType == karpv1.CapacityTypeSpot
}

// Takes reports whether a node is lost.
func (o Outage) Takes(node *snapshot.Node) bool { return o.Reaches(node.Zone(), node.CapacityType()) }

// covers reports whether a term asks for nothing else.
func (o Outage) covers(t *term) bool {
	return slices.ContainsFunc(t.keys, func(key string) bool {
		spared := func(value string) bool {
			if key == corev1.LabelTopologyZone {
				return !slices.Contains(o.Zones, value)
			}
			return !o.Spot || snapshot.CapacityTypeOf(labels.Set{key: value}) != karpv1.CapacityTypeSpot
		}
		r := t.Requirements[key]
		return r.Operator() == corev1.NodeSelectorOpIn && r.Len() > 0 && !slices.ContainsFunc(r.Values(), spared)
	})
}

// startEvents does what happens at once, and returns the pods that lose their node by it.
func (r *run) startEvents() (homeless []tenant) {
	r.homes = map[*snapshot.Pod]*host{}
	for _, rollout := range r.Rollouts {
		r.rollouts = append(r.rollouts, r.newRollout(rollout))
	}
	for _, m := range r.members {
		if r.Outage.Takes(m.node) {
			homeless = append(homeless, r.heirs(m, r.evict(m, 0))...)
			r.shrinkGroup(m.node)
		}
	}
	r.startDrain()
	for _, roll := range r.Daemons {
		homeless = append(homeless, r.rollDaemon(roll)...)
	}
	return homeless
}

// heirs are the pods that take the place of some of a node that goes. One whose template names that node finds none.
func (r *run) heirs(m *member, tenants []tenant) []tenant {
	for i, t := range tenants {
		if w := r.cluster.Workload(t.Owner.Kind, t.Namespace, t.Owner.Name); w != nil && w.NodeName != "" && w.NodeName == m.node.Name {
			tenants[i].demand = r.newDemand(t.Shape, t.volumeClaims)
			tenants[i].rejected = "Its template names the node " + w.NodeName + "."
		}
	}
	return tenants
}

// proceed has the drain and the rollouts take one more turn, and reports whether they could.
func (r *run) proceed() bool {
	if len(r.drain.nodes)+len(r.rollouts) == 0 {
		return false
	}
	// The pods of the last turn have to be Ready first.
	was := r.clock
	if len(r.members) > 0 {
		r.clock = max(r.clock, r.members[len(r.members)-1].readyAt) + usualPodStart
	}
	fresh, acted := r.nextTurn()
	if !acted {
		r.clock = was
	}
	r.bind(fresh, r.clock)
	return acted
}

// nextTurn takes away the pods that may go now, and returns those that are made.
func (r *run) nextTurn() (fresh []tenant, acted bool) {
	for _, rollout := range r.rollouts {
		made, moved := r.turnOver(rollout)
		fresh, acted = append(fresh, made...), acted || moved
	}
	evicted, moved := r.evictAllowed(fresh)
	r.commit()
	return append(fresh, evicted...), acted || moved
}

// release takes a pod off a member, which keeps its other pods.
func (r *run) release(m *member, pod *snapshot.Pod) {
	r.takeOff(m.host, func(other *snapshot.Pod, _ *snapshot.Shape) bool { return other == pod })
	m.movers = nil
	r.touch(m, r.clock)
}
