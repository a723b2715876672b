package autoscaler

import (
	"fmt"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
)

// thriftyThreshold is about as high as teams run. Beyond it, nodes go and come back.
const thriftyThreshold = 0.7

// Ideas implements plan.Saver.
func (Kind) Ideas(cluster *snapshot.Snapshot) []plan.Idea {
	t, err := Find(cluster, "")
	if err != nil {
		return nil
	}
	present := number(t.effective(threshold))
	if present < 0 || present >= thriftyThreshold {
		return nil
	}
	spec := Spec{Target: document.Target{Clusters: []string{cluster.Cluster}}, Settings: Settings{threshold: document.Scalar(fmt.Sprint(thriftyThreshold))}}
	return []plan.Idea{{
		ID: "threshold", Title: fmt.Sprintf("Raise the autoscaler's scale-down threshold from %g to %g", present, thriftyThreshold),
		Risk:     plan.Risk{Level: plan.LowRisk, Why: "The autoscaler restarts. Fuller nodes leave less room for a burst, so more pods wait for a new node."},
		Document: new(document.New(document.Ref{Kind: KindName, Name: "scale-down"}, tree.Of(spec))),
	}}
}
