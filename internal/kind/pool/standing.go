package pool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/simulate/budget"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Standing answers "why is this node still here?".
type Standing struct {
	Node  *snapshot.Node
	Phase Phase
	// Why is a sentence. If Until is set, it is the time that the sentence speaks of.
	Why    string
	Until  time.Time
	Events []*snapshot.Event
	// refused is set if Karpenter has said, since the node drifted, that its pods would not schedule.
	refused bool
}

// Phase is where a node stands with Karpenter.
type Phase string

// The phases.
const (
	Launching Phase = "launching"
	InUse     Phase = "in use"
	Waiting   Phase = "waiting" // for its turn, or for something that clears by itself
	Held      Phase = "held"    // by a zero budget
	Blocked   Phase = "blocked" // until someone acts
	Draining  Phase = "draining"
)

// PodName is a pod in any snapshot.
type PodName struct{ Namespace, Name string }

// Simulated is the part of a pool's Standings that is costly on a large cluster, and may be of a recent snapshot.
type Simulated struct {
	// stuck has the pods of drifted nodes that may have nowhere to go, and keeps says why consolidation leaves each node.
	stuck map[PodName]simulate.Verdict
	keeps map[string]string
}

// Simulate is for some nodes of a pool.
func Simulate(cluster *snapshot.Snapshot, pool *snapshot.Pool, nodes []*snapshot.Node, now time.Time) (s Simulated) {
	if pool.Static() {
		return s
	}
	if slices.ContainsFunc(nodes, (*snapshot.Node).Drifted) {
		s.stuck = stuckPods(cluster)
	}
	disruption, current := pool.Spec.Disruption, slices.DeleteFunc(slices.Clone(nodes), (*snapshot.Node).Drifted)
	if len(current) > 0 && disruption.ConsolidateAfter.Duration != nil && disruption.ConsolidationPolicy != karpv1.ConsolidationPolicyWhenEmpty {
		s.keeps = simulate.Keeps(cluster, current, now)
	}
	return s
}

func stuckPods(cluster *snapshot.Snapshot) map[PodName]simulate.Verdict {
	stuck := map[PodName]simulate.Verdict{}
	for pod, verdict := range simulate.Drain(cluster, lists.Filter(cluster.Nodes, (*snapshot.Node).Drifted), cluster.Health.Since).Verdicts {
		if !verdict.Evicted {
			stuck[PodName{pod.Namespace, pod.Name}] = verdict
		}
	}
	return stuck
}

// Standings explains each node of a pool.
func Standings(cluster *snapshot.Snapshot, pool *snapshot.Pool, now time.Time) []Standing {
	nodes := cluster.NodesOf(pool.Name)
	return Explain(cluster, pool, nodes, Simulate(cluster, pool, nodes, now), now)
}

// Explain is Standings for some of the nodes.
func Explain(cluster *snapshot.Snapshot, pool *snapshot.Pool, nodes []*snapshot.Node, simulated Simulated, now time.Time) []Standing {
	e := explainer{cluster: cluster, pool: pool, now: now, waits: map[karpv1.DisruptionReason]Standing{}, Simulated: simulated}
	e.pacer = newPacer(pool, cluster.NodesOf(pool.Name))
	for _, reason := range budget.Reasons {
		wait := Standing{Phase: Waiting}
		wait.Why, wait.Until = e.pacer.wait(reason, now)
		if e.pacer.at(reason, now) == 0 {
			wait.Phase = Held
		}
		e.waits[reason] = wait
	}
	return lists.Map(nodes, e.standing)
}

// Calendar returns the allowance for each reason over CalendarSpan.
func Calendar(cluster *snapshot.Snapshot, pool *snapshot.Pool, now time.Time) []plan.BudgetLine {
	pacer := newPacer(pool, cluster.NodesOf(pool.Name))
	from, to := CalendarSpan(now)
	return lists.Map(budget.Reasons, func(reason karpv1.DisruptionReason) plan.BudgetLine {
		return plan.BudgetLine{Reason: string(reason), After: pacer.spans(reason, from, to)}
	})
}

type explainer struct {
	cluster *snapshot.Snapshot
	pool    *snapshot.Pool
	now     time.Time
	pacer   pacer
	waits   map[karpv1.DisruptionReason]Standing // Why is empty if the budget has room
	Simulated
}

func (e explainer) standing(node *snapshot.Node) Standing {
	s := e.explain(node)
	s.Node, s.Why, s.Events = node, words.Sentence(s.Why), CurrentEvents(e.cluster, node, e.now)
	return s
}

func (e explainer) explain(node *snapshot.Node) Standing {
	switch {
	case node.Claim == nil:
		return Standing{Phase: InUse, Why: "it has no NodeClaim, so Karpenter does not manage it"}
	case node.Deleting:
		if found := blockers(e.cluster, node, e.now); len(found) > 0 {
			return Standing{Phase: Draining, Why: "it is being drained, but " + found[0].text}
		}
		return Standing{Phase: Draining, Why: "it is being drained"}
	case node.Leaving():
		return Standing{Phase: Draining, Why: "it is waiting for its replacement to be Ready"}
	case node.Launching || !node.Claim.Initialized:
		return Standing{Phase: Launching, Why: "it is starting"}
	case node.Claim.Drifted != "":
		return e.drifted(node)
	default:
		return e.current(node)
	}
}

