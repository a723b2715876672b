package whatif

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/forecast"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

// tally counts pods by their simulate.State.
type tally [simulate.Unmade + 1]int

func (t tally) total() int { return t[simulate.Homeless] + t[simulate.Stuck] + t[simulate.Unmade] }

// census counts a run's unplaced pods by workload.
type census map[snapshot.WorkloadRef]tally

func byWorkload(cluster *snapshot.Snapshot, run forecast.Outcome) map[snapshot.WorkloadRef][]simulate.Unplaced {
	return lists.GroupBy(run.Unplaced, func(u simulate.Unplaced) snapshot.WorkloadRef { return cluster.WorkloadOf(u.Pod) })
}

func tallyOf(pods []simulate.Unplaced) (t tally) {
	for _, u := range pods {
		t[u.State]++
	}
	return t
}

// countAnyway takes the most of any run, so that no scenario is blamed for them.
func countAnyway(cluster *snapshot.Snapshot, unchanged forecast.Outcomes) census {
	most := census{}
	for _, run := range unchanged.All() {
		for ref, pods := range byWorkload(cluster, run) {
			counts := tallyOf(pods)
			for state := range counts {
				counts[state] = max(counts[state], most[ref][state])
			}
			most[ref] = counts
		}
	}
	return most
}

// shortfall is the pods that some runs leave without a place.
type shortfall struct {
	pending   plan.Range[int]
	workloads map[snapshot.WorkloadRef]*lack
}

// lack is one workload's. Like pods are counted and not named: if every run leaves two out, two are sure, whichever they are.
type lack struct {
	sure tally
	// pods are those of the worst run, the ones that were Pending already left out.
	pods []simulate.Unplaced
	*simulate.Trouble
}

func (l *lack) unknown() int { return len(l.pods) - l.sure.total() }

// most counts the pods of all workloads, each in its worst run.
func (s shortfall) most() (pods int) {
	for _, l := range s.workloads {
		pods += len(l.pods)
	}
	return pods
}

// refs has the workloads with the most such pods first.
func (s shortfall) refs() []snapshot.WorkloadRef {
	return slices.SortedFunc(maps.Keys(s.workloads), func(a, b snapshot.WorkloadRef) int {
		return cmp.Or(cmp.Compare(len(s.workloads[b].pods), len(s.workloads[a].pods)), a.Compare(b))
	})
}

// beyond finds what some runs leave out beyond the census.
func (anyway census) beyond(cluster *snapshot.Snapshot, outcomes forecast.Outcomes) shortfall {
	s, runs := shortfall{pending: plan.Range[int]{Min: math.MaxInt}, workloads: map[snapshot.WorkloadRef]*lack{}}, outcomes.All()
	seen, likely := map[snapshot.WorkloadRef]int{}, []int{}
	for _, run := range runs {
		sure, all := 0, 0
		for ref, pods := range byWorkload(cluster, run) {
			pods = anyway[ref].takeFrom(pods)
			if len(pods) == 0 {
				continue
			}
			counts := tallyOf(pods)
			all += counts[simulate.Homeless]
			if pods[0].Unknown {
				counts = tally{}
			}
			sure += counts[simulate.Homeless]
			s.note(ref, pods, counts)
			seen[ref]++
		}
		s.pending.Min, s.pending.Max, likely = min(s.pending.Min, sure), max(s.pending.Max, all), append(likely, sure)
	}
	slices.Sort(likely)
	s.pending.Likely = likely[len(likely)/2]
	for ref, l := range s.workloads {
		if seen[ref] < len(runs) {
			l.sure = tally{}
		}
	}
	return s
}

func (s shortfall) note(ref snapshot.WorkloadRef, pods []simulate.Unplaced, sure tally) {
	l := s.workloads[ref]
	if l == nil { // The first runs are the hopeful ones, if any are, and say best why there is no place.
		s.workloads[ref] = &lack{sure: sure, pods: pods, Trouble: pods[0].Trouble}
		return
	}
	for state := range sure {
		l.sure[state] = min(l.sure[state], sure[state])
	}
	if len(pods) > len(l.pods) {
		l.pods = pods
	}
}

// takeFrom leaves out so many pods of each state, first those that have been without a node all along.
func (t tally) takeFrom(pods []simulate.Unplaced) []simulate.Unplaced {
	waited := func(u simulate.Unplaced) int {
		if u.Pod.Node == "" && u.Pod.CreatedUnix != 0 {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(pods, func(a, b simulate.Unplaced) int {
		return cmp.Or(cmp.Compare(waited(a), waited(b)), a.Pod.Compare(b.Pod))
	})
	return slices.DeleteFunc(pods, func(u simulate.Unplaced) bool {
		t[u.State]--
		return t[u.State] >= 0
	})
}
