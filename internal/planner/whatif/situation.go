package whatif

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Situation is a scenario, and what manifests do to workloads, as they bear on one cluster.
type Situation struct {
	// Findings are what can be told without a simulation.
	Findings plan.Findings

	before, after *snapshot.Snapshot
	sentences     []string
	revisions     []*revision
	byRef         map[snapshot.WorkloadRef]*revision
	events        simulate.Events
	// rollouts has that of each revision, but for DaemonSets.
	rollouts                      map[*revision]simulate.Rollout
	lost, drifted                 []*snapshot.Node
	retiredGroups, volumesDeleted []string
}

// Suppose resolves a scenario against a cluster as an edit leaves it. A mistake in the scenario is a fault.Invalid.
func Suppose(before, after *snapshot.Snapshot, scenario Scenario, revisions []Revision) (*Situation, error) {
	s := &Situation{before: before, after: after, byRef: map[snapshot.WorkloadRef]*revision{}, rollouts: map[*revision]simulate.Rollout{}}
	for _, r := range revisions {
		s.add(r)
	}
	for _, entry := range scenario.Scale {
		if err := s.scale(entry); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(s.lose(scenario), s.drain(scenario.Drain)); err != nil {
		return nil, err
	}
	if scenario.ReplaceAll {
		s.replaceAll()
	}
	s.findPods()
	more := 0
	for _, r := range s.revisions {
		more += max(0, r.Replicas-len(r.pods))
	}
	if more > MaxNewPods {
		return nil, mistake("scale", "That adds %d pods, and one plan may add %d. Scale fewer workloads at a time.", more, MaxNewPods)
	}
	s.start()
	return s, nil
}

func (s *Situation) say(format string, args ...any) {
	s.sentences = append(s.sentences, fmt.Sprintf(format, args...))
}

// start turns the revisions into events, and notes in the snapshot what the kinds have to know of it all.
func (s *Situation) start() {
	going := map[*snapshot.Pod]bool{}
	for _, r := range s.revisions {
		if r.Ref().Kind == snapshot.DaemonSetKind {
			s.after = s.after.WithWorkload(r.Ref(), r.Next)
			s.events.Daemons = append(s.events.Daemons, r.daemonRoll(s.after))
			s.check(r)
			continue
		}
		s.rollouts[r] = r.rollout(s.after, r.Replicas)
		s.events.Rollouts = append(s.events.Rollouts, s.rollouts[r])
		s.check(r)
		for _, pod := range s.rollouts[r].Old {
			going[pod] = true
		}
	}
	for _, node := range slices.Concat(s.lost, s.events.Drained) {
		for _, pod := range node.Pods {
			going[pod] = true
		}
	}
	s.after = s.recounted()
	s.after.Going = going
}

// Cluster has the DaemonSets and PDBs as they will be, and knows the pods that go.
func (s *Situation) Cluster() *snapshot.Snapshot { return s.after }

// Eventful reports whether any pod or node comes or goes, or a scenario asks.
func (s *Situation) Eventful() bool {
	return len(s.sentences)+len(s.events.Daemons) > 0 || slices.ContainsFunc(s.events.Rollouts, func(r simulate.Rollout) bool { return len(r.Old)+len(r.New) > 0 })
}

// replaced are the nodes that go so that others like them come.
func (s *Situation) replaced() []*snapshot.Node { return slices.Concat(s.drifted, s.events.Swapped) }

// moves says which pods the revisions make and end.
func (s *Situation) moves() (m plan.ReplicaMoves) {
	m.VolumesDeleted = s.volumesDeleted
	for _, r := range s.revisions {
		rollout, namespace := s.rollouts[r], r.Ref().Namespace
		old := lists.Map(rollout.Old, (*snapshot.Pod).Key)
		made := lists.Map(rollout.New, func(n simulate.Newcomer) string { return namespace + "/" + n.Name })
		if r.Ref().Kind == snapshot.DaemonSetKind {
			old, made = s.daemonMoves(r)
		}
		// The old ones that are not made again are the first to go, and of a StatefulSet's new ones the first are the additions.
		again := min(len(old), len(made))
		m.PodsDeleted, m.PodsRecreated = append(m.PodsDeleted, old[:len(old)-again]...), append(m.PodsRecreated, old[len(old)-again:]...)
		m.PodsCreated = append(m.PodsCreated, made[:len(made)-again]...)
	}
	return m
}

func (s *Situation) daemonMoves(r *revision) (old, made []string) {
	if r.Next != nil && r.Next.Deferred {
		return nil, nil
	}
	if r.Next != nil {
		nodes := simulate.Reacher(s.after)(r.Next.Template).Nodes
		made = lists.Map(nodes, func(n *snapshot.Node) string { return r.Next.Namespace + "/" + r.Next.Name + "-" + n.Name })
	}
	return lists.Map(r.pods, (*snapshot.Pod).Key), made
}
