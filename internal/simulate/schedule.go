package simulate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Newcomer is a pod that does not exist yet.
type Newcomer struct {
	// Name is for a run's report. It may be empty.
	Name string
	// Shape is as admission leaves it.
	Shape *snapshot.Shape
	// Refusal, if set, is a clause on why the API server rejects it.
	Refusal string
	// VolumeClaims are those that exist already.
	VolumeClaims []string
	// Within are further limits on its node, such as a storage class's.
	Within []*corev1.NodeSelector
	// Replaces, if set, goes just before the newcomer is made.
	Replaces *snapshot.Pod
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
	lanes  map[*lane]*reach
}

// reach is where the pods of a lane could run, room and other pods aside.
type reach struct {
	hosts        []*host
	names, zones []string
}

func newScheduler(cluster *snapshot.Snapshot, newcomers []Newcomer, hopeful bool) *scheduler {
	s := &scheduler{simulation: newSimulation(cluster, hopeful), newcomers: newcomers, wanted: map[*host]float64{}, lanes: map[*lane]*reach{}}
	s.scheduler = true
	// It takes the node that the others need least if hopeful, and most if not.
	s.prefers = func(h, other *host) bool {
		return h.node != nil && (hopeful && s.wanted[h] < s.wanted[other] || !hopeful && s.wanted[h] > s.wanted[other])
	}
	s.asked = s.demandsOf(newcomers)
	for _, d := range s.asked {
		s.want(d, 1)
	}
	return s
}

func (s *simulation) demandsOf(newcomers []Newcomer) []*demand {
	confined := sets.New[*demand]()
	return lists.Map(newcomers, func(n Newcomer) *demand {
		s.census.enrol(n.Shape)
		d := s.demand(n.Shape, n.VolumeClaims)
		if !confined.Has(d) {
			for _, selector := range n.Within {
				s.confine(d, "", selector, false)
			}
		}
		confined.Insert(d)
		d.reject(n.Refusal)
		return d
	})
}

func (s *scheduler) reach(d *demand) *reach {
	lane := s.required(d).lane
	if s.lanes[lane] != nil {
		return s.lanes[lane]
	}
	r, zones := &reach{hosts: s.suited(d)}, sets.New[string]()
	for _, h := range r.hosts {
		r.names = append(r.names, h.node.Name)
		zones.Insert(h.zone())
	}
	for _, l := range lists.Filter(s.launchers, func(l *launcher) bool { return !l.pool.Static() }) {
		for _, o := range l.offersFor(d, true) {
			zones.Insert(o.zones()...)
		}
	}
	r.zones, s.lanes[lane] = sets.List(zones.Delete(unseenZone)), r
	return r
}

func (s *scheduler) want(d *demand, sign float64) {
	hosts := s.reach(d).hosts
	for _, h := range hosts {
		s.wanted[h] += sign / float64(len(hosts))
	}
}

func (s *scheduler) run(deleted []*snapshot.Pod) []Place {
	for _, pod := range deleted {
		s.delete(pod)
	}
	places := make([]Place, len(s.newcomers))
	for i, n := range s.newcomers {
		s.delete(n.Replaces)
		places[i], _ = s.schedule(s.asked[i])
	}
	return places
}

func (s *simulation) delete(pod *snapshot.Pod) {
	if pod != nil && s.byName[pod.Node] != nil {
		s.vacate(s.byName[pod.Node], pod.Shape)
	}
}

// schedule also returns the host that the pod was put on, if any.
func (s *scheduler) schedule(d *demand) (Place, *host) {
	s.want(d, -1)
	place, h := s.placeOne(tenant{demand: d})
	place.Zones, place.Nodes = slices.Clip(s.reach(d).zones), s.reach(d).names
	s.commit()
	return place, h
}
