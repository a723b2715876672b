package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// getsAlong reports whether the pods already on a host leave room for this one: its ports, anti-affinities and spreads.
func (s *simulation) getsAlong(d *demand, h *host) bool {
	repels := func(owner, other *snapshot.Shape) bool {
		return owner.Affinity != nil && slices.ContainsFunc(s.census.rules[owner], func(r *rule) bool {
			return r.key == corev1.LabelHostname && r.spread == nil && r.selects(other)
		})
	}
	for _, other := range h.shapes {
		if repels(d.Shape, other) || repels(other, d.Shape) || portsClash(d.Shape, other) {
			return false
		}
	}
	for _, r := range s.census.rules[d.Shape] {
		if r.key != corev1.LabelHostname || r.spread == nil {
			continue
		}
		if r.onHost(h)+r.selfCount()-s.hostFloor(d, r) > int(r.spread.MaxSkew) {
			return false
		}
	}
	return true
}

func (r *rule) onHost(h *host) (count int) {
	for _, other := range h.shapes {
		if r.selects(other) {
			count++
		}
	}
	return count
}

// hostFloor is what a spread over nodes is measured against. Karpenter takes zero, since it can launch an empty node.
func (s *simulation) hostFloor(d *demand, r *rule) int {
	if !s.asScheduler {
		return 0
	}
	floor := math.MaxInt32
	for _, h := range slices.Concat(s.hosts, s.unavailable) {
		if r.counts(d, h.labels, h.taints) {
			floor = min(floor, r.onHost(h))
		}
	}
	return floor
}

func portsClash(a, b *snapshot.Shape) bool {
	return slices.ContainsFunc(a.HostPorts, func(p corev1.ContainerPort) bool {
		return slices.ContainsFunc(b.HostPorts, func(q corev1.ContainerPort) bool {
			return p.HostPort == q.HostPort && p.Protocol == q.Protocol &&
				(p.HostIP == q.HostIP || p.HostIP == "" || q.HostIP == "")
		})
	})
}

func (r *rule) selfCount() int {
	if r.selects(r.owner) {
		return 1
	}
	return 0
}

// zoneGate says which zones the other pods leave open to a pod, right now.
type zoneGate struct {
	census    *census
	spreads   []spreadState
	antis     []*rule // the pod's own
	repellers []*rule // other pods', against it
}

type spreadState struct {
	*rule
	floor    int      // the fewest matching pods in any zone
	emptiest []string // the zones with that many
	// shortOf is set to minDomains if there are fewer zones than that.
	shortOf int
}

func (s *simulation) zoneGate(d *demand) zoneGate {
	gate := zoneGate{census: s.census}
	for _, r := range s.census.rules[d.Shape] {
		switch {
		case r.key != corev1.LabelTopologyZone:
		case r.spread == nil:
			gate.antis = append(gate.antis, r)
		default:
			gate.spreads = append(gate.spreads, s.spreadState(d, r))
		}
	}
	for _, r := range s.census.repellers {
		if r.key == corev1.LabelTopologyZone && r.selects(d.Shape) {
			gate.repellers = append(gate.repellers, r)
		}
	}
	return gate
}

func (s *simulation) spreadState(d *demand, r *rule) spreadState {
	domains := sets.New[string]()
	if s.asScheduler {
		for _, h := range slices.Concat(s.hosts, s.unavailable) {
			if r.counts(d, h.labels, h.taints) {
				domains.Insert(h.zone())
			}
		}
	} else {
		domains.Insert(s.domains(d, r)...)
		if !s.hopeful && !domains.IsSuperset(s.leavingZones) {
			// A dropped zone stays a domain until its last node has gone, and its nodes may wait for each other.
			for _, node := range s.remaining {
				if node != s.current.node && r.counts(d, node.Labels, node.Taints) {
					domains.Insert(node.Zone())
				}
			}
		}
	}
	state := spreadState{rule: r, floor: math.MaxInt}
	for _, zone := range sets.List(domains.Delete("")) {
		switch count := s.census.inZone(r, zone); {
		case count < state.floor:
			state.floor, state.emptiest = count, []string{zone}
		case count == state.floor:
			state.emptiest = append(state.emptiest, zone)
		}
	}
	if least := int(ptr.Deref(r.spread.MinDomains, 1)); domains.Len() < least {
		state.floor, state.shortOf = 0, least
	}
	return state
}

