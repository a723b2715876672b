package simulate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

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
		d += 10 + slices.Index(barriers, o.Barrier) + o.remoteness
	}
	return d
}

// Prospects judges every pool for each of some Pending pods, the most promising pool first. Each pod is judged as if it were the only one.
func Prospects(cluster *snapshot.Snapshot, pods []*snapshot.Pod) [][]Prospect {
	if len(pods) == 0 {
		return nil
	}
	s := &simulation{cluster: cluster, launchers: newLaunchers(cluster), daemonSets: cluster.DaemonSets()}
	// Other pods matter only to those for which a pool is left.
	s.countNeighbours(nil)
	all, open := make([][]Prospect, len(pods)), []*snapshot.Pod{}
	for i, pod := range pods {
		for _, l := range s.launchers {
			all[i] = append(all[i], Prospect{Pool: l.pool.Name, Outlook: RuledOut, Obstacles: l.obstacles(s.demand(pod))})
		}
		if slices.ContainsFunc(all[i], Prospect.unobstructed) {
			open = append(open, pod)
		}
	}
	s.countNeighbours(open)
	for i, pod := range pods {
		for j, l := range s.launchers {
			if all[i][j].unobstructed() {
				all[i][j] = s.prospect(pod, l)
			}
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

func (p Prospect) unobstructed() bool { return len(p.Obstacles) == 0 }

// meant is false if the pod asks for another pool by name.
func (p Prospect) meant() bool { return !slices.ContainsFunc(p.Obstacles, Obstacle.namesAnother) }

// countNeighbours takes a census of only the neighbours of some pods.
func (s *simulation) countNeighbours(pods []*snapshot.Pod) {
	narrow := *s.cluster
	narrow.Nodes = nil
	if len(pods) > 0 {
		byNode := neighbours(s.cluster, pods)
		for _, node := range s.cluster.Nodes {
			s.hosts = append(s.hosts, &host{node: node.Name, labels: node.Labels, taints: node.Taints})
			if some := byNode[node.Name]; some != nil {
				part := *node
				part.Pods, narrow.Nodes = some, append(narrow.Nodes, &part)
			}
		}
	}
	s.census, s.demands = newCensus(&narrow), map[demandKey]*demand{}
	for _, pod := range pods {
		if s.census.counts[pod.Shape] == nil {
			s.census.enrol(pod.Shape)
		}
	}
}

// neighbours lists by node the pods that can close a zone to these: those that repel others,
// and those of the namespaces in which one of these has a rule.
func neighbours(cluster *snapshot.Snapshot, pods []*snapshot.Pod) map[string][]*snapshot.Pod {
	namespaces, byNode := sets.New[string](), map[string][]*snapshot.Pod{}
	for _, pod := range pods {
		if minds(pod.Shape) {
			namespaces.Insert(pod.Namespace)
		}
	}
	for _, chunk := range cluster.PodIndex {
		if all := namespaces.Has(chunk.Namespace); all || chunk.Repellent {
			for _, entry := range chunk.Entries {
				if all || entry.Pod.RepelsWidely() {
					byNode[entry.Node.Value()] = append(byNode[entry.Node.Value()], entry.Pod)
				}
			}
		}
	}
	return byNode
}

// minds reports whether a pod's own rules can close a zone to it. Other pods cannot be in its way on a new node.
func minds(shape *snapshot.Shape) bool {
	return shape.RepelsWidely() || slices.ContainsFunc(shape.Spread, func(c corev1.TopologySpreadConstraint) bool {
		return c.WhenUnsatisfiable == corev1.DoNotSchedule && c.TopologyKey != corev1.LabelHostname
	})
}

// prospect is for a pool that nothing rules out by itself.
func (s *simulation) prospect(pod *snapshot.Pod, l *launcher) Prospect {
	p, d := Prospect{Pool: l.pool.Name, Outlook: RuledOut}, s.demand(pod)
	if slices.ContainsFunc(s.census.rules[pod.Shape], func(r *rule) bool {
		return r.key == corev1.LabelTopologyZone && !slices.Equal(r.namespaces, []string{pod.Namespace})
	}) {
		d.unevaluated = "a rule on the pods of other namespaces"
	}
	zones := s.zoneGate(d)
	_, wary := s.try(d, l, zones, false)
	if wary == "" && d.unevaluated == "" {
		p.Outlook = CanLaunch
		return p
	}
	if wary == "" {
		p.Outlook, p.Obstacles = Uncertain, []Obstacle{{Barrier: Unseen, Why: "The pod has " + d.unevaluated + ", which Berth does not evaluate."}}
		return p
	}
	_, refusal := s.try(d, l, zones, true)
	certain := refusal != ""
	if !certain {
		p.Outlook, refusal = Uncertain, wary
	}
	o := s.blame(d, l, zones, certain)
	o.Why = words.Sentence("the pool "+refusal) + o.Why
	p.Obstacles = []Obstacle{o}
	return p
}

// try launches a node for the pod and takes it back. It returns what the pool would then use.
func (s *simulation) try(d *demand, l *launcher, zones zoneGate, hopeful bool) (used snapshot.Resources, refusal string) {
	s.hopeful, s.current = hopeful, &departure{node: &snapshot.Node{}, unplaced: d.Requests, imagined: map[*launcher]bool{}}
	defer s.current.revert()
	refusal = s.launch(d, l, zones)
	return l.used.Clone(), refusal
}

// blame finds what a launch fails on, by trying it without each thing in turn. Its Why is what it has to add to the refusal.
func (s *simulation) blame(d *demand, l *launcher, zones zoneGate, certain bool) Obstacle {
	limits := l.limits
	l.limits = nil
	defer func() { l.limits = limits }()
	// A type that has been seen tells best how much room a node takes.
	if used, refusal := s.try(d, l, zones, false); refusal == "" {
		return limitObstacle(beyond(used, limits))
	}
	if used, refusal := s.try(d, l, zones, true); refusal == "" && certain {
		if len(beyond(d.Requests, limits)) > 0 && l.outgrownBy(d) {
			return Obstacle{
				Barrier: Size, Why: " The pod alone asks for more than that, and than any node here has.",
				Fix: "Request less. If it does need so much, raise the limit and allow instances that large.", Remedy: &Remedy{},
			}
		}
		o := limitObstacle(beyond(used, limits))
		o.Fix += " That may not be enough: Berth has seen no node that shows what the pool would launch for it."
		o.remoteness = unproven
		return o
	}
	if _, refusal := s.try(d, l, zoneGate{}, certain); refusal == "" {
		return Obstacle{Barrier: Spread, Fix: "Have a pool that the pod may use offer the zone it needs, or soften the pod's spread or anti-affinity."}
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

// outgrownBy reports whether a pod needs more CPU or memory than any type seen has.
func (l *launcher) outgrownBy(d *demand) bool {
	size := snapshot.Resources{corev1.ResourceCPU: d.Requests[corev1.ResourceCPU], corev1.ResourceMemory: d.Requests[corev1.ResourceMemory]}
	return len(l.models) > 0 && !slices.ContainsFunc(l.models, func(m *model) bool { return m.allocatable.Holds(size) })
}
