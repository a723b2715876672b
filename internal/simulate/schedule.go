package simulate

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Newcomer is a pod that does not exist yet.
type Newcomer struct {
	// Shape is as admission leaves it.
	Shape *snapshot.Shape
	// VolumeClaims are those that exist already.
	VolumeClaims []string
	// Within are further limits on its node, such as a storage class's.
	Within []*corev1.NodeSelector
	// Replaces, if set, goes just before the newcomer is made.
	Replaces *snapshot.Pod
}

// Answer says whether a pod finds a place.
type Answer int

// The answers.
const (
	Unknown Answer = iota
	OnNode         // one that exists has room
	OnNewNode
	Pending
)

// Place is where a Newcomer goes.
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

// Schedule takes the deleted pods away, then places the newcomers in order: on a node as kube-scheduler
// would, and failing that on a new one as Karpenter would. Which of several nodes the scheduler takes is
// not known, so this too is run warily and hopefully, with the choices worst and best for those still to come.
func Schedule(cluster *snapshot.Snapshot, deleted []*snapshot.Pod, newcomers []Newcomer) []Place {
	if len(newcomers) == 0 {
		return nil
	}
	return reconcile(newScheduler(cluster, newcomers, false).run(deleted), newScheduler(cluster, newcomers, true).run(deleted))
}

// reconcile keeps what both runs agree on.
func reconcile(wary, hopeful []Place) []Place {
	for i, hoped := range hopeful {
		switch place := &wary[i]; {
		case place.Answer == Pending && hoped.Answer == Pending:
			place.Zones, place.Reason = nil, hoped.Reason
		case place.Answer == Pending || hoped.Answer == Pending:
			place.Answer, place.Zones, place.Pool = Unknown, hoped.Zones, ""
			place.Reason = cmp.Or(place.Reason, "Whether it finds a place depends on which nodes the scheduler gives the pods before it.")
		default:
			place.Zones = hoped.Zones
		}
	}
	return wary
}

type scheduler struct {
	*simulation
	newcomers []Newcomer
	asked     []*demand // for each newcomer
	// wanted is how much the newcomers still to come need each host.
	wanted map[*host]float64
	suited map[*demand][]*host
	names  map[*demand][]string // of those
}

func newScheduler(cluster *snapshot.Snapshot, newcomers []Newcomer, hopeful bool) *scheduler {
	s := &scheduler{
		simulation: newSimulation(cluster, nil, hopeful), newcomers: newcomers,
		wanted: map[*host]float64{}, suited: map[*demand][]*host{}, names: map[*demand][]string{},
	}
	for _, n := range newcomers {
		if s.census.counts[n.Shape] == nil {
			s.census.enrol(n.Shape)
		}
	}
	for _, n := range newcomers {
		d := s.demand(&snapshot.Pod{Shape: n.Shape, VolumeClaims: n.VolumeClaims})
		if _, seen := s.suited[d]; !seen {
			for _, selector := range n.Within {
				d.terms = d.narrow(d.terms, selector)
			}
			s.suited[d] = slices.DeleteFunc(slices.Clone(s.hosts), func(h *host) bool { return !h.suits(d) })
			for _, h := range s.suited[d] {
				s.names[d] = append(s.names[d], h.node)
			}
		}
		s.asked = append(s.asked, d)
		s.want(d, 1)
	}
	return s
}

func (s *scheduler) want(d *demand, sign float64) {
	for _, h := range s.suited[d] {
		s.wanted[h] += sign / float64(len(s.suited[d]))
	}
}

func (s *scheduler) run(deleted []*snapshot.Pod) []Place {
	for _, pod := range deleted {
		s.remove(pod)
	}
	places := make([]Place, len(s.newcomers))
	for i, n := range s.newcomers {
		s.next(s.asked[i])
		s.remove(n.Replaces)
		places[i], _ = s.schedule(s.asked[i])
	}
	return places
}

// next begins a newcomer's turn.
func (s *scheduler) next(d *demand) {
	s.want(d, -1)
	s.current = &departure{node: &snapshot.Node{}, unplaced: d.Requests, imagined: map[*launcher]bool{}}
}

func (s *scheduler) remove(pod *snapshot.Pod) {
	if pod == nil || pod.Node == "" {
		return
	}
	for _, h := range slices.Concat(s.hosts, s.unavailable) {
		if h.node == pod.Node {
			s.vacate(h, pod.Shape)
		}
	}
}

