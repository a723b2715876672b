package forecast

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Compare makes a forecast of the runs without a change and with it.
func (b Basis) Compare(unchanged, changed Outcomes) plan.Forecast {
	likely := changed.Likely()
	f := plan.Forecast{
		Prices: catalogue.PricesOf(changed.scene.Cluster).Source, Now: SizeOf(b.Cluster), Load: loadAfter(changed.scene),
		Unchanged: unchanged.Settled(), After: changed.Settled(), Seconds: changed.seconds(), Pools: b.Watched,
		RollSeconds: int(changed.sorted(func(run Outcome) time.Duration { return run.Rolled })[len(changed.runs)/2].Seconds()),
		Launched:    []plan.Launched{}, Mix: mixOf(b.Cluster, likely.Settlement), Notes: changed.notes(unchanged.Likely().Pending),
		StayDrifted: max(0, likely.Drifted-unchanged.Likely().Drifted), PodsMoved: len(likely.Consolidated), Moves: movesOf(b.Cluster, likely.Consolidated),
	}
	counts := tally(lists.Map(likely.Launched, sortOfLaunch))
	for _, sort := range slices.SortedFunc(maps.Keys(counts), compareSorts) {
		f.Launched = append(f.Launched, plan.Launched{NodeSort: sort, Count: counts[sort]})
	}
	f.Summary = f.Summarize()
	return f
}

// slack widens the runs' range by a share of the turnover, for what the simulation leaves out, such as races between the controllers.
const slack = 0.015

// Settled gives the ranges.
func (o Outcomes) Settled() plan.Settled {
	likely := o.Likely()
	s := plan.Settled{
		Nodes:    plan.Range[int]{Min: likely.Nodes, Likely: likely.Nodes, Max: likely.Nodes},
		Hourly:   plan.Range[float64]{Min: likely.Hourly, Likely: likely.Hourly, Max: likely.Hourly},
		Unpriced: likely.Size.Unpriced,
	}
	for _, run := range o.All() {
		margin := int(math.Round(slack * float64(len(run.Launched)+len(o.scene.Cluster.Nodes)-len(run.Kept))))
		s.Nodes.Min, s.Nodes.Max = min(s.Nodes.Min, run.Nodes-margin), max(s.Nodes.Max, run.Nodes+margin)
		if run.Size.Unpriced == s.Unpriced { // The others' prices are of other things.
			s.Hourly.Min, s.Hourly.Max = min(s.Hourly.Min, run.Hourly-slack*run.turnover), max(s.Hourly.Max, run.Hourly+slack*run.turnover)
		}
	}
	s.Nodes.Min, s.Hourly.Min, s.Hourly.Max = max(0, s.Nodes.Min), rounded(max(0, s.Hourly.Min)), rounded(s.Hourly.Max)
	return s
}

// Noise is by how much another scene's likely price may be lower by chance alone. The median of a few runs is less sure than that of many.
func (o Outcomes) Noise() float64 {
	hourly := o.Settled().Hourly
	return (hourly.Likely - hourly.Min) * max(0.5, 1.5/math.Sqrt(float64(len(o.runs))))
}

func rounded(hourly float64) float64 { return math.Round(hourly*1e4) / 1e4 }

// sorted has a length of time from each run, the shortest first.
func (o Outcomes) sorted(length func(Outcome) time.Duration) []time.Duration {
	return slices.Sorted(slices.Values(lists.Map(o.runs, length)))
}

// end is when the last node has come or gone, of the pools that count.
func (o Outcome) end(counts func(pool string) bool) (last time.Duration) {
	for pool, end := range o.Ends {
		if counts(pool) {
			last = max(last, end)
		}
	}
	return last
}

func anyPool(string) bool { return true }

// isEdited tells the pools that a scene has edited. The node groups count as one, without a name.
func (b Basis) isEdited(o Outcomes) func(pool string) bool {
	after := o.scene.Cluster
	edited := b.edited(after)
	if !slices.Equal(b.Cluster.Autoscalers, after.Autoscalers) || b.Cluster.Managed.Body != after.Managed.Body {
		edited = append(edited, "")
	}
	return func(pool string) bool { return slices.Contains(edited, pool) }
}

