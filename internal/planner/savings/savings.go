// Package savings finds what a cluster could save, by planning edits and letting each settle.
package savings

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/sourcegraph/conc/iter"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/planner/forecast"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Find takes seconds on a large cluster, and ends with ctx. progress may be nil.
func Find(ctx context.Context, p *planner.Planner, cluster *snapshot.Snapshot, progress forecast.Progress) (Report, error) {
	if why := forecast.Hindrance(cluster); why != "" {
		return Report{}, fault.New(fault.Conflict, "%s, so Berth cannot look for savings. %s", why, cluster.Health.Remedy())
	}
	basis, err := p.Underway(cluster, cluster.PoolNames()...).Basis(ctx) // What would come in an hour anyway is no saving.
	if err != nil {
		return Report{}, err
	}
	f := finder{planner: p, Basis: basis}
	f.unchanged, err = f.Settle(ctx, f.Scene(cluster), nil)
	if err != nil {
		return Report{}, err
	}
	idle := f.Compare(f.unchanged, f.unchanged)
	r := Report{
		Cluster: cluster.Cluster, AsOf: basis.Now, Prices: catalogue.PricesOf(cluster).Source, Now: idle.Now, Unchanged: idle.Unchanged, Savings: []Saving{},
		Total: Effect{Nodes: idle.Unchanged.Nodes.Likely}, Notes: idle.Notes,
	}
	if !idle.Still() {
		r.Notes = slices.Insert(r.Notes, 0, "Without any change: "+idle.Headline()+" That is not counted as a saving.")
	}
	if idle.Priced() {
		candidates := f.candidates()
		r.Tried = len(candidates)
		r.Savings, err = f.tryEach(ctx, candidates, progress)
	}
	if err == nil && len(r.Savings) > 0 {
		r.Total, err = f.together(ctx, r.Savings)
	}
	for _, s := range r.Savings {
		r.Notes = lists.Distinct(append(r.Notes, s.unknowns...))
	}
	r.Summary = r.summarize()
	return r, err
}

type finder struct {
	planner *planner.Planner
	forecast.Basis
	unchanged forecast.Outcomes
}

// mostBlockers are tried, those that keep the most nodes first.
const mostBlockers = 10

