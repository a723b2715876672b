package pending

import (
	"maps"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

func judge(cluster *snapshot.Snapshot, g *group, pools []simulate.Prospect, nodeGroups []simulate.GroupProspect) Case {
	pod, workloads := g.oldest, slices.SortedFunc(maps.Keys(g.workloads), snapshot.WorkloadRef.Compare)
	c := Case{
		Pods: len(g.pods), Workloads: workloads[:min(len(workloads), mostNamed)], WorkloadCount: len(workloads),
		Example: pod.Key(), Since: pod.Created(), Scheduler: pod.Unschedulable, Karpenter: cluster.LatestEventOn(pod), all: workloads,
	}
	nearest, isGroup := nearestOf(pools, nodeGroups)
	switch trouble := volumeNote(cluster, g.pods); {
	case gated(pod):
		c.Cause, c.Note = Gated, "It has a scheduling gate. Nothing looks for a node until the controller that set the gate removes it."
	case awaitedScheduler(pod) != "":
		c.Cause, c.Pools, c.Groups = Scheduler, pools, nodeGroups
		c.Note = "It asks for the scheduler " + pod.Scheduler + ", which has said nothing of it, and Karpenter waits for that. " +
			"Start that scheduler, or correct the pod's schedulerName."
	case trouble != "":
		c.Cause, c.Note = Cause(simulate.Volume), trouble
		if !pod.PerNode() && nearest.Outlook == simulate.RuledOut {
			c.Pools, c.Groups, c.Note = pools, nodeGroups, trouble+" Unless a running node can take it then, it needs the fix below as well."
		}
	case g.outdated.Helps && (g.outdated.Prospect == plan.Runs || pod.PerNode()):
		c.Cause = Outdated
	case g.outdated.Helps:
		c.Cause, c.Pools, c.Groups = Outdated, pools, nodeGroups
	case pod.PerNode():
		c.Cause, c.Note = OwnNode, "It belongs to one node, so a new node would not help. Make room there, or give it a higher priority."
	case len(pools)+len(nodeGroups) == 0 && !cluster.Sees("nodepools"):
		c.Cause, c.Note, c.noNewNode = Unknown, cluster.Health.NoKarpenter, true
	case len(pools)+len(nodeGroups) == 0:
		c.Cause, c.Note, c.noNewNode = NoPools, "Berth sees no Karpenter pool or autoscaled node group that could add a node.", true
	case isGroup:
		c.Cause, c.Pools, c.Groups, c.noNewNode = causeOf(nearest, CanGrow), pools, nodeGroups, mismatched(nearest.Obstacles)
		if !cluster.Sees("nodepools") {
			c.Note = cluster.Health.NoKarpenter
		}
	default:
		c.Cause, c.Pools, c.Groups, c.noNewNode = causeOf(nearest, Launchable), pools, nodeGroups, mismatched(nearest.Obstacles)
	}
	if g.outdated.Pod != nil {
		c.Recreate, c.Note = lists.Map(g.pods, (*snapshot.Pod).Key), strings.TrimSpace(c.Note+" "+outdatedNote(g.outdated))
	}
	return c
}

// nearestOf is the prospect of the pool or node group in which least would have to change. It is zero if there is neither.
func nearestOf(pools []simulate.Prospect, nodeGroups []simulate.GroupProspect) (_ simulate.Prospect, isGroup bool) {
	switch {
	case len(nodeGroups) > 0 && (len(pools) == 0 || nodeGroups[0].Nearer(pools[0])):
		return simulate.Prospect{Outlook: nodeGroups[0].Outlook, Obstacles: nodeGroups[0].Obstacles}, true
	case len(pools) > 0:
		return pools[0], false
	default:
		return simulate.Prospect{}, false
	}
}

func causeOf(p simulate.Prospect, unhindered Cause) Cause {
	switch {
	case p.Outlook == simulate.CanLaunch:
		return unhindered
	case p.Outlook == simulate.Uncertain && p.Obstacles[0].Barrier != simulate.Size: // Only a type newer than the catalogue could fit then.
		return Unknown
	default:
		return Cause(p.Obstacles[0].Barrier)
	}
}

func outdatedNote(pod runtimeclass.OutdatedPod) string {
	advice := "Delete it, so that it is made anew."
	if !pod.Helps {
		advice = "Recreating it may not be enough: the rest of what is said here holds for a new one."
	}
	keeps := "A pod keeps what its runtime class gave it when it was created. Unlike one made now under " + pod.RuntimeClass + ", it " + pod.Differs + "."
	return strings.Join(append([]string{keeps, advice}, pod.Caveats()...), " ")
}

func gated(pod *snapshot.Pod) bool { return strings.Contains(pod.Unschedulable, "scheduling gates") }

// awaitedScheduler names the pod's scheduler if that is not the default one, and has not judged it.
func awaitedScheduler(pod *snapshot.Pod) string {
	if pod.Unschedulable != "" {
		return ""
	}
	return pod.Scheduler
}
