package pool

import (
	"slices"
	"strings"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/snapshot"
)

// eventRepeat is a little over the longest that Karpenter takes to repeat an event that still holds.
const eventRepeat = 20 * time.Minute

// CurrentEvents lists those of Karpenter's events on a node that still hold. Kubernetes keeps each for an hour, whatever has happened since.
func CurrentEvents(cluster *snapshot.Snapshot, node *snapshot.Node, now time.Time) []*snapshot.Event {
	return slices.DeleteFunc(cluster.EventsOf(node), func(event *snapshot.Event) bool {
		return cluster.Health.Now(now).Sub(event.Time) > eventRepeat || !holds(cluster, node, event, now)
	})
}

// holds checks an event against the cluster, where its message names something that Berth can see.
func holds(cluster *snapshot.Snapshot, node *snapshot.Node, event *snapshot.Event, now time.Time) bool {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(event.Message), phrase) })
	}
	blocked := func(code string) bool {
		return slices.ContainsFunc(blockers(cluster, node, now), func(b blocker) bool { return b.code == code })
	}
	claim, pool := node.Claim, cluster.Pool(node.Pool)
	switch {
	case event.Reason == "FailedDraining", says("marked for deletion"):
		return node.Leaving()
	case node.Leaving(): // The other events say why it stays.
		return false
	case says("isn't initialized"):
		return claim != nil && !claim.Initialized
	case says("does not have an associated node", "both a node and a nodeclaim"):
		return node.Launching || claim == nil
	case says("nominated for a pending pod"):
		return len(cluster.Pending) > 0
	case says("do-not-disrupt"):
		return blocked(codeDoNotDisrupt)
	case says("prevents pod evictions", "multiple pdbs"):
		return blocked(codePDB) || !cluster.Sees("poddisruptionbudgets")
	case says("has consolidation disabled"):
		return pool != nil && pool.Spec.Disruption.ConsolidateAfter.Duration == nil
	case says("policy whenempty") && pool != nil && pool.Spec.Disruption.ConsolidationPolicy != karpv1.ConsolidationPolicyWhenEmpty:
		return false
	case says("node is not empty") && !slices.ContainsFunc(node.Pods, (*snapshot.Pod).Reschedulable):
		return false
	case event.Reason == "Unconsolidatable": // It was about the pods that the node had then.
		return claim != nil && !event.Time.Before(claim.QuietSince)
	default:
		return true
	}
}
