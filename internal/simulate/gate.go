package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/words"
)

// rule says where a pod may stand among others.
type rule struct {
	kind ruleKind
	*counter
	// pools has the tolerations by which Karpenter chooses the pools whose domains it knows.
	pools               *lane
	self                bool // it selects the pod itself
	maxSkew, minDomains int
}

type ruleKind int

const (
	spreading ruleKind = iota
	near               // its own affinity
	apart              // its own anti-affinity
	shunned            // another pod's
)

// mayContend is false for the rules that a new node always meets.
func (r rule) mayContend() bool { return r.kind == near || r.key != corev1.LabelHostname }

// gate is a pod's rules as things stand.
type gate struct {
	terms  *terms
	checks []check
	// scheduler is set if they are kube-scheduler's reading, and not Karpenter's.
	scheduler bool
	chance    *rand.Rand
}

type check struct {
	rule
	domains []string // that the pod's own term allows; not for hostnames, nor for kube-scheduler
	floor   int      // the fewest matching pods in any domain
	// tooFew is set if there are fewer domains than minDomains.
	tooFew bool
	// first is set for the first of some pods that attract each other, which may go anywhere.
	first bool
}

func (s *simulation) gate(a *attempt) gate {
	g := gate{terms: s.terms, scheduler: a == a.required, chance: s.chance, checks: make([]check, len(a.rules))}
	for i, r := range a.rules {
		c := &g.checks[i]
		c.rule, c.first = r, r.kind == near && r.self && len(r.byDomain) == 0
		switch {
		case g.scheduler && r.kind == spreading:
			c.measureNodes(s.domainsOf(r))
		case !g.scheduler && r.key != corev1.LabelHostname: // Karpenter can always launch an empty node.
			c.measure(s.domainsOf(r).known(s.launchers), a.strict)
		}
	}
	return g
}

func (c *check) measureNodes(d *domains) {
	c.tooFew = len(d.nodes) < c.minDomains
	if c.tooFew || len(c.byDomain) < len(d.nodes) {
		return
	}
	c.floor = math.MaxInt32
	for domain := range d.nodes {
		c.floor = min(c.floor, c.byDomain[domain])
	}
}

func (c *check) measure(known []string, own *term) {
	for domain := range c.byDomain {
		if i, found := slices.BinarySearch(known, domain); !found { // Only the node that is going has it.
			known = slices.Insert(slices.Clip(known), i, domain)
		}
	}
	c.domains, c.floor = known, math.MaxInt32
	if allowed := own.Requirements[c.key]; allowed != nil {
		c.domains = lists.Filter(known, allowed.Has)
	}
	taken := false
	for _, domain := range c.domains {
		c.floor, taken = min(c.floor, c.byDomain[domain]), taken || c.byDomain[domain] > 0
	}
	c.first, c.tooFew = c.kind == near && c.self && !taken, len(c.domains) < c.minDomains
	if c.tooFew {
		c.floor = 0
	}
}

func (c *check) allows(domain string) bool {
	pods := c.byDomain[domain]
	switch {
	case c.kind == spreading && c.self:
		return pods+1-c.floor <= c.maxSkew
	case c.kind == spreading:
		return pods-c.floor <= c.maxSkew
	case c.kind == near:
		return pods > 0 || c.first
	default:
		return pods == 0
	}
}

func (g gate) admits(h *host) bool { return g.refuser(h) == nil }

// refuser returns the first rule that keeps the pod off a host, or nil.
func (g gate) refuser(h *host) *check {
	for i := range g.checks {
		c := &g.checks[i]
		domain, has := h.domain(c.key)
		switch {
		case !has && g.scheduler && (c.kind == apart || c.kind == shunned): // A node without the label is apart from all others.
		case !has || !c.allows(domain):
			return c
		case !g.scheduler && c.key != corev1.LabelHostname && !slices.Contains(c.domains, domain):
			return c
		}
	}
	return nil
}

// refusesHost returns a rule by hostname that keeps the pod off a node that is being launched, or nil.
func (g gate) refusesHost(hostname string) *check {
	for i := range g.checks {
		if c := &g.checks[i]; c.key == corev1.LabelHostname && !c.allows(hostname) {
			return c
		}
	}
	return nil
}

// narrow holds an offer to the domains that the other rules leave, such that it fits. If one of them leaves none, that is returned.
func (g gate) narrow(o *offer, fits func(*offer) bool) (*offer, *check) {
	return g.narrowFrom(0, o, o, fits)
}

// Karpenter chooses for each rule as if there were no other, so two can contradict each other where a third choice would do.
func (g gate) narrowFrom(i int, whole, o *offer, fits func(*offer) bool) (found *offer, blamed *check) {
	switch {
	case i == len(g.checks) && fits(o):
		return o, nil
	case i == len(g.checks):
		return nil, nil
	case g.checks[i].key == corev1.LabelHostname:
		return g.narrowFrom(i+1, whole, o, fits)
	}
	blamed = &g.checks[i]
	for _, choice := range g.choices(&g.checks[i], whole) {
		if next := o.with(choice); next.unmet == nil {
			found, blamed = g.narrowFrom(i+1, whole, next, fits)
		}
		if found != nil {
			break
		}
	}
	return found, blamed
}

// choices are what Karpenter might require of a node for a rule. It takes one by chance, and tries again if that fails.
func (g gate) choices(c *check, o *offer) []*term {
	open, fewest := make([]string, 0, 4), math.MaxInt
	offered := o.Requirements[c.key]
	for _, domain := range c.domains {
		if c.allows(domain) && (offered == nil || offered.Has(domain)) {
			open, fewest = append(open, domain), min(fewest, c.byDomain[domain])
		}
	}
	switch {
	case len(open) == 0:
		return nil
	case c.kind == spreading:
		open = slices.DeleteFunc(open, func(domain string) bool { return c.byDomain[domain] > fewest })
	case !c.first:
		return []*term{g.terms.in(c.key, open...)}
	}
	shuffle(g.chance, open)
	return lists.Map(open, func(domain string) *term { return g.terms.in(c.key, domain) })
}

// refusal says how a rule keeps a pool from launching, as a clause that follows the pool's name.
func (c *check) refusal() string {
	one, many := "value of "+c.key, "values of "+c.key
	if c.key == corev1.LabelTopologyZone {
		one, many = "zone", "zones"
	}
	switch {
	case c.key == corev1.LabelHostname:
		return "cannot put it on one node with the pods that its affinity asks for"
	case len(c.domains) == 0:
		return "gives its nodes no known " + one + ", which a spread or affinity of the pod needs"
	case c.kind == near:
		return "offers no " + one + " with the pods that its affinity asks for"
	case c.kind == apart:
		return "offers only " + many + " that its anti-affinity rules out"
	case c.kind == shunned:
		return "offers only " + many + " that another pod's anti-affinity rules out"
	case c.tooFew:
		return fmt.Sprintf("offers only %s that already have their share, since its spread expects %d %[1]s (minDomains) and there are fewer", many, c.minDomains)
	}
	emptiest := words.Or(lists.Filter(c.domains, func(domain string) bool { return c.byDomain[domain] == c.floor }))
	if c.key == corev1.LabelTopologyZone {
		return "cannot put it in " + emptiest + ", which its zone spread requires (a zone counts if any pool or node offers it)"
	}
	return "cannot give it " + c.key + "=" + emptiest + ", which its spread requires (a value counts if any pool or node offers it)"
}
