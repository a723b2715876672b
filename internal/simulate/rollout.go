package simulate

import (
	"slices"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Rollout is a workload's way from the pods that it has to those that it should have.
type Rollout struct {
	// Old go in this order, though any that is without a node goes first.
	Old []*snapshot.Pod
	// Interim are made from the old template at once, and count as old: a Deployment scales before it rolls.
	Interim []Newcomer
	New     []Newcomer
	// Most is how many of them all may exist at a time, and Floor how many have to, the new ones that are Pending aside.
	Most, Floor int
	// Patient is set if it makes no pod while another is Pending.
	Patient bool
	// Loose is set if the order of Old is only likely, as that of a ReplicaSet is.
	Loose bool
}

type rollout struct {
	Rollout
	old           []*snapshot.Pod
	interim, next []tenant // yet to be made
	made          map[*snapshot.Pod]bool
	isOld         map[*snapshot.Pod]bool
}

func (r *run) newRollout(asked Rollout) *rollout {
	o := &rollout{
		Rollout: asked, interim: r.tenantsOf(asked.Interim), next: r.tenantsOf(asked.New), made: map[*snapshot.Pod]bool{}, isOld: map[*snapshot.Pod]bool{},
	}
	for _, t := range o.interim {
		o.old = append(o.old, t.pod)
	}
	o.old = append(o.old, asked.Old...)
	if asked.Loose && r.chance.IntN(2) == 1 {
		shuffle(r.chance, o.old)
	}
	for _, pod := range o.old {
		o.isOld[pod], r.homes[pod] = true, r.byName[pod.Node]
	}
	return o
}

// turnOver is one pass of a workload's controller.
func (r *run) turnOver(o *rollout) (made []tenant, acted bool) {
	interim := o.interim
	o.interim = nil
	if len(interim) > 0 && !r.racing {
		return interim, true
	}
	if len(o.old)+len(o.next) == 0 {
		return nil, false
	}
	waiting := 0
	for _, t := range r.pending {
		if o.made[t.pod] {
			waiting++
		}
	}
	spare := min(len(o.old), max(0, len(o.old)+len(o.made)-waiting-o.Floor))
	r.dismiss(o, spare)
	count := min(len(o.next), max(0, o.Most-len(o.old)-len(o.made)))
	if o.Patient {
		count = min(count, max(0, 1-waiting))
	}
	made, o.next = o.next[:count], o.next[count:]
	for _, t := range made {
		o.made[t.pod] = true
	}
	interim = lists.Filter(interim, func(t tenant) bool { return o.isOld[t.pod] })
	return append(interim, made...), len(interim)+spare+count > 0
}

// dismiss deletes so many old pods.
func (r *run) dismiss(o *rollout, count int) {
	if count == 0 {
		return
	}
	r.pending = slices.DeleteFunc(r.pending, func(t tenant) bool {
		goes := count > 0 && o.isOld[t.pod]
		if goes {
			o.isOld[t.pod], count = false, count-1
		}
		return goes
	})
	o.old = slices.DeleteFunc(o.old, func(pod *snapshot.Pod) bool { return !o.isOld[pod] })
	for _, pod := range o.old[:count] {
		if h := r.homes[pod]; h != nil && !h.gone {
			r.release(r.members[h.index], pod)
		}
		o.isOld[pod] = false
	}
	o.old = o.old[count:]
}
