package simulate

import (
	"fmt"

	"github.com/berth-dev/berth/internal/snapshot"
)

// Renewal is a pod that its workload will make at some time.
type Renewal struct {
	// Shape is as admission leaves it.
	Shape        *snapshot.Shape
	VolumeClaims []string
	// Replaces, if set, goes just before.
	Replaces *snapshot.Pod
	// Node, if set, is the only one that will do.
	Node string
}

// Renew says of each pod whether it finds a place if it is the next to be made; Place has only Answer and Reason.
// One that does, but for which there may be none once the others have been made too, is Unknown.
//
// Unlike Schedule it is meant for every pod of a large cluster. A pod that fits where the one it replaces
// was is taken to get along with its neighbours as that did, and the rest share their searches.
func Renew(cluster *snapshot.Snapshot, renewals []Renewal) []Place {
	if len(renewals) == 0 {
		return nil
	}
	r := renewer{simulation: newSimulation(cluster, false), searched: map[search]Place{}}
	r.scheduler = true
	places, asked := make([]Place, len(renewals)), make([]*demand, len(renewals))
	for i, n := range renewals {
		r.census.enrol(n.Shape)
		asked[i] = r.demand(n.Shape, n.VolumeClaims)
	}
	for i, n := range renewals {
		places[i] = r.alone(n, asked[i])
	}
	for i, n := range renewals {
		if placed := places[i].Answer == OnNode || places[i].Answer == OnNewNode; placed && r.home(n) != nil && !r.inTurn(n, asked[i]) {
			places[i] = Place{Answer: Unknown, Reason: "There is a place for it now, but there may be none once other pods have been recreated."}
		}
	}
	return places
}

type renewer struct {
	*simulation
	searched map[search]Place
}

// search is a look for a place elsewhere. The zone that the old pod left is empty unless some rule minds it.
type search struct {
	*demand
	left string
}

// home is the host of the pod that goes, or nil.
func (r *renewer) home(n Renewal) *host {
	if n.Replaces == nil {
		return nil
	}
	return r.byName[n.Replaces.Node]
}

// roomOn is what a host has free once the old pod has gone.
func (r *renewer) roomOn(h *host, n Renewal) *amounts {
	if h != r.home(n) {
		return &h.free
	}
	return new(h.free.plus(r.demand(n.Replaces.Shape, nil).requests))
}

func (r *renewer) staysHome(n Renewal, d *demand) bool {
	h := r.home(n)
	return h != nil && !h.closed && r.required(d).lane.suits(h) && r.roomOn(h, n).holds(&d.requests)
}

func (r *renewer) alone(n Renewal, d *demand) Place {
	switch {
	case n.Node != "":
		return r.pinned(n, d)
	case r.staysHome(n, d):
		return Place{Answer: OnNode}
	}
	key, home := search{demand: d}, r.home(n)
	if home != nil && len(r.required(d).rules) > 0 {
		key.left = home.zone()
	}
	if _, done := r.searched[key]; !done {
		mark := r.mark()
		if home != nil {
			r.uncount(n.Replaces.Shape, home)
		}
		r.searched[key] = r.elsewhere(d)
		r.rollBack(mark)
	}
	return r.searched[key]
}

func (r *renewer) pinned(n Renewal, d *demand) Place {
	h := r.byName[n.Node]
	switch {
	case h == nil:
		return Place{Answer: Pending, Reason: fmt.Sprintf("Its node %s does not exist.", n.Node)}
	case !r.required(d).lane.suits(h):
		return Place{Answer: Pending, Reason: fmt.Sprintf("It is tied to %s, which does not meet its selectors and tolerations.", n.Node)}
	case r.roomOn(h, n).holds(&d.requests):
		return Place{Answer: OnNode}
	}
	reason := fmt.Sprintf("It is tied to %s, which has no room for %s.", n.Node, needs(d))
	if mayPreempt(d, []*host{h}) {
		return Place{Answer: Unknown, Reason: reason + mayPreemptNote}
	}
	return Place{Answer: Pending, Reason: reason}
}

func (r *renewer) elsewhere(d *demand) Place {
	wary, h := r.placeOne(tenant{demand: d})
	if h != nil {
		return Place{Answer: wary.Answer}
	}
	r.hopeful = true
	hoped, h := r.placeOne(tenant{demand: d})
	r.hopeful = false
	if h != nil {
		return Place{Answer: Unknown, Reason: wary.Reason}
	}
	return hoped
}

// inTurn replaces a pod for good, and reports whether there was room. The old one goes only once the new one runs.
func (r *renewer) inTurn(n Renewal, d *demand) bool {
	defer r.commit()
	home := r.home(n)
	if r.staysHome(n, d) || n.Node == home.node.Name && r.roomOn(home, n).holds(&d.requests) {
		home.free = r.roomOn(home, n).minus(d.requests)
		r.room.file(home)
		return true
	}
	if n.Node != "" {
		return false
	}
	mark := r.mark()
	r.uncount(n.Replaces.Shape, home)
	if r.place(tenant{demand: d}) == nil || len(r.launch(nil)) > 0 {
		r.rollBack(mark)
		return false
	}
	home.free = *r.roomOn(home, n)
	r.room.file(home)
	return true
}
