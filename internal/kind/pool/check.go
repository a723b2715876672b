package pool

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/simulate/budget"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
	"github.com/berth-dev/berth/internal/words"
)

const codeNoActiveBudget = "no-active-budget"

// Check finds what the API server accepts in a pool and Karpenter does not, or not as people expect.
func Check(cluster *snapshot.Snapshot, pool *snapshot.Pool, now time.Time) plan.Findings {
	c := checker{cluster: cluster, pool: pool}
	c.taints()
	c.requirements()
	c.keys()
	// Karpenter's own validation has the last word, but its messages name no fix.
	err := pool.RuntimeValidate(logr.NewContext(context.Background(), logr.Discard()))
	if err != nil && len(c.findings.Of(plan.Error)) == 0 {
		c.add(plan.Error, "pool-invalid", "", "Karpenter's validation refuses %s.", pool.Name).Details = []string{err.Error()}
	}
	if len(c.findings.Of(plan.Error)) == 0 {
		c.launches()
	}
	c.budgets(now)
	c.limits()
	c.lifetimes()
	return c.findings
}

type checker struct {
	cluster  *snapshot.Snapshot
	pool     *snapshot.Pool
	findings plan.Findings
}

func (c *checker) add(severity plan.Severity, code string, setting Setting, format string, args ...any) *plan.Finding {
	finding := c.findings.Add(severity, code, format, args...)
	finding.Setting = string(setting)
	return finding
}

func (c *checker) taints() {
	template, seen := c.pool.Spec.Template.Spec, map[Setting]bool{}
	for _, taint := range slices.Concat(template.StartupTaints, template.Taints) {
		setting := Taint{Key: taint.Key, Effect: taint.Effect}.Setting()
		if seen[setting] {
			c.add(plan.Error, "duplicate-taint", setting,
				"%s has the taint %s:%s twice, startup taints included, and Karpenter stops using such a pool. Keep one.",
				c.pool.Name, taint.Key, taint.Effect)
		}
		seen[setting] = true
	}
}

func (c *checker) requirements() {
	template := c.pool.Spec.Template
	all := simulate.Requirements(c.pool)
	all.Add(scheduling.NewLabelRequirements(template.Labels).Values()...)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		_, needsValue := template.Labels[key]
		for _, r := range template.Spec.Requirements {
			absenceWillDo := r.Operator == corev1.NodeSelectorOpNotIn || r.Operator == corev1.NodeSelectorOpDoesNotExist
			needsValue = needsValue || provider.Normalize(r.Key) == key && !absenceWillDo
		}
		known := closedValues[key]
		if all[key].Len() == 0 && needsValue || known != nil && !slices.ContainsFunc(known, all[key].Has) {
			c.add(plan.Error, "contradictory-requirements", RequirementSetting(key),
				"No node can meet what %s asks of %s: its requirements and labels contradict each other. Loosen or remove one.",
				c.pool.Name, key)
		}
	}
}

// keys looks for misspellings. Karpenter takes an unknown key for a label of the user's own, and so constrains nothing.
func (c *checker) keys() {
	cloud := provider.Of(c.pool.ClassRef())
	known := append(karpv1.WellKnownLabels.UnsortedList(), cloud.Keys...)
	slices.Sort(known)
	for _, r := range c.pool.Spec.Template.Spec.Requirements {
		key := provider.Normalize(r.Key)
		if !cloud.Known() || slices.Contains(known, key) || slices.ContainsFunc(c.cluster.Nodes,
			func(n *snapshot.Node) bool { return n.Labels.Has(key) }) {
			continue
		}
		domain, nearest := karpv1.GetLabelDomain(key), words.Nearest(key, known)
		owner := provider.Of(karpv1.NodeClassReference{Group: domain})
		switch setting := RequirementSetting(key); {
		case nearest != "" && domain == cloud.Group:
			c.add(plan.Error, "unknown-key", setting, "The %s provider has no label %s. Did you mean %s?", cloud.Name, key, nearest)
		case nearest != "":
			c.add(plan.Warning, "unknown-key", setting, "No node has the label %s. Did you mean %s?", key, nearest)
		case domain == cloud.Group:
			c.add(plan.Warning, "unknown-key", setting, "Berth knows no label %s of the %s provider. Check its spelling.", key, cloud.Name)
		case owner.Known():
			c.add(plan.Warning, "unknown-key", setting,
				"%s is a label of the %s provider, and %s uses %s, so it selects no instance type. Use a key under %s.",
				key, owner.Name, c.pool.Name, cloud.Name, cloud.Group)
		}
	}
}

// launches looks for what keeps a valid pool from having nodes that stay.
func (c *checker) launches() {
	if why := simulate.Barren(c.cluster, c.pool); why != "" {
		c.add(plan.Warning, "launches-nothing", "", "%s can launch no node: it %s. Loosen its requirements, or change its node class.", c.pool.Name, why)
	}
	for _, key := range simulate.Unlabelled(c.cluster, c.pool) {
		c.add(plan.Warning, "endless-drift", RequirementSetting(key),
			"%s requires the label %s, which its provider does not give to nodes. Each new node is drifted at once, and is replaced for ever. Remove the requirement.",
			c.pool.Name, key)
	}
}

