package simulate

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/snapshot"
)

// claim is a node that is being launched. Each pod that joins it narrows what it can be, as with a NodeClaim.
type claim struct {
	*host
	offer    *offer
	types    *typeSet
	requests amounts
	// imagined is set if it is of a type that the catalogue lacks, and that happens to be just large enough.
	imagined bool
	sites    []*site // one for each arrival
	// room is at least what the roomiest of its types has left.
	room amounts
}

// claims are the nodes of one launch. Karpenter tries them for each pod, the emptiest first.
// Here those that are of no use are put aside, so that the cost does not grow with their number.
type claims struct {
	all  []*claim
	open []*claim // by rising number of pods
	// full has those that lacked a resource, with the most of it last.
	full [len(common)][]*claim
	// unfit has those that refused the latest attempt for good.
	unfit   []*claim
	latest  *attempt
	scratch typeSet
}

func insertBy(list []*claim, c *claim, key func(*claim) int64) []*claim {
	i, _ := slices.BinarySearchFunc(list, key(c)+1, func(other *claim, k int64) int { return cmp.Compare(key(other), k) })
	return slices.Insert(list, i, c)
}

func (cs *claims) reopen(c *claim) {
	cs.open = insertBy(cs.open, c, func(c *claim) int64 { return int64(len(c.arrivals)) })
}

// turnTo brings back the claims that may be of use to another attempt.
func (cs *claims) turnTo(a *attempt) {
	if a == cs.latest {
		return
	}
	for _, c := range cs.unfit {
		cs.reopen(c)
	}
	cs.latest, cs.unfit = a, cs.unfit[:0]
	for i, full := range cs.full {
		for len(full) > 0 && max(full[len(full)-1].room.common[i], 0) >= a.requests.common[i] {
			cs.reopen(full[len(full)-1])
			full = full[:len(full)-1]
		}
		cs.full[i] = full
	}
}

// join puts a pod on a node that is being launched, or returns nil.
func (s *simulation) join(t tenant, a *attempt, g gate) *claim {
	cs := &s.claims
	cs.turnTo(a)
	if s.chance != nil && len(cs.open) > 1 && len(cs.open[0].arrivals) == len(cs.open[1].arrivals) {
		shuffle(s.chance, cs.open[:2])
	}
	for i := 0; i < len(cs.open); {
		c := cs.open[i]
		if lacks := c.room.short(&a.requests); lacks >= 0 {
			cs.open = slices.Delete(cs.open, i, i+1)
			cs.full[lacks] = insertBy(cs.full[lacks], c, func(c *claim) int64 { return c.room.common[lacks] })
			continue
		}
		o, later := s.try(c, a, g)
		if o == nil && later {
			i++
			continue
		}
		cs.open = slices.Delete(cs.open, i, i+1)
		if o != nil {
			s.admit(t, c, o)
			return c
		}
		c.measure()
		if c.room.short(&a.requests) >= 0 {
			cs.open = slices.Insert(cs.open, i, c) // The next turn finds it full.
		} else {
			cs.unfit = append(cs.unfit, c)
		}
	}
	return nil
}

// try returns what a claim would be left to offer with a pod on it, and leaves its types in the scratch set.
// If it refuses, later says whether it might not once other pods have been placed.
func (s *simulation) try(c *claim, a *attempt, g gate) (_ *offer, later bool) {
	if !a.lane.tolerates(c.taints) || !c.portsFree(a.demand) {
		return nil, false
	}
	if refusing := g.refusesHost(c.hostname); refusing != nil {
		return nil, refusing.kind == near
	}
	fits := func(o *offer) bool { return s.fits(c, a.demand, o) }
	for _, t := range a.lane.terms {
		o := c.offer.with(t)
		if !o.usable(s.hopeful) {
			continue
		}
		narrowed, blamed := g.narrow(o, fits)
		if narrowed != nil {
			return narrowed, false
		}
		later = later || blamed != nil || len(g.checks) > 0 && fits(o)
	}
	return nil, later
}