// OwnMoves counts the pods that consolidation moves off the edited pools, and off the others beyond what it would anyway.
func (b Basis) OwnMoves(unchanged, changed Outcomes) int {
	isEdited := b.isEdited(changed)
	elsewhere := func(o Outcomes) int {
		return len(lists.Filter(o.Likely().Consolidated, func(pod *snapshot.Pod) bool {
			node := b.Cluster.Node(pod.Node)
			return node == nil || !isEdited(node.Pool)
		}))
	}
	return len(changed.Likely().Consolidated) - min(elsewhere(changed), elsewhere(unchanged))
}

// OwnTime is how long the edited pools and node groups are likely to take, or the cluster if nothing happens in them.
func (b Basis) OwnTime(o Outcomes) time.Duration {
	isEdited := b.isEdited(o)
	return o.sorted(func(run Outcome) time.Duration { return cmp.Or(run.end(isEdited), run.end(anyPool)) })[len(o.runs)/2]
}

func (o Outcomes) durations() []time.Duration {
	return o.sorted(func(run Outcome) time.Duration { return run.end(anyPool) })
}

// recheck is how long Karpenter trusts a search for consolidation that found nothing. A node's wait running out does not end that.
const recheck = 5 * time.Minute

func (o Outcomes) seconds() plan.Range[int] {
	lengths := o.durations()
	least, likely, most := lengths[0], lengths[len(lengths)/2].Truncate(time.Second), lengths[len(lengths)-1]
	// How long pods take to stop and start is a guess, while a wait for a window is not.
	doubt := min(likely, time.Hour)
	least, most = min(least, likely-doubt/3), max(most, likely+doubt)
	if o.Likely().Consolidates {
		most += recheck
	}
	return plan.Range[int]{Min: int(least.Seconds()), Likely: int(likely.Seconds()), Max: int(most.Seconds())}
}

func sortOfNode(n *snapshot.Node) plan.NodeSort {
	return plan.NodeSort{Pool: n.Pool, InstanceType: n.InstanceType(), Zone: n.Zone(), CapacityType: n.CapacityType()}
}

func sortOfLaunch(l simulate.Launch) plan.NodeSort {
	return plan.NodeSort{Pool: l.Pool, InstanceType: l.InstanceType, Zone: l.Zone, CapacityType: l.CapacityType}
}

func compareSorts(a, b plan.NodeSort) int {
	return slices.Compare([]string{a.Pool, a.InstanceType, a.Zone, a.CapacityType}, []string{b.Pool, b.InstanceType, b.Zone, b.CapacityType})
}

func tally[T comparable](items []T) map[T]int {
	counts := map[T]int{}
	for _, item := range items {
		counts[item]++
	}
	return counts
}

func mixOf(cluster *snapshot.Snapshot, s simulate.Settlement) []plan.Mix {
	now, after := lists.Map(cluster.Nodes, sortOfNode), append(lists.Map(s.Kept, sortOfNode), lists.Map(s.Launched, sortOfLaunch)...)
	nowCounts, afterCounts, sorts := tally(now), tally(after), lists.Distinct(slices.Concat(now, after))
	slices.SortFunc(sorts, compareSorts)
	return lists.Map(sorts, func(sort plan.NodeSort) plan.Mix {
		return plan.Mix{NodeSort: sort, Now: nowCounts[sort], After: afterCounts[sort]}
	})
}

func movesOf(cluster *snapshot.Snapshot, pods []*snapshot.Pod) (moves []plan.WorkloadImpact) {
	if len(pods) == 0 {
		return nil
	}
	running := cluster.OnNodes()
	for name, count := range tally(lists.Map(pods, func(pod *snapshot.Pod) string { return cmp.Or(pod.Workload(), pod.Namespace+"/Pod/"+pod.Name) })) {
		moves = append(moves, plan.WorkloadImpact{Name: name, Moving: count, Pods: max(count, running[snapshot.ParseWorkloadRef(name)])})
	}
	slices.SortFunc(moves, func(a, b plan.WorkloadImpact) int {
		return cmp.Or(cmp.Compare(b.Moving, a.Moving), cmp.Compare(a.Name, b.Name))
	})
	return moves[:min(len(moves), 100)]
}
