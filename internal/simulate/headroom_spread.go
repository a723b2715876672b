package simulate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// addLaterSpread adds the spread or affinity that would stop some of the pods once the other obstacles are gone.
// One pod does not tell: the first of a spread can go anywhere.
func (h *Headroom) addLaterSpread(p *Prospect, pods []*snapshot.Pod) {
	others := p.besidesLimit()
	if h.spread >= mostSized || !contends(pods[0].Shape) || !p.meant() || !mendable(others) || hasBarrier(others, Spread, Volume, NotReady) {
		return
	}
	h.spread++
	l, redirect := h.launcher(p.Pool), hasBarrier(others, Selector)
	d := h.s.demand(pods[0].Shape, pods[0].AllClaims())
	if redirect && slices.ContainsFunc(d.terms, func(t *term) bool { return t.Has(corev1.LabelTopologyZone) }) {
		return // Which zones count depends on how the selector is corrected.
	}
	pods = l.matched(pods, redirect)
	if hasBarrier(others, Size) {
		pods = l.trimmed(pods, d)
	}
	o, stops := h.s.spreadAfter(l, pods)
	if !stops {
		return
	}
	if len(others) > 0 {
		o.remoteness = aside - Spread.rank() // It must not fall behind the pools that were not tried.
	}
	limits := lists.Filter(p.Obstacles, func(o Obstacle) bool { return o.Barrier == Limit })
	p.Outlook, p.Obstacles = RuledOut, slices.Concat(others, []Obstacle{o}, limits)
}

// spreadAfter places as many of the pods as it can without limits, and reports whether a spread or affinity stops the next.
func (s *simulation) spreadAfter(l *launcher, pods []*snapshot.Pod) (_ Obstacle, stops bool) {
	defer func(hopeful bool) { s.hopeful = hopeful }(s.hopeful)
	defer s.rollBack(s.mark())
	left := s.tryOut(l, nil, pods, asPlanned).left
	if len(left) == 0 {
		return Obstacle{}, false
	}
	next := s.prospect(left[0].demand, l)
	if next.Outlook != RuledOut || next.Obstacles[0].Barrier != Spread {
		return Obstacle{}, false
	}
	o := next.Obstacles[0]
	if placed := len(pods) - len(left); placed > 0 {
		o.Why = "After " + words.Count(placed, "pod") + ", the next has no place. " + o.Why
	}
	return o, true
}

// contends reports whether a shape has a required rule about other pods that a new node does not always meet.
func contends(shape *snapshot.Shape) bool {
	_, near, apart := affinityOf(shape)
	return len(near.RequiredDuringSchedulingIgnoredDuringExecution) > 0 ||
		slices.ContainsFunc(apart.RequiredDuringSchedulingIgnoredDuringExecution, func(t corev1.PodAffinityTerm) bool {
			return t.TopologyKey != corev1.LabelHostname
		}) ||
		slices.ContainsFunc(shape.Spread, func(c corev1.TopologySpreadConstraint) bool {
			return c.TopologyKey != corev1.LabelHostname && c.WhenUnsatisfiable == corev1.DoNotSchedule
		})
}

// soften makes a preference of a shape's spreads, and drops its affinities. Rules that a new node always meets stay, since they take nodes.
func soften(shape *snapshot.Shape) {
	shape.Spread = slices.Clone(shape.Spread)
	for i, spread := range shape.Spread {
		if spread.TopologyKey != corev1.LabelHostname {
			shape.Spread[i].WhenUnsatisfiable = corev1.ScheduleAnyway
		}
	}
	nodes, _, apart := affinityOf(shape)
	apart.RequiredDuringSchedulingIgnoredDuringExecution = lists.Filter(apart.RequiredDuringSchedulingIgnoredDuringExecution,
		func(t corev1.PodAffinityTerm) bool { return t.TopologyKey == corev1.LabelHostname })
	shape.Affinity = &corev1.Affinity{NodeAffinity: &nodes, PodAntiAffinity: &apart}
}