func (e explainer) drifted(node *snapshot.Node) Standing {
	stranded, unsure := e.unplaced(node)
	found := slices.DeleteFunc(blockers(e.cluster, node, e.now), func(b blocker) bool { return b.yields })
	wait := e.waits[karpv1.DisruptionReasonDrifted]
	limit, limited := e.pool.Spec.Limits[snapshot.Nodes]
	switch lasting := slices.IndexFunc(found, func(b blocker) bool { return b.lasting }); {
	case wait.Phase == Held:
		return wait
	case lasting >= 0:
		return Standing{Phase: Blocked, Why: found[lasting].text}
	case stranded != "":
		return Standing{Phase: Blocked, Why: stranded}
	case e.pool.Static() && limited && limit.Value() <= *e.pool.Spec.Replicas:
		return Standing{Phase: Blocked, Why: "the pool's limit on nodes leaves no room for a replacement"}
	case len(found) > 0:
		return Standing{Phase: Waiting, Why: found[0].text}
	case wait.Why != "":
		return wait
	case slices.ContainsFunc(e.cluster.EventsOf(node), func(event *snapshot.Event) bool {
		return strings.Contains(event.Message, "Not all pods would schedule") && !event.Time.Before(node.Claim.DriftedAt)
	}):
		return Standing{Phase: Waiting, Why: "when Karpenter last tried, it found no place for some of its pods", refused: true}
	case slices.ContainsFunc(e.cluster.EventsOf(node), func(event *snapshot.Event) bool {
		return strings.Contains(event.Message, "nominated for a pending pod") && !event.Time.Before(node.Claim.DriftedAt)
	}):
		return Standing{Phase: Waiting, Why: "Karpenter last reported that the node is nominated for a Pending pod"}
	default:
		return Standing{Phase: Waiting, Why: cmp.Or(unsure, "it is waiting for its turn to be replaced")}
	}
}

// unplaced speaks of the node's pods that have no place to go, and of those that may have none.
func (e explainer) unplaced(node *snapshot.Node) (stranded, unsure string) {
	var names []string
	var reason string
	for _, pod := range node.Pods {
		switch verdict, troubled := e.stuck[PodName{pod.Namespace, pod.Name}]; {
		case verdict.Stranded:
			names, reason = append(names, pod.Key()), cmp.Or(reason, verdict.Reason)
		case troubled && unsure == "":
			unsure = "pod " + pod.Key() + " may have nowhere to go. " + verdict.Reason
		}
	}
	if len(names) > 0 {
		stranded = fmt.Sprintf("%s %s %s nowhere to go. %s", words.Pick(len(names), "pod", "pods"),
			strings.Join(names, ", "), words.Pick(len(names), "has", "have"), reason)
	}
	return stranded, unsure
}

// current explains a node that is not drifted, which only consolidation or expiry will remove.
func (e explainer) current(node *snapshot.Node) Standing {
	disruption, reason := e.pool.Spec.Disruption, karpv1.DisruptionReasonUnderutilized
	if !slices.ContainsFunc(node.Pods, (*snapshot.Pod).Reschedulable) {
		reason = karpv1.DisruptionReasonEmpty
	}
	switch {
	case e.pool.Static():
		return Standing{Phase: InUse, Why: "nodes of a static pool are not consolidated"}
	case disruption.ConsolidateAfter.Duration == nil:
		return Standing{Phase: InUse, Why: "consolidation is off: consolidateAfter is Never"}
	case reason != karpv1.DisruptionReasonEmpty && disruption.ConsolidationPolicy == karpv1.ConsolidationPolicyWhenEmpty:
		return Standing{Phase: InUse, Why: "this pool removes only empty nodes"}
	}
	if found := blockers(e.cluster, node, e.now); len(found) > 0 {
		return Standing{Phase: InUse, Why: "it cannot be consolidated: " + found[0].text}
	}
	earliest := node.Claim.QuietSince.Add(*disruption.ConsolidateAfter.Duration)
	if earliest.After(e.now) {
		return e.settling(reason, earliest)
	}
	switch wait := e.waits[reason]; {
	case wait.Why != "":
		return wait
	case reason == karpv1.DisruptionReasonEmpty:
		return Standing{Phase: Waiting, Why: "it is empty and will be removed soon"}
	default:
		return Standing{Phase: InUse, Why: cmp.Or(e.keeps[node.Name], "Karpenter will consolidate it when its pods can run more cheaply elsewhere")}
	}
}

// settling explains a node whose consolidateAfter ends at a time to come. That is when it may go only if the budgets are open then.
func (e explainer) settling(reason karpv1.DisruptionReason, earliest time.Time) Standing {
	if e.pacer.at(reason, earliest) == 0 {
		held := e.waits[reason]
		if held.Phase != Held {
			held = Standing{Phase: Held, Why: fmt.Sprintf("the budget for %s nodes will be zero when consolidateAfter has passed", reason)}
		}
		held.Until = e.pacer.nextWindow(reason, earliest)
		return held
	}
	if reason == karpv1.DisruptionReasonEmpty {
		return Standing{Phase: Waiting, Why: "it is empty, but consolidateAfter has not passed yet", Until: earliest}
	}
	return Standing{Phase: InUse, Why: "its pods changed recently, so consolidateAfter has not passed yet", Until: earliest}
}
