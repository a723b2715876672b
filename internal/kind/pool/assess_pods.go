package pool

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// pods works out what becomes of the pods on the nodes that go. It returns the nodes launched for those that the change moves.
func (a *assessment) pods() (launched []simulate.Launch) {
	var (
		was      = simulate.Drain(a.before, a.leavingBefore, a.now).Verdicts
		outcome  = simulate.Drain(a.after, a.leavingAfter, a.now)
		will     = outcome.Verdicts
		replaced = sets.New(a.impact.NodesReplaced...)
		maybe    = sets.New(a.impact.NodesMaybeReplaced...)
		drifted  = sets.New(a.impact.NodesAlreadyDrifted...)
		moving   = map[string]int{}
	)
	for _, node := range a.leavingAfter {
		fresh := replaced.Has(node.Name) || maybe.Has(node.Name)
		released := drifted.Has(node.Name) && !node.Leaving() && a.compareWaits(node, was, will)
		for _, pod := range node.Pods {
			if !pod.Reschedulable() {
				continue
			}
			verdict, troubled := will[pod]
			// On a node that was leaving anyway, only what this change makes worse is its doing.
			old, had := was[pod]
			if troubled && (!had || verdict.Stranded && !old.Stranded || verdict.Evicted && (!old.Evicted || released || fresh)) {
				a.troubled(pod, node, verdict, maybe.Has(node.Name))
			}
			switch {
			case !fresh, !pod.Moves():
			case pod.Workload() != "":
				moving[pod.Workload()]++
			default:
				a.lost(pod, node)
			}
		}
	}
	a.workloads(moving)
	a.reportPods()
	going := slices.Concat(a.impact.NodesReplaced, a.impact.NodesMaybeReplaced, a.impact.NodesReleased)
	a.reportLocalData(going)
	a.reportRejected(will)
	a.reportNominations(going)
	for _, launch := range outcome.Launched {
		launch.Pods = lists.Filter(launch.Pods, func(pod *snapshot.Pod) bool { return replaced.Has(pod.Node) || maybe.Has(pod.Node) })
		launched = append(launched, launch)
	}
	return launched
}

// compareWaits notes a node that was drifted already, if the change lets it go or holds it back. It reports the former.
func (a *assessment) compareWaits(node *snapshot.Node, was, will map[*snapshot.Pod]simulate.Verdict) (released bool) {
	strands := func(verdicts map[*snapshot.Pod]simulate.Verdict) bool {
		return slices.ContainsFunc(node.Pods, func(pod *snapshot.Pod) bool { return verdicts[pod].Stranded && !verdicts[pod].Evicted })
	}
	switch held := a.zeroBudget[node.Pool]; {
	case (held.before || strands(was)) && !held.after && !strands(will):
		a.impact.NodesReleased = append(a.impact.NodesReleased, node.Name)
		return true
	case !held.before && held.after:
		a.impact.NodesHeld = append(a.impact.NodesHeld, node.Name)
	}
	return false
}

func (a *assessment) troubled(pod *snapshot.Pod, node *snapshot.Node, verdict simulate.Verdict, mayStay bool) {
	impact := plan.PodImpact{Name: pod.Key(), Workload: pod.Workload(), Node: node.Name, Reason: verdict.Reason}
	if verdict.Evicted {
		impact.When, impact.Consequence = a.eviction(pod, node)
	} else {
		impact.Consequence, impact.NodeExpires = stalls(node), node.Claim.Expires
	}
	switch {
	case !verdict.Stranded:
		impact.Fate, impact.Consequence = plan.Unknown, "If there is no place: "+impact.Consequence
	case mayStay:
		impact.Fate, impact.Consequence = plan.Unknown, "If its node is replaced: "+impact.Consequence
	default:
		impact.Fate = plan.Stranded
	}
	impact.Consequence = words.Sentence(impact.Consequence)
	if impact.Fate == plan.Stranded {
		a.impact.PodsStranded = append(a.impact.PodsStranded, impact.Name)
	} else {
		a.impact.PodsUnknown = append(a.impact.PodsUnknown, impact.Name)
	}
	if impact.Evicted() {
		a.impact.PodsPending = append(a.impact.PodsPending, impact.Name)
	}
	a.impact.Pods = append(a.impact.Pods, impact)
}

