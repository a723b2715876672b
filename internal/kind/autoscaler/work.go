package autoscaler

import (
	"maps"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Work implements forecast.Worker: the candidates that the minimums let go, and the groups that may grow.
func (Kind) Work(_, after *snapshot.Snapshot, now time.Time) (work simulate.Work) {
	targets := lists.Map(after.Autoscalers, deploymentTarget)
	if after.Managed.ID != "" {
		targets = []Target{managedTarget(after.Managed)}
	}
	targets = lists.Filter(targets, func(t Target) bool { return !t.stopped() })
	for _, t := range targets {
		work.Add(t.removals(after, now))
	}
	work.Groups = growing(targets, after, now)
	return work
}

// growing lists the groups that some autoscalers add nodes to.
func growing(targets []Target, cluster *snapshot.Snapshot, now time.Time) (groups []simulate.Group) {
	if len(targets) == 0 {
		return nil
	}
	var known []bounds
	for _, t := range targets {
		known = append(known, t.bounds(t.Status(cluster, now))...)
	}
	byMarker, seen, unmarked := lists.GroupBy(cluster.NodesOf(""), cluster.GroupOf), map[string]bool{}, cluster.Unmarked()
	for _, marker := range slices.Sorted(maps.Keys(byMarker)) {
		b, bounded := boundsOf(known, marker)
		if !bounded || marker == "" {
			b = bounds{max: Unknown}
		}
		seen[b.name] = true
		if !b.fixed && (marker != "" || unmarked) {
			groups = append(groups, simulate.Group{Name: marker, Nodes: byMarker[marker], Max: b.max, Raise: targets[0].WhereToRaise(b.name)})
		}
	}
	for _, b := range lists.DistinctBy(known, func(b bounds) string { return b.name }) {
		if !seen[b.name] && !b.fixed {
			groups = append(groups, simulate.Group{Name: b.name, Max: b.max})
		}
	}
	return groups
}

func (t Target) removals(cluster *snapshot.Snapshot, now time.Time) (work simulate.Work) {
	if cluster.TotalsOf("").Nodes == 0 {
		return work
	}
	verdicts := t.ScaleDown(cluster, now)
	if verdicts.Unreadable != "" {
		return simulate.Work{Unknowns: []string{"The cluster-autoscaler's nodes are assumed to stay. " + verdicts.Unreadable}}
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
		removal.Maybe = removal.Maybe || t.Version.behaviours()[0].awaited(removal.Node) != nil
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