// domains lists the zones over which Karpenter measures a spread. Every pool's zones count,
// even those of a pool that the pod could never run in.
func (s *simulation) domains(d *demand, r *rule) []string {
	if known, ok := d.domains[r]; ok {
		return known
	}
	zones := sets.New[string]()
	for _, l := range s.launchers {
		if l.pool.Static() || r.shunsTaints(d, l.pool.Spec.Template.Spec.Taints) {
			continue
		}
		if offered := l.requirements.Get(corev1.LabelTopologyZone); offered.Operator() == corev1.NodeSelectorOpIn {
			zones.Insert(offered.Values()...)
		} else {
			zones.Insert(slices.DeleteFunc(slices.Clone(l.zones), func(zone string) bool { return !offered.Has(zone) })...)
		}
	}
	for _, h := range s.hosts {
		if zones.Len() >= len(s.cluster.Total.Zones) && zones.HasAll(slices.Collect(maps.Keys(s.cluster.Total.Zones))...) {
			break
		}
		if !h.gone && !zones.Has(h.zone()) && r.counts(d, h.labels, h.taints) {
			zones.Insert(h.zone())
		}
	}
	d.domains[r] = slices.DeleteFunc(sets.List(zones), func(zone string) bool {
		return !slices.ContainsFunc(d.selection, func(term scheduling.Requirements) bool {
			return term.Get(corev1.LabelTopologyZone).Has(zone)
		})
	})
	return d.domains[r]
}

// counts reports whether a node's zone is one of a spread's domains.
func (r *rule) counts(d *demand, labels map[string]string, taints []corev1.Taint) bool {
	ignoresAffinity := ptr.Deref(r.spread.NodeAffinityPolicy, "") == corev1.NodeInclusionPolicyIgnore
	return !r.shunsTaints(d, taints) && (ignoresAffinity || satisfiesAny(labels, d.selection))
}

func (r *rule) shunsTaints(d *demand, taints []corev1.Taint) bool {
	_, untolerated := d.Untolerated(taints)
	return untolerated && ptr.Deref(r.spread.NodeTaintsPolicy, "") == corev1.NodeInclusionPolicyHonor
}

// refusal says why the pod may not go to a zone, as a clause that follows a pool's name.
func (g zoneGate) refusal(zone string) string {
	for _, r := range g.antis {
		if g.census.inZone(r, zone) > 0 {
			return "offers only zones that its anti-affinity rules out"
		}
	}
	for _, r := range g.repellers {
		if g.census.counts[r.owner].in(zone) > 0 {
			return "offers only zones that another pod's anti-affinity rules out"
		}
	}
	for _, s := range g.spreads {
		switch skew := g.census.inZone(s.rule, zone) + s.selfCount() - s.floor; {
		case skew <= int(s.spread.MaxSkew):
		case s.shortOf > 0:
			return fmt.Sprintf("offers only zones that have their share, since its spread counts on %s (minDomains) and there are fewer",
				words.Count(s.shortOf, "zone"))
		default:
			return fmt.Sprintf("cannot put it in %s, as its zone spread demands while any pool or node offers that zone",
				words.Or(s.emptiest))
		}
	}
	return ""
}

// best picks the open zone with the fewest of the pod's peers.
func (g zoneGate) best(zones []string) (zone, refusal string) {
	peers := func(zone string) (count int) {
		for _, s := range g.spreads {
			count += g.census.inZone(s.rule, zone)
		}
		return count
	}
	open := slices.DeleteFunc(slices.Clone(zones), func(zone string) bool { return g.refusal(zone) != "" })
	if len(open) == 0 {
		return "", g.refusal(zones[0])
	}
	return slices.MinFunc(open, func(a, b string) int { return cmp.Compare(peers(a), peers(b)) }), ""
}
