// Package forecast says where a cluster will settle, with and without a change, at what price and how soon.
package forecast

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Worker is a plan.Kind whose controllers add or remove nodes or pods.
type Worker interface {
	// Work says what they have to do in after. Given the same snapshot twice, it says what they will do anyway.
	Work(before, after *snapshot.Snapshot, now time.Time) simulate.Work
}

// Basis is a cluster as it is.
type Basis struct {
	Cluster *snapshot.Snapshot
	Kinds   []plan.Kind
	Now     time.Time
	// Drains are as simulate.Scene has them.
	Drains []time.Duration
	// Watched are the pools whose waits are sat out, beside those that a change edits.
	Watched []string
	// Unhurried is set if no one waits for the result. It then takes one core, and leaves the others to the pages.
	Unhurried bool
}

// Progress is told, from any goroutine, about how much is done, from 0 to 1.
type Progress func(share float64)

// Part is for a step that takes the work from one share to another. It is nil if p is.
func (p Progress) Part(from, to float64) Progress {
	if p == nil {
		return nil
	}
	return func(share float64) { p(from + share*(to-from)) }
}

// Forecast sets after beside the cluster as it is. Given that itself, it says what is left of all that is under way. progress may be nil.
func (b Basis) Forecast(ctx context.Context, after *snapshot.Snapshot, progress Progress) (plan.Forecast, error) {
	b = b.Watching(after)
	if after != b.Cluster {
		unchanged, changed, err := b.SettleBoth(ctx, b.Scene(after), progress)
		if err != nil {
			return plan.Forecast{}, err
		}
		return b.Compare(unchanged, changed), nil
	}
	same, err := b.Settle(ctx, b.Scene(after), progress)
	if err != nil {
		return plan.Forecast{}, err
	}
	return b.Compare(same, same), nil
}

// Watching adds the pools that after has edited to Watched.
func (b Basis) Watching(after *snapshot.Snapshot) Basis {
	b.Watched = lists.Distinct(slices.Concat(b.Watched, b.edited(after)))
	return b
}

// SettleBoth settles a scene, and beside it, for as long, the cluster as it is. The progress is the scene's, which has more to do.
func (b Basis) SettleBoth(ctx context.Context, scene simulate.Scene, progress Progress) (unchanged, changed Outcomes, err error) {
	settleChanged := sync.OnceValues(func() (Outcomes, error) { return b.Settle(ctx, scene, progress) })
	idle := b.Scene(b.Cluster)
	idle.Explains = scene.Explains
	idle.Lengths = func() []time.Duration {
		changed, err := settleChanged()
		if err != nil {
			return []time.Duration{0}
		}
		return changed.lengths
	}
	var (
		beside  conc.WaitGroup
		idleErr error
	)
	if b.Unhurried {
		_, _ = settleChanged() // It is taken up below.
	}
	beside.Go(func() { unchanged, idleErr = b.Settle(ctx, idle, nil) })
	changed, err = settleChanged()
	beside.Wait()
	return unchanged, changed, cmp.Or(err, idleErr)
}

// edited is empty for a change of something other than pools.
func (b Basis) edited(after *snapshot.Snapshot) []string {
	return lists.Filter(lists.Distinct(append(b.Cluster.PoolNames(), after.PoolNames()...)), func(name string) bool {
		old, next := b.Cluster.Pool(name), after.Pool(name)
		return old != next || b.Cluster.Class(old) != after.Class(next)
	})
}

// Chance is tried in at most so many runs, and in fewer where the nodes and pods of them all would exceed the effort.
// An answer on which pods find a place gets more if those differ, since a rare end may be the one that strands a pod.
const usualRuns, mostRuns, effort = 25, 200, 30_000

func (b Basis) runs(scene simulate.Scene) (usual, most int) {
	affordable := max(1, effort/(1+b.Cluster.Total.Nodes+b.Cluster.Total.Pods+len(b.Cluster.Pending)+scene.NewPods()))
	usual = min(affordable, usualRuns)
	if !scene.Explains || scene.Brief {
		return usual, usual
	}
	return usual, min(affordable, mostRuns)
}

// Scene gathers the work of every kind.
func (b Basis) Scene(after *snapshot.Snapshot) simulate.Scene {
	scene := simulate.Scene{Cluster: after, Now: b.Now, Drains: b.Drains, Watched: b.Watched}
	for _, kind := range b.Kinds {
		if worker, works := kind.(Worker); works {
			scene.Add(worker.Work(b.Cluster, after, b.Now))
		}
	}
	return scene
}

// Outcomes are the ways in which a scene has settled.
type Outcomes struct {
	scene simulate.Scene
	// runs are by rising price. wary is set if they are hopeful, since that made a difference.
	runs []Outcome
	wary *Outcome
	// lengths are the runs', by seed.
	lengths []time.Duration
}

// Outcome is a settlement with its price.
type Outcome struct {
	simulate.Settlement
	plan.Size
	// turnover is the price of the nodes that go and of those that come.
	turnover float64
}

// Likely is the run of the median price.
func (o Outcomes) Likely() Outcome { return o.runs[len(o.runs)/2] }

