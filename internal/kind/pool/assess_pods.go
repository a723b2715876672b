package pool

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// pods works out what becomes of the pods on the nodes that go.
func (a *assessment) pods() {
	var (
		was      = simulate.Drain(a.before, a.leavingBefore)
		will     = simulate.Drain(a.after, a.leavingAfter)
		replaced = sets.New(a.impact.NodesReplaced...)
		maybe    = sets.New(a.impact.NodesMaybeReplaced...)
		drifted  = sets.New(a.impact.NodesAlreadyDrifted...)
		moving   = map[string]int{}
	)
	for _, node := range a.leavingAfter {
		fresh := replaced.Has(node.Name) || maybe.Has(node.Name)
		if drifted.Has(node.Name) && !node.Leaving() {
			a.compareWaits(node, was, will)
		}
		for _, pod := range node.Pods {
			if !pod.Moves() {
				continue
			}
			verdict, troubled := will[pod]
			// On a node that was leaving anyway, only what this change makes worse is its doing.
			if old, had := was[pod]; troubled && (!had || verdict.Stranded && !old.Stranded) {
				a.troubled(pod, node, verdict, maybe.Has(node.Name))
			}
			switch {
			case !fresh:
			case pod.Workload() != "":
				moving[pod.Workload()]++
			default:
				a.lost(pod, node)
			}
		}
	}
	a.workloads(moving)
	a.reportPods()
}

// compareWaits notes a node that was drifted already, if the change lets it go or holds it back.
func (a *assessment) compareWaits(node *snapshot.Node, was, will map[*snapshot.Pod]simulate.Verdict) {
	strands := func(verdicts map[*snapshot.Pod]simulate.Verdict) bool {
		return slices.ContainsFunc(node.Pods, func(pod *snapshot.Pod) bool { return verdicts[pod].Stranded })
	}
	switch held := a.zeroBudget[node.Pool]; {
	case (held.before || strands(was)) && !held.after && !strands(will):
		a.impact.NodesReleased = append(a.impact.NodesReleased, node.Name)
	case !held.before && held.after:
		a.impact.NodesHeld = append(a.impact.NodesHeld, node.Name)
	}
}

func (a *assessment) troubled(pod *snapshot.Pod, node *snapshot.Node, verdict simulate.Verdict, mayStay bool) {
	impact := plan.PodImpact{Name: pod.Key(), Workload: pod.Workload(), Node: node.Name, Reason: verdict.Reason, Consequence: a.consequence(node)}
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
	a.impact.Pods = append(a.impact.Pods, impact)
}

func (a *assessment) consequence(node *snapshot.Node) string {
	if pool := a.after.Pool(node.Pool); pool == nil {
		return "its node is drained all the same, so the pod is evicted and stays Pending"
	} else if pool.Static() {
		return "a static pool replaces its nodes without checking, so the pod is evicted and stays Pending"
	}
	text := "the roll stalls on its node and the pod keeps running; it is Pending once it restarts"
	if expires := node.Claim.Expires; !expires.IsZero() {
		text += " or the node expires, on " + words.UTC(expires)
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
	if pods := a.impact.PodsStranded; len(pods) > 0 {
		a.findings.Add(plan.Warning, "pods-stranded",
			"%s will have nowhere to run: %s. Allow what is missing in this or another pool, or change the workload first.",
			words.Count(len(pods), "pod"), words.And(pods))
	}
	if pods := a.impact.PodsUnknown; len(pods) > 0 {
		a.findings.Add(plan.Warning, "placement-unknown", "Berth cannot tell whether %s will find a place: %s.",
			words.Count(len(pods), "pod"), words.And(pods))
	}
	if pods := a.impact.PodsLost; len(pods) > 0 {
		a.findings.Add(plan.Warning, "pods-lost", "%s without a controller will be lost: %s.",
			words.Count(len(pods), "pod"), words.And(pods))
	}
}
