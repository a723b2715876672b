package whatif

import (
	"cmp"
	"maps"
	"slices"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/simulate/budget"
	"github.com/berth-dev/berth/internal/snapshot"
)

// exposure is how a workload's Ready pods stand to the nodes that go.
type exposure struct {
	moving, lost, drained int
	// replaced counts them on each node that is replaced, by pool or node group.
	replaced map[batch]map[*snapshot.Node]int
	// example is one whose eviction a PDB may limit.
	example *snapshot.Pod
}

// batch is some nodes of which so many are replaced at a time.
type batch struct {
	name   string
	atOnce int
}

func (s *Situation) exposures(now time.Time) map[snapshot.WorkloadRef]*exposure {
	all := map[snapshot.WorkloadRef]*exposure{}
	each := func(nodes []*snapshot.Node, count func(*exposure, *snapshot.Node)) {
		for _, node := range nodes {
			for _, pod := range lists.Filter(node.Pods, (*snapshot.Pod).Moves) {
				ref := s.after.WorkloadOf(pod)
				if all[ref] == nil {
					all[ref] = &exposure{example: pod, replaced: map[batch]map[*snapshot.Node]int{}}
				}
				all[ref].moving++
				if pod.Ready {
					count(all[ref], node)
				}
			}
		}
	}
	each(s.lost, func(e *exposure, _ *snapshot.Node) { e.lost++ })
	each(s.events.Drained, func(e *exposure, _ *snapshot.Node) { e.drained++ })
	batches := s.batches(now)
	each(s.replaced(), func(e *exposure, node *snapshot.Node) {
		b, inPool := batches[node.Pool]
		if !inPool {
			b = batch{"group " + s.after.GroupOf(node), 1}
		}
		if e.replaced[b] == nil {
			e.replaced[b] = map[*snapshot.Node]int{}
		}
		e.replaced[b][node]++
	})
	return all
}

// batches has each pool's, in its next window if its budget is zero now.
func (s *Situation) batches(now time.Time) map[string]batch {
	batches := map[string]batch{}
	for _, pool := range s.after.Pools {
		budgets, nodes := pool.Spec.Disruption.Budgets, max(1, s.after.TotalsOf(pool.Name).Nodes)
		allowed := budget.At(budgets, nodes, karpv1.DisruptionReasonDrifted, now)
		if allowed == 0 && len(s.drifted) > 0 {
			allowed = budget.At(budgets, nodes, karpv1.DisruptionReasonDrifted, cmp.Or(budget.NextWindow(budgets, nodes, karpv1.DisruptionReasonDrifted, now), now))
		}
		if allowed == plan.Unlimited {
			allowed = plan.Allowance(nodes)
		}
		batches[pool.Name] = batch{pool.Name, int(allowed)}
	}
	return batches
}

// down is the most that can be away at once: the lost, and as many of the evicted as the budgets let go together.
func (e *exposure) down(cluster *snapshot.Snapshot) int {
	evicted := e.drained
	for b, onNodes := range e.replaced {
		fullest := slices.Sorted(maps.Values(onNodes))
		for _, pods := range fullest[max(0, len(fullest)-b.atOnce):] {
			evicted += pods
		}
	}
	if pdbs := cluster.PDBsOf(e.example); len(pdbs) > 0 {
		evicted = min(evicted, max(0, int(pdbs[0].Allowed)-e.lost))
	}
	return e.lost + evicted
}

// fates has a row for each workload that is revised, that has a pod on a node that goes, or that lacks places.
func (s *Situation) fates(found shortfall, now time.Time) []plan.WorkloadFate {
	exposures, rows := s.exposures(now), map[snapshot.WorkloadRef]*plan.WorkloadFate{}
	for _, ref := range slices.Concat(slices.Collect(maps.Keys(exposures)), slices.Collect(maps.Keys(s.byRef)), found.refs()) {
		rows[ref] = &plan.WorkloadFate{Name: ref.String()}
	}
	for t := range s.after.Tallies() {
		if row := rows[t.WorkloadRef]; row != nil {
			row.Ready, row.Wanted = t.Ready, t.Wanted()
		}
	}
	fates := make([]plan.WorkloadFate, 0, len(rows))
	for ref, row := range rows {
		s.fill(row, ref, exposures[ref], found.workloads[ref])
		fates = append(fates, *row)
	}
	slices.SortFunc(fates, func(a, b plan.WorkloadFate) int {
		return cmp.Or(cmp.Compare(b.Unplaced(), a.Unplaced()), cmp.Compare(b.Unknown, a.Unknown), cmp.Compare(s.rank(a), s.rank(b)), cmp.Compare(a.Name, b.Name))
	})
	return fates
}

// rank puts first what was asked about, and then the workloads that keep the least of their pods.
func (s *Situation) rank(w plan.WorkloadFate) float64 {
	if s.byRef[snapshot.ParseWorkloadRef(w.Name)] != nil {
		return -1
	}
	return float64(w.AtWorst) / float64(max(w.Ready, 1))
}

// fill takes a nil exposure or lack for none.
func (s *Situation) fill(row *plan.WorkloadFate, ref snapshot.WorkloadRef, e *exposure, l *lack) {
	r := s.byRef[ref]
	row.AtWorst = row.Ready
	if e != nil {
		row.Moving, row.AtWorst, row.Lost = e.moving, row.Ready-e.down(s.after), e.example.Workload() == ""
	}
	if row.Lost {
		row.Reason, row.Advice = bareReason, bareAdvice
	}
	if r != nil && ref.Kind == snapshot.DaemonSetKind {
		_, made := s.daemonMoves(r)
		row.Wanted = len(made)
	} else if r != nil {
		row.Wanted = r.Replicas
	}
	if l != nil {
		row.Pending, row.Stuck, row.Unmade, row.Unknown = l.sure[simulate.Homeless], l.sure[simulate.Stuck], l.sure[simulate.Unmade], l.unknown()
		row.Reason, row.Advice = l.Reason, l.Advice
		row.AtWorst = max(row.AtWorst, min(row.Ready, row.Ready-row.Moving+row.Stuck)) // A pod that cannot move keeps running.
	}
	if l != nil && l.sure.total() == 0 && !l.Unknown {
		row.Reason = "This depends on timing, or on what the cloud offers. In the worst case: " + l.Reason
		if len(s.drifted) > 0 && slices.Contains(s.events.Swapped, s.after.Node(l.pods[0].Pod.Node)) {
			row.Advice = "Replace the node groups before the pools, so that no other pod takes its room."
		}
	}
	if r != nil && r.rolls() {
		_, unavailable := r.Next.Pace(row.Wanted)
		row.AtWorst = min(row.AtWorst, row.Wanted-unavailable)
	} else if l != nil {
		left := tallyOf(l.pods)
		row.AtWorst = min(row.AtWorst, row.Wanted-left[simulate.Homeless]-left[simulate.Unmade])
	}
	row.AtWorst = max(0, min(row.AtWorst, row.Wanted))
	if w := s.after.Workload(ref.Kind, ref.Namespace, ref.Name); r == nil && w != nil && w.Replicas >= 0 {
		row.Wanted = int(w.Replicas) // The tally also counts the pods of a surge.
	}
}
