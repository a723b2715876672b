package pool

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Kind implements plan.Kind.
type Kind struct{ document.Shape[Spec] }

// Name implements plan.Kind.
func (Kind) Name() string { return KindName }

// Ref locates a NodePool.
func Ref(name string) plan.ObjectRef {
	return plan.ObjectRef{APIVersion: "karpenter.sh/v1", Kind: snapshot.PoolKind, Resource: "nodepools", Name: name}
}

// Subject implements plan.Kind.
func (Kind) Subject() []string { return []string{"pool", "allPools"} }

// Objects implements plan.Kind.
func (Kind) Objects(cluster *snapshot.Snapshot) (objects []plan.Object) {
	for _, pool := range cluster.Pools {
		objects = append(objects, plan.Object{Ref: Ref(pool.Name), Body: pool.Body})
	}
	for _, class := range cluster.Classes {
		objects = append(objects, plan.Object{Ref: classRef(class.Ref), Body: class.Body})
	}
	return objects
}

// Want implements plan.Kind.
func (Kind) Want(value tree.Value, cluster *snapshot.Snapshot, now time.Time) plan.Desired {
	spec, err := Decode(value)
	if err != nil {
		var refused plan.Desired
		refused.Findings.Invalid("", "%v", err)
		return refused
	}
	desired := spec.want(cluster, now)
	if spec.Create == nil || !spec.Create.IfMissing || cluster.Pool(spec.Pool) == nil {
		return desired
	}
	spec.Create = nil
	edited := spec.want(cluster, now)
	edited.AsCreator = &desired
	return edited
}

func (s Spec) want(cluster *snapshot.Snapshot, now time.Time) plan.Desired {
	w := planning{spec: s, cluster: cluster}
	w.Findings = s.Mistakes(now)
	if len(w.Findings) == 0 {
		w.want(now)
	}
	if len(w.Findings.Of(plan.Error)) > 0 {
		return plan.Desired{Findings: w.Findings}
	}
	return w.Desired
}

type planning struct {
	plan.Desired
	spec    Spec
	cluster *snapshot.Snapshot
}

func (w *planning) refuse(setting Setting, code, format string, args ...any) *plan.Finding {
	refusal := w.Findings.Add(plan.Error, code, format, args...)
	refusal.Setting = string(setting)
	return refusal
}

func (w *planning) want(now time.Time) {
	if reason := w.cluster.Health.NoKarpenter; reason != "" {
		w.refuse("pool", "no-karpenter", "%s", reason)
		return
	}
	if w.spec.AllPools {
		w.addBudgets(w.cluster.PoolNames(), now)
		return
	}
	pool := w.cluster.Pool(w.spec.Pool)
	if w.spec.Create != nil {
		pool = w.create(pool)
	} else if pool == nil {
		w.refuse("pool", "pool-not-found", "%s has no pool %q. %s", w.cluster.Cluster, w.spec.Pool, w.suggestPool()).DocumentAdvice = createAdvice
	}
	if pool == nil {
		return
	}
	w.checkOffered(pool)
	w.claimPool(pool)
	w.claimClass(pool)
	w.addBudgets([]string{pool.Name}, now)
	policy := cmp.Or(karpv1.ConsolidationPolicy(w.spec.ConsolidationPolicy), pool.Spec.Disruption.ConsolidationPolicy)
	if window := w.spec.Window; window != nil && policy == karpv1.ConsolidationPolicyWhenEmpty &&
		slices.Equal(window.Governed(), Window{}.Governed()) {
		w.Findings.Add(plan.Warning, "idle-window", "%s removes only empty nodes, and the window applies only to Underutilized ones, "+
			"so it does nothing. Add Empty to its reasons.", pool.Name).Setting = string(ConsolidationWindow)
	}
}

const createAdvice = "To create the pool with this override, add `create`."

func (w *planning) suggestPool() string {
	names := w.cluster.PoolNames()
	if nearest := words.Nearest(w.spec.Pool, names); nearest != "" {
		return fmt.Sprintf("Did you mean %s?", nearest)
	}
	if len(names) == 0 {
		return "It has no pools. Create the pool there first."
	}
	return fmt.Sprintf("It has %s. Choose an existing pool, or create this one there first.", words.And(names))
}

// checkOffered refuses what this pool or this cluster's Karpenter does not have.
func (w *planning) checkOffered(pool *snapshot.Pool) {
	for _, setting := range w.spec.Settings() {
		if why := Unavailable(w.cluster, pool, setting); why != "" {
			w.refuse(setting, "not-offered", "%s cannot be set: %s. Leave it out.", setting, why)
		}
	}
	schema := w.cluster.Schema
	if policy := w.spec.ConsolidationPolicy; policy != "" && schema.Policies != nil && !slices.Contains(schema.Policies, policy) {
		w.refuse(ConsolidationPolicy, "not-offered", "This cluster's Karpenter has no policy %s. Use %s, or upgrade it.",
			policy, words.Or(schema.Policies))
	}
	for _, r := range w.spec.Requirements {
		if schema.Operators != nil && !slices.Contains(schema.Operators, string(r.Operator)) {
			w.refuse(RequirementSetting(r.Key), "not-offered", "This cluster's Karpenter has no operator %s. Use %s, or upgrade it.",
				r.Operator, words.Or(schema.Operators))
		}
	}
}

