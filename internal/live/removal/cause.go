package removal

import (
	"cmp"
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

const autoscalerTaint = "ToBeDeletedByClusterAutoscaler"

// Emptying reports whether a node is being deleted, or a controller has marked it for that.
func Emptying(node *snapshot.Node) bool { return node.Leaving() || node.HasTaint(autoscalerTaint) }

// draining reports whether a node may be losing its pods on account of itself.
func draining(node *snapshot.Node) bool {
	return Emptying(node) || node.Cordoned || !node.Ready
}

// causeOf goes by what the controllers have said. A node that is merely marked Drifted may still be deleted by hand.
func causeOf(cluster *snapshot.Snapshot, node *snapshot.Node, now time.Time) (Cause, string) {
	claim := cmp.Or(node.Claim, &snapshot.Claim{})
	chosen := claim.Course.Disrupted
	for _, event := range cluster.DepartureEvents(node) {
		if event.Reason != snapshot.Disrupting {
			return Interruption, "The cloud took it back. " + words.Sentence(event.Message)
		}
		_, reason, _ := strings.Cut(event.Message, ": ")
		reason, _, _ = strings.Cut(reason, "/") // Early versions add /Delete or /Replace.
		chosen = cmp.Or(chosen, karpv1.DisruptionReason(reason))
	}
	switch {
	case chosen == karpv1.DisruptionReasonDrifted:
		return Drift, "Karpenter replaced it, since it had drifted (" + cmp.Or(claim.Drifted, "no reason seen") + ")."
	case chosen == karpv1.DisruptionReasonUnderutilized:
		return Consolidation, "Karpenter found a cheaper place for its pods."
	case chosen == karpv1.DisruptionReasonEmpty:
		return Emptiness, "Karpenter removed it, since it was empty."
	case node.HasTaint(autoscalerTaint):
		return Autoscaler, "The cluster-autoscaler scaled it down."
	case !claim.Expires.IsZero() && !now.Before(claim.Expires.Add(-clockSkew)):
		return Expiry, "It reached its expireAfter of " + words.Duration(claim.Expires.Sub(claim.Created)) + "."
	case !node.Ready && !node.Leaving():
		return Unknown, "It was not Ready, and no controller gave a reason."
	default:
		return Unknown, "No controller gave a reason. It may have been deleted by hand, or by the cloud."
	}
}

// clockSkew is how far Berth's clock may lag behind Karpenter's.
const clockSkew = 5 * time.Second
