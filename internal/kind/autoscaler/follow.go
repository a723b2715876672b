package autoscaler

import (
	"fmt"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
)

const (
	// probation is how long a new pod must last: without a readiness probe, one that crashes looks Ready at first.
	probation = time.Minute
	// patience is how long Berth waits for the new pod to write a status.
	patience = 10 * time.Minute
)

// Follow implements plan.Follower. On AKS there is no pod to watch, and the backend's operation tells instead.
func (Kind) Follow(r plan.Rollout, predicted plan.Impact, applied time.Time, cluster *snapshot.Snapshot, now time.Time) plan.Rollout {
	if predicted.ScaleDown != nil && predicted.ScaleDown.Deployment != "" && !r.Takeover.Over() {
		r.Takeover = takeover(*predicted.ScaleDown, applied, cluster, now)
	}
	return r
}

func takeover(predicted plan.ScaleDown, applied time.Time, cluster *snapshot.Snapshot, now time.Time) plan.Progress {
	waiting := func(detail string) plan.Progress {
		if now.Sub(applied) > patience {
			return plan.Progress{State: plan.Unconfirmed, Detail: detail}
		}
		return plan.Progress{State: plan.Starting, Detail: detail}
	}
	deployment := cluster.Autoscaler(predicted.Deployment)
	if deployment == nil {
		return waiting("Berth does not see the Deployment " + predicted.Deployment + ".")
	}
	if flagsDigest(deployment) != predicted.Flags {
		if now.Sub(applied) < 5*time.Second {
			return waiting("Waiting for the new flags to appear in the Deployment.")
		}
		return plan.Progress{State: plan.Unconfirmed, Detail: "The flags were changed again before Berth could confirm the new pod."}
	}

	target := deploymentTarget(deployment)
	var newest *snapshot.Pod
	for _, pod := range target.Pods(cluster) {
		// Only a pod with these very flags counts: an old one may be crashing for reasons of its own.
		if pod.Created().Before(applied.Truncate(time.Second)) || pod.Terminating {
			continue
		}
		if newest == nil || pod.Created().After(newest.Created()) {
			newest = pod
		}
	}
	switch status := target.Status(cluster, now); {
	case newest == nil:
		return waiting("No pod has started with the new flags yet.")
	case newest.BackingOff || newest.Restarts >= 2:
		return plan.Progress{State: plan.Broken, Undo: KindName, Detail: fmt.Sprintf("The autoscaler's pod %s crash-loops on the new flags.", newest.Key())}
	case !newest.Ready:
		return waiting("The pod " + newest.Key() + " is not Ready. " + newest.Unschedulable)
	case simulated(cluster, newest):
		detail := "The pod " + newest.Key() + " is Ready, but on a simulated node: no autoscaler process runs to confirm the flags."
		return plan.Progress{State: plan.Simulated, Detail: detail}
	case status.Unknown != "":
		return waiting("The pod " + newest.Key() + " is Ready. " + status.Unknown)
	case status.Initializing || status.Time.Before(newest.Created().Add(probation)):
		return waiting("The pod " + newest.Key() + " is Ready. Waiting for it to write a status after a minute of running.")
	default:
		return plan.Progress{State: plan.Confirmed, Detail: "The pod " + newest.Key() + " runs on the new flags, and reports " + status.Cluster.Health + "."}
	}
}

// Pods lists the autoscaler's own.
func (t Target) Pods(cluster *snapshot.Snapshot) (pods []*snapshot.Pod) {
	owner := snapshot.Owner{Kind: snapshot.DeploymentKind, Name: t.Ref.Name}
	for pod := range cluster.PodsIn(t.Ref.Namespace) {
		if pod.Owner == owner {
			pods = append(pods, pod)
		}
	}
	return pods
}

// Simulated reports whether the autoscaler has a pod on a kwok node, where no container really runs.
func (t Target) Simulated(cluster *snapshot.Snapshot) bool {
	return slices.ContainsFunc(t.Pods(cluster), func(p *snapshot.Pod) bool { return simulated(cluster, p) })
}

func simulated(cluster *snapshot.Snapshot, pod *snapshot.Pod) bool {
	node := cluster.Node(pod.Node)
	return node != nil && node.Labels["kwok.x-k8s.io/node"] == "fake"
}
