package simulate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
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
	r := renewer{
		simulation: newSimulation(cluster, nil, false), byName: map[string]*host{}, closed: map[*host]bool{},
		suited: map[*demand][]*host{}, alike: map[string][]*host{}, searched: map[search]Place{}, passed: map[*demand]int{},
	}
	for i, h := range slices.Concat(r.hosts, r.unavailable) {
		r.byName[h.node], r.closed[h] = h, i >= len(r.hosts)
	}
	r.existing = slices.Clone(r.hosts)
	for _, n := range renewals {
		if r.census.counts[n.Shape] == nil {
			r.census.enrol(n.Shape)
		}
	}
	places, asked := make([]Place, len(renewals)), make([]*demand, len(renewals))
	for i, n := range renewals {
		asked[i] = r.demand(&snapshot.Pod{Shape: n.Shape, VolumeClaims: n.VolumeClaims})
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
	existing []*host // that take pods
	byName   map[string]*host
	closed   map[*host]bool

	suited   map[*demand][]*host
	alike    map[string][]*host // the same, by what decides it
	searched map[search]Place
	passed   map[*demand]int // how many of its suited hosts have been found full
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

// fitsOn reports whether the host has room once the old pod has gone.
func (r *renewer) fitsOn(h *host, n Renewal) bool {
	var freed snapshot.Resources
	if h == r.home(n) {
		freed = n.Replaces.Requests
	}
	for name, amount := range n.Shape.Requests {
		if amount > 0 && h.free[name]+freed[name] < amount {
			return false
		}
	}
	return true
}

func (r *renewer) staysHome(n Renewal, d *demand) bool {
	h := r.home(n)
	return h != nil && !r.closed[h] && h.suits(d) && r.fitsOn(h, n)
}

func (r *renewer) alone(n Renewal, d *demand) Place {
	switch {
	case n.Node != "":
		return r.pinned(n, d)
	case r.staysHome(n, d):
		return Place{Answer: OnNode}
	}
	key, home := search{demand: d}, r.home(n)
	if home != nil && len(r.census.rules[d.Shape])+len(r.census.repellers) > 0 {
		key.left = home.zone()
	}
	if _, done := r.searched[key]; !done {
		r.begin(d)
		if home != nil {
			r.count(n.Replaces.Shape, home.zone(), -1)
		}
		r.searched[key] = r.elsewhere(d)
		r.current.revert()
	}
	return r.searched[key]
}

func (r *renewer) begin(d *demand) {
	r.hopeful, r.asScheduler = false, false
	r.current = &departure{node: &snapshot.Node{}, unplaced: d.Requests, imagined: map[*launcher]bool{}}
}

func (r *renewer) pinned(n Renewal, d *demand) Place {
	switch h := r.byName[n.Node]; {
	case h == nil:
		return Place{Answer: Pending, Reason: fmt.Sprintf("Its node %s does not exist.", n.Node)}
	case !h.suits(d):
		return Place{Answer: Pending, Reason: fmt.Sprintf("It is tied to %s, which does not meet its selectors and tolerations.", n.Node)}
	case r.fitsOn(h, n):
		return Place{Answer: OnNode}
	default:
		return r.lacksRoom(d, []*host{h}, fmt.Sprintf("It is tied to %s, which has no room for %s.", n.Node, needs(d)))
	}
}

func (r *renewer) elsewhere(d *demand) Place {
	found := func(answer Answer) Place {
		if d.unevaluated != "" {
			return Place{Answer: Unknown, Reason: fmt.Sprintf("It has %s, which Berth does not evaluate.", d.unevaluated)}
		}
		return Place{Answer: answer}
	}
	r.asScheduler = true
	suited, zones := r.suitedTo(d), r.zoneGate(d)
	if slices.ContainsFunc(suited, func(h *host) bool { return h.free.Holds(d.Requests) && r.takes(h, d, zones) }) {
		return found(OnNode)
	}
	noNode := "No node meets its selectors, tolerations and volumes"
	if len(suited) > 0 {
		noNode = fmt.Sprintf("Of the %s that could run it, none has a place for %s", words.Count(len(suited), "node"), needs(d))
	}
	r.asScheduler = false
	doubts, launched := r.launchAny(d, r.zoneGate(d))
	if launched {
		return found(OnNewNode)
	}
	r.hopeful = true
	refusals, launched := r.launchAny(d, r.zoneGate(d))
	switch {
	case launched:
		return Place{Answer: Unknown, Reason: noNode + ", and no pool is sure to launch one: " + doubts + "."}
	case r.mayGrow(suited, d):
		return Place{Answer: Unknown, Reason: noNode + ". The cluster-autoscaler may add one."}
	case refusals == "":
		return r.lacksRoom(d, suited, noNode+", and no Karpenter pool could launch one.")
	default:
		return r.lacksRoom(d, suited, noNode+", and no pool can launch one: "+refusals+".")
	}
}

// lacksRoom is Pending, unless the scheduler might evict other pods for this one.
func (r *renewer) lacksRoom(d *demand, hosts []*host, reason string) Place {
	lower := func(other *snapshot.Shape) bool { return other.Priority < d.Priority }
	if d.Priority > 0 && slices.ContainsFunc(hosts, func(h *host) bool {
		return slices.ContainsFunc(h.shapes, lower) && r.cluster.Node(h.node).Allocatable.Holds(d.Requests)
	}) {
		return Place{Answer: Unknown, Reason: reason + " It may preempt pods of a lower priority."}
	}
	return Place{Answer: Pending, Reason: reason}
}

func (r *renewer) suitedTo(d *demand) []*host {
	if hosts, known := r.suited[d]; known {
		return hosts
	}
	var key strings.Builder
	key.WriteString(string(tree.Of(d.Tolerations)))
	for _, term := range d.terms {
		key.WriteString("\n")
		for _, name := range slices.Sorted(maps.Keys(term)) {
			// String has the bounds, and only the first few values.
			fmt.Fprint(&key, term[name], slices.Sorted(slices.Values(term[name].Values())))
		}
	}
	if _, known := r.alike[key.String()]; !known {
		r.alike[key.String()] = slices.DeleteFunc(slices.Clone(r.existing), func(h *host) bool { return !h.suits(d) })
	}
	r.suited[d] = r.alike[key.String()]
	return r.suited[d]
}

// inTurn replaces a pod for good, and reports whether there was room. It minds only room, and errs towards no.
func (r *renewer) inTurn(n Renewal, d *demand) bool {
	home := r.home(n)
	if r.staysHome(n, d) || n.Node == home.node && r.fitsOn(home, n) {
		home.free.Add(n.Replaces.Requests)
		home.free.Sub(d.Requests)
		return true
	}
	r.begin(d)
	if n.Node != "" || !r.findRoom(d) {
		return false
	}
	home.free.Add(n.Replaces.Requests)
	return true
}

func (r *renewer) findRoom(d *demand) bool {
	for suited := r.suitedTo(d); r.passed[d] < len(suited); r.passed[d]++ {
		if h := suited[r.passed[d]]; h.free.Holds(d.Requests) {
			h.free.Sub(d.Requests)
			return true
		}
	}
	if len(r.hosts) > len(r.existing) {
		if h := r.hosts[len(r.hosts)-1]; h.free.Holds(d.Requests) && h.suits(d) {
			h.free.Sub(d.Requests)
			return true
		}
	}
	_, launched := r.launchAny(d, zoneGate{census: r.census})
	return launched
}

// needs is exact, where snapshot.Quantity rounds: an overhead often tips a pod over by a few millicores.
func needs(d *demand) string {
	text := fmt.Sprintf("%dm of CPU", d.Requests[corev1.ResourceCPU])
	if memory := d.Requests[corev1.ResourceMemory]; memory > 0 {
		text += fmt.Sprintf(" and %dMi of memory", memory>>20)
	}
	return text
}
