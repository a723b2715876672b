package removal

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Cause is why a node went.
type Cause string

// The causes.
const (
	Drift         Cause = "drift"
	Consolidation Cause = "consolidation"
	Emptiness     Cause = "emptiness"
	Expiry        Cause = "expiry"
	Interruption  Cause = "interruption"
	Autoscaler    Cause = "cluster-autoscaler"
	Unknown       Cause = "unknown"
)

// Causes lists them.
var Causes = []Cause{Drift, Consolidation, Emptiness, Expiry, Interruption, Autoscaler, Unknown}

const autoscalerTaint = "ToBeDeletedByClusterAutoscaler"

// Emptying reports whether a node is being deleted, or a controller has marked it for that.
func Emptying(node *snapshot.Node) bool { return node.Leaving() || node.HasTaint(autoscalerTaint) }

// draining reports whether a node may be losing its pods on account of itself.
func draining(node *snapshot.Node) bool {
	return Emptying(node) || node.Cordoned || !node.Ready
}

// recordedStart is when a drain began by the cluster's own record. It is zero where there is none, as for a cordon.
func recordedStart(node *snapshot.Node) time.Time {
	if node.Claim != nil && !node.Claim.Course.DisruptedAt.IsZero() {
		return node.Claim.Course.DisruptedAt
	}
	for _, taint := range node.Taints {
		seconds, err := strconv.ParseInt(taint.Value, 10, 64)
		if taint.Key == autoscalerTaint && err == nil {
			return time.Unix(seconds, 0).UTC()
		}
	}
	return node.Deleted
}

// causeOf goes by what the controllers have said. A node that is merely marked Drifted may still be deleted by hand.
func causeOf(cluster *snapshot.Snapshot, node *snapshot.Node, now time.Time) (Cause, string) {
	claim := cmp.Or(node.Claim, &snapshot.Claim{})
	chosen := claim.Course.Disrupted
	for _, event := range cluster.DepartureEvents(node) {
		if event.Reason != snapshot.Disrupting {
			return Interruption, "The cloud provider interrupted it. " + words.Sentence(event.Message)
		}
		_, reason, _ := strings.Cut(event.Message, ": ")
		reason, _, _ = strings.Cut(reason, "/") // Early versions add /Delete or /Replace.
		chosen = cmp.Or(chosen, karpv1.DisruptionReason(reason))
	}
	switch {
	case chosen == karpv1.DisruptionReasonDrifted:
		return Drift, "Karpenter replaced it because it had drifted (" + cmp.Or(claim.Drifted, "reason unknown") + ")."
	case chosen == karpv1.DisruptionReasonUnderutilized:
		return Consolidation, "Karpenter consolidated it because its pods could run more cheaply elsewhere."
	case chosen == karpv1.DisruptionReasonEmpty:
		return Emptiness, "Karpenter removed it because it was empty."
	case node.HasTaint(autoscalerTaint):
		return Autoscaler, "The cluster-autoscaler scaled it down."
	case !claim.Expires.IsZero() && !now.Before(claim.Expires.Add(-clockSkew)):
		return Expiry, "It reached its expireAfter of " + words.Duration(claim.Expires.Sub(claim.Created)) + "."
	case !node.Ready && !node.Leaving():
		return Unknown, "It was not Ready, and no controller gave a reason."
	default:
		return Unknown, "No controller gave a reason. It may have been deleted manually or by the cloud provider."
	}
}

// clockSkew is how far Berth's clock may lag behind Karpenter's.
const clockSkew = 5 * time.Second
