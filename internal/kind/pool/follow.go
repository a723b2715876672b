package pool

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

const (
	// surpriseWindow is how long after a change an unpredicted drift is laid at its door.
	surpriseWindow = time.Minute
	// markPatience covers the five minutes that Karpenter may take to notice a change of node class.
	markPatience = 10 * time.Minute
	// stallPatience is how long nothing may move, with no cause in sight, before the rollout counts as stalled.
	stallPatience = 10 * time.Minute
	// refusalPatience is the same once Karpenter has found no place for a node's pods. It tries again every 10 seconds.
	refusalPatience = time.Minute
	// readyPatience is how long a moved pod may take to become Ready, and aftercare how long such pods are watched.
	readyPatience = 2 * time.Minute
	aftercare     = 15 * time.Minute
)

// Follow implements plan.Follower.
func (Kind) Follow(r plan.Rollout, predicted plan.Impact, applied time.Time, cluster *snapshot.Snapshot, now time.Time) plan.Rollout {
	r.Watched = len(predicted.Pools) > 0
	// Through a partial view, every node would seem to have gone.
	if len(predicted.Pools) == 0 || cluster.Health.NoKarpenter != "" || len(cluster.Health.Blind) > 0 {
		return r
	}
	f := follower{predicted: predicted, applied: applied, cluster: cluster, now: now, byClaim: map[string]Standing{}, standards: map[string]standard{}}
	for _, impact := range predicted.Pools {
		if pool := cluster.Pool(impact.Name); pool != nil && len(predicted.Nodes)+len(r.Nodes)+cluster.TotalsOf(pool.Name).Drifted > 0 {
			f.standards[pool.Name] = newStandard(pool, pool)
			nodes := cluster.NodesOf(pool.Name)
			for _, s := range Explain(cluster, pool, nodes, Simulate(cluster, pool, lists.Filter(nodes, (*snapshot.Node).Drifted), now), now) {
				if s.Node.Claim != nil {
					f.byClaim[s.Node.Claim.Name] = s
				}
			}
		}
	}
	before := r.Nodes
	if r.State == "" {
		r.Moved, before = applied, f.expected()
	}
	r.Nodes = append(slices.Clone(before), f.surprises(before)...)
	for i := range r.Nodes {
		f.advance(&r.Nodes[i])
		if state := r.Nodes[i].State; i < len(before) && state != before[i].State && (state == plan.Draining || state == plan.Gone) {
			r.Moved = now
		}
	}
	f.sumUp(&r)
	return r
}

type follower struct {
	predicted    plan.Impact
	applied, now time.Time
	cluster      *snapshot.Snapshot
	byClaim      map[string]Standing
	standards    map[string]standard // by pool
}

func (f follower) expected() []plan.NodeProgress {
	var nodes []plan.NodeProgress
	for _, node := range f.predicted.Nodes {
		progress := plan.NodeProgress{Name: node.Name, Claim: node.Claim, Pool: node.Pool, Predicted: plan.WillGo}
		if node.Maybe {
			progress.Predicted = plan.MayGo
		}
		nodes = append(nodes, progress)
	}
	return nodes
}

// superseded reports whether the pool has been edited since, so that its drift is no longer this change's alone.
func (f follower) superseded(name string) bool {
	pool := f.cluster.Pool(name)
	return pool == nil || slices.ContainsFunc(f.predicted.Pools,
		func(p plan.PoolImpact) bool { return p.Name == name && p.Generation < pool.Generation })
}

// surprises lists nodes that Karpenter has marked although the plan did not name them.
func (f follower) surprises(known []plan.NodeProgress) []plan.NodeProgress {
	var found []plan.NodeProgress
	named := sets.New(f.predicted.NodesAlreadyDrifted...).Insert(f.predicted.NodesSpared...)
	for _, node := range known {
		named.Insert(node.Name, node.Claim)
	}
	for claimName, s := range f.byClaim {
		claim, since := s.Node.Claim, s.Node.Claim.DriftedAt.Sub(f.applied.Truncate(time.Second))
		if claim.Drifted == "" || since < 0 || named.HasAny(s.Node.Name, claimName) || f.superseded(s.Node.Pool) {
			continue
		}
		progress := plan.NodeProgress{Name: s.Node.Name, Claim: claimName, Pool: s.Node.Pool, Predicted: plan.WillStay}
		// Karpenter takes minutes to hold all of a pool's nodes against a new image.
		observed := slices.ContainsFunc(f.predicted.Pools, func(p plan.PoolImpact) bool { return p.Name == s.Node.Pool && p.Observed })
		if observed && since < markPatience && claim.Created.Before(f.applied) {
			progress.Predicted = plan.WillGo
		}
		if progress.Predicted == plan.WillGo || !observed && since < surpriseWindow {
			found = append(found, progress)
		}
	}
	slices.SortFunc(found, func(a, b plan.NodeProgress) int { return cmp.Compare(a.Name, b.Name) })
	return found
}

