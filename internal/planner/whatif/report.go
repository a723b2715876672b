package whatif

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/words"
)

// mostDetailed bounds Impact.Pods, each of which repeats its workload's reason.
const mostDetailed = 5000

// report puts a target's answer into its impact and findings, beside what the edit has there.
func (s *Situation) report(t *plan.Target, found shortfall) {
	added := plan.Impact{ReplicaMoves: s.moves(), PodFates: s.podFates(t.Impact.PodFates, found)}
	already := slices.Concat(t.Impact.NodesReplaced, t.Impact.NodesAlreadyDrifted)
	slices.Sort(already)
	added.NodesReplaced = lists.Filter(names(s.replaced()), func(name string) bool {
		_, listed := slices.BinarySearch(already, name)
		return !listed
	})
	for _, claims := range s.after.LocalClaims(s.going()) {
		added.VolumesDeleted = append(added.VolumesDeleted, claims...)
	}
	slices.Sort(added.VolumesDeleted)
	t.Impact.Merge(added)

	answer := t.WhatIf
	counted := func(count func(plan.WorkloadFate) int) []string {
		return lists.Pick(answer.Workloads, func(w plan.WorkloadFate) (string, bool) {
			return fmt.Sprintf("%s: %s", w.Name, words.Count(count(w), "pod")), count(w) > 0
		})
	}
	if len(added.PodsStranded) > 0 || answer.Pending.Min > 0 {
		t.Findings.Add(plan.Warning, CodeStranded, "%s", answer.Summary).Details = counted(plan.WorkloadFate.Unplaced)
	}
	if len(added.PodsUnknown) > 0 {
		t.Findings.Add(plan.Warning, CodeUnknown, "Berth cannot tell whether %s will find a place.",
			words.Count(len(added.PodsUnknown), "pod")).Details = counted(func(w plan.WorkloadFate) int { return w.Unknown })
	}
	t.Findings.List(added.PodsLost, plan.Warning, CodeLost, "%s without a controller will be lost.", words.Count(len(added.PodsLost), "pod"))
	t.Findings.List(subjects(answer.Blockers, plan.Blocks), plan.Warning, CodeBlocked, "Some nodes cannot be drained.")
	t.Findings.List(subjects(answer.Blockers, plan.LosesData), plan.Warning, CodeDataLost, "Data on the nodes' own disks is lost.")
	s.noteOutage(t)
	if blind := s.after.Health.Blind; len(blind) > 0 && !slices.Contains(t.Findings.Codes(), "incomplete-view") {
		t.Findings.Add(plan.Warning, "incomplete-view", "%s, so this answer may be wrong. %s", s.after.Health.Lacks(blind...), s.after.Health.Remedy())
	}
}

// These findings say for scripts what the answer's own parts say for people.
const (
	CodeStranded = "pods-stranded"
	CodeUnknown  = "placement-unknown"
	CodeLost     = "pods-lost"
	CodeBlocked  = "drain-blocked"
	CodeDataLost = "local-data-lost"
)

// Beside returns the findings that say something else than the answer does.
func Beside(t plan.Target) plan.Findings {
	told := []string{CodeStranded, CodeUnknown, CodeLost, CodeBlocked, CodeDataLost}
	return lists.Filter(t.Findings, func(f plan.Finding) bool { return !t.Asked() || !slices.Contains(told, f.Code) })
}

// podFates leaves out as many of each workload's pods as the edit's own assessment has named.
func (s *Situation) podFates(have plan.PodFates, found shortfall) (fates plan.PodFates) {
	named := lists.GroupBy(have.Pods, func(p plan.PodImpact) string { return p.Workload })
	for _, ref := range found.refs() {
		l := found.workloads[ref]
		sure, unknown, skipped := l.sure, l.unknown(), map[plan.Fate]int{}
		for _, pod := range named[l.pods[0].Pod.Workload()] {
			skipped[pod.Fate]++
		}
		for _, u := range l.pods {
			fate := plan.Stranded
			if sure[u.State] > 0 {
				sure[u.State]--
			} else if unknown > 0 {
				fate, unknown = plan.Unknown, unknown-1
			}
			skipped[fate]--
			// A pod without a name is a document's, whose kind has spoken of it.
			if skipped[fate] < 0 && u.Pod.Name != "" {
				addFate(&fates, u, fate, l.Reason)
			}
		}
	}
	for _, node := range s.going() {
		for _, pod := range node.Pods {
			if pod.Moves() && pod.Workload() == "" && !slices.Contains(have.PodsLost, pod.Key()) {
				fates.PodsLost = append(fates.PodsLost, pod.Key())
				fates.Pods = append(fates.Pods, plan.PodImpact{
					Name: pod.Key(), Node: node.Name, Fate: plan.Lost, Reason: "It has no controller.", Consequence: "When its node goes, nothing recreates it.",
				})
			}
		}
	}
	return fates
}

var consequences = [...]string{
	simulate.Homeless: "It stays Pending.",
	simulate.Stuck:    "It keeps running, and its node stays.",
	simulate.Unmade:   "Its rollout stops before it is made.",
}

func addFate(fates *plan.PodFates, u simulate.Unplaced, fate plan.Fate, reason string) {
	name := u.Pod.Key()
	if fate == plan.Unknown {
		fates.PodsUnknown = append(fates.PodsUnknown, name)
	} else {
		fates.PodsStranded = append(fates.PodsStranded, name)
	}
	if fate == plan.Stranded && u.State == simulate.Homeless {
		fates.PodsPending = append(fates.PodsPending, name)
	}
	if len(fates.Pods) < mostDetailed {
		fates.Pods = append(fates.Pods, plan.PodImpact{
			Name: name, Workload: u.Pod.Workload(), Node: u.Pod.Node, Fate: fate, Reason: reason, Consequence: consequences[u.State],
		})
	}
}

// noteOutage says where a real outage is worse than the state in which it ends.
func (s *Situation) noteOutage(t *plan.Target) {
	if len(s.lost) == 0 {
		return
	}
	t.Findings.Add(plan.Info, "outage", "No budget or PDB protects against this. The answer is for when the lost nodes have been deleted; "+
		"until then their pods are not replaced for five minutes, and those of StatefulSets not at all. Berth assumes that the cloud has capacity elsewhere.")
	var spread []string
	for _, node := range s.lost {
		for _, pod := range node.Pods {
			if slices.Contains(s.events.Outage.Zones, node.Zone()) && pod.Moves() && slices.ContainsFunc(pod.Spread, countsDeadZone) {
				spread = append(spread, cmp.Or(pod.Workload(), pod.Key()))
			}
		}
	}
	t.Findings.List(lists.Distinct(spread), plan.Info, "spread-waits",
		"While the lost nodes are still listed, a hard zone spread keeps these from starting elsewhere even where there is room. Give it nodeTaintsPolicy: Honor.")
}

func countsDeadZone(c corev1.TopologySpreadConstraint) bool {
	return c.TopologyKey == corev1.LabelTopologyZone && c.WhenUnsatisfiable == corev1.DoNotSchedule &&
		ptr.Deref(c.NodeTaintsPolicy, "") != corev1.NodeInclusionPolicyHonor
}
