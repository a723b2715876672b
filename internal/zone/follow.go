package zone

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

const (
	// patience is how long an operator may take to notice a change, and a pod to find a node.
	patience = 5 * time.Minute
	// endurance is how long a rollout is followed: a large database copies data for hours.
	endurance = 6 * time.Hour
)

// Follow implements plan.Kind.
func (Kind) Follow(r plan.Rollout, predicted plan.Impact, applied time.Time, cluster *snapshot.Snapshot, now time.Time) plan.Rollout {
	if r.Placement.Over() || !cluster.Sees("pods") {
		return r
	}
	for _, layout := range predicted.Layouts {
		f := follower{Layout: layout, cluster: cluster, applied: applied, now: now}
		if r.Placement = f.follow(); r.Placement.State != plan.Confirmed {
			break
		}
	}
	return r
}

type follower struct {
	plan.Layout
	cluster      *snapshot.Snapshot
	applied, now time.Time
}

func (f follower) waiting(limit time.Duration, detail string) plan.Takeover {
	if f.now.Sub(f.applied) > limit {
		return plan.Takeover{State: plan.Unconfirmed, Detail: detail}
	}
	return plan.Takeover{State: plan.Starting, Detail: detail}
}

func (f follower) follow() plan.Takeover {
	g, err := find(f.cluster, f.Subject)
	if err != nil {
		return f.waiting(patience, err.Error())
	}
	if f.Subject.Workload == "" {
		if lag := operatorLag(f.cluster.Database(Ref(f.Subject).Key()).Body, f.Generation); lag != "" {
			return f.waiting(patience, "No operator has acted on this change. "+lag)
		}
		if g.generation > f.Generation {
			return plan.Takeover{State: plan.Unconfirmed, Detail: Ref(f.Subject).String() + " was changed again before this change had rolled out."}
		}
	}

	var open, elsewhere []string
	for _, r := range f.Replicas {
		pod, leaves := g.pods[r.Name], r.Action == plan.Delete || r.Action == plan.Recreate
		if pod != nil && leaves && pod.Created.Before(f.applied.Truncate(time.Second)) && (r.Action == plan.Recreate || !g.peers.rolls) {
			open = append(open, r.Name+" has not been "+string(r.Action)+" yet")
		} else if node := f.nodeOf(pod); node != nil && r.Outlook != "" && r.Outlook != plan.Unsure && !slices.Contains(r.Zones, node.Zone()) {
			elsewhere = append(elsewhere, r.Name+" runs in "+node.Zone())
		}
	}
	for _, pod := range f.newPods(g) {
		if pod.Node == "" && f.now.Sub(pod.Created) > patience {
			return plan.Takeover{State: plan.Broken, Detail: strings.TrimSpace("The pod " + pod.Name + " stays Pending. " + pod.Unschedulable)}
		}
	}
	for _, m := range g.members {
		if pod := g.pods[m.name]; (pod == nil || !pod.Ready) && !g.part.Stop {
			open = append(open, m.name+" is not Ready")
		}
	}
	switch {
	case len(open) > 0:
		return f.waiting(endurance, words.And(open)+".")
	case len(elsewhere) > 0:
		return plan.Takeover{State: plan.Confirmed, Detail: "All replicas are Ready, but not as predicted: " + words.And(elsewhere) + "."}
	default:
		return plan.Takeover{State: plan.Confirmed, Detail: fmt.Sprintf("%s has %s, all Ready.", f.Subject, words.Count(len(g.members), "replica"))}
	}
}

func (f follower) nodeOf(pod *snapshot.Pod) *snapshot.Node {
	if pod == nil {
		return nil
	}
	return f.cluster.Node(pod.Node)
}

// newPods includes a Deployment's surge, which is no member yet.
func (f follower) newPods(g group) (pods []*snapshot.Pod) {
	for _, pod := range f.cluster.Pending {
		ours := pod.Namespace == g.Namespace && (g.owns(pod) && g.Workload == "" || pod.Workload() == g.Subject.String())
		if ours && !pod.Created.Before(f.applied.Truncate(time.Second)) {
			pods = append(pods, pod)
		}
	}
	return pods
}
