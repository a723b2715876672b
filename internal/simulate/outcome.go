package simulate

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Verdict is on a pod for which no place is sure.
type Verdict struct {
	// Stranded is set if there is certainly none; otherwise it is unknown.
	Stranded bool
	Reason   string
	// Evicted is set if its node goes all the same. Otherwise the node stays, and the pod keeps running.
	Evicted bool
	// Rejected is set if Karpenter tries its node again and again, and so holds up every other roll.
	Rejected bool
}

// Outcome is what becomes of some pods.
type Outcome struct {
	Verdicts map[*snapshot.Pod]Verdict
	// Launched are the new nodes, by what is sure.
	Launched []Launch
}

// Provision launches nodes for Pending pods as Karpenter does, all in one batch.
func Provision(cluster *snapshot.Snapshot, pods []*snapshot.Pod) Outcome {
	return compare(cluster, len(pods), func(s *simulation) map[*snapshot.Pod]Verdict {
		verdicts := map[*snapshot.Pod]Verdict{}
		note(verdicts, s.provision(pods), false)
		return verdicts
	})
}

func (s *simulation) provision(pods []*snapshot.Pod) []failure {
	return s.placeAll(lists.Map(pods, func(pod *snapshot.Pod) tenant { return tenant{pod, s.demand(pod.Shape, pod.AllClaims())} }), nil)
}

// What is left to chance is tried in at most so many orders, and in fewer where the nodes and pods of them all would exceed the effort.
const mostOrders, effort = 200, 20_000

// compare puts a question on some pods warily, and again for as long as another answer is possible: in other orders
// if pods came close to contending, and hopefully if any found no place.
func compare(cluster *snapshot.Snapshot, pods int, run func(s *simulation) map[*snapshot.Pod]Verdict) Outcome {
	s := newSimulation(cluster, false)
	runs := []map[*snapshot.Pod]Verdict{run(s)}
	outcome := Outcome{Launched: s.launched}
	doubted := func() bool {
		return slices.ContainsFunc(runs, func(verdicts map[*snapshot.Pod]Verdict) bool { return len(verdicts) > 0 })
	}
	if s.contended {
		for seed := range max(1, min(mostOrders, effort/(1+pods+len(cluster.Nodes)))) {
			s = s.again(false, rand.New(rand.NewPCG(uint64(seed), 0))) // The same cluster gives the same plan.
			runs = append(runs, run(s))
		}
	}
	if doubted() {
		runs = append(runs, run(s.again(true, nil)))
	}
	outcome.Verdicts = agree(runs)
	return outcome
}

// agree counts like pods and not names: if every run leaves out two of a workload's replicas, two are stranded, whichever they are.
// As many more as the worst run leaves out are unknown. The last run is the hopeful one, if any has a verdict.
func agree(runs []map[*snapshot.Pod]Verdict) map[*snapshot.Pod]Verdict {
	type tally struct {
		pods             []*snapshot.Pod
		failed, stranded []int // in each run
	}
	tallies, times := map[demandKey]*tally{}, map[*snapshot.Pod]int{}
	for i, verdicts := range runs {
		for pod, verdict := range verdicts {
			key := demandKey{shape: pod.Shape, volumes: strings.Join(pod.AllClaims(), " ")}
			if tallies[key] == nil {
				tallies[key] = &tally{failed: make([]int, len(runs)), stranded: make([]int, len(runs))}
			}
			t := tallies[key]
			if _, listed := times[pod]; !listed {
				t.pods, times[pod] = append(t.pods, pod), 0
			}
			t.failed[i]++
			if verdict.Stranded {
				t.stranded[i]++
				times[pod]++
			}
		}
	}
	agreed := map[*snapshot.Pod]Verdict{}
	for _, t := range tallies {
		slices.SortFunc(t.pods, func(a, b *snapshot.Pod) int { return cmp.Or(cmp.Compare(times[b], times[a]), a.Compare(b)) })
		sure := slices.Min(t.stranded)
		for i, pod := range t.pods[:slices.Max(t.failed)] {
			verdict := verdictOn(pod, runs, i < sure)
			if verdict.Stranded && times[pod] < len(runs) {
				verdict.Reason += " Which of its replicas is left out may vary."
			}
			agreed[pod] = verdict
		}
	}
	return agreed
}

// verdictOn picks one of a pod's. The hopeful run says best why there is no place, and a wary one why that is unknown.
func verdictOn(pod *snapshot.Pod, runs []map[*snapshot.Pod]Verdict, stranded bool) (chosen Verdict) {
	for _, verdicts := range runs {
		if verdict, has := verdicts[pod]; has && (chosen.Reason == "" || stranded && verdict.Stranded) {
			chosen = verdict
		}
	}
	chosen.Stranded = stranded
	return chosen
}

func note(verdicts map[*snapshot.Pod]Verdict, failures []failure, evicted bool) {
	for _, f := range failures {
		verdicts[f.pod] = Verdict{Stranded: f.Answer == Pending, Reason: f.Reason, Evicted: evicted, Rejected: f.rejected && !evicted}
	}
}
