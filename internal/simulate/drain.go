// Package simulate answers whether a pod can run on a node or in a pool, and why not.
//
// A cluster publishes no instance catalogue, and some outcomes depend on the order in which Karpenter
// happens to work. So a drain is simulated twice: warily, with only what the cluster shows, and hopefully,
// with every doubt settled in the pod's favour. Where the two disagree, the answer is "unknown".
package simulate

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/snapshot"
)

// Verdict is on a pod for which no place is sure.
type Verdict struct {
	// Stranded is set if there is certainly none; otherwise it is unknown.
	Stranded bool
	Reason   string
}

// Drain takes the leaving nodes away one at a time, as Karpenter does, and judges the pods that find no sure place.
func Drain(cluster *snapshot.Snapshot, leaving []*snapshot.Node) map[*snapshot.Pod]Verdict {
	verdicts := map[*snapshot.Pod]Verdict{}
	if len(leaving) == 0 {
		return verdicts
	}
	for pod, reason := range newSimulation(cluster, leaving, false).run() {
		verdicts[pod] = Verdict{Reason: reason}
	}
	if len(verdicts) == 0 {
		return verdicts
	}
	for pod, reason := range newSimulation(cluster, leaving, true).run() {
		// Both runs pack greedily, so a pod that only this one fails is not certainly stranded.
		_, failedBoth := verdicts[pod]
		verdicts[pod] = Verdict{Stranded: failedBoth, Reason: reason}
	}
	return verdicts
}

type simulation struct {
	cluster *snapshot.Snapshot
	hopeful bool
	// asScheduler measures spreads over the nodes there are, as kube-scheduler does, and not over all that pools offer.
	asScheduler bool

	remaining    []*snapshot.Node // the leaving nodes that are still there
	leavingZones sets.Set[string] // where they were at the start
	hosts        []*host          // the nodes that stay, then those launched
	unavailable  []*host          // those that stay, and take no pods
	launchers    []*launcher      // by falling weight
	daemonSets   []*snapshot.Shape
	census       *census
	demands      map[demandKey]*demand

	fitter  fitter
	current *departure
}

// departure is the attempt to empty one node. If any of its pods finds no place, the node stays and all is undone.
type departure struct {
	node       *snapshot.Node
	daemons    snapshot.Resources // requested by its own DaemonSet pods
	unplaced   snapshot.Resources
	imagined   map[*launcher]bool
	launchedBy *launcher // the latest
	undo       []func()
	// lowest is the index of the first host that it has put a pod on, or launched.
	lowest int
}

func newSimulation(cluster *snapshot.Snapshot, leaving []*snapshot.Node, hopeful bool) *simulation {
	s := &simulation{
		cluster:      cluster,
		hopeful:      hopeful,
		remaining:    slices.Clone(leaving),
		leavingZones: sets.New[string](),
		launchers:    newLaunchers(cluster),
		daemonSets:   cluster.DaemonSets(),
		census:       newCensus(cluster),
		demands:      map[demandKey]*demand{},
	}
	goes := map[string]bool{}
	for _, node := range leaving {
		goes[node.Name] = true
		s.leavingZones.Insert(node.Zone())
	}
	for _, node := range cluster.Nodes {
		switch {
		case goes[node.Name]:
		case node.Ready && !node.Cordoned && !node.Leaving():
			s.hosts = append(s.hosts, newHost(node))
		default:
			s.unavailable = append(s.unavailable, newHost(node))
		}
	}
	return s
}

// run returns the pods left without a place, with the reason for each.
func (s *simulation) run() map[*snapshot.Pod]string {
	// Pods that no pool can take compete for spare room with pods that need not. Hope gives them first pick.
	rank := map[*snapshot.Node]int{}
	for _, node := range s.remaining {
		if s.needsSpareRoom(node) != s.hopeful {
			rank[node] = 1
		}
	}
	slices.SortStableFunc(s.remaining, func(a, b *snapshot.Node) int { return rank[a] - rank[b] })

	for {
		failures, before := map[*snapshot.Pod]string{}, len(s.remaining)
		for _, node := range slices.Clone(s.remaining) {
			maps.Copy(failures, s.depart(node))
		}
		// A node that went may have freed a limit or a zone for one that could not.
		if len(failures) == 0 || len(s.remaining) == before {
			return failures
		}
	}
}

func (s *simulation) needsSpareRoom(node *snapshot.Node) bool {
	return slices.ContainsFunc(node.Pods, func(pod *snapshot.Pod) bool {
		return pod.Moves() && !slices.ContainsFunc(s.launchers, func(l *launcher) bool {
			hasRoom := l.pool.Name == node.Pool || !l.pool.Static() && l.overLimit(pod.Requests) == ""
			return hasRoom && s.successor(pod).offer(l).refusal == ""
		})
	})
}

func (s *simulation) depart(node *snapshot.Node) map[*snapshot.Pod]string {
	d := &departure{node: node, daemons: snapshot.Resources{}, unplaced: snapshot.Resources{}, imagined: map[*launcher]bool{}}
	s.current, d.lowest = d, len(s.hosts)
	var movers []*snapshot.Pod
	for _, pod := range node.Pods {
		if pod.Moves() {
			movers = append(movers, pod)
			d.unplaced.Add(pod.Requests)
			s.count(pod.Shape, node.Zone(), -1)
		} else if pod.PerNode() {
			d.daemons.Add(pod.Requests)
		}
	}
	// Karpenter leaves the node itself out of its pool's usage, so a pool at its limit still rolls.
	for _, l := range s.launchers {
		if l.pool.Name == node.Pool {
			l.used.Sub(node.Capacity)
			d.undo = append(d.undo, func() { l.used.Add(node.Capacity) })
		}
	}
	slices.SortStableFunc(movers, func(a, b *snapshot.Pod) int {
		return cmp.Or(
			cmp.Compare(b.Requests[corev1.ResourceCPU], a.Requests[corev1.ResourceCPU]),
			cmp.Compare(b.Requests[corev1.ResourceMemory], a.Requests[corev1.ResourceMemory]))
	})

	failures := map[*snapshot.Pod]string{}
	for _, pod := range movers {
		if reason := s.place(s.successor(pod)); reason != "" {
			failures[pod] = reason
		}
		d.unplaced.Sub(pod.Requests)
	}
	if len(failures) == 0 {
		s.remaining = slices.DeleteFunc(s.remaining, func(n *snapshot.Node) bool { return n == node })
		return nil
	}
	d.revert()
	s.fitter.reopen(d.lowest)
	return failures
}

func (d *departure) revert() {
	for _, undo := range slices.Backward(d.undo) {
		undo()
	}
}

func (s *simulation) count(shape *snapshot.Shape, zone string, delta int) {
	s.census.add(shape, zone, delta)
	s.onUndo(func() { s.census.add(shape, zone, -delta) })
}

func (s *simulation) onUndo(undo func()) { s.current.undo = append(s.current.undo, undo) }
