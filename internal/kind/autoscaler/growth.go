package autoscaler

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Growth lists the groups that a cluster's autoscalers might add a node to, each with what holds it back now.
func Growth(cluster *snapshot.Snapshot, now time.Time) []simulate.Growth {
	targets := lists.Map(cluster.Autoscalers, deploymentTarget)
	if cluster.Managed.ID != "" {
		targets = []Target{managedTarget(cluster.Managed)}
	}
	groups := growing(targets, cluster, now)
	growers := lists.Map(targets, func(t Target) grower { return grower{t, t.Status(cluster, now), t.ceilings(cluster)} })
	// Beside one that runs, one that is scaled to zero says nothing of a group.
	growers = slices.Concat(lists.Filter(growers, grower.runs), lists.Filter(growers, func(g grower) bool { return !g.runs() }))
	return lists.Map(groups, func(group simulate.Group) simulate.Growth {
		manages := func(g grower) bool {
			_, bounded := boundsOf(g.bounds(g.status), group.Name)
			return bounded
		}
		if i := slices.IndexFunc(growers, manages); i >= 0 {
			return growers[i].growth(group)
		}
		growth := growers[0].growth(group)
		if len(growth.Holds) == 0 && !slices.ContainsFunc(growers, func(g grower) bool { return g.mayHaveOthers(groups) }) {
			growth.Holds = []simulate.Obstacle{{
				Barrier: simulate.GroupStopped, Why: "The autoscaler's status does not list the group, so it does not manage it.",
				Fix: "Resize the group yourself, or add it to the autoscaler's --nodes or auto-discovery.",
			}}
		}
		return growth
	})
}

// grower is an autoscaler as it is now.
type grower struct {
	Target
	status   Status
	ceilings []simulate.Ceiling
}

func (g grower) runs() bool { return !g.stopped() }

// reported finds a group in the status, which may have it under the cloud's name.
func (g grower) reported(group string) (GroupStatus, bool) {
	b, found := boundsOf(lists.Map(g.status.Groups, func(s GroupStatus) bounds { return bounds{name: s.Name} }), group)
	return lists.Find(g.status.Groups, func(s GroupStatus) bool { return s.Name == b.name }), found && group != ""
}

// mayHaveOthers is false if every group that it has nodes in is one of those that Berth has told apart.
func (g grower) mayHaveOthers(groups []simulate.Group) bool {
	return g.runs() && (g.status.Unknown != "" || slices.ContainsFunc(g.status.Groups, func(s GroupStatus) bool {
		return s.Target+s.Ready > 0 && !slices.ContainsFunc(groups, func(group simulate.Group) bool {
			reported, found := g.reported(group.Name)
			return found && reported.Name == s.Name && len(group.Nodes) > 0
		})
	}))
}

func (g grower) growth(group simulate.Group) simulate.Growth {
	const usualCutoff = -10
	growth := simulate.Growth{Group: group, Size: len(group.Nodes), Ceilings: g.ceilings, Cutoff: usualCutoff}
	if cutoff, err := strconv.ParseInt(g.flag("expendable-pods-priority-cutoff", Count, ""), 10, 32); err == nil {
		growth.Cutoff = int32(cutoff)
	}
	if growth.Raise == "" {
		growth.Raise = g.WhereToRaise(group.Name)
	}
	reported, found := g.reported(group.Name)
	if found {
		growth.Size = reported.Target
	}
	if reported.ScaleUp == "InProgress" {
		growth.Coming = max(0, reported.Target-reported.Ready)
	}
	if hold := g.hold(reported); hold.Why != "" {
		growth.Holds = []simulate.Obstacle{hold}
	}
	return growth
}

// hold is zero if the autoscaler is known to be at work, and to have nothing against the group.
func (g grower) hold(group GroupStatus) simulate.Obstacle {
	const unhealthy, mend = "Unhealthy", "Fix or remove the nodes that are not Ready."
	switch {
	case !g.runs():
		return simulate.Obstacle{Barrier: simulate.GroupStopped, Why: "The autoscaler is scaled to zero.", Fix: "Give " + g.Ref.String() + " a replica."}
	case g.status.Unknown != "":
		return simulate.Obstacle{Barrier: simulate.Unseen, Why: "Berth cannot tell whether the autoscaler runs, or has backed off. " + g.status.Unknown}
	case g.status.Initializing:
		return simulate.Obstacle{Barrier: simulate.Unseen, Why: "The autoscaler is starting, and has not evaluated its groups yet."}
	case g.status.Cluster.Health == unhealthy:
		return simulate.Obstacle{Barrier: simulate.GroupStopped, Why: "The autoscaler has halted, since too many of the cluster's nodes are not Ready.", Fix: mend}
	case group.Health == unhealthy:
		return simulate.Obstacle{Barrier: simulate.GroupStopped, Why: "The autoscaler skips the group, since too many of its nodes are not Ready.", Fix: mend}
	case group.ScaleUp == "Backoff":
		return simulate.Obstacle{
			Barrier: simulate.GroupBackoff, Why: words.Sentence(strings.TrimSuffix("the group has backed off after a failed scale-up: "+group.Backoff, ": ")),
			Fix: "Fix that at your cloud provider. The autoscaler tries again by itself.",
		}
	default:
		return simulate.Obstacle{}
	}
}

// ceilings count every node, as the autoscaler does, whether it is autoscaled or not.
func (t Target) ceilings(cluster *snapshot.Snapshot) (all []simulate.Ceiling) {
	nodes := lists.Filter(cluster.Nodes, func(n *snapshot.Node) bool { return !n.Launching })
	if most := size(t.flag("max-nodes-total", Count, "")); most > 0 {
		all = append(all, simulate.Ceiling{Flag: "max-nodes-total", Resource: snapshot.Nodes, Left: int64(most - len(nodes))})
	}
	for _, total := range totals {
		_, text, _ := strings.Cut(t.flag(total.flag, Count, ""), ":")
		most, err := strconv.ParseInt(text, 10, 32)
		if err != nil || most <= 0 {
			continue
		}
		ceiling := simulate.Ceiling{Flag: total.flag, Resource: total.resource, Left: most * total.one}
		for _, node := range nodes {
			ceiling.Left -= cmp.Or(node.Capacity[total.resource], node.Allocatable[total.resource])
		}
		all = append(all, ceiling)
	}
	return all
}