// Unavailable says why a setting does not apply to a pool. It is empty if it does.
func Unavailable(cluster *snapshot.Snapshot, pool *snapshot.Pool, setting Setting) string {
	group, _ := setting.split()
	limitsNodes := setting == LimitSetting(snapshot.Nodes)
	// Gte came in Karpenter 1.9, so a CRD without it is certainly older than 1.11.
	old := cluster.Schema.Operators != nil && !slices.Contains(cluster.Schema.Operators, string(karpv1.NodeSelectorOpGte))
	switch {
	case pool.Static() && group == limits && !limitsNodes:
		return "a static pool is limited by its number of nodes only"
	case pool.Static() && setting == Weight:
		return "a static pool has no weight"
	case pool.Static() && (setting == ConsolidateAfter || setting == ConsolidationPolicy || setting == ConsolidationWindow):
		return "a static pool is never consolidated"
	case !pool.Static() && limitsNodes && old:
		return "Karpenter enforces it from version 1.11, and this cluster's is older"
	default:
		return classLacks(cluster, pool, setting)
	}
}

func (w *planning) edit(fieldEdit plan.FieldEdit, setting Setting) {
	fieldEdit.Setting = string(setting)
	w.Fields = append(w.Fields, fieldEdit)
}

func (w *planning) claimPool(pool *snapshot.Pool) {
	body, ref := tree.Of(w.spec), Ref(pool.Name)
	settings := append(w.spec.Settings(), w.spec.Remove...)
	if w.spec.Create != nil {
		settings = append(settings, retiredLimits...)
	}
	for _, setting := range lists.Distinct(settings) {
		field, ok := setting.inPool()
		if !ok {
			continue
		}
		fieldEdit := plan.FieldEdit{Object: ref, Field: field, Value: setting.inSpec().Get(body)}
		if w.spec.Create != nil && slices.Contains(retiredLimits, setting) {
			fieldEdit.Retired = tree.Of("0")
		}
		w.edit(fieldEdit, setting)
	}
	if w.spec.Spot != nil {
		onReserved := slices.ContainsFunc(w.cluster.NodesOf(pool.Name),
			func(n *snapshot.Node) bool { return n.CapacityType() == karpv1.CapacityTypeReserved })
		w.edit(plan.FieldEdit{Object: ref, Field: capacityTypes.mustBeInPool(), Derive: withSpot(*w.spec.Spot, onReserved)}, Spot)
	}
}

// withSpot allows on-demand, and spot or not. Reserved capacity stays as it was: the switch is not about it.
func withSpot(spot, onReserved bool) func(tree.Value) (tree.Value, error) {
	return func(base tree.Value) (tree.Value, error) {
		have, err := tree.As[[]Requirement](base)
		if err != nil {
			return tree.Absent, err
		}
		var listed []string
		if len(have) == 1 && have[0].Operator == corev1.NodeSelectorOpIn {
			listed = have[0].Strings()
		}
		want := []string{karpv1.CapacityTypeOnDemand}
		if spot {
			want = []string{karpv1.CapacityTypeSpot, karpv1.CapacityTypeOnDemand}
		}
		if slices.Contains(listed, karpv1.CapacityTypeReserved) || listed == nil && onReserved {
			want = append(want, karpv1.CapacityTypeReserved)
		}
		if slices.Equal(slices.Sorted(slices.Values(listed)), slices.Sorted(slices.Values(want))) {
			return base, nil
		}
		return tree.Of([]Requirement{In(karpv1.CapacityTypeLabelKey, want...)}), nil
	}
}

// holdBudget stops drifted nodes from being replaced, and nothing else.
var holdBudget = Budget{Nodes: "0", Reasons: []karpv1.DisruptionReason{karpv1.DisruptionReasonDrifted}}

// addBudgets asks for what adds to the pools' budgets: the window, the freeze and the hold.
func (w *planning) addBudgets(pools []string, now time.Time) {
	var added []Budget
	add := func(budgets []Budget, findings plan.Findings) {
		added, w.Findings = append(added, budgets...), append(w.Findings, findings...)
	}
	w.Renewal = "A pool was added or removed; keeping the override on every pool."
	if window := w.spec.Window; window != nil {
		add(window.render(lists.Map(pools, w.cluster.Pool), now))
		w.Renewal = fmt.Sprintf("The clocks changed in %s; keeping the consolidation window at its local time.", window.TimeZone)
	}
	if freeze := w.spec.Freeze; freeze != nil {
		add(freeze.render(now))
		if start, end := freeze.Period(); !now.Before(start) && now.Before(end) {
			w.Freezes = func(impact plan.Impact) bool {
				return w.spec.AllPools && impact.Disrupts() || impact.Disrupts(w.spec.Pool)
			}
		}
		// With a window too, either may be the cause; the freeze is if it has only just ended.
		if _, end := freeze.Period(); !now.Before(end) && (w.spec.Window == nil || now.Sub(end) < 24*time.Hour) {
			w.Renewal = fmt.Sprintf("The freeze ended on %s.", words.UTC(end))
		}
	}
	if w.spec.Hold {
		added = append(added, holdBudget)
	}
	if w.spec.OnlyHolds() {
		w.Holds = w.spec.Covers
	}
	if len(added) == 0 {
		return
	}
	for _, name := range pools {
		w.edit(plan.FieldEdit{Object: Ref(name), Field: Budgets.mustBeInPool(), Value: tree.Of(added), Adds: true}, Budgets)
	}
}