func (f finder) candidates() (all []Saving) {
	all = lists.Map(f.ideas(f.Cluster), func(idea plan.Idea) Saving { return Saving{Idea: idea} })
	blocked := f.unchanged.Likely().Blocked
	blockers := slices.SortedFunc(maps.Keys(blocked), func(a, b simulate.Blocker) int {
		return cmp.Or(cmp.Compare(blocked[b], blocked[a]), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	for _, blocker := range blockers[:min(len(blockers), mostBlockers)] {
		all = append(all, Saving{Idea: ideaAgainst(blocker, blocked[blocker]), Blocker: blocker})
	}
	return all
}

func (f finder) ideas(cluster *snapshot.Snapshot) (all []plan.Idea) {
	for _, kind := range f.Kinds {
		if saver, saves := kind.(plan.Saver); saves {
			all = append(all, saver.Ideas(cluster)...)
		}
	}
	return all
}

func ideaAgainst(b simulate.Blocker, nodes int) plan.Idea {
	idea, keeps := plan.Idea{ID: string(b.Kind) + "/" + b.Name, Risk: plan.Risk{Level: plan.HighRisk}}, ", which keeps "+words.Count(nodes, "node")
	switch b.Kind {
	case simulate.ByPDB:
		idea.Title, idea.Risk.Why = "Loosen the PDB "+b.Name+keeps, "Its pods are evicted one at a time. A workload of one replica is down meanwhile."
	case simulate.ByPod:
		idea.Title, idea.Risk.Why = "Remove do-not-disrupt from "+b.Name+keeps, "Its pods are evicted, and lose any work in progress."
	default:
		idea.Title, idea.Risk.Why = "Remove do-not-disrupt from the node "+b.Name, "Someone wanted the node kept. Ask why before it goes."
	}
	return idea
}

// atOnce is how many candidates are tried side by side. One core is left for pages and applies, if there are some to spare.
// Each holds a copy of the cluster, so without the bound on their pods, memory would grow with the cores.
func atOnce(cores, pods int) int {
	const mostPods = 150_000
	return max(1, min(max(2, cores-1), mostPods/max(1, pods)))
}

// tryEach returns the candidates that save something, the largest first.
func (f finder) tryEach(ctx context.Context, candidates []Saving, progress forecast.Progress) ([]Saving, error) {
	var done atomic.Int64
	mapper := iter.Mapper[Saving, Saving]{MaxGoroutines: atOnce(runtime.GOMAXPROCS(0), f.Cluster.Total.Pods)}
	tried, err := mapper.MapErr(candidates, func(s *Saving) (Saving, error) {
		result, err := f.try(ctx, []Saving{*s})
		s.Effect, s.unknowns = result.Effect, result.unknowns
		if result.lost > 0 {
			s.Risk = plan.Risk{Level: plan.HighRisk, Why: fmt.Sprintf("%s without a controller would be lost. %s", words.Count(result.lost, "pod"), s.Risk.Why)}
		}
		if progress != nil {
			progress(float64(done.Add(1)) / float64(len(candidates)+1))
		}
		return *s, err
	})
	savings := append([]Saving{}, lists.Filter(tried, func(s Saving) bool {
		included := lists.Find(tried, func(other Saving) bool { return other.ID == s.Includes }).Hourly
		// It has to beat what chance alone might give.
		return s.Monthly >= 1 && s.Hourly.Likely > max(included.Likely+(included.Max-included.Likely)/2, f.unchanged.Noise())
	})...)
	slices.SortStableFunc(savings, func(a, b Saving) int { return cmp.Compare(b.Monthly, a.Monthly) })
	return savings, cmp.Or(ctx.Err(), err)
}

type result struct {
	Effect
	// lost counts the pods that nothing would recreate.
	lost     int
	unknowns []string
}

// try plans some savings together. The result is zero if they cannot be made, or might strand a pod.
func (f finder) try(ctx context.Context, savings []Saving) (result, error) {
	after := f.Cluster
	var freed []simulate.Blocker
	for i, s := range savings {
		if s.Document == nil {
			freed = append(freed, s.Blocker)
			continue
		}
		// Each is made as it would be after the larger ones, which may have edited the same field, or done its part.
		if slices.ContainsFunc(savings[:i], func(other Saving) bool { return other.Pool == s.Pool }) {
			s.Idea = lists.Find(f.ideas(after), func(idea plan.Idea) bool { return idea.ID == s.ID })
		}
		if s.Document == nil {
			continue
		}
		next, err := f.planner.Suppose(ctx, after, *s.Document)
		if next == nil {
			return result{}, err
		}
		after = next
	}
	scene := f.Scene(after)
	scene.Freed = freed
	outcomes, err := f.Settle(ctx, scene, nil)
	if err != nil || outcomes.Strands(f.unchanged) {
		return result{}, err
	}
	was, will := f.unchanged.Settled(), outcomes.Settled()
	if will.Unpriced != was.Unpriced {
		return result{}, nil
	}
	saved := func(hourly float64) float64 { return math.Round((was.Hourly.Likely-hourly)*1e4) / 1e4 }
	moved, anyway := outcomes.Likely().Consolidated, f.unchanged.Likely().Consolidated
	return result{lost: max(0, countBare(moved)-countBare(anyway)), unknowns: scene.Unknowns, Effect: Effect{
		Hourly:  plan.Range[float64]{Min: saved(will.Hourly.Max), Likely: saved(will.Hourly.Likely), Max: saved(will.Hourly.Min)},
		Monthly: math.Round(saved(will.Hourly.Likely)*words.HoursAMonth*100) / 100,
		Nodes:   will.Nodes.Likely, PodsMoved: f.OwnMoves(f.unchanged, outcomes), Seconds: int(f.OwnTime(outcomes).Seconds()),
	}}, nil
}

func countBare(pods []*snapshot.Pod) int {
	return len(lists.Filter(pods, func(pod *snapshot.Pod) bool { return pod.Workload() == "" }))
}

// together plans all the savings at once, and marks those that are in the total. Should they do worse than the largest alone,
// it takes only the largest of each pool, and failing that the largest.
func (f finder) together(ctx context.Context, savings []Saving) (Effect, error) {
	onePerPool := lists.Filter(savings, func(s Saving) bool {
		return s.Pool == "" || lists.Find(savings, func(other Saving) bool { return other.Pool == s.Pool }).ID == s.ID
	})
	for _, some := range [][]Saving{savings, onePerPool} {
		if len(some) == 1 {
			break
		}
		total, err := f.try(ctx, some)
		if err != nil {
			return Effect{}, err
		}
		if total.Monthly >= savings[0].Monthly {
			mark(savings, some)
			return total.Effect, nil
		}
	}
	mark(savings, savings[:1])
	return savings[0].Effect, nil
}

func mark(savings, inTotal []Saving) {
	for i, s := range savings {
		savings[i].InTotal = slices.ContainsFunc(inTotal, func(other Saving) bool { return other.ID == s.ID || other.Includes == s.ID })
	}
}
