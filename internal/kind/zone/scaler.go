package zone

import (
	"fmt"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
)

// checkScalers warns of a count of replicas that a HorizontalPodAutoscaler will overrule.
func (a *assessment) checkScalers() {
	replicas := len(a.will.members)
	if a.will.Workload == "" || replicas == len(a.was.members) {
		return
	}
	if !a.cluster.Sees(snapshot.PodScalerResource) {
		a.findings.Add(plan.Info, "hpa-unknown", "%s, so it is unknown whether one will overrule replicas.", a.cluster.Health.Lacks(snapshot.PodScalerResource))
	}
	for _, scaler := range a.cluster.PodScalersOf(a.will.String()) {
		outcome := fmt.Sprintf("It will override %d according to its metrics", replicas)
		switch bounded := min(max(replicas, int(scaler.Min)), int(scaler.Max)); {
		case replicas == 0 && scaler.Min > 0:
			outcome = "At 0 it stops scaling, until replicas is raised again"
		case bounded != replicas:
			outcome = fmt.Sprintf("It will change %d to %d", replicas, bounded)
		}
		a.findings.Add(plan.Warning, "hpa-sets-replicas", "%s %s. Leave replicas out, and edit the autoscaler instead.",
			describeScaler(scaler), outcome).Setting = "replicas"
	}
}

func describeScaler(s *snapshot.PodScaler) string {
	return fmt.Sprintf("The HorizontalPodAutoscaler %s keeps replicas between %d and %d.", s.Name, s.Min, s.Max)
}