func (c *checker) budgets(now time.Time) {
	budgets := c.pool.Spec.Disruption.Budgets
	for _, b := range budgets {
		if problem := scheduleProblem(ptr.Deref(b.Schedule, "")); problem != "" {
			c.add(plan.Error, "invalid-schedule", Budgets, "%s", problem)
		}
	}
	if newPacer(c.pool, c.cluster.NodesOf(c.pool.Name)).flickers(now) {
		c.add(plan.Info, "budget-flickers", Budgets,
			"The budgets of %s change more than once an hour. The calendar shows the highest value in each hour.", c.pool.Name)
	}
	// Group the reasons whose gaps are the same, so that each gap is told once.
	var (
		weeks   []budget.Week
		reasons = map[budget.Week][]karpv1.DisruptionReason{}
		from    = now.Truncate(time.Minute)
	)
	for _, reason := range budget.Reasons {
		if reason == karpv1.DisruptionReasonUnderutilized && c.pool.Spec.Disruption.ConsolidationPolicy == karpv1.ConsolidationPolicyWhenEmpty {
			continue
		}
		var gaps budget.Week
		for span := range budget.Spans(budgets, 1, reason, from, from.Add(7*24*time.Hour)) {
			if span.Nodes == plan.Unlimited {
				gaps.Mark(span.From, span.To)
			}
		}
		if gaps != (budget.Week{}) {
			weeks, reasons[gaps] = append(weeks, gaps), append(reasons[gaps], reason)
		}
	}
	for _, gaps := range lists.Distinct(weeks) {
		c.gaps(&gaps, reasons[gaps])
	}
}

func (c *checker) gaps(gaps *budget.Week, reasons []karpv1.DisruptionReason) {
	names := lists.Strings(reasons)
	if !slices.Contains(gaps[:], false) {
		c.add(plan.Warning, codeNoActiveBudget, Budgets,
			"No budget of %s covers %s nodes, so disrupting them is unlimited. Add a budget such as 10%%.", c.pool.Name, words.And(names))
		return
	}
	finding := c.add(plan.Warning, codeNoActiveBudget, Budgets,
		"For part of the week no budget of %s is active for %s nodes, and disrupting them is then unlimited: "+
			"a scheduled budget sets no limit outside its schedule. Add a budget without a schedule",
		c.pool.Name, words.And(names))
	const mostBudgets = 50 // that a pool may have
	periods := gaps.Periods()
	if len(periods) > mostBudgets {
		finding.Message += "."
		return
	}
	finding.Message += ", or close the gaps with these:"
	for _, b := range zeroBudgets(periods, reasons) {
		finding.Details = append(finding.Details,
			fmt.Sprintf("{nodes: %q, reasons: %s, schedule: %q, duration: %s}", b.Nodes, tree.Of(b.Reasons).Text(), b.Schedule, b.Duration))
	}
}

func (c *checker) limits() {
	limits := snapshot.ResourcesOf(corev1.ResourceList(c.pool.Spec.Limits))
	used := c.cluster.TotalsOf(c.pool.Name).Capacity
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		if limit := limits[name]; limit < used[name] {
			c.add(plan.Warning, "limit-below-use", LimitSetting(name),
				"The limit of %s on %s is below the %s in use. Nothing is removed, and no node can launch until use falls below it.",
				snapshot.QuantityDown(name, limit), c.pool.Name, snapshot.QuantityUp(name, used[name]))
		}
	}
	limit := limits[corev1.ResourceCPU]
	if limit == 0 {
		return
	}
	if size, single := simulate.NodeCPU(c.cluster, c.pool); single && limit%size != 0 {
		vCPU := func(millicores int64) string { return snapshot.Quantity(corev1.ResourceCPU, millicores) }
		c.add(plan.Warning, "limit-unreachable", LimitSetting(corev1.ResourceCPU),
			"%s launches only nodes of %s, so its limit of %s allows %s, %s; %s cannot be used. Choose a multiple of %s.",
			c.pool.Name, vCPU(size), vCPU(limit), words.Count(limit/size, "node"), vCPU(limit-limit%size), vCPU(limit%size),
			snapshot.Figure(corev1.ResourceCPU, size))
	}
}

// lifetimes catches 30m written for 30 days, and the like.
func (c *checker) lifetimes() {
	template := c.pool.Spec.Template.Spec
	if life := template.ExpireAfter.Duration; life != nil && *life < 6*time.Hour {
		c.add(plan.Warning, "short-lifetime", ExpireAfter,
			"Each new node of %s will be drained %s after its launch, whatever the budgets say. For 30 days, write 720h.",
			c.pool.Name, words.Duration(*life))
	}
	if grace := template.TerminationGracePeriod; grace != nil && grace.Duration < time.Minute {
		c.add(plan.Warning, "short-lifetime", TerminationGracePeriod,
			"A drain in %s will delete pods after %s, whatever their PDBs and own grace periods say. Allow them longer, such as 1h.",
			c.pool.Name, words.Duration(grace.Duration))
	}
}