// fits reports whether a claim has room for a pod under an offer.
func (s *simulation) fits(c *claim, d *demand, o *offer) bool {
	l, types, requests := o.launcher, &s.claims.scratch, c.requests.plus(d.requests)
	switch {
	case !o.usable(s.hopeful):
		return false
	case c.imagined:
		return o.unlisted != nil && o.unlisted.Holds(requests.plus(l.leastOverhead()).resources()) && l.overLimit(c.growth(d, o)) == ""
	}
	c.types.CopyFull(types)
	types.InPlaceIntersection(o.types(s.hopeful))
	l.fit(types, requests, s.hopeful)
	if len(d.HostPorts) > 0 {
		for _, daemon := range l.daemonSets() {
			if portsClash(d.Shape, daemon.Shape) {
				types.InPlaceDifference(daemon.types)
			}
		}
	}
	return types.Any() && o.shortOfChoices(types, s.hopeful) == ""
}

// growth is what a pod adds, at the least, to the capacity of an imagined node.
func (c *claim) growth(d *demand, o *offer) snapshot.Resources {
	growth := d.Requests.Clone()
	if len(c.arrivals) == 0 {
		growth[snapshot.Nodes], growth[corev1.ResourceCPU] = 1, max(growth[corev1.ResourceCPU], o.unlisted.LeastCPU)
	}
	return growth
}

// admit follows a try that has succeeded.
func (s *simulation) admit(t tenant, c *claim, o *offer) {
	if c.imagined {
		o.launcher.reserved.Add(t.Requests)
	} else {
		s.claims.scratch.CopyFull(c.types)
	}
	at := &site{host: c.host, offer: o}
	if len(c.sites) > 0 && o == c.offer {
		at = c.sites[len(c.sites)-1]
	}
	c.offer, c.requests, c.room = o, c.requests.plus(t.requests), c.room.minus(amounts{common: t.requests.common})
	c.arrivals, c.sites = append(c.arrivals, t), append(c.sites, at)
	s.census.add(t.Shape, at)
	s.claims.reopen(c)
}

func (c *claim) measure() {
	for i, name := range common {
		if !c.imagined && c.offer.launcher.types().untold[name] == nil {
			c.room.common[i] = c.offer.launcher.roomFor(name).most(c.types) - c.requests.common[i]
		}
	}
}

// newClaim is an empty one. Karpenter leaves out the types that would break a limit.
func (s *simulation) newClaim(l *launcher, imagined bool) *claim {
	const plenty = math.MaxInt64 / 2
	c := &claim{host: s.newHost("", nil, l.taints), offer: l.whole(), types: l.whole().matching.Clone(), imagined: imagined}
	c.pool, c.hostname = l.pool.Name, newNode+" "+strconv.FormatUint(uint64(c.id), 10)
	c.room.common = [len(common)]int64{plenty, plenty, plenty, plenty}
	l.afford(c.types)
	const margin = 3 // nodes that another order might have launched by now
	for name := range l.limits {
		s.contended = s.contended || l.left(name) <= margin*l.capacityFor(name).most(l.whole().matching)
	}
	return c
}

// propose returns a new claim of a pool that takes a pod, and what it then offers, or nil. It changes nothing.
func (s *simulation) propose(l *launcher, a *attempt, g gate) (*claim, *offer) {
	if l.trouble != "" || l.retired || s.misread(a.demand) || !a.lane.tolerates(l.taints) ||
		!slices.ContainsFunc(a.lane.terms, func(t *term) bool { return l.whole().with(t).usable(s.hopeful) }) {
		return nil, nil
	}
	kinds := []bool{false}
	if s.hopeful && l.types().Origin.Source == catalogue.Nodes {
		kinds = []bool{true, false} // The few types seen say nothing of how well the next one fits.
	} else if s.hopeful {
		kinds = []bool{false, true}
	}
	for _, imagined := range kinds {
		c := s.newClaim(l, imagined)
		if o, _ := s.try(c, a, g); o != nil {
			return c, o
		}
	}
	return nil, nil
}

// open puts a pod on a new claim of the first pool that can launch one, or returns nil.
func (s *simulation) open(t tenant, a *attempt, g gate) *claim {
	for _, l := range s.launchers {
		if l.pool.Static() { // It launches only to replace its own nodes.
			continue
		}
		c, o := s.propose(l, a, g)
		if c == nil {
			continue
		}
		s.admit(t, c, o)
		s.claims.all = append(s.claims.all, c)
		for name := range l.limits {
			if !c.imagined && name != snapshot.Nodes { // Karpenter does not count the nodes of one launch.
				l.reserved[name] += l.capacityFor(name).most(c.types)
			}
		}
		return c
	}
	return nil
}
