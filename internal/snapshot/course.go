package snapshot

import karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

// Course is what a claim says of its two ends.
type Course struct {
	// LaunchFailure is nil unless the provider has refused to launch it so far.
	LaunchFailure *Event
	// Disrupted is why Karpenter has chosen to remove it; empty if it has not.
	Disrupted karpv1.DisruptionReason
}

func courseOf(claim *karpv1.NodeClaim) (course Course) {
	for _, c := range claim.Status.Conditions {
		switch {
		case c.Type == karpv1.ConditionTypeDisruptionReason && c.IsTrue():
			course.Disrupted = karpv1.DisruptionReason(c.Reason)
		case c.Type == karpv1.ConditionTypeLaunched && !c.IsTrue() && c.Reason != "AwaitingReconciliation":
			course.LaunchFailure = &Event{Reason: c.Reason, Message: "NodeClaim " + claim.Name + ": " + c.Message, Time: c.LastTransitionTime.Time}
		}
	}
	return course
}

// updateLaunches keeps the claims that have no machine to be found by.
func (b *Builder) updateLaunches(s *Snapshot) {
	if !b.Claims.flush() {
		return
	}
	s.unlaunched = nil
	for _, claim := range b.Claims.values() {
		if claim.Course.LaunchFailure != nil {
			s.unlaunched = append(s.unlaunched, claim)
		}
	}
}
