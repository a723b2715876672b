package autoscaler

import (
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Work implements forecast.Worker: the candidates that the minimums let go.
func (Kind) Work(_, after *snapshot.Snapshot, now time.Time) (work simulate.Work) {
	targets := lists.Map(after.Autoscalers, deploymentTarget)
	if after.Managed.ID != "" {
		targets = []Target{managedTarget(after.Managed)}
	}
	if len(targets) == 0 || after.TotalsOf("").Nodes == 0 {
		return work
	}
	for _, t := range targets {
		work.Add(t.removals(after, now))
	}
	if len(after.Pending) > 0 {
		work.Unknowns = append(work.Unknowns, "Nodes that the cluster-autoscaler may add for Pending pods are not counted.")
	}
	return work
}

func (t Target) removals(cluster *snapshot.Snapshot, now time.Time) (work simulate.Work) {
	if t.Body.At("spec", "replicas") == "0" {
		return work
	}
	verdicts := t.ScaleDown(cluster, now)
	if verdicts.Unreadable != "" {
		return simulate.Work{Unknowns: []string{"The cluster-autoscaler's nodes are taken to stay. " + verdicts.Unreadable}}
	}
	length := func(key string) time.Duration {
		d, _ := time.ParseDuration(t.effective(key)) // One that cannot be read adds no time.
		return d
	}
	const usualDrain = time.Minute
	atOnce, turn := max(1, number(t.flag("max-drain-parallelism", Count, "1"))), max(length(afterDelete), usualDrain)
	drained, limits := 0.0, slices.Clone(verdicts.Limits)
	for i, v := range verdicts.Nodes {
		if v.After != plan.Candidate && v.After != plan.Undecided || !spare(limits, v.Name) {
			continue
		}
		removal := simulate.Removal{Node: cluster.Nodes[i], After: length(unneededTime), Maybe: v.After == plan.Undecided}
		if slices.ContainsFunc(removal.Node.Pods, (*snapshot.Pod).Moves) {
			removal.After += turn * time.Duration(drained/atOnce)
			drained++
		}
		work.ScaleDown = append(work.ScaleDown, removal)
	}
	if len(work.ScaleDown) > 0 && t.Simulated(cluster) {
		work.Unknowns = []string{"The figures are for a cluster-autoscaler that runs. This one's pod is on a simulated node, so it will remove none."}
	}
	return work
}

// spare counts a node against the limits that cover it, and reports whether they let it go.
func spare(limits []plan.RemovalLimit, node string) bool {
	if slices.ContainsFunc(limits, func(l plan.RemovalLimit) bool { return l.Most == 0 && slices.Contains(l.Nodes, node) }) {
		return false
	}
	for i, l := range limits {
		if slices.Contains(l.Nodes, node) {
			limits[i].Most--
		}
	}
	return true
}
