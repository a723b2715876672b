package simulate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// place finds a pod a place and takes it, or says why there is none.
func (s *simulation) place(d *demand) (reason string) {
	if d.rejected != "" {
		return "The API server will reject its next pod: " + d.rejected + "."
	}
	if d.unevaluated != "" && !s.hopeful {
		return fmt.Sprintf("It has %s, which Berth does not evaluate.", d.unevaluated)
	}
	zones := s.zoneGate(d)
	if h := s.firstHost(d, zones, func(*host) bool { return true }); h != nil {
		s.settle(d, h)
		return ""
	}
	refusals, launched := s.launchAny(d, zones)
	switch {
	case launched:
		return ""
	case refusals == "":
		return "No node that stays can take it, and there is no pool to launch one."
	case s.hopeful:
		return "No node that stays can take it, and no pool can launch one: " + refusals + "."
	default:
		return "No node that stays is sure to take it, and no pool is sure to launch one: " + refusals + "."
	}
}

// launchAny puts the pod on a new node of the first pool that can launch one, or says what keeps each from it.
func (s *simulation) launchAny(d *demand, zones zoneGate) (why string, launched bool) {
	var refusals, tainted []string
	for _, l := range s.launchers {
		own := l.pool.Name == s.current.node.Pool
		if l.pool.Static() && !own { // It launches only to replace its own nodes.
			continue
		}
		refusal := s.launch(d, l, zones)
		switch _, untolerated := d.Untolerated(l.pool.Spec.Template.Spec.Taints); {
		case refusal == "":
			s.current.launchedBy = l
			return "", true
		case own:
			refusals = slices.Insert(refusals, 0, l.pool.Name+" "+refusal)
		case untolerated:
			tainted = append(tainted, l.pool.Name)
		default:
			refusals = append(refusals, l.pool.Name+" "+refusal)
		}
	}
	if len(tainted) > 0 {
		refusals = append(refusals, "it does not tolerate the taints of "+words.And(tainted))
	}
	return strings.Join(refusals, "; "), false
}

func (s *simulation) takes(h *host, d *demand, zones zoneGate) bool {
	return h.free.Holds(d.Requests) && h.suits(d) && zones.refusal(h.zone()) == "" && s.getsAlong(d, h)
}

func (s *simulation) settle(d *demand, h *host) {
	h.free.Sub(d.Requests)
	h.shapes = append(h.shapes, d.Shape)
	s.onUndo(func() {
		h.free.Add(d.Requests)
		h.shapes = h.shapes[:len(h.shapes)-1]
	})
	s.count(d.Shape, h.zone(), 1)
}

// launch puts the pod on a new node of the pool, or says what keeps the pool from launching one.
func (s *simulation) launch(d *demand, l *launcher, zones zoneGate) (refusal string) {
	o := d.offer(l)
	if o.refusal != "" {
		return o.refusal
	}
	for _, opt := range o.options {
		refusal = s.launchOption(d, l, opt, zones)
		if refusal == "" {
			return ""
		}
	}
	return refusal
}

func (s *simulation) launchOption(d *demand, l *launcher, opt option, zones zoneGate) (refusal string) {
	candidates := opt.seenZones
	if s.hopeful {
		candidates = opt.possibleZones
	} else if opt.doubt != "" {
		return opt.doubt
	}
	zone, refusal := zones.best(candidates)
	if refusal != "" {
		return refusal
	}
	if s.hopeful && !opt.allSeen {
		return s.imagine(d, l, zone)
	}
	m, h, refusal := s.chooseModel(d, l, opt, zone)
	if refusal != "" {
		return refusal
	}
	s.hosts = append(s.hosts, h)
	s.onUndo(func() { s.hosts = s.hosts[:len(s.hosts)-1] })
	s.charge(l, m.capacity)
	s.settle(d, h)
	return ""
}

// chooseModel picks the smallest type that takes all the node's remaining pods, or else the largest that takes this one.
func (s *simulation) chooseModel(d *demand, l *launcher, opt option, zone string) (chosen *model, empty *host, refusal string) {
	switch {
	case !opt.allSeen:
		refusal = "allows no instance type seen in this cluster that fits it, and the cloud's catalogue is not visible"
	case len(opt.models) == 0:
		refusal = "has no instance type that meets both its requirements and the pod's"
	default:
		refusal = "allows no instance type large enough for it beside the DaemonSets"
	}
	for _, m := range opt.models {
		if !m.allocatable.Holds(d.Requests) {
			continue
		}
		h := l.newHost(m, opt, zone)
		h.free.Sub(s.overhead(h))
		if !h.free.Holds(d.Requests) {
			continue
		}
		if over := l.overLimit(m.capacity); over != "" {
			refusal = over
			continue
		}
		chosen, empty = m, h
		if h.free.Holds(s.current.unplaced) {
			break
		}
	}
	if chosen == nil {
		return nil, nil, refusal
	}
	return chosen, empty, ""
}

// overhead is what DaemonSets will take of a new node. Where none is visible, the leaving node's pods stand for them.
func (s *simulation) overhead(h *host) snapshot.Resources {
	if len(s.daemonSets) == 0 {
		return s.current.daemons
	}
	total := snapshot.Resources{}
	for _, template := range s.daemonSets {
		if h.suits(s.demand(&snapshot.Pod{Shape: template})) {
			total.Add(template.Requests)
		}
	}
	return total
}

// imagine launches a type that has not been seen, and that happens to be just large enough.
func (s *simulation) imagine(d *demand, l *launcher, zone string) (refusal string) {
	need := d.Requests.Clone()
	if !s.current.imagined[l] {
		need[snapshot.Nodes] = 1
		smallest := need.Clone()
		smallest[corev1.ResourceCPU] = max(need[corev1.ResourceCPU], l.minCPU)
		if over := l.overLimit(smallest); over != "" {
			return over
		}
	} else if over := l.overLimit(need); over != "" {
		return over
	}
	s.current.imagined[l] = true
	s.charge(l, need)
	s.count(d.Shape, zone, 1)
	return ""
}

func (s *simulation) charge(l *launcher, capacity snapshot.Resources) {
	l.used.Add(capacity)
	s.onUndo(func() { l.used.Sub(capacity) })
}

// overLimit names the limit that a new node would break.
func (l *launcher) overLimit(capacity snapshot.Resources) string {
	var broken []string
	for _, name := range slices.Sorted(maps.Keys(l.limits)) {
		if l.used[name]+capacity[name] > l.limits[name] {
			broken = append(broken, snapshot.Quantity(name, l.limits[name]))
		}
	}
	if len(broken) == 0 {
		return ""
	}
	return "would exceed its limit of " + words.And(broken)
}
