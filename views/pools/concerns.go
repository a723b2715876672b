package pools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/live/timeline"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
	"github.com/berth-dev/berth/views"
	charts "github.com/berth-dev/berth/views/timeline"
)

// concern is one thing that needs attention.
type concern struct {
	id            string
	tone          views.Tone
	title, detail string
	links         []link
}

type link struct{ text, href string }

// patience is how long a launch or a drain may take before it is a concern.
const patience = 5 * time.Minute

// concerns has the gravest first.
func (p OverviewPage) concerns(ctx context.Context) []concern {
	now := p.Cluster.Health.Now(views.FrameOf(ctx).Now)
	all := slices.Concat(p.pendingPods(ctx, now), p.troubledRolls(), p.troubledPools(ctx, now), p.troubledNodes(ctx, now), p.slowDrains(ctx, now),
		p.waitingChanges())
	gravity := []views.Tone{views.Bad, views.Warning, views.Info}
	slices.SortStableFunc(all, func(a, b concern) int { return slices.Index(gravity, a.tone) - slices.Index(gravity, b.tone) })
	return all
}

// seesAll is false where saying that all is well would be a guess.
func (p OverviewPage) seesAll() bool {
	return p.Cluster.Health.State == snapshot.Live && p.Cluster.Sees("pods") && p.Cluster.Sees("nodes")
}

func are(count int, noun string) string {
	return words.Count(count, noun) + words.Pick(count, " is ", " are ")
}

// whatHappened leads to the timeline from a little before a time. It has no link where Berth records none.
func whatHappened(ctx context.Context, scope timeline.Scope, since time.Time) []link {
	if views.FrameOf(ctx).Local {
		return nil
	}
	age := views.FrameOf(ctx).Now.Sub(since)
	r := cmp.Or(lists.Find(timeline.Ranges, func(r timeline.Range) bool { return r.Length >= 2*age }), timeline.Ranges[len(timeline.Ranges)-1])
	return []link{{"What happened?", charts.URL(ctx, timeline.Query{Scope: scope, Range: r})}}
}

func (p OverviewPage) pendingPods(ctx context.Context, now time.Time) (all []concern) {
	for _, t := range p.Pending.Causes {
		who, scope := waiters(t), timeline.Scope{Pool: t.Pool}
		if t.Pool == "" && t.WorkloadCount == 1 {
			scope.Workload = t.Workloads[0]
		}
		c := concern{
			id: "pending-" + string(t.Cause), tone: views.Bad, title: are(t.Pods, "pod") + "Pending.",
			detail: fmt.Sprintf("%s: %s, for up to %s.", t.Cause.Title(), who, words.Roughly(now.Sub(t.Since))),
			links:  append([]link{{"Cause and fix", views.Here(ctx, "/pending", "cause", string(t.Cause))}}, whatHappened(ctx, scope, t.Since)...),
		}
		if t.Cause == pending.Gated || (t.Cause == pending.Launchable || t.Cause == pending.CanGrow) && now.Sub(t.Since) < patience {
			c.tone = views.Info
		}
		all = append(all, c)
	}
	if pods := p.Pending.Unexamined; pods > 0 {
		all = append(all, concern{
			id: "pending", tone: views.Warning, title: words.Count(pods, "Pending pod") + " could not be examined at once.",
			detail: "Filter by namespace to see their causes.", links: []link{{"Pending pods", views.Here(ctx, "/pending")}},
		})
	}
	return all
}

// waiters is "shop/web, shop/api and 3 more workloads in default".
func waiters(t pending.Tally) string {
	const most = 2
	names := lists.Map(t.Workloads[:min(len(t.Workloads), most)], func(w snapshot.WorkloadRef) string { return w.Namespace + "/" + w.Name })
	if t.WorkloadCount > most {
		names = append(names, words.Count(t.WorkloadCount-most, "more workload"))
	}
	return strings.TrimSuffix(words.And(names)+" in "+t.Pool, " in ")
}

func troubled(c history.Change) bool { return c.Targets[0].Rollout.Trouble() != "" }

func (p OverviewPage) goingWell() []history.Change {
	return slices.DeleteFunc(slices.Clone(p.UnderWay), troubled)
}

func (p OverviewPage) troubledRolls() []concern {
	return lists.Map(lists.Filter(p.UnderWay, troubled), func(c history.Change) concern {
		rollout, title := c.Targets[0].Rollout, fmt.Sprintf("Change %d is in trouble.", c.ID)
		if rollout.State == plan.Stalled {
			title = fmt.Sprintf("Change %d is stuck at %s.", c.ID, rollout.Progress())
		}
		return concern{fmt.Sprint("rollout-", c.ID), views.Bad, title, rollout.Trouble(), []link{changeLink(c)}}
	})
}

func changeLink(c history.Change) link {
	return link{fmt.Sprint("Change ", c.ID), views.ChangePath(c.ID)}
}

