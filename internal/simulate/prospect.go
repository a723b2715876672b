package simulate

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Outlook says whether a pool can launch a node for a pod.
type Outlook string

// The outlooks.
const (
	CanLaunch Outlook = "can launch"
	Uncertain Outlook = "unknown"
	RuledOut  Outlook = "ruled out"
)

// Prospect is what one pool can do for a Pending pod.
type Prospect struct {
	Pool    string  `json:"pool"`
	Outlook Outlook `json:"outlook"`
	// Obstacles rule the pool out, or may. All of them have to go.
	Obstacles []Obstacle `json:"obstacles,omitempty"`
}

// distance orders prospects by how much would have to change.
func (p Prospect) distance() (d int) {
	if p.Outlook == RuledOut {
		d = ruledOut
	}
	for _, o := range p.Obstacles {
		d += 10 + o.Barrier.rank() + o.remoteness
	}
	return d
}

// Prospects judges every pool for each of some Pending pods, the most promising pool first. Each pod is judged as if it were the only one.
func Prospects(cluster *snapshot.Snapshot, pods []*snapshot.Pod) [][]Prospect {
	if len(pods) == 0 {
		return nil
	}
	s := withoutNodes(cluster)
	slices.SortStableFunc(s.launchers, func(a, b *launcher) int { return cmp.Or(byWeight(a, b), cmp.Compare(a.pool.Name, b.pool.Name)) })
	all := make([][]Prospect, len(pods))
	for i, pod := range pods {
		d := s.demand(pod.Shape, pod.AllClaims())
		for _, l := range s.launchers {
			p := Prospect{Pool: l.pool.Name, Outlook: RuledOut, Obstacles: l.obstacles(d)}
			if len(p.Obstacles) == 0 {
				p = s.prospect(d, l)
			}
			if p.Outlook != CanLaunch && len(p.Obstacles) == 1 && slices.Contains([]Barrier{Limit, Unseen}, p.Obstacles[0].Barrier) {
				p = l.outsized(p, d, cluster.LatestEventOn(pod))
			}
			all[i] = append(all[i], p)
		}
		if !slices.ContainsFunc(all[i], Prospect.meant) {
			for _, p := range all[i] {
				p.Obstacles[0].Fix = "No pool of this cluster meets that. Correct the selector, or create the pool."
			}
		}
		slices.SortStableFunc(all[i], func(a, b Prospect) int { return cmp.Compare(a.distance(), b.distance()) })
	}
	return all
}

// meant is false if the pod asks for another pool by name.
func (p Prospect) meant() bool { return !slices.ContainsFunc(p.Obstacles, Obstacle.namesAnother) }

// prospect is for a pool that nothing rules out by itself.
func (s *simulation) prospect(d *demand, l *launcher) Prospect {
	if s.census == nil { // Other pods matter only to those for which a pool is left.
		s.loadNodes()
		s.census.skipsHostRules = true
	}
	p, attempts := Prospect{Pool: l.pool.Name, Outlook: RuledOut}, s.relaxing(d)
	last := attempts[len(attempts)-1]
	c := s.proposeAny(l, attempts, false)
	switch {
	case c != nil && c.rejection() != "":
		p.Obstacles = []Obstacle{{
			Barrier: Selector, Why: words.Sentence("the pool " + c.rejection()), Fix: "Fix the pool or its node class.", Remedy: &Remedy{}, misconfigured: true,
		}}
		return p
	case c != nil && last.doubt == "":
		p.Outlook = CanLaunch
		return p
	case c != nil:
		p.Outlook, p.Obstacles = Uncertain, []Obstacle{doubtObstacle(last)}
		return p
	}
	certain := s.proposeAny(l, attempts, true) == nil
	if !certain {
		p.Outlook = Uncertain
	}
	s.hopeful = certain
	why := words.Sentence("the pool " + s.refusal(l, last, s.gate(last)))
	o := s.blame(l, attempts, certain)
	o.Why = why + o.Why
	p.Obstacles = []Obstacle{o}
	return p
}

