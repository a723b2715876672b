package whatif

import (
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// mostNames is how many workloads the sentence names before it only counts them.
const mostNames = 2

// summarize writes the one sentence. replaced counts the nodes that are to be replaced, and pools those of the cluster.
func summarize(a *plan.WhatIf, f plan.Forecast, replaced, pools int) (plan.Verdict, string) {
	var unplaced, unknown, unmade, stuck int
	for _, w := range a.Workloads {
		unplaced, unknown, unmade, stuck = unplaced+w.Unplaced(), unknown+w.Unknown, unmade+w.Unmade, stuck+w.Stuck
	}
	blockers := subjects(a.Blockers, plan.Blocks)
	verdict, clause := plan.Fits, "fits: "+strings.Join(figures(a, f, replaced, pools), ", ")
	switch pending := a.Pending; {
	case pending.Min > 0:
		verdict, clause = plan.DoesNotFit, stayPending(pending)
		if unmade > 0 {
			clause += fmt.Sprintf(" and %d more %s never made", unmade, words.Pick(unmade, "is", "are"))
		}
		if stuck > 0 {
			clause += fmt.Sprintf(" and %d more cannot move", stuck)
		}
		clause += cause(a)
	case unplaced > 0:
		verdict, clause = plan.Stalls, "does not finish, since "+words.Count(unplaced, "pod")+words.Pick(unplaced, " has", " have")+" nowhere to go"+cause(a)
	case len(blockers) > 0 && a.NodesStaying > 0:
		stay := words.Count(a.NodesStaying, "node") + words.Pick(a.NodesStaying, " stays", " stay")
		verdict, clause = plan.Stalls, "does not finish: "+stay+", held by "+words.And(blockers)
	case unknown > 0:
		verdict, clause = plan.MayFit, "whether "+words.Count(unknown, "pod")+" will find a place is unknown"+cause(a)
	case a.NodesStaying > 0:
		verdict, clause = plan.MayFit, "may not finish: "+words.Count(a.NodesStaying, "node")+" may stay"
	}
	clause += downtime(a)
	if data := subjects(a.Blockers, plan.LosesData); len(data) > 0 {
		clause += "; the local data of " + words.And(data) + " is lost"
	}
	if lost := len(lists.Filter(a.Workloads, func(w plan.WorkloadFate) bool { return w.Lost })); lost > 0 {
		clause += "; " + words.Count(lost, "pod") + " without a controller " + words.Pick(lost, "is", "are") + " lost"
	}
	return verdict, words.Sentence(clause)
}

// downtime is a clause on the workloads that get a place again, but have no Ready pod meanwhile.
func downtime(a *plan.WhatIf) string {
	down := lists.Filter(a.Workloads, func(w plan.WorkloadFate) bool { return w.Down() && w.Moving > 0 && w.Unplaced() == 0 && !w.Lost })
	switch {
	case len(down) == 0:
		return ""
	case len(down) > mostNames:
		return "; " + words.Count(len(down), "workload") + " will be down while their pods move"
	case len(down) == 1 && down[0].Wanted == 1:
		return "; " + down[0].Name + " has one replica and will be down while it moves"
	default:
		names := lists.Map(down, func(w plan.WorkloadFate) string { return w.Name })
		return "; " + words.And(names) + " will be down while " + words.Pick(len(down), "its", "their") + " pods move"
	}
}

func subjects(blockers []plan.DrainBlocker, sort plan.BlockerSort) []string {
	return lists.Distinct(lists.Pick(blockers, func(b plan.DrainBlocker) (string, bool) { return b.Subject, b.Sort == sort }))
}

func stayPending(pods plan.Range[int]) string {
	if pods.Max > pods.Min {
		return fmt.Sprintf("%d to %d pods stay Pending", pods.Min, pods.Max)
	}
	return words.Count(pods.Min, "pod") + words.Pick(pods.Min, " stays", " stay") + " Pending"
}

// cause ends a clause on pods without a place, with the fixes or else with their workloads.
func cause(a *plan.WhatIf) string {
	unfixed := lists.Pick(a.Workloads, func(w plan.WorkloadFate) (string, bool) {
		return w.Name, w.Unplaced()+w.Unknown > 0 && !slices.ContainsFunc(a.Fixes, func(f plan.Fix) bool { return slices.Contains(f.Workloads, w.Name) })
	})
	others := words.And(unfixed)
	if len(unfixed) > mostNames {
		others = words.Count(len(unfixed), "workload")
	}
	fixes := words.And(lists.Map(a.Fixes, plan.Fix.Title))
	switch {
	case fixes == "":
		return ", in " + others
	case len(unfixed) == 0:
		return ": " + fixes
	default:
		return ": " + fixes + ", and that does not help " + others
	}
}

// figures set the scenario beside where the cluster would settle without it.
func figures(a *plan.WhatIf, f plan.Forecast, replaced, pools int) (all []string) {
	if replaced > 0 {
		all = append(all, fmt.Sprintf("%s %s replaced in %s", words.Count(replaced, "node"), words.Pick(replaced, "is", "are"), words.About(f.RollDuration())))
	}
	switch nodes := f.After.Nodes.Likely - f.Unchanged.Nodes.Likely; {
	case nodes > 0:
		all = append(all, fmt.Sprintf("%d more %s", nodes, words.Pick(nodes, "node", "nodes")))
	case nodes < 0:
		all = append(all, fmt.Sprintf("%d %s fewer", -nodes, words.Pick(-nodes, "node", "nodes")))
	default:
		all = append(all, "no more nodes")
	}
	switch monthly := math.Round(f.Effect() * words.HoursAMonth); {
	case !f.Priced() || f.After.Unpriced != f.Unchanged.Unpriced:
		all = append(all, "at an unknown price")
	case monthly > 0:
		all = append(all, words.Monthly(f.Effect())+" a month more")
	case monthly < 0:
		all = append(all, words.Monthly(-f.Effect())+" a month less")
	default:
		all = append(all, "at the same price")
	}
	if len(a.Limits) > 0 && pools > 1 {
		all = append(all, DescribeUse(a.Limits[0])+" in "+a.Limits[0].Pool)
	} else if len(a.Limits) > 0 {
		all = append(all, DescribeUse(a.Limits[0]))
	}
	return all
}

// DescribeUse is "128 of 160 vCPU".
func DescribeUse(l plan.LimitUse) string {
	name := corev1.ResourceName(l.Resource)
	return snapshot.Figure(name, l.Used) + " of " + snapshot.Quantity(name, l.Limit)
}
