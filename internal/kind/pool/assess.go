package pool

import (
	"slices"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate/budget"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Assess implements plan.Kind.
func (Kind) Assess(before, after *snapshot.Snapshot, now time.Time) (plan.Impact, plan.Findings) {
	a := newAssessment(before, after, now)
	for _, pool := range after.Pools {
		a.pool(pool)
	}
	for _, pool := range before.Pools {
		if after.Pool(pool.Name) == nil {
			a.deleted(pool)
		}
	}
	for _, class := range after.Classes {
		a.findings = append(a.findings, checkNewVolumes(before.Body(class.Ref.Kind, class.Ref.Name), class)...)
	}
	return a.conclude()
}

func newAssessment(before, after *snapshot.Snapshot, now time.Time) *assessment {
	return &assessment{before: before, after: after, now: now, blocked: map[string][]plan.PodDetail{}, zeroBudget: map[string]beforeAndAfter{}}
}

func (a *assessment) conclude() (plan.Impact, plan.Findings) {
	if len(a.impact.Pools) > 0 {
		a.reportSpot(a.pods())
		a.reportBlockers()
		a.reportSharedClasses()
	}
	return a.impact, a.findings
}

type assessment struct {
	before, after *snapshot.Snapshot
	now           time.Time

	impact   plan.Impact
	findings plan.Findings
	// leavingBefore and leavingAfter are the drifted nodes of every pool: they all look for room at once.
	leavingBefore, leavingAfter []*snapshot.Node
	// toSpot are pods on on-demand nodes that may move to spot.
	toSpot     []*snapshot.Pod
	blocked    map[string][]plan.PodDetail // details, by finding code
	zeroBudget map[string]beforeAndAfter   // for drift, by pool
}

type beforeAndAfter struct{ before, after bool }

// poolChange is one pool before and after. A new pool is its own "before", with nothing changed.
type poolChange struct {
	old, next *snapshot.Pool
	created   bool
	changes   []plan.Change
	nodes     []*snapshot.Node
}

func (a *assessment) pool(next *snapshot.Pool) {
	c := poolChange{old: a.before.Pool(next.Name), next: next, nodes: a.after.NodesOf(next.Name)}
	c.created = c.old == nil
	if c.created {
		c.old = next
	} else if c.old.Body != next.Body {
		c.changes = plan.Changes(Ref(next.Name), c.old.Body, next.Body)
	}
	class := newClassDrift(next, a.before.Class(next), a.after.Class(next))
	touched := c.created || len(c.changes) > 0 || class.changed
	a.checkRemovals(c)

	replaced := len(a.impact.Nodes)
	was, will := newStandard(c.old, c.old), newStandard(c.old, next)
	for _, node := range c.nodes {
		switch {
		case !judged(node):
		case touched:
			a.node(node, was, will, c.changes, class)
		case node.Claim.Drifted != "":
			a.leavingBefore, a.leavingAfter = append(a.leavingBefore, node), append(a.leavingAfter, node)
		}
	}
	if touched {
		a.pace(c, a.impact.Nodes[replaced:])
		a.check(c)
	}
}

func (a *assessment) node(node *snapshot.Node, was, will standard, changes []plan.Change, class classDrift) {
	claim := node.Claim
	classCauses, maybe := class.causes(claim)
	driftsFromPool := will.drifts(claim)
	drifts := driftsFromPool || cloudDrifted(claim) && !class.mends(claim) || len(classCauses) > 0
	if drifts {
		a.leavingAfter = append(a.leavingAfter, node)
	}
	switch {
	case was.drifts(claim) || cloudDrifted(claim):
		a.leavingBefore = append(a.leavingBefore, node)
		// Once a node is tainted, Karpenter sees its replacement through.
		if drifts || node.Leaving() {
			a.impact.NodesAlreadyDrifted = append(a.impact.NodesAlreadyDrifted, node.Name)
		} else {
			a.impact.NodesSpared = append(a.impact.NodesSpared, node.Name)
		}
		return
	case !drifts:
		return
	case maybe && !driftsFromPool:
		a.impact.NodesMaybeReplaced = append(a.impact.NodesMaybeReplaced, node.Name)
	default:
		a.impact.NodesReplaced = append(a.impact.NodesReplaced, node.Name)
	}

	impact := nodeImpact(node, append(will.causes(claim, changes), classCauses...)...)
	impact.Maybe = maybe && !driftsFromPool
	a.addNode(node, impact)
}

func (a *assessment) addNode(node *snapshot.Node, impact plan.NodeImpact) {
	var here []plan.PodDetail
	for _, b := range blockers(a.after, node, a.now) {
		if b.yields {
			b.text += ", so the drain waits up to " + words.Duration(*node.Claim.GracePeriod) + " and then deletes the pod"
		}
		here = append(here, b.detail(b.text))
		a.blocked[b.code] = append(a.blocked[b.code], b.detail(node.Name+": "+b.text))
	}
	for _, group := range plan.GroupDetails(here) {
		impact.Blockers = append(impact.Blockers, group.Text)
	}
	a.impact.Nodes = append(a.impact.Nodes, impact)
}

func nodeImpact(node *snapshot.Node, causes ...plan.Cause) plan.NodeImpact {
	impact := plan.NodeImpact{
		Name: node.Name, Pool: node.Pool, Zone: node.Zone(), InstanceType: node.InstanceType(), CapacityType: node.CapacityType(), Causes: causes,
	}
	if node.Claim != nil {
		impact.Claim = node.Claim.Name
	}
	impact.Pods = len(lists.Filter(node.Pods, (*snapshot.Pod).Moves))
	return impact
}

// CalendarSpan is a range that holds seven whole days, from today, in any time zone.
func CalendarSpan(now time.Time) (from, to time.Time) {
	now = now.Truncate(time.Minute)
	return now.Add(-26 * time.Hour), now.AddDate(0, 0, 8)
}

// pace works out how fast a pool's nodes will go.
func (a *assessment) pace(c poolChange, replaced []plan.NodeImpact) {
	was, will := newPacer(c.old, c.nodes), newPacer(c.next, c.nodes)
	impact := plan.PoolImpact{
		Name: c.next.Name, Generation: c.next.Generation, Nodes: len(c.nodes), Replaced: len(replaced),
		AtOnce: will.at(karpv1.DisruptionReasonDrifted, a.now), Catalogue: catalogue.Of(a.after, c.next).Origin,
	}
	a.zeroBudget[c.next.Name] = beforeAndAfter{was.at(karpv1.DisruptionReasonDrifted, a.now) == 0, impact.AtOnce == 0}
	from, to := CalendarSpan(a.now)
	for _, reason := range budget.Reasons {
		impact.Calendar = append(impact.Calendar,
			plan.BudgetLine{Reason: string(reason), Before: was.spans(reason, from, to), After: will.spans(reason, from, to)})
	}
	if impact.AtOnce == 0 {
		impact.NextWindow = will.nextWindow(karpv1.DisruptionReasonDrifted, a.now)
	}
	a.impact.Pools = append(a.impact.Pools, impact)
	a.reportDraining(c)
	if len(replaced) == 0 {
		return
	}

	name := c.next.Name
	switch why, _ := will.wait(karpv1.DisruptionReasonDrifted, a.now); {
	case impact.AtOnce == 0:
		a.reportHeld(impact, replaced)
	case impact.AtOnce == plan.Unlimited && len(replaced) > 1:
		a.findings.Add(plan.Warning, codeNoActiveBudget,
			"No budget of %s limits drift right now, so all %d nodes may be drained together. Add a budget, or hold the rollout.",
			name, len(replaced)).Setting = string(Budgets)
	case why != "":
		a.findings.Add(plan.Info, "budget-spent", "The rollout of %s cannot start yet: %s.", name, why)
	}
	if limit, ok := c.next.Spec.Limits[snapshot.Nodes]; ok && c.next.Static() && limit.Value() <= *c.next.Spec.Replicas {
		a.findings.Add(plan.Warning, "limit-stalls-roll",
			"The static pool %s launches a replacement before it removes a node, and its limit of %s leaves no room for one. "+
				"Raise the limit above its replicas.", name, words.Count(limit.Value(), "node"),
		).Setting = string(LimitSetting(snapshot.Nodes))
	}
}

// reportDraining is for a change that pauses a rollout. A budget only keeps Karpenter from starting on another node.
func (a *assessment) reportDraining(c poolChange) {
	zero := a.zeroBudget[c.next.Name]
	rolling := slices.ContainsFunc(c.nodes, (*snapshot.Node).Drifted)
	draining := lists.Pick(c.nodes, func(n *snapshot.Node) (string, bool) { return n.Name, n.Leaving() })
	if zero.before || !zero.after || !rolling && len(draining) == 0 {
		return
	}
	a.findings.Add(plan.Info, "still-draining", "Nodes that are already draining still go: a zero budget only stops new drains. %s of %s %s draining now.",
		words.Count(len(draining), "node"), c.next.Name, words.Pick(len(draining), "is", "are")).Details = draining
}

func (a *assessment) reportHeld(pool plan.PoolImpact, replaced []plan.NodeImpact) {
	if pool.NextWindow.IsZero() {
		a.findings.Add(plan.Info, "zero-budget",
			"The budget of %s for drifted nodes is zero: nodes are marked Drifted, but are not replaced until you raise the budget or release the hold.",
			pool.Name)
	} else {
		a.findings.Add(plan.Info, "zero-budget", "The budget of %s for drifted nodes is zero now. The next window opens on %s.",
			pool.Name, words.UTC(pool.NextWindow))
	}
	held := lists.Map(replaced, func(n plan.NodeImpact) *snapshot.Node { return a.after.Node(n.Name) })
	expiring := expiries(held, func(t time.Time) bool { return pool.NextWindow.IsZero() || t.Before(pool.NextWindow) })
	a.findings.List(expiring, plan.Info, "expires-while-held",
		"%s will still expire: a node keeps the expireAfter that it was launched with, and expiry ignores budgets.",
		words.Count(len(expiring), "held node"))
}

// expiries lists the nodes whose expiry falls in a period, soonest first.
func expiries(nodes []*snapshot.Node, within func(time.Time) bool) []string {
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *snapshot.Node) bool {
		return !judged(n) || n.Claim.Expires.IsZero() || !within(n.Claim.Expires)
	})
	slices.SortStableFunc(nodes, func(a, b *snapshot.Node) int { return a.Claim.Expires.Compare(b.Claim.Expires) })
	return lists.Map(nodes, func(n *snapshot.Node) string { return n.Name + " expires on " + words.UTC(n.Claim.Expires) })
}

