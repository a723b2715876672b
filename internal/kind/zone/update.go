package zone

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
)

// action is for a replica that the new spec calls for.
func (a *assessment) action(s *step) plan.Action {
	switch {
	case !s.Exists && a.will.part.Stop:
		return plan.Defer
	case !s.Exists, a.will.Workload == "" && s.old == nil: // The pod of that name is on its way out.
		return plan.Create
	case a.will.Workload == "":
		return a.databaseAction(s)
	case !a.outdatedInWorkload(s):
		return plan.Keep
	case s.next.deferred:
		return plan.Defer
	default:
		return plan.Recreate
	}
}

// outdatedInWorkload reports whether a running pod has to be made anew to take the change.
func (a *assessment) outdatedInWorkload(s *step) bool {
	// Where the change that this one undoes has not reached the pod, it is as it should be already.
	pod := a.will.pods[s.Name]
	asWanted := madeFrom(a.cluster, pod, s.next.shape)
	if s.old == nil {
		return !asWanted
	}
	// A workload replaces the pods of its present template, even if admission makes the next ones the same.
	if (!asWanted || madeFrom(a.cluster, pod, s.old.shape)) && !placedAlike(s.old.shape, s.next.shape) {
		return true
	}
	_, tolerated := tree.Without(tree.Of(s.next.shape.Tolerations).Items(), tree.Of(s.old.shape.Tolerations).Items())
	return s.old.nodeName != s.next.nodeName || !tolerated
}

func (a *assessment) databaseAction(s *step) plan.Action {
	part, pending := a.will.part, s.Node == ""
	changed := a.changesPod(s) || a.relabelled(s) && (pending || s.next.component.recreates())
	// StrictInPlace does not spare a Pending pod, and a definition that has pods recreated overrules it.
	strict := part.PodUpdatePolicy == strictInPlace && !pending && !s.next.component.recreates()
	switch held := part.Stop || part.InstanceUpdateStrategy.Type == onDelete || strict; {
	case changed && held:
		return plan.Defer
	case changed, !held && a.stillBehind(s):
		return plan.Recreate
	default:
		return plan.Keep
	}
}

func (c *component) recreates() bool {
	return c.PodUpdatePolicy == alwaysRecreate || c.definition != nil && c.definition.Recreates
}

// changesPod reports whether the change makes a database's pod differ in what cannot be changed in place. Tolerations never do.
func (a *assessment) changesPod(s *step) bool {
	asWanted := madeFrom(a.cluster, a.will.pods[s.Name], s.next.shape)
	if s.old.stray {
		return !asWanted
	}
	return s.old.fixed != s.next.fixed || !placedAlike(s.old.shape, s.next.shape) && !asWanted
}

// stillBehind reports whether an earlier change has not reached a pod, and this one does not undo that.
func (a *assessment) stillBehind(s *step) bool {
	return s.next.component.set.Behind(a.will.pods[s.Name]) && !s.old.stray && placedAlike(s.old.shape, s.next.shape)
}

// relabelled reports whether the operator has to write a label or an annotation to a pod. It never takes one away.
func (a *assessment) relabelled(s *step) bool {
	lacks := func(have, want map[string]string) bool { return !maps.Equal(have, overlay(have, want)) }
	return lacks(a.will.pods[s.Name].Labels, s.next.labels) || lacks(s.old.annotations, s.next.annotations) ||
		s.next.component.FlatInstanceOrdinal && a.will.pods[s.Name].Labels[templateLabel] != s.next.template
}

// limitUpdates applies rollingUpdate.replicas. The early releases update only that many pods; later ones take it for a pace, unless it is 0.
func (a *assessment) limitUpdates() {
	limit := a.will.part.InstanceUpdateStrategy.RollingUpdate.Replicas
	if limit == nil {
		return
	}
	for _, steps := range a.byShard() {
		most := scaled(limit, len(steps))
		for i, s := range a.updateOrder(steps) {
			if s.Action == plan.Recreate && s.Node != "" && (most == 0 || i >= most && a.will.operator.Early()) {
				s.Action = plan.Defer
			}
		}
	}
}

// skipRefused is for a fault that was there before, and so does not block the plan.
func (a *assessment) skipRefused() {
	for _, s := range a.where(func(s *step) bool { return a.will.Workload == "" && s.Action != plan.Keep }) {
		name := cmp.Or(s.next, s.old).component.name
		if slices.ContainsFunc(a.will.components, func(c *component) bool { return c.name == name && c.refused }) {
			s.Action, a.will.deferral = plan.Defer, "KubeBlocks refuses its spec"
		}
	}
}

func scaled(amount *intstr.IntOrString, pods int) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(amount, pods, false) // The operator updates nothing if it cannot read one.
	return n
}

// checkUnknowns says where Berth cannot be sure what the operator does to a database's pods.
func (a *assessment) checkUnknowns() {
	if a.will.Workload != "" {
		return
	}
	names := func(holds func(*step) bool) []plan.PodDetail {
		return lists.Map(a.where(holds), func(s *step) plan.PodDetail {
			return plan.PodDetail{Pod: s.Name, Workload: a.will.String(), Line: s.Name}
		})
	}
	undefined := func(c *component) bool { return c.definition == nil && c.definitionName != "" }
	const remedy = "Grant Berth list and watch on componentdefinitions."

	kept := names(func(s *step) bool { return s.Action == plan.Keep && undefined(s.next.component) && a.relabelled(s) })
	if !a.will.operator.Early() {
		a.findings.ListPods(kept, plan.Warning, "definition-unknown",
			"If the ComponentDefinition has podUpdatePolicy ReCreate, a new label or annotation restarts %s. %s", words.Count(len(kept), "pod"), remedy)
	}
	if slices.ContainsFunc(a.will.components, func(c *component) bool { return undefined(c) && c.count() == 0 }) {
		a.findings.Add(plan.Warning, "definition-unknown", "KubeBlocks refuses 0 replicas unless the ComponentDefinition's replicasLimit allows that. %s", remedy)
	}
	behind := names(func(s *step) bool {
		return s.Action == plan.Recreate && s.old.fixed != s.next.fixed && s.next.component.set.Behind(a.will.pods[s.Name])
	})
	a.findings.ListPods(behind, plan.Info, "may-be-kept", "An earlier change has not reached %s. If this one undoes that, KubeBlocks keeps %s.",
		words.Count(len(behind), "pod"), words.Pick(len(behind), "it", "them"))
	if _, required := a.was.addedAffinity(); len(required) > 0 {
		a.findings.Add(plan.Warning, "impact-unknown", "KubeBlocks %s adds a required node affinity of its own to the component's policy, and not to a "+
			"template's. The places here leave it out. Move it from the operator's dataPlane.affinity into %s.", a.will.operator.Version, Ref(a.will.Subject))
	}
	if a.will.part.EnableInstanceAPI {
		a.findings.Add(plan.Warning, "impact-unknown", "%s has enableInstanceAPI, which gives its pods to a controller that Berth has not been compared with.",
			a.will.Subject)
	}
}