// eviction says when a pod is taken off a node that goes although the pod has no place, and why it is.
func (a *assessment) eviction(pod *snapshot.Pod, node *snapshot.Node) (when, consequence string) {
	when, how := "when its node is drained", "evicted"
	if node.Claim != nil && node.Claim.GracePeriod != nil && simulate.Overruled(a.after, pod, a.now) {
		when = "at most " + words.Duration(*node.Claim.GracePeriod) + " after its node's drain begins"
		how = "deleted " + when + ","
	}
	cause := "Karpenter reserves no room for pods protected by a PDB or do-not-disrupt, and terminationGracePeriod overrides that protection"
	switch pool := a.after.Pool(node.Pool); {
	case pool == nil:
		cause = "its node is drained anyway"
	case pool.Static():
		cause = "a static pool replaces its nodes without checking that their pods fit"
	case a.after.PinningClaim(pod) != "":
		cause = "Karpenter removes the node and its data anyway"
	}
	return when, cause + ", so the pod is " + how + " and stays Pending"
}

func stalls(node *snapshot.Node) string {
	text := "the rollout stalls on its node and the pod keeps running; it becomes Pending if it restarts"
	if !node.Claim.Expires.IsZero() {
		text += " or the node expires"
	}
	return text
}

func (a *assessment) lost(pod *snapshot.Pod, node *snapshot.Node) {
	a.impact.PodsLost = append(a.impact.PodsLost, pod.Key())
	a.impact.Pods = append(a.impact.Pods, plan.PodImpact{
		Name: pod.Key(), Node: node.Name, Fate: plan.Lost,
		Reason:      "It has no controller.",
		Consequence: "When its node is drained, nothing recreates it.",
	})
}

func (a *assessment) workloads(moving map[string]int) {
	if len(moving) == 0 {
		return
	}
	running := a.after.OnNodes()
	for _, name := range slices.Sorted(maps.Keys(moving)) {
		a.impact.Workloads = append(a.impact.Workloads, plan.WorkloadImpact{Name: name, Moving: moving[name], Pods: running[snapshot.ParseWorkloadRef(name)]})
	}
}

func (a *assessment) reportPods() {
	fates := lists.GroupBy(a.impact.Pods, func(p plan.PodImpact) plan.Fate { return p.Fate })
	if pods := fates[plan.Stranded]; len(pods) > 0 {
		finding := a.findings.Add(plan.Warning, "pods-stranded", "%s will have nowhere to run: %s.", words.Count(len(pods), "pod"), plan.NamePods(pods))
		evicted := lists.Filter(a.impact.Pods, plan.PodImpact.Evicted)
		if len(evicted) < len(pods) {
			finding.Message += " The rollout stalls on " + words.Pick(len(pods), "its node. First change its", "their nodes. First change their") +
				" selectors or tolerations, or widen a pool's requirements or limits."
		}
		if len(evicted) > 0 {
			finding.Message += " The rollout does not wait for " + words.Pick(len(evicted), "this one, which stays", "these, which stay") + " Pending:"
			finding.SetPods(lists.Map(evicted, func(p plan.PodImpact) plan.PodDetail {
				return plan.PodDetail{Pod: p.Name, Workload: p.Workload, Cause: "each goes " + p.When, Line: p.Name + " goes " + p.When}
			}))
		}
	}
	if pods := fates[plan.Unknown]; len(pods) > 0 {
		a.findings.Add(plan.Warning, "placement-unknown", "Berth cannot tell whether %s will find a place: %s.",
			words.Count(len(pods), "pod"), plan.NamePods(pods))
	}
	if pods := fates[plan.Lost]; len(pods) > 0 {
		a.findings.Add(plan.Warning, "pods-lost", "%s without a controller will be lost: %s.",
			words.Count(len(pods), "pod"), plan.NamePods(pods))
	}
}

// reportRejected is for a node whose replacement Karpenter asks for in vain. It tries that one first each time.
func (a *assessment) reportRejected(verdicts map[*snapshot.Pod]simulate.Verdict) {
	stuck := sets.New[string]()
	for pod, verdict := range verdicts {
		if node := a.after.Node(pod.Node); verdict.Rejected && !a.zeroBudget[node.Pool].after {
			stuck.Insert(node.Name + " of " + node.Pool + ": " + verdict.Reason)
		}
	}
	if stuck.Len() > 0 && len(a.impact.Nodes)+len(a.impact.NodesReleased) > 0 {
		a.findings.Add(plan.Warning, "rolls-starve",
			"Karpenter will keep retrying to replace a node whose replacement cannot be launched. "+
				"Nodes that drift later wait behind it, in every pool. Fix that first.").Details = sets.List(stuck)
	}
}