func (f follower) advance(node *plan.NodeProgress) {
	if node.State == plan.Gone || node.State == plan.Kept {
		return
	}
	s, exists := f.byClaim[node.Claim]
	if !exists && f.cluster.Pool(node.Pool) == nil && f.cluster.Node(node.Name) != nil {
		node.State, node.Why = plan.Draining, "Its pool has been deleted."
		return
	}
	if !exists {
		node.State, node.Why = plan.Gone, ""
		return
	}
	claim := s.Node.Claim
	node.Observed, node.Why = cmp.Or(node.Observed, claim.Drifted), s.Why
	if !s.Until.IsZero() {
		node.Why += " Until " + words.UTC(s.Until) + "."
	}
	switch {
	case s.Phase == Draining:
		node.State = plan.Draining
	case claim.Drifted != "" && s.Phase == Blocked:
		node.State = plan.Blocked
	case claim.Drifted != "":
		node.State = plan.Waiting
	case f.standards[s.Node.Pool].drifts(claim):
		node.State, node.Why = plan.Waiting, "Karpenter has not marked it Drifted yet."
	case node.Observed != "" || f.superseded(node.Pool) && !f.byClass(node.Claim):
		node.State, node.Why = plan.Kept, "It is no longer drifted, because of a later change."
	case f.now.Sub(f.applied) > markPatience:
		node.State, node.Why = plan.Kept, "Karpenter did not find it drifted."
	default:
		node.State, node.Why = plan.Waiting, "Karpenter has not marked it Drifted yet."
	}
}

// byClass reports whether a claim was expected to drift from its node class, which the pool's spec says nothing about.
func (f follower) byClass(claim string) bool {
	return slices.ContainsFunc(f.predicted.Nodes, func(n plan.NodeImpact) bool {
		return n.Claim == claim && slices.ContainsFunc(n.Causes, func(c plan.Cause) bool { return c.Object != Ref(n.Pool).String() })
	})
}

func (f follower) sumUp(r *plan.Rollout) {
	var open []plan.NodeProgress
	r.Total, r.Replaced, r.StalledOn = 0, 0, nil
	for _, node := range r.Nodes {
		if node.State == plan.Kept && node.Predicted == plan.MayGo && node.Observed == "" {
			continue // It turned out to be no part of the rollout.
		}
		r.Total++
		if node.State == plan.Gone {
			r.Replaced++
		} else if node.State != plan.Kept {
			open = append(open, node)
		}
	}
	unready, settling := f.unready()
	r.Unready, r.Warming = unready, settling
	if len(open) > 0 {
		r.Finished = time.Time{}
		f.diagnose(r, open)
		return
	}
	r.Finished = cmp.Or(r.Finished, f.now)
	switch {
	case r.Total == 0:
		r.State = plan.NothingToRoll
	case r.Replaced == r.Total:
		r.State = plan.Complete
	default:
		r.State = plan.Stopped
	}
	r.Watched = f.now.Sub(f.applied) <= surpriseWindow || settling && f.now.Sub(r.Finished) <= aftercare
}

// diagnose tells a stall from a wait. Karpenter's DisruptionBlocked events alone cannot: healthy rolls have them too.
func (f follower) diagnose(r *plan.Rollout, open []plan.NodeProgress) {
	var held, blocked int
	for _, node := range open {
		if s := f.byClaim[node.Claim]; node.State == plan.Blocked || s.refused && f.now.Sub(r.Moved) > refusalPatience {
			blocked++
		} else if s.Phase == Held && s.Node.Claim.Drifted != "" {
			held++
		}
	}
	switch {
	case held > 0 && held+blocked == len(open):
		r.State, r.Moved = plan.Held, f.now.Truncate(time.Minute) // coarse, so that a long hold is not stored every second
	case blocked == len(open) || f.now.Sub(r.Moved) > stallPatience:
		r.State = plan.Stalled
		for _, node := range open {
			line := node.Name + ": " + node.Why
			if events := f.byClaim[node.Claim].Events; len(events) > 0 {
				line += plan.KarpenterSays + events[0].Message
			}
			r.StalledOn = append(r.StalledOn, line)
		}
	default:
		r.State = plan.Rolling
	}
}

// unready lists the moved workloads' new pods that are overdue, and reports whether any at all is not Ready.
func (f follower) unready() (overdue []plan.UnreadyPod, settling bool) {
	moved := sets.New[string]()
	for _, workload := range f.predicted.Workloads {
		moved.Insert(workload.Name)
	}
	if moved.Len() == 0 {
		return nil, false
	}
	for pod := range f.cluster.PodsSince(f.applied) {
		if pod.Ready || pod.Terminating || !moved.Has(pod.Workload()) {
			continue
		}
		settling = true
		if f.now.Sub(pod.Created()) < readyPatience {
			continue
		}
		why := "It is on " + pod.Node + " and not Ready."
		if pod.Node == "" {
			why = "It is Pending. " + pod.Unschedulable
		}
		overdue = append(overdue, plan.UnreadyPod{Name: pod.Key(), Why: why})
	}
	return overdue, settling
}