// Settle runs a scene some times. Every scene gets the same seeds, so that a change of no effect shows none.
func (b Basis) Settle(ctx context.Context, scene simulate.Scene, progress Progress) (Outcomes, error) {
	done := 0
	runs, most := b.runs(scene)
	if progress != nil {
		scene.Progress = func(share float64) { progress(min(1, (float64(done)+share)/float64(runs))) }
	}
	o, settler, prices := Outcomes{scene: scene}, simulate.NewSettler(scene), catalogue.PricesOf(scene.Cluster)
	now := sizeOf(prices, scene.Cluster.Nodes, nil)
	run := func(seed int, hopeful bool) (Outcome, error) {
		s, err := settler.Run(ctx, seed, hopeful)
		size, kept := sizeOf(prices, s.Kept, s.Launched), sizeOf(prices, s.Kept, nil)
		return Outcome{Settlement: s, Size: size, turnover: now.Hourly + size.Hourly - 2*kept.Hourly}, err
	}
	for ; (done < runs || done < most && o.differ()) && !o.still(); done++ {
		outcome, err := run(done, o.wary != nil)
		if err == nil && done == 0 && outcome.Doubted {
			wary := outcome
			outcome, err = run(0, true)
			if wary.Pending != outcome.Pending || wary.Drifted != outcome.Drifted || len(wary.Unplaced) != len(outcome.Unplaced) ||
				wary.Drifted+wary.Pending == 0 && wary.Size != outcome.Size {
				o.wary = &wary
			} else {
				outcome = wary
			}
		}
		if err != nil {
			return Outcomes{}, err
		}
		o.runs, o.lengths = append(o.runs, outcome), append(o.lengths, outcome.Length)
	}
	slices.SortStableFunc(o.runs, func(a, b Outcome) int {
		return cmp.Or(cmp.Compare(a.Size.Unpriced, b.Size.Unpriced), cmp.Compare(a.Hourly, b.Hourly), cmp.Compare(a.Nodes, b.Nodes))
	})
	return o, nil
}

func (o Outcomes) differ() bool {
	first := o.runs[0]
	return slices.ContainsFunc(o.runs, func(run Outcome) bool {
		return run.Size != first.Size || !slices.EqualFunc(run.Unplaced, first.Unplaced, func(a, b simulate.Unplaced) bool { return a.Pod.Owner == b.Pod.Owner })
	})
}

// still reports whether enough runs have moved no node to spare the others.
func (o Outcomes) still() bool {
	const enough = 8
	return len(o.runs) >= enough && !slices.ContainsFunc(o.runs, func(run Outcome) bool { return len(run.Ends) > 0 })
}

// Strands reports whether some run leaves more pods Pending, or more nodes drifted, than any of another scene's.
func (o Outcomes) Strands(other Outcomes) bool {
	return slices.ContainsFunc(o.All(), func(run Outcome) bool {
		return !slices.ContainsFunc(other.All(), func(theirs Outcome) bool { return run.Pending <= theirs.Pending && run.Drifted <= theirs.Drifted })
	})
}

// All has the wary run too, as the last.
func (o Outcomes) All() []Outcome {
	if o.wary == nil {
		return o.runs
	}
	return append(slices.Clip(o.runs), *o.wary)
}

// SizeOf counts and prices a cluster's nodes as a forecast does.
func SizeOf(cluster *snapshot.Snapshot) plan.Size {
	return sizeOf(catalogue.PricesOf(cluster), cluster.Nodes, nil)
}

func sizeOf(prices catalogue.Prices, kept []*snapshot.Node, launched []simulate.Launch) plan.Size {
	size := plan.Size{Nodes: len(kept) + len(launched)}
	for _, sort := range append(lists.Map(kept, sortOfNode), lists.Map(launched, sortOfLaunch)...) {
		hourly, known := prices.Of(sort.InstanceType, sort.Zone, sort.CapacityType)
		size.Hourly += hourly
		if !known {
			size.Unpriced++
		}
	}
	size.Hourly = rounded(size.Hourly)
	return size
}

// LoadOf sums what a cluster's workloads ask for.
func LoadOf(cluster *snapshot.Snapshot) (load plan.Load) {
	replicas := map[*snapshot.Shape]int{}
	for pod := range cluster.AllPods() {
		if !pod.Terminating {
			replicas[pod.Shape]++
		}
	}
	for shape, pods := range replicas {
		if !shape.PerNode() {
			load.Add(shape, pods)
		}
	}
	return load
}

func loadAfter(scene simulate.Scene) plan.Load {
	load := LoadOf(scene.Cluster)
	for _, pod := range scene.Deleted {
		load.Add(pod.Shape, -1)
	}
	for _, rollout := range scene.Rollouts {
		for _, pod := range rollout.Old {
			load.Add(pod.Shape, -1)
		}
		for _, n := range rollout.New {
			load.Add(n.Shape, 1)
		}
	}
	for _, n := range scene.Newcomers {
		load.Add(n.Shape, 1)
		if n.Replaces != nil {
			load.Add(n.Replaces.Shape, -1)
		}
	}
	return load
}
