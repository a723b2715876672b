package snapshot

import (
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/visible"
)

// Course is what a claim says of its two ends.
type Course struct {
	// LaunchFailure is nil unless the provider has refused to launch it so far.
	LaunchFailure *Event
	// Disrupted is why Karpenter has chosen to remove it; empty if it has not.
	Disrupted karpv1.DisruptionReason
	// DisruptedAt is when it chose that, and Deleted when the claim's deletion was asked for. Either may be zero.
	DisruptedAt, Deleted time.Time
}

func courseOf(claim *karpv1.NodeClaim) (course Course) {
	if claim.DeletionTimestamp != nil {
		course.Deleted = claim.DeletionTimestamp.Time
	}
	for _, c := range claim.Status.Conditions {
		switch {
		case c.Type == karpv1.ConditionTypeDisruptionReason && c.IsTrue():
			course.Disrupted, course.DisruptedAt = karpv1.DisruptionReason(c.Reason), c.LastTransitionTime.Time
		case c.Type == karpv1.ConditionTypeLaunched && !c.IsTrue() && c.Reason != "AwaitingReconciliation":
			// The message is any error of the provider's, which may repeat a part of the user data.
			message := "NodeClaim " + claim.Name + ": " + visible.Quote(c.Message)
			course.LaunchFailure = &Event{Reason: c.Reason, Message: message, Time: c.LastTransitionTime.Time, Pool: claim.Labels[karpv1.NodePoolLabelKey]}
		}
	}
	return course
}

// updateLaunches keeps the claims that have no machine to be found by.
func (b *Builder) updateLaunches(s *Snapshot) {
	if !b.Claims.flush() {
		return
	}
	s.unlaunched = lists.Filter(b.Claims.values(), func(claim *Claim) bool { return claim.Course.LaunchFailure != nil })
}
