package pool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/simulate/budget"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
	"github.com/berth-dev/berth/internal/words"
)

// check reports on the pool as it will be, and on what the change means apart from drift.
func (a *assessment) check(c poolChange) {
	var old plan.Findings
	if !c.created {
		old = Check(a.before, c.old, a.now)
	}
	a.findings = append(a.findings, Check(a.after, c.next, a.now).Since(old)...)
	a.checkBuiltIn(c)
	a.checkNewNodes(c)
	a.checkLimits(c)
	a.checkArchitectures(c)
	a.checkSpelling(c)
	a.checkExpiries(c)
	a.checkConsolidation(c)
}

// checkBuiltIn is for the pools and the class that EKS Auto Mode makes. The API server accepts an edit of them.
func (a *assessment) checkBuiltIn(c poolChange) {
	if c.created || c.old.ClassRef().Group != provider.AutoMode.Group {
		return
	}
	const message = "EKS Auto Mode owns %s. AWS does not support editing it, and may restore it. Create a %s of your own instead."
	if len(c.changes) > 0 && (c.next.Name == "system" || c.next.Name == "general-purpose") {
		a.findings.Add(plan.Warning, "built-in", message, "the pool "+c.next.Name, "pool")
	}
	old, next := a.before.Class(c.next), a.after.Class(c.next)
	if old != nil && next != nil && old.Body != next.Body && next.Ref.Name == "default" {
		said := fmt.Sprintf(message, next.Key(), "class")
		if !slices.Contains(a.findings.About(""), said) {
			a.findings.Add(plan.Warning, "built-in", "%s", said)
		}
	}
}

func (a *assessment) checkLimits(c poolChange) {
	was := snapshot.ResourcesOf(corev1.ResourceList(c.old.Spec.Limits))
	will := snapshot.ResourcesOf(corev1.ResourceList(c.next.Spec.Limits))
	used := a.after.TotalsOf(c.next.Name).Capacity
	for _, name := range slices.Sorted(maps.Keys(will)) {
		if old, had := was[name]; (c.created || !had || old != will[name]) && will[name] >= max(used[name], 1) {
			a.findings.Add(plan.Info, "limit", "The limit of pool %s becomes %s. It uses %s now.", c.next.Name,
				snapshot.Quantity(name, will[name]), snapshot.Quantity(name, used[name]))
		}
	}
}

func (a *assessment) checkArchitectures(c poolChange) {
	allows := func(pool *snapshot.Pool, arch string) bool {
		return simulate.Requirements(pool).Get(corev1.LabelArchStable).Has(arch)
	}
	for _, arch := range Architectures {
		had := allows(c.old, arch)
		if c.created {
			had = len(a.before.Pools) == 0 ||
				slices.ContainsFunc(a.before.Pools, func(p *snapshot.Pool) bool { return allows(p, arch) })
		}
		if had || !allows(c.next, arch) {
			continue
		}
		finding := a.findings.Add(plan.Warning, "new-architecture", "%s may now launch %s nodes, where an image built without %[2]s crashes.",
			c.next.Name, arch)
		finding.Setting, finding.Details = string(RequirementSetting(corev1.LabelArchStable)), a.untried(c.next, arch)
		if len(finding.Details) > 0 {
			finding.Message += " These workloads could land there and are not seen running on it; check their images, or pin them:"
		}
	}
}

// untried lists the workloads that a pool could put on an architecture on which none of their pods runs.
func (a *assessment) untried(pool *snapshot.Pool, arch string) []string {
	admits := simulate.Admits(a.after, pool, map[string]string{corev1.LabelArchStable: arch})
	candidates, proven := sets.New[string](), sets.New[string]()
	for _, node := range a.after.Nodes {
		for _, pod := range node.Pods {
			if name := cmp.Or(pod.Workload(), pod.Key()); node.Labels[corev1.LabelArchStable] == arch && pod.Ready {
				proven.Insert(name)
			} else if pod.Owner.Kind != "Node" && admits(pod) {
				candidates.Insert(name)
			}
		}
	}
	return sets.List(candidates.Difference(proven))
}

