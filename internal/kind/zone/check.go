package zone

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
)

// checkRules finds anti-affinities that the API server accepts, and that keep nothing apart.
func (g group) checkRules() (findings plan.Findings) {
	var unsharded []string
	for _, template := range g.part.Instances {
		if policy := template.SchedulingPolicy; g.Sharding != "" && policy != tree.Absent &&
			(strings.Contains(string(policy), anyShard) || g.shardsApart() && hardAnti.Get(policy) == tree.Absent) {
			unsharded = append(unsharded, template.Name)
		}
	}
	if len(unsharded) > 0 {
		findings.Add(plan.Warning, "shard-rule-lost", "The rule that keeps one shard's replicas apart does not hold in the template %s: "+
			"KubeBlocks fills the shard in only in the sharding's own policy. Remove that rule from %s, and set antiAffinity here instead.",
			words.And(unsharded), Ref(g.Subject))
	}
	own := string(g.componentPolicy().At("affinity"))
	if g.Sharding != "" && g.operator.Early() && strings.Contains(own, anyShard) {
		findings.Add(plan.Warning, "shard-rule-lost", "The rule that keeps one shard's replicas apart matches no pod: KubeBlocks %s does not fill "+
			"the shard in. Remove that rule from %s and set antiAffinity here, or upgrade to 1.0.2.", g.operator.Version, Ref(g.Subject))
		return findings
	}
	if g.Sharding != "" && strings.Contains(own+string(tree.Of(g.part.Instances)), `"matchLabelKeys"`) {
		findings.Add(plan.Info, "shard-rule-by-key", "A shard's replicas are kept apart with matchLabelKeys, which needs Kubernetes 1.31 or later.")
	}

	var idle []string
	for _, m := range g.members {
		terms := antiTerms(m)
		if slices.Contains(unsharded, m.template) || slices.ContainsFunc(terms, func(t corev1.PodAffinityTerm) bool { return g.isOwn(t) && !g.isAutomatic(t) }) {
			continue // Beside a rule of its own on its own pods, one on others' is meant.
		}
		for _, term := range slices.DeleteFunc(terms, g.isOwn) {
			idle = append(idle, metav1.FormatLabelSelector(term.LabelSelector))
		}
	}
	findings.List(lists.Distinct(idle), plan.Warning, "anti-affinity-matches-none",
		"%s has an anti-affinity that matches none of its own pods, so it does not keep them apart. Correct the selector in %s.", g.Subject, Ref(g.Subject))
	return findings
}

// checkShardTemplates names the shards that a document does not reach, since their shard template has a value of its own.
func (g group) checkShardTemplates(s Spec) (findings plan.Findings) {
	if g.Sharding == "" {
		return nil
	}
	places := s.SingleZone || len(s.AvailabilityZones) > 0 || s.AntiAffinity != "" || s.ZoneSpread != ""
	_, templates, _ := g.sharding() // A fault in it is reported with the plan.
	for _, t := range templates {
		has := func(field string) bool { return t.Shards > 0 && t.body.At(field) != tree.Absent }
		var details []string
		if s.Replicas != nil && has("replicas") {
			details = append(details, "It keeps its own number of replicas.")
		}
		if places && has("schedulingPolicy") {
			details = append(details, "It keeps its own schedulingPolicy, without the zones and rules that are set here.")
		}
		if s.Templates != nil && has("instances") {
			details = append(details, "It keeps its own instance templates.")
		} else if (renderer{Spec: s}).zoned(tree.Absent) && has("schedulingPolicy") {
			details = append(details, "Its replicas that are in a template with a zone get a copy of the sharding's policy, and not of its own.")
		}
		findings.List(details, plan.Warning, "shard-template-overrides",
			"This document does not fully apply to the %s of the shard template %s. To change that, edit it in %s.",
			words.Pick(t.Shards, "shard", "shards"), t.Name, Ref(g.Subject))
	}
	return findings
}

func antiTerms(m member) []corev1.PodAffinityTerm {
	if m.shape.Affinity == nil || m.shape.Affinity.PodAntiAffinity == nil {
		return nil
	}
	anti := m.shape.Affinity.PodAntiAffinity
	terms := slices.Clone(anti.RequiredDuringSchedulingIgnoredDuringExecution)
	for _, weighted := range anti.PreferredDuringSchedulingIgnoredDuringExecution {
		terms = append(terms, weighted.PodAffinityTerm)
	}
	return terms
}

// isOwn reports whether a term selects any of the group's pods, with the labels that they have or will have.
func (g group) isOwn(term corev1.PodAffinityTerm) bool {
	selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
	return err == nil && slices.ContainsFunc(g.members, func(m member) bool {
		return selector.Matches(m.shape.Labels) || g.pods[m.name] != nil && selector.Matches(g.pods[m.name].Labels)
	})
}

func (g group) isAutomatic(term corev1.PodAffinityTerm) bool {
	return g.Sharding != "" || tree.Of(term.LabelSelector) == tree.Of(g.peers.selector)
}

// beyond lists what one policy has and another has not, zones and automatic rules aside.
func (g group) beyond(policy, other tree.Value) (lines []string) {
	for _, d := range tree.Diff(g.bare(policy), g.bare(other)) {
		if d.Before != tree.Absent {
			lines = append(lines, strings.TrimSpace(plan.FieldName(d.Path)+" "+d.Entry)+": "+d.Before.Text())
		}
	}
	return lines
}

func (g group) bare(policy tree.Value) tree.Value {
	for _, r := range g.peers.all() {
		policy = r.removeFrom(policy)
	}
	own, _ := tree.Without(preferredTerms.Get(policy).Items(), g.preferences)
	policy = preferredTerms.Set(policy, list(own))
	return pinned(policy)
}

// checkDiscarded shows what templates lose with a policy of their own (rule 15).
func (a *assessment) checkDiscarded() {
	for _, old := range a.was.part.Instances {
		i := slices.IndexFunc(a.will.part.Instances, func(next instance) bool { return next.Name == old.Name })
		if i < 0 {
			continue
		}
		lost := a.will.beyond(old.SchedulingPolicy, cmp.Or(a.will.part.Instances[i].SchedulingPolicy, a.will.componentPolicy()))
		a.findings.List(lost, plan.Warning, "policy-discarded",
			"The template %s loses the scheduling policy that it had of its own. To keep any of this, put it in the component's.", old.Name)
	}
}