func (a *assessment) reportBlockers() {
	a.findings.ListPods(a.blocked[codePDB], plan.Warning, codePDB, "PodDisruptionBudgets will block the rollout. Loosen them, or add replicas.")
	a.findings.ListPods(a.blocked[codeDoNotDisrupt], plan.Warning, codeDoNotDisrupt,
		"The karpenter.sh/do-not-disrupt annotation will block the rollout until it is removed, the pod ends, or a grace period is over.")
	if blind := a.after.Health.Blind; len(blind) > 0 {
		a.findings.Add(plan.Warning, "incomplete-view",
			"%s, so this preview may miss nodes or pods. %s", a.after.Health.Lacks(blind...), a.after.Health.Remedy())
	}
	if slices.Contains(a.after.Health.Unread, snapshot.PDBResource) && len(a.impact.Nodes) > 0 {
		a.findings.Add(plan.Info, "pdbs-unknown", "%s. If the cluster has any, they may block the rollout.", a.after.Health.Lacks(snapshot.PDBResource))
	}
}

func (a *assessment) reportSharedClasses() {
	for _, class := range a.after.Classes {
		sharing := lists.Pick(a.after.Pools, func(pool *snapshot.Pool) (string, bool) {
			old := a.before.Class(pool)
			return pool.Name, pool.ClassKey() == class.Key() && old != nil && old.Body != class.Body
		})
		if len(sharing) > 1 {
			a.findings.Add(plan.Warning, "shared-node-class", "%s is shared: the change reaches the pools %s.",
				class.Key(), words.And(sharing)).Details = sharing
		}
	}
}
