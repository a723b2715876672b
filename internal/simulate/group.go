package simulate

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Group is a node group, which grows by nodes like those that it has. What one without any would add is not known.
type Group struct {
	Name  string
	Nodes []*snapshot.Node
	// Max is negative if it is not known.
	Max int
	// Raise is a sentence on where its maximum is set.
	Raise string
}

type group struct {
	Group
	// models has one of its nodes of each zone and type that it can still get.
	models []*snapshot.Node
	size   int
}

func (r *run) newGroup(g Group) *group {
	models := modelsOf(lists.Filter(g.Nodes, func(n *snapshot.Node) bool { return !r.Outage.Takes(n) }))
	return &group{Group: g, models: models, size: len(g.Nodes)}
}

func modelsOf(nodes []*snapshot.Node) []*snapshot.Node {
	return lists.DistinctBy(nodes, func(n *snapshot.Node) [2]string { return [2]string{n.Zone(), n.InstanceType()} })
}

func (g *group) full() bool { return g.Max >= 0 && g.size >= g.Max }

func (r *run) shrinkGroup(node *snapshot.Node) {
	if node.Pool != "" {
		return
	}
	name := r.cluster.GroupOf(node)
	if g := lists.Find(r.groups, func(g *group) bool { return g.Name == name }); g != nil {
		g.size--
	}
}

// growFor adds nodes to groups for some pods, and returns those that it does not help.
func (r *run) growFor(tenants []tenant, at time.Duration) []tenant {
	if len(r.groups) == 0 {
		return tenants
	}
	var failed *demand
	return slices.DeleteFunc(tenants, func(t tenant) bool {
		var m *member
		if t.demand != failed {
			m = r.choose(t.demand)
			if m == nil {
				m = r.grow(t.demand, at)
			}
		}
		if m == nil {
			failed = t.demand
			return false
		}
		r.settle(t, m.host)
		r.arrived(m, at)
		return true
	})
}

// grow returns a new node that takes a pod, or nil. The autoscaler's default is to choose among the groups by chance.
func (r *run) grow(d *demand, at time.Duration) *member {
	open := lists.Filter(r.groups, func(g *group) bool { return !g.full() })
	shuffle(r.chance, open)
	for _, g := range open {
		twin, model := r.twinFor(g, d)
		switch {
		case twin == nil:
		case g.Max < 0 && !r.hopeful:
			r.result.Doubted = true
		default:
			g.size++
			return r.addTwin(twin, model, at+usualLaunch)
		}
	}
	return nil
}

// twinFor returns a node of a group that would take a pod, or nil. It is not in the cluster yet.
func (r *run) twinFor(g *group, d *demand) (twin *host, model *snapshot.Node) {
	a := r.required(d)
	if d.rejected != "" || a.doubt != "" && !r.hopeful {
		return nil, nil
	}
	return r.firstTwin(g.models, a, r.gate(a))
}

func (s *simulation) firstTwin(models []*snapshot.Node, a *attempt, g gate) (*host, *snapshot.Node) {
	for _, model := range models {
		twin := s.twinOf(model)
		if s.welcomes(twin, a, g) {
			return twin, model
		}
	}
	return nil, nil
}

func (s *simulation) welcomes(twin *host, a *attempt, g gate) bool {
	return a.lane.suits(twin) && s.takes(twin, a, g)
}

// twinOf is a node as it was when it was new, with the pods of its DaemonSets.
func (s *simulation) twinOf(node *snapshot.Node) *host {
	passing := func(t corev1.Taint) bool {
		return strings.HasPrefix(t.Key, "node.kubernetes.io/") || strings.HasSuffix(t.Key, "ClusterAutoscaler")
	}
	labels := map[string]string{}
	maps.Copy(labels, node.Labels)
	labels[corev1.LabelHostname] = newNode + " " + strconv.FormatUint(uint64(s.hostIDs+1), 10)
	h := s.newHost("", labels, slices.DeleteFunc(slices.Clone(node.Taints), passing))
	h.capacity, h.free, h.owed = node.Capacity, amountsOf(node.Allocatable), &amounts{}
	for _, pod := range s.byName[node.Name].pods {
		if pod.PerNode() {
			h.free, h.pods = h.free.minus(amountsOf(pod.Requests)), append(h.pods, &snapshot.Pod{Shape: pod.Shape})
		}
	}
	return h
}

// enter brings a twin into the cluster, with its DaemonSets' pods.
func (s *simulation) enter(twin *host) {
	for _, pod := range twin.pods {
		s.census.add(pod.Shape, twin.site)
		s.onUndo(func() { s.census.remove(pod.Shape, twin.site) })
	}
	s.add(twin)
}

func (r *run) addTwin(twin *host, model *snapshot.Node, readyAt time.Duration) *member {
	r.enter(twin)
	r.launched = append(r.launched, Launch{InstanceType: model.InstanceType(), Zone: model.Zone(), CapacityType: model.CapacityType()})
	r.enlist(readyAt)
	return r.members[twin.index]
}
