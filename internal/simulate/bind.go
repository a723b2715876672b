package simulate

import (
	"math"
	"slices"
	"time"
)

// bind puts pods on the nodes that kube-scheduler would choose, at some time. Karpenter, and then the cluster-autoscaler, add nodes for the others.
func (r *run) bind(tenants []tenant, at time.Duration) {
	for _, t := range tenants {
		r.census.enrol(t.Shape)
	}
	shuffle(r.chance, tenants)
	r.scheduler = true
	var failed *demand
	tenants = slices.DeleteFunc(tenants, func(t tenant) bool {
		var m *member
		if t.demand != failed {
			m = r.choose(t.demand)
		}
		if m == nil {
			failed = t.demand
			return false
		}
		failed = nil
		r.settle(t, m.host)
		r.arrived(m, at)
		return true
	})
	if len(tenants) > 0 {
		r.launchFor(tenants, at)
	}
	r.commit()
}

func (r *run) launchFor(tenants []tenant, at time.Duration) {
	r.filled = r.filled[:0]
	left, _ := r.pack(tenants, len(tenants))
	for _, h := range r.filled {
		r.arrived(r.members[h.index], at)
	}
	for _, f := range r.launch(nil) {
		left = append(left, f.tenant)
	}
	r.enlist(at + batching + r.pace.launch(r.chance))
	r.pending = append(r.pending, r.growFor(left, at)...)
}

func (r *run) arrived(m *member, at time.Duration) {
	m.movers = nil
	r.touch(m, max(at, m.readyAt))
}

// mostScored is how many of the nodes that take a pod are compared. kube-scheduler too stops early in a large cluster.
const mostScored = 40

// choose scores nodes as kube-scheduler's default plugins do, and returns the best, or nil.
func (r *run) choose(d *demand) (best *member) {
	a := r.required(d)
	if d.rejected != "" || a.doubt != "" && !r.hopeful {
		return nil
	}
	g, feasible := r.gate(a), make([]*member, 0, mostScored)
	// The newest nodes are the emptiest, and the ones that were launched for these pods.
	for h := range r.room.hosts(r.hosts, a, len(r.hosts)-1) {
		if r.takes(h, a, g) {
			feasible = append(feasible, r.members[h.index])
		}
		if len(feasible) >= mostScored && h.index/64 != (len(r.hosts)-1)/64 {
			break
		}
	}
	if len(feasible) < 2 {
		return append(feasible, nil)[0]
	}
	spread, liked, most := r.spreadScores(d, feasible), r.liked(d), math.Inf(-1)
	for i, m := range feasible {
		score := m.resourceScore(d) + 2*spread[i] + r.chance.Float64()
		if liked(m.host) {
			score += 200
		}
		if score > most {
			best, most = m, score
		}
	}
	return best
}

// resourceScore is for the room that a pod leaves, and for how evenly that is split between CPU and memory. Each is out of 100.
func (m *member) resourceScore(d *demand) float64 {
	left := func(resource int) float64 {
		return float64(m.free.common[resource]-d.requests.common[resource]) / float64(max(m.allocatable[resource], 1))
	}
	return 50*(left(cpu)+left(memory)) + 100 - 50*math.Abs(left(cpu)-left(memory))
}

// spreadScores are out of 100, for having few of the same pods on the node and in its zone. Only pods without a spread of their own get them.
func (r *run) spreadScores(d *demand, feasible []*member) []float64 {
	scores := make([]float64, len(feasible))
	if len(d.Spread) > 0 || d.Controller.Kind != "ReplicaSet" && d.Controller.Kind != "StatefulSet" {
		return scores
	}
	sites, inZone := r.census.enrol(d.Shape).sites, make([]int, len(r.zones))
	for _, m := range feasible {
		m.siblings = 0
	}
	for _, at := range sites {
		m := r.members[at.host.index]
		m.siblings++
		inZone[m.zoneIndex]++
	}
	const skews = 2 + 4 // the default constraints' maxSkew, less one each
	hostWeight, zoneWeight := math.Log(float64(len(feasible)+2)), math.Log(float64(len(r.zones)+2))
	for i, m := range feasible {
		scores[i] = float64(m.siblings)*hostWeight + float64(inZone[m.zoneIndex])*zoneWeight + skews
	}
	least, most := slices.Min(scores), slices.Max(scores)
	for i, crowding := range scores {
		scores[i] = 100 * (most + least - crowding) / most
	}
	return scores
}

// liked reports whether a host meets all of a pod's preferences, if it has any.
func (r *run) liked(d *demand) func(*host) bool {
	attempts := r.relaxing(d)
	if len(attempts) == 1 {
		return func(*host) bool { return false }
	}
	g := r.gate(attempts[0])
	return func(h *host) bool { return attempts[0].lane.suits(h) && g.admits(h) }
}