func (s *scheduler) vacate(h *host, shape *snapshot.Shape) {
	if i := slices.Index(h.shapes, shape); i >= 0 {
		h.free.Add(shape.Requests)
		h.shapes = slices.Delete(h.shapes, i, i+1)
		s.census.add(shape, h.zone(), -1)
	}
}

// schedule also returns the host that the pod was put on, if any.
func (s *scheduler) schedule(d *demand) (Place, *host) {
	place := Place{Answer: Pending, Zones: s.zones(d), Nodes: s.names[d]}
	if d.clash != "" {
		place.Reason = words.Sentence(d.clash)
		return place, nil
	}
	if d.unevaluated != "" && !s.hopeful {
		place.Reason = fmt.Sprintf("It has %s, which Berth does not evaluate.", d.unevaluated)
		return place, nil
	}
	if h := s.choose(d); h != nil {
		s.settle(d, h)
		place.Answer, place.Pool = OnNode, h.pool
		if h.node == "" {
			place.Answer = OnNewNode
		}
		return place, h
	}
	noNode := s.whyNoNode(d)
	s.asScheduler = false
	switch refusals, launched := s.launchAny(d, s.zoneGate(d)); {
	case launched:
		place.Answer, place.Pool = OnNewNode, s.current.launchedBy.pool.Name
		return place, s.hosts[len(s.hosts)-1]
	case s.mayGrow(s.suited[d], d):
		place.Answer, place.Reason = Unknown, noNode+". The cluster-autoscaler may add one."
	case refusals == "":
		place.Reason = noNode + ", and no Karpenter pool could launch one."
	case s.hopeful:
		place.Reason = noNode + ", and no pool can launch one: " + refusals + "."
	default:
		place.Reason = noNode + ", and no pool is sure to launch one: " + refusals + "."
	}
	return place, nil
}

// choose returns the host that the others need least if hopeful, and most if not. It is nil if none takes the pod.
func (s *scheduler) choose(d *demand) (chosen *host) {
	s.asScheduler = true
	zones := s.zoneGate(d)
	for _, h := range s.hosts {
		better := chosen == nil || s.hopeful && s.wanted[h] < s.wanted[chosen] || !s.hopeful && s.wanted[h] > s.wanted[chosen]
		if better && (chosen == nil || h.node != "") && s.takes(h, d, zones) {
			chosen = h
		}
	}
	return chosen
}

// zones lists where a node or a pool suits the pod. It leaves other pods aside, since they may have gone elsewhere.
func (s *scheduler) zones(d *demand) []string {
	zones := sets.New[string]()
	for _, h := range s.suited[d] {
		zones.Insert(h.zone())
	}
	for _, l := range s.launchers {
		for _, opt := range d.offer(l).options {
			if !l.pool.Static() {
				zones.Insert(opt.possibleZones...)
			}
		}
	}
	return sets.List(zones.Delete(unseenZone))
}

// whyNoNode is a clause that starts a sentence.
func (s *scheduler) whyNoNode(d *demand) string {
	suited, zones := s.suited[d], s.zoneGate(d)
	if len(suited) == 0 {
		return "No node meets its selectors, tolerations and volumes"
	}
	var full, ruledOut int
	for _, h := range suited {
		if zones.refusal(h.zone()) != "" || !s.getsAlong(d, h) {
			ruledOut++
		} else {
			full++
		}
	}
	var causes []string
	if ruledOut > 0 {
		causes = append(causes, fmt.Sprintf("anti-affinity, spread or host ports rule out %d", ruledOut))
	}
	if full > 0 {
		causes = append(causes, fmt.Sprintf("%d %s no room for %s and %s", full, words.Pick(full, "has", "have"),
			snapshot.Quantity(corev1.ResourceCPU, d.Requests[corev1.ResourceCPU]), snapshot.Quantity(corev1.ResourceMemory, d.Requests[corev1.ResourceMemory])))
	}
	return fmt.Sprintf("Of the %s that could run it, %s", words.Count(len(suited), "node"), words.And(causes))
}

// mayGrow reports whether the cluster-autoscaler might add a node like one of these for the pod.
func (s *simulation) mayGrow(hosts []*host, d *demand) bool {
	if len(s.cluster.Autoscalers) == 0 && s.cluster.Managed.ID == "" {
		return false
	}
	unmarked, zones := s.cluster.Unmarked(), s.zoneGate(d)
	return slices.ContainsFunc(hosts, func(h *host) bool {
		node := s.cluster.Node(h.node)
		return node.Pool == "" && (unmarked || s.cluster.GroupOf(node) != "") && node.Allocatable.Holds(d.Requests) && zones.refusal(h.zone()) == ""
	})
}
