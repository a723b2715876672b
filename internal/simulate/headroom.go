package simulate

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Headroom sets pools' limits against all the pods that wait, where a Prospect knows of only one.
type Headroom struct {
	cluster *snapshot.Snapshot
	waiting []*snapshot.Pod
	// These are made on first use.
	s      *simulation
	raises map[string]raise
	// sized counts the limits that have been worked out, and spread the spreads that have been tried.
	sized, spread int
}

// raise is what a pool's limits have to become. It has none if they hold no pod back.
type raise struct {
	limits snapshot.Resources
	// left has the pods that find no place as the limits are, and is nil if that was not tried. helped has those that then do.
	left, helped sets.Set[*snapshot.Pod]
}

// These bound the cost. Beyond them, a limit is set against one pod.
const mostWaiting, mostSized = 5000, 12

// NewHeadroom takes all the pods that Karpenter is looking for a node for: they compete for the same limits.
func NewHeadroom(cluster *snapshot.Snapshot, waiting []*snapshot.Pod) *Headroom {
	return &Headroom{cluster: cluster, waiting: waiting, raises: map[string]raise{}}
}

// Widen makes the prospects of one pod hold for all that are like it. They need not be among those that wait yet.
func (h *Headroom) Widen(prospects []Prospect, pods []*snapshot.Pod) {
	if len(h.waiting) > mostWaiting || len(pods) > mostWaiting {
		return
	}
	for i := range prospects {
		h.addLaterSpread(&prospects[i], pods)
		if found := prospects[i].Obstacles; len(found) == 0 || found[0].Barrier != Spread { // Or else the next pool may now be the nearest.
			break
		}
	}
	sought := slices.Contains(h.waiting, pods[0])
	for i := range prospects {
		p, pool := &prospects[i], h.cluster.Pool(prospects[i].Pool)
		others := p.besidesLimit()
		switch {
		case len(pool.Spec.Limits) == 0 || pool.Static() || !p.meant():
		case p.Outlook == CanLaunch && slices.ContainsFunc(h.cluster.Nodes, starting): // The room on those is not known yet.
		case len(others) == 0 && sought:
			p.widenLimit(h.raiseOf(p.Pool), pods)
		case i > 0 || h.sized >= mostSized:
		case len(others) == 0:
			p.widenLimit(h.size(h.launcher(p.Pool), among(h.waiting, pods)), pods)
		case mendable(others):
			h.addLaterLimit(p, others, pods)
		}
	}
	slices.SortStableFunc(prospects, func(a, b Prospect) int { return cmp.Compare(a.distance(), b.distance()) })
}

// raiseOf is for the waiting pods as they are.
func (h *Headroom) raiseOf(pool string) raise {
	r, known := h.raises[pool]
	if !known {
		r = h.size(h.launcher(pool), h.waiting)
		h.raises[pool] = r
	}
	return r
}

// widenLimit is for a pool that has nothing else in the way.
func (p *Prospect) widenLimit(r raise, pods []*snapshot.Pod) {
	if !r.helps(pods) {
		return
	}
	o := Obstacle{Barrier: Limit, Fix: r.fix("Raise the limit"), Remedy: &Remedy{Limits: r.limits}}
	if p.Outlook == CanLaunch {
		p.Outlook, o.Why = RuledOut, "The pool's limit has room for only some of the pods that wait."
	} else {
		o.Why = p.Obstacles[0].Why
	}
	p.Obstacles = []Obstacle{o}
}

func starting(node *snapshot.Node) bool {
	return node.Claim != nil && !node.Claim.Initialized && !node.Leaving()
}

func (h *Headroom) launcher(pool string) *launcher {
	if h.s == nil {
		h.s = newSimulation(h.cluster, false)
	}
	return h.s.launcher(pool)
}

// size starts from what the pool would launch without limits. Under a limit Karpenter packs otherwise, so it tries the result too.
func (h *Headroom) size(l *launcher, pods []*snapshot.Pod) raise {
	if h.sized >= mostSized {
		return raise{}
	}
	h.sized++
	held := h.s.trial(l, l.limits, pods, asPlanned)
	r := raise{left: held.podsLeft()}
	if len(held.left) == 0 {
		return r
	}
	free := h.s.trial(l, nil, pods, asPlanned)
	if len(free.left) >= len(held.left) || len(free.nodes) == 0 {
		return r
	}
	r.helped = r.left.Difference(free.podsLeft())
	needed := free.used
	if slices.ContainsFunc(pods, func(pod *snapshot.Pod) bool { return !maps.Equal(pod.Requests, pods[0].Requests) }) {
		for _, how := range []binding{smallSpread, smallOnFirst} {
			needed = greater(needed, h.s.trial(l, nil, pods, how).used)
		}
	}
	if len(free.nodes) > 1 { // The cloud may choose other types than the cheapest.
		needed.Add(slices.MinFunc(free.nodes, compareSize))
	}
	const mostTries = 4
	for range mostTries {
		r.limits = beyond(needed, l.limits)
		raised := l.limits.Clone()
		maps.Copy(raised, r.limits)
		if len(h.s.trial(l, raised, pods, asPlanned).left) <= len(free.left) {
			break
		}
		needed.Add(slices.MaxFunc(free.nodes, compareSize))
	}
	return r
}

func (r raise) helps(pods []*snapshot.Pod) bool {
	return len(r.limits) > 0 && r.helped.HasAny(pods...)
}

// needless reports whether some pods are known to find a place as the limits are.
func (r raise) needless(pods []*snapshot.Pod) bool { return r.left != nil && !r.left.HasAny(pods...) }

func (r raise) atLeast() string { return " to at least " + quantities(r.limits, snapshot.QuantityUp) }

// fix is a sentence that starts with some words.
func (r raise) fix(start string) string {
	return start + r.atLeast() + ", for " + heldBack(len(r.helped)) + "."
}

// greater has the greater of two amounts of each resource.
func greater(a, b snapshot.Resources) snapshot.Resources {
	both := a.Clone()
	for name, amount := range b {
		both[name] = max(both[name], amount)
	}
	return both
}

func heldBack(pods int) string {
	return "the " + words.Pick(pods, "pod", words.Count(pods, "pod")) + " that it holds back"
}

// limitsOn has the pool's limits on the resources that some amounts name.
func (l *launcher) limitsOn(amounts snapshot.Resources) snapshot.Resources {
	limits := l.limits.Clone()
	maps.DeleteFunc(limits, func(name corev1.ResourceName, _ int64) bool { return amounts[name] == 0 })
	return limits
}

func quantities(amounts snapshot.Resources, write func(corev1.ResourceName, int64) string) string {
	return words.And(lists.Map(slices.Sorted(maps.Keys(amounts)), func(name corev1.ResourceName) string { return named(name, write(name, amounts[name])) }))
}
