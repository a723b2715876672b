package simulate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/snapshot"
)

// Answer says whether a pod finds a place.
type Answer int

// The answers.
const (
	Unknown Answer = iota
	OnNode         // one that exists has room
	OnNewNode
	Pending
)

// Place is where a pod goes.
type Place struct {
	Answer Answer
	// Zones are those of which it ends up in one; the scheduler chooses. They are empty for Pending.
	Zones []string
	// Pool is the one that launches its node.
	Pool string
	// Reason says why it is Pending, or why that is unknown.
	Reason string
	// Nodes are the existing ones that suit it, room and other pods aside.
	Nodes []string
}

// place is the one step. It puts a pod on a node that exists, or on one that is being launched, or on a new one,
// and returns that host, or nil. New nodes are claims until launch is called.
func (s *simulation) place(t tenant) *host {
	d := t.demand
	if d.rejected != "" || s.required(d).doubt != "" && !s.hopeful {
		return nil
	}
	if s.scheduler {
		a := s.required(d)
		if h := s.findHost(a, s.gate(a)); h != nil {
			s.settle(t, h)
			s.filled = append(s.filled, h)
			return h
		}
	}
	// For a pod that is tied to a node, Karpenter may launch one that is of no use.
	if s.misread(d) || s.scheduler && (len(s.launchers) == 0 || !slices.ContainsFunc(d.terms, leavesHostOpen)) {
		return nil
	}
	for _, a := range s.relaxing(d) {
		g := s.gate(a)
		s.contended = s.contended || slices.ContainsFunc(a.rules, rule.mayContend)
		if !s.scheduler {
			if h := s.findHost(a, g); h != nil {
				s.settle(t, h)
				s.filled = append(s.filled, h)
				return h
			}
		}
		c := s.join(t, a, g)
		if c == nil {
			c = s.open(t, a, g)
		}
		if c != nil {
			return c.host
		}
	}
	return nil
}

// leavesHostOpen reports whether a node that does not exist yet could meet a term.
func leavesHostOpen(t *term) bool { return t.Get(corev1.LabelHostname).Has(newNode) }

// placeAll places pods as Karpenter does a batch, the largest first, and launches their nodes.
// replaced is the node that they are leaving, if any.
func (s *simulation) placeAll(tenants []tenant, replaced *host) (failures []failure) {
	tenants, placed := s.pack(tenants, len(tenants))
	explained := map[*demand]Place{}
	for _, t := range tenants {
		if _, done := explained[t.demand]; !done {
			place := s.explain(t.demand)
			if placed[t.Owner] && s.recounts(t.demand) {
				place.Answer, place.Reason = Unknown, place.Reason+" Karpenter may overlook its spread, and go ahead."
			}
			if t.ForeignDaemon() {
				place.Reason += " Karpenter wants a place for it, since it knows only the DaemonSets of apps/v1."
			}
			explained[t.demand] = place
		}
		failures = append(failures, failure{tenant: t, Place: explained[t.demand]})
	}
	return append(failures, s.launch(replaced)...)
}

// pack gives up once there are more than so many claims. It returns the pods without a place, and the owners of those with a spread that have one.
func (s *simulation) pack(tenants []tenant, mostClaims int) (left []tenant, placed map[snapshot.Owner]bool) {
	s.queue(tenants)
	placed = map[snapshot.Owner]bool{}
	// A pod that fails gets another turn while others succeed: it may have been waiting for one of them.
	for before := len(tenants) + 1; len(tenants) > 0 && len(tenants) < before; {
		var failed *demand
		before = len(tenants)
		tenants = slices.DeleteFunc(tenants, func(t tenant) bool {
			if t.demand != failed && len(s.claims.all) <= mostClaims && s.place(t) != nil {
				failed = nil
				if len(t.Spread) > 0 {
					placed[t.Owner] = true
				}
				return true
			}
			failed = t.demand
			return false
		})
	}
	return tenants, placed
}

// queue has the rules of others know of some pods, and puts the largest first.
func (s *simulation) queue(tenants []tenant) {
	for _, t := range tenants {
		s.census.enrol(t.Shape)
	}
	shuffle(s.chance, tenants)
	slices.SortStableFunc(tenants, func(a, b tenant) int {
		return cmp.Or(cmp.Compare(b.requests.common[cpu], a.requests.common[cpu]), cmp.Compare(b.requests.common[memory], a.requests.common[memory]))
	})
}

// placeOne places a pod by itself, and launches its node.
func (s *simulation) placeOne(t tenant) (Place, *host) {
	h := s.place(t)
	if h == nil {
		return s.explain(t.demand), nil
	}
	if failures := s.launch(nil); len(failures) > 0 {
		return failures[0].Place, nil
	}
	if h.node == nil {
		return Place{Answer: OnNewNode, Pool: h.pool}, h
	}
	return Place{Answer: OnNode}, h
}
