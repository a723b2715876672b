package zone

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// madeFrom reports whether a pod is placed as a template says.
func madeFrom(cluster *snapshot.Snapshot, pod *snapshot.Pod, template *snapshot.Shape) bool {
	admitted, _ := cluster.Admit(template)
	own := *pod.Shape
	own.Spread = lists.Map(own.Spread, func(spread corev1.TopologySpreadConstraint) corev1.TopologySpreadConstraint {
		spread.LabelSelector = asWritten(spread.LabelSelector, spread.MatchLabelKeys)
		return spread
	})
	own.Affinity = own.Affinity.DeepCopy()
	if affinity := own.Affinity; affinity != nil {
		if anti := affinity.PodAntiAffinity; anti != nil {
			for i, term := range anti.RequiredDuringSchedulingIgnoredDuringExecution {
				anti.RequiredDuringSchedulingIgnoredDuringExecution[i].LabelSelector = asWritten(term.LabelSelector, term.MatchLabelKeys)
			}
			for i, weighted := range anti.PreferredDuringSchedulingIgnoredDuringExecution {
				term := weighted.PodAffinityTerm
				anti.PreferredDuringSchedulingIgnoredDuringExecution[i].PodAffinityTerm.LabelSelector = asWritten(term.LabelSelector, term.MatchLabelKeys)
			}
		}
	}
	return placedAlike(&own, admitted)
}

// asWritten takes matchLabelKeys out of a selector: the API server writes them into a pod's, and not into a template's.
func asWritten(selector *metav1.LabelSelector, keys []string) *metav1.LabelSelector {
	selector = selector.DeepCopy()
	if selector != nil {
		selector.MatchExpressions = slices.DeleteFunc(selector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool {
			return slices.Contains(keys, e.Key)
		})
	}
	return selector
}

func (a *assessment) doing(action plan.Action) []*step {
	return a.where(func(s *step) bool { return s.Action == action })
}

// joinKept gives a Deployment's new pods the revision of those that it keeps, since a spread counts by revision.
func (a *assessment) joinKept() {
	const revision = appsv1.DefaultDeploymentUniqueLabelKey
	if kept := a.doing(plan.Keep); a.will.peers.rolls && len(kept) > 0 {
		kept[0].next.shape.Labels[revision] = a.will.pods[kept[0].Name].Labels[revision] // All members share the shape.
	}
}

// rolling reports whether a Deployment replaces pods.
func (a *assessment) rolling() bool {
	return a.will.peers.rolls && len(a.doing(plan.Recreate))+len(a.doing(plan.Wait)) > 0
}

// roll describes how a Deployment gets to its new pods, of which like is one.
func (a *assessment) roll(like simulate.Newcomer) simulate.Roll {
	kept := len(a.doing(plan.Keep))
	roll := simulate.Roll{Floor: len(a.will.members) - a.will.maxUnavailable - kept}
	for _, s := range a.where(func(s *step) bool { return s.Exists && s.Action != plan.Keep }) {
		roll.Old = append(roll.Old, a.will.pods[s.Name])
	}
	if len(a.was.members) > 0 && kept == 0 {
		old, _ := a.cluster.Admit(a.was.members[0].shape)
		interim := *old
		// With the running pods' labels, it counts as one of their revision.
		interim.Labels = roll.Old[0].Labels
		roll.Interim = slices.Repeat([]simulate.Newcomer{{Shape: &interim, VolumeClaims: like.VolumeClaims}}, len(a.doing(plan.Create)))
	}
	return roll
}

// strandedMessage says what comes of that many new pods having no place.
func (a *assessment) strandedMessage(stranded int) string {
	pods := words.Count(stranded, "pod")
	switch {
	case !a.will.peers.rolls && len(a.doing(plan.Wait)) > 0:
		return pods + " cannot be scheduled."
	case !a.rolling() || stranded <= a.will.maxUnavailable:
		return pods + " will stay Pending."
	}
	message := fmt.Sprintf("%s cannot be scheduled. The rollout ends old pods only as new ones start, so it stalls with %d Pending, "+
		"and the old pods keep running.", pods, min(stranded, a.will.maxSurge+a.will.maxUnavailable))
	if len(a.will.members) > len(a.was.members) {
		message += fmt.Sprintf(" The Deployment first scales to %d with the old spec, and those pods take places too.", len(a.will.members))
	}
	return message
}

// checkStuck reports the pods that an OrderedReady StatefulSet waits for. It does so even if their spec is the cause, and is being undone.
func (a *assessment) checkStuck() {
	if a.will.Workload == "" {
		a.checkUnready()
		return
	}
	stuck := a.where(func(s *step) bool { return s.Action == plan.Recreate && a.will.waitsFor(a.will.pods[s.Name]) })
	if len(stuck) == 0 {
		return
	}
	var names, steps []string
	for _, s := range stuck {
		names, steps = append(names, s.Name), append(steps, fmt.Sprintf("After applying, run: kubectl delete pod -n %s %s", a.will.Namespace, s.Name))
	}
	a.findings.Add(plan.Warning, "rollout-stuck", "%s %s not Ready, and until then the StatefulSet replaces no pod, not even to undo a change. "+
		"If that does not resolve, delete %[1]s by hand after applying.", words.And(names), words.Pick(len(names), "is", "are")).Steps = steps
}

// checkUnready reports a database's pods that have a node and are not Ready. That may pass, so the plan counts on it.
func (a *assessment) checkUnready() {
	var names []string
	for _, steps := range a.byShard() {
		if slices.ContainsFunc(steps, func(s *step) bool { return s.Action == plan.Recreate && s.Node != "" }) {
			names = append(names, lists.Pick(steps, func(s *step) (string, bool) { return s.Name, s.Node != "" && !a.will.pods[s.Name].Ready })...)
		}
	}
	if len(names) > 0 {
		a.findings.Add(plan.Warning, "rollout-stuck", "%s %s not Ready, and until then KubeBlocks replaces no running pod, not even to undo a change. "+
			"If that does not resolve, delete %[1]s by hand after applying.", words.And(names), words.Pick(len(names), "is", "are"))
	}
}

// waitsFor reports whether a pod keeps its controller from replacing any.
func (g group) waitsFor(pod *snapshot.Pod) bool { return g.ordered && !pod.Ready && !pod.Terminating }