// outsized revises the prospect of a pod that only an unlisted instance type could hold. event is Karpenter's last on it, or nil.
func (l *launcher) outsized(p Prospect, d *demand, event *snapshot.Event) Prospect {
	offers := lists.Map(d.terms, l.whole().with)
	if len(offers) == 0 || slices.ContainsFunc(offers, func(o *offer) bool { return !o.usable(true) || o.roomHint(d) == "" || o.mayHaveMore(d) }) {
		return p
	}
	hint, origin := offers[0].roomHint(d), l.types().Origin
	o := Obstacle{Barrier: Size, Fix: offers[0].sizeFix(d), Remedy: &Remedy{}, remoteness: unproven}
	switch {
	case event != nil && strings.Contains(event.Message, tooLarge):
		o.Why = "Karpenter finds no instance type large enough for it. Of those that Berth knows" + strings.Replace(hint, ":", ",", 1) + "."
		p.Outlook = RuledOut
	case origin.Source == catalogue.BuiltIn:
		o.Why = "The pool allows no instance type large enough for it in " + origin.String() + hint + "."
		if p.Outlook == Uncertain {
			o.remoteness = ruledOut + unproven
		}
	case p.Obstacles[0].Barrier == Unseen: // The few types that have been launched say little of the others.
		p.Obstacles[0].Why += " Of those seen" + strings.Replace(hint, ":", ",", 1) + "."
		p.Obstacles[0].Fix = o.Fix
		return p
	default:
		return p
	}
	p.Obstacles = []Obstacle{o}
	return p
}

// tooLarge is how Karpenter's event says it.
const tooLarge = "no instance type has enough resources"

// proposeAny returns the claim that a pool would make for a pod alone, or nil.
func (s *simulation) proposeAny(l *launcher, attempts []*attempt, hopeful bool) *claim {
	s.hopeful = hopeful
	for _, a := range attempts {
		if c, o := s.propose(l, a, s.gate(a)); c != nil {
			c.offer = o
			if !c.imagined {
				s.claims.scratch.CopyFull(c.types)
			}
			return c
		}
	}
	return nil
}

// blame finds what a launch fails on, by trying it without each thing in turn. Its Why is what it has to add to the refusal.
func (s *simulation) blame(l *launcher, attempts []*attempt, certain bool) Obstacle {
	limits, last := l.limits, *attempts[len(attempts)-1]
	l.limits = nil
	defer func() { l.limits = limits }()
	needed := func(capacity snapshot.Resources) snapshot.Resources {
		used := l.used.Clone()
		used.Add(capacity)
		return beyond(used, limits)
	}
	// A type that is listed tells best how much room a node takes.
	if c := s.proposeAny(l, attempts, false); c != nil {
		return limitObstacle(needed(c.leastCapacity()))
	}
	if c := s.proposeAny(l, attempts, true); c != nil && certain {
		if len(beyond(last.Requests, limits)) > 0 && l.outgrownBy(last.demand) {
			return Obstacle{
				Barrier: Size, Why: " One pod alone requests more than that, and more than any known instance type has.",
				Fix: "Request less. If it does need so much, raise the limit and allow instances that large.", Remedy: &Remedy{},
			}
		}
		capacity := c.leastCapacity()
		if c.imagined {
			capacity = c.growth(last.demand, c.offer)
		}
		o := limitObstacle(needed(capacity))
		o.Fix += " That may not be enough: Berth cannot be sure what the pool would launch for it."
		o.remoteness = unproven
		return o
	}
	last.rules = nil
	if s.proposeAny(l, []*attempt{&last}, certain) != nil {
		return l.spreadObstacle(s.gate(attempts[len(attempts)-1]))
	}
	if certain {
		return Obstacle{Barrier: Size, Fix: "Request less, or allow more instance types in the pool.", Remedy: &Remedy{}}
	}
	return Obstacle{Barrier: Unseen, remoteness: ruledOut}
}

// beyond returns the amounts that exceed their limit.
func beyond(amounts, limits snapshot.Resources) snapshot.Resources {
	over := snapshot.Resources{}
	for name, limit := range limits {
		if amounts[name] > limit {
			over[name] = amounts[name]
		}
	}
	return over
}

// outgrownBy reports whether a pod needs more CPU or memory than any listed type has.
func (l *launcher) outgrownBy(d *demand) bool {
	size := snapshot.Resources{corev1.ResourceCPU: d.Requests[corev1.ResourceCPU], corev1.ResourceMemory: d.Requests[corev1.ResourceMemory]}
	types := l.types().Types
	return len(types) > 0 && !slices.ContainsFunc(types, func(t *catalogue.Type) bool { return t.Allocatable.Holds(size) })
}