func (p OverviewPage) troubledPools(ctx context.Context, now time.Time) (all []concern) {
	for _, pool := range p.Cluster.Pools {
		open := []link{{"Open the pool", views.Here(ctx, views.PoolPath(pool.Name))}}
		if trouble := pool.Trouble(); trouble != "" {
			all = append(all, concern{"unready-" + pool.Name, views.Bad, "Pool " + pool.Name + " is not ready.", trouble, open})
		}
		limits, used := snapshot.ResourcesOf(corev1.ResourceList(pool.Spec.Limits)), p.Cluster.TotalsOf(pool.Name).Capacity
		share := func(name corev1.ResourceName) float64 { return views.Share(used[name], limits[name]) }
		near := lists.Filter(slices.Sorted(maps.Keys(limits)), func(name corev1.ResourceName) bool { return views.LimitTone(share(name)) != views.Info })
		if len(near) > 0 && !pool.Static() {
			name := slices.MaxFunc(near, func(a, b corev1.ResourceName) int { return cmp.Compare(share(a), share(b)) })
			title := fmt.Sprintf("Pool %s is at %s of its %s limit.", pool.Name, views.Percent(share(name)), name)
			all = append(all, concern{"limit-" + pool.Name, views.Warning, title, "It uses " + views.OutOf(name, used[name], limits[name]) + ".", open})
		}
	}
	const recent = 15 * time.Minute
	if failures := p.Cluster.LaunchFailures(); len(failures) > 0 && (now.Sub(failures[0].Time) < recent || p.Pending.Pods > 0) {
		last := failures[0]
		detail := fmt.Sprintf("The last time was %s ago: %s.", words.Roughly(now.Sub(last.Time)), last.Reason)
		all = append(all, concern{"launches", views.Bad, "Karpenter has failed to launch nodes.", detail, whatHappened(ctx, timeline.Scope{}, last.Time)})
	}
	return all
}

func (p OverviewPage) troubledNodes(ctx context.Context, now time.Time) (all []concern) {
	unready, drifted, driftedAt := 0, map[string]int{}, now
	for _, node := range p.Cluster.Nodes {
		if !node.Ready && !node.Launching && !node.Suspended && !node.Leaving() && now.Sub(node.Created) > patience {
			unready++
		}
		if node.Drifted() {
			drifted[node.Pool]++
			if at := node.Claim.DriftedAt; !at.IsZero() && at.Before(driftedAt) {
				driftedAt = at
			}
		}
	}
	if unready > 0 {
		links := []link{{"List them", views.Here(ctx, "/nodes", "state", "not-ready")}}
		all = append(all, concern{id: "unready", tone: views.Bad, title: are(unready, "node") + "not Ready.", links: links})
	}
	if pods := p.Cluster.PodIndex.Count(snapshot.PodCrashing); pods > 0 {
		links := []link{{"List them", views.Here(ctx, "/pods", "state", string(snapshot.PodCrashing))}}
		all = append(all, concern{id: "crashing", tone: views.Warning, title: are(pods, "pod") + "crashing.", links: links})
	}
	if pools := slices.Sorted(maps.Keys(drifted)); len(pools) > 0 {
		where := lists.Map(pools, func(pool string) string { return fmt.Sprint(drifted[pool], " in ", pool) })
		first := slices.MaxFunc(pools, func(a, b string) int { return drifted[a] - drifted[b] })
		c := concern{id: "drifted", tone: views.Warning, title: are(p.Cluster.Total.Drifted, "node") + "drifted.", detail: words.And(where) + "."}
		if len(pools) == 1 {
			c.detail = "In pool " + first + "."
		}
		if driftedAt.Before(now) {
			c.detail += " The oldest has waited " + words.Roughly(now.Sub(driftedAt)) + " to be replaced."
		}
		c.links = []link{{"Why they wait", views.Here(ctx, views.PoolPath(first), "show", "drifted") + "#all-nodes"}}
		c.links = append(c.links, whatHappened(ctx, timeline.Scope{}, driftedAt)...)
		all = append(all, c)
	}
	return all
}

func (p OverviewPage) slowDrains(ctx context.Context, now time.Time) []concern {
	slow := lists.Filter(p.Cluster.Nodes, func(node *snapshot.Node) bool { return !node.Deleted.IsZero() && now.Sub(node.Deleted) > patience })
	if len(slow) == 0 {
		return nil
	}
	oldest := slices.MinFunc(slow, func(a, b *snapshot.Node) int { return a.Deleted.Compare(b.Deleted) })
	c := concern{
		id: "draining", tone: views.Warning, title: are(len(slow), "node") + "slow to drain.",
		detail: fmt.Sprintf("%s was deleted %s ago, and is still there.", oldest.Name, words.Roughly(now.Sub(oldest.Deleted))),
		links:  []link{{"What holds it", views.Here(ctx, views.NodePath(oldest.Name))}},
	}
	if len(slow) > 1 {
		c.links = append(c.links, link{"List them", views.Here(ctx, "/nodes", "state", string(inventory.NodeDraining))})
	}
	return []concern{c}
}

func (p OverviewPage) waitingChanges() (all []concern) {
	here := lists.Filter(p.Open, func(c history.Change) bool { return c.In(p.Cluster.Cluster).Cluster != "" })
	add := func(id string, tone views.Tone, state string, applies func(history.Change) bool) {
		const most = 3
		changes := lists.Filter(here, applies)
		if len(changes) == 0 {
			return
		}
		c := concern{id: id, tone: tone, title: are(len(changes), "change") + state + ".", links: lists.Map(changes, changeLink)}
		if len(changes) > most {
			c.links = []link{{"Open the inbox", views.In(p.Cluster.Cluster, "/inbox")}}
		} else if len(changes) == 1 {
			c.detail = changes[0].Actor + ": " + changes[0].Summary
		}
		all = append(all, c)
	}
	add("halted", views.Bad, "halted", func(c history.Change) bool { return c.Stage == history.Halted })
	add("approvals", views.Warning, "waiting for approval", func(c history.Change) bool { return c.Approval == history.Requested })
	add("glass", views.Warning, "waiting for a break-glass review", history.Change.Unreviewed)
	return all
}