// checkSpelling points out the new values of requirements that no instance type or zone has.
func (a *assessment) checkSpelling(c poolChange) {
	cloud, types := provider.Of(c.next.ClassRef()), catalogue.Of(a.after, c.next)
	was, will := simulate.Requirements(c.old), simulate.Requirements(c.next)
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelInstanceTypeStable, cloud.FamilyKey, cloud.SizeKey} {
		if will.Get(key).Operator() != corev1.NodeSelectorOpIn {
			continue
		}
		known := sets.New(map[string][]string{corev1.LabelTopologyZone: types.Zones(), cloud.FamilyKey: cloud.Families, cloud.SizeKey: cloud.Sizes}[key]...)
		for _, t := range types.Types {
			known.Insert(t.Labels[key]...)
		}
		unseen := sets.New(will[key].Values()...).Difference(known)
		if !c.created {
			unseen.Delete(was.Get(key).Values()...)
		}
		for _, value := range sets.List(unseen) {
			a.reportValue(key, value, sets.List(known), types.Origin)
		}
	}
}

func (a *assessment) reportValue(key, value string, known []string, origin catalogue.Origin) {
	add := func(severity plan.Severity, code, format string, args ...any) {
		a.findings.Add(severity, code, format, args...).Setting = string(RequirementSetting(key))
	}
	switch respelt := lists.Find(known, func(k string) bool { return strings.EqualFold(k, value) }); {
	case respelt != "":
		add(plan.Warning, "unknown-value", "No node has %s=%s, and case matters. Did you mean %s?", key, value, respelt)
	case len(known) == 0:
	case key == corev1.LabelTopologyZone:
		add(plan.Info, "unseen-zone", "Berth has seen no node or subnet in %s, only in %s. Check the spelling.", value, words.And(known))
	case origin.Complete():
		add(plan.Warning, "unknown-value", "No instance type in %s has %s=%s. Check the spelling.", origin, key, value)
	case origin.Source == catalogue.BuiltIn:
		add(plan.Info, "unknown-value", "No instance type in %s has %s=%s. Check the spelling; it may also be newer than the table.", origin, key, value)
	}
}

// checkExpiries lists the nodes that will go during a period that the change was meant to protect.
func (a *assessment) checkExpiries(c poolChange) {
	protective := slices.DeleteFunc(slices.Clone(c.next.Spec.Disruption.Budgets), func(b karpv1.Budget) bool {
		existed := slices.ContainsFunc(c.old.Spec.Disruption.Budgets, func(old karpv1.Budget) bool { return tree.Of(old) == tree.Of(b) })
		return existed || b.Schedule == nil || !budget.Zero(b) || !budget.Covers(b, karpv1.DisruptionReasonDrifted)
	})
	expiring := expiries(c.nodes, func(t time.Time) bool {
		return t.After(a.now) && t.Sub(a.now) <= freezeHorizon && budget.At(protective, 1, karpv1.DisruptionReasonDrifted, t) == 0
	})
	a.findings.List(expiring, plan.Warning, "expires-in-freeze",
		"%s of %s will expire while the budget is zero, and be drained anyway: expiry ignores budgets. "+
			"Replace them before then.", words.Count(len(expiring), "node"), c.next.Name)
}

// checkConsolidation points out what only the forecast predicts.
func (a *assessment) checkConsolidation(c poolChange) {
	if c.next.Static() || c.next.Spec.Disruption.ConsolidateAfter.Duration == nil || len(c.nodes) == 0 {
		return
	}
	was, will := simulate.Requirements(c.old), simulate.Requirements(c.next)
	old, next := c.old.Spec.Disruption, c.next.Spec.Disruption
	repacks := next.ConsolidationPolicy != karpv1.ConsolidationPolicyWhenEmpty
	widened := repacks && slices.ContainsFunc(c.changes, func(change plan.Change) bool {
		before, after := was.Get(change.Entry), will.Get(change.Entry)
		narrowed := after.Operator() == corev1.NodeSelectorOpIn && after.Intersection(before).Len() == after.Len()
		return change.Path == requirementsPath && !narrowed
	})
	if !widened && !slices.ContainsFunc(c.changes, func(change plan.Change) bool { return strings.HasPrefix(change.Path, "/spec/disruption/consolidat") }) {
		return
	}
	effect := "remove empty nodes of " + c.next.Name
	if repacks {
		effect = "remove nodes of " + c.next.Name + " or swap them for cheaper ones"
	}
	a.findings.Add(plan.Info, plan.CodeConsolidation, "Under the new settings, consolidation may also %s. The forecast includes that.", effect)
	sooner := old.ConsolidateAfter.Duration == nil || *next.ConsolidateAfter.Duration < *old.ConsolidateAfter.Duration
	if sooner || widened || repacks && next.ConsolidationPolicy != old.ConsolidationPolicy {
		a.checkConsolidatedData(c)
	}
}
