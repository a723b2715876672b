package simulate

import (
	"slices"

	"github.com/berth-dev/berth/internal/lists"
)

// findHost returns a node that takes a pod, or nil.
func (s *simulation) findHost(a *attempt, g gate) (found *host) {
	for h := range s.room.hosts(s.hosts, a, 0) {
		if found != nil && !s.prefers(h, found) || !s.takes(h, a, g) {
			continue
		}
		found = h
		if s.prefers == nil {
			break
		}
	}
	return found
}

// takes reports whether a host that suits a pod has a place for it.
func (s *simulation) takes(h *host, a *attempt, g gate) bool {
	if h.settling && s.sparesSettling || !g.admits(h) || h.node == nil && s.leftToLuck(a.demand) {
		return false
	}
	free := h.free
	if !g.scheduler {
		free = free.minus(s.owed(h))
	}
	return free.holds(&a.requests) && h.portsFree(a.demand) && s.attaches(h, a.demand)
}

// leftToLuck reports whether no pool is sure to launch a node for a pod. The cloud chooses the types of those launched
// for others, so the first, wary run does not count on their spare room.
func (s *simulation) leftToLuck(d *demand) bool {
	if s.hopeful || s.chance != nil {
		return false
	}
	if d.admitted == nil {
		d.admitted = new(slices.ContainsFunc(s.launchers, func(l *launcher) bool { return l.admits(d, false) }))
	}
	return !*d.admitted
}

// suited lists the nodes that take pods and that suit a demand, room and other pods aside.
func (s *simulation) suited(d *demand) []*host {
	lane := s.required(d).lane
	return lists.Filter(s.hosts, func(h *host) bool { return !h.closed && h.node != nil && lane.suits(h) })
}
