package simulate

import (
	"cmp"
	"slices"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// DaemonRoll gives the cluster's nodes the pods of a DaemonSet that is new, changed or deleted. New nodes get theirs from the snapshot.
type DaemonRoll struct {
	snapshot.WorkloadRef
	// Next is nil if it is deleted.
	Next *snapshot.Shape
	// AtOnce is how many of its pods may be unavailable before it replaces no more.
	AtOnce int
	// Unranked is set if its priority is not known.
	Unranked bool
}

// rollDaemon returns the pods that the new ones preempt.
func (r *run) rollDaemon(roll DaemonRoll) (homeless []tenant) {
	var (
		next    *demand
		trouble *Trouble
	)
	if roll.Next != nil {
		next = r.demand(roll.Next, nil)
		trouble = roll.troubleOf(next)
	}
	stuck := 0
	for _, m := range r.members {
		if m.gone || m.node == nil || m.node.Launching {
			continue
		}
		old := lists.Find(m.pods, func(pod *snapshot.Pod) bool { return r.cluster.Owns(roll.WorkloadRef, pod) })
		wanted := next != nil && r.required(next).lane.suits(m.host)
		if wanted && old != nil && stuck >= roll.AtOnce {
			continue
		}
		if old != nil {
			r.release(m, old)
		}
		if !wanted {
			continue
		}
		t := tenant{&snapshot.Pod{Shape: next.Shape, Name: roll.Name + "-" + m.node.Name}, next}
		homeless = append(homeless, r.preempt(m, next)...)
		if m.free.holds(&next.requests) {
			m.free, m.pods = m.free.minus(next.requests), append(slices.Clip(m.pods), t.pod)
			r.census.add(t.Shape, m.site)
			continue
		}
		m.refused = append(m.refused, Unplaced{t.pod, Homeless, trouble})
		if old != nil {
			stuck++
		}
	}
	r.commit()
	return homeless
}

func (roll DaemonRoll) troubleOf(d *demand) *Trouble {
	t := &Trouble{
		Reason:  "Its node has no room for " + needs(d) + ", and no node is launched for a DaemonSet.",
		Advice:  "Request less, give it a priority class above that of the other pods, or replace the full nodes.",
		Unknown: roll.Unranked,
	}
	if roll.Unranked {
		t.Reason += " If it has a priority class, it may preempt other pods."
	}
	return t
}

// preempt makes room on a member by evicting pods of a lower priority, if that would make enough.
func (r *run) preempt(m *member, d *demand) (victims []tenant) {
	if m.free.holds(&d.requests) || !mayPreempt(d, []*host{m.host}) {
		return nil
	}
	lower := lists.Filter(r.tenants(m), func(t tenant) bool { return t.Priority < d.Priority })
	shuffle(r.chance, lower)
	slices.SortStableFunc(lower, func(a, b tenant) int { return cmp.Compare(a.Priority, b.Priority) })
	for _, t := range lower {
		if m.free.holds(&d.requests) {
			break
		}
		r.release(m, t.pod)
		if t.Owner.Name != "" {
			victims = append(victims, t)
		}
	}
	return victims
}
