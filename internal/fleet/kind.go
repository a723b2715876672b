// Package fleet holds what Berth knows about each cluster, and joins the backends that serve one.
package fleet

import (
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/berth-dev/berth/internal/aks"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/tree"
)

// KindName is the value of `kind` in a cluster's document, which is named after the cluster.
const KindName = "Cluster"

// Spec is what Berth knows about a cluster and cannot read from it.
type Spec struct {
	document.Target
	// Zones are those that workloads may be placed in. Without them, all that the nodes and pools show are.
	Zones []string `json:"zones,omitempty"`
	// AKSResourceID has the autoscaler's profile edited through Azure.
	AKSResourceID string `json:"aksResourceId,omitempty"`
	// NodeGroupLabels mark autoscaled nodes, beside the labels that Berth knows.
	NodeGroupLabels []string `json:"nodeGroupLabels,omitempty"`
}

// Decode reads a document's spec. It checks the shape, not the values.
func Decode(value tree.Value) (Spec, error) { return document.Decode[Spec](value, "spec") }

// Kind implements plan.Kind. Its documents stay in Berth, so it claims nothing and has no impact.
type Kind struct{}

// Name implements plan.Kind.
func (Kind) Name() string { return KindName }

// Setting implements plan.Kind.
func (Kind) Setting() bool { return true }

// Check implements plan.Kind.
func (Kind) Check(value tree.Value) error {
	_, err := Decode(value)
	return err
}

// Want implements plan.Kind.
func (Kind) Want(value tree.Value, _ *snapshot.Snapshot, _ time.Time) (wish plan.Wish) {
	spec, _ := Decode(value) // Check has passed it.
	if id := spec.AKSResourceID; id != "" && !aks.ValidID(id) {
		wish.Findings.Add(plan.Error, "invalid-value", "%q is not a managed cluster's resource id. `az aks show --query id` prints it.",
			id).Setting = "aksResourceId"
	}
	for _, label := range spec.NodeGroupLabels {
		if len(validation.IsQualifiedName(label)) > 0 {
			wish.Findings.Add(plan.Error, "invalid-value", "%q is not a label's key. Write one such as example.com/group, without a value.",
				label).Setting = "nodeGroupLabels"
		}
	}
	return wish
}

// Assess implements plan.Kind.
func (Kind) Assess(_, _ *snapshot.Snapshot, _ time.Time) (plan.Impact, plan.Findings) {
	return plan.Impact{}, nil
}

// Follow implements plan.Kind.
func (Kind) Follow(r plan.Rollout, _ plan.Impact, _ time.Time, _ *snapshot.Snapshot, _ time.Time) plan.Rollout {
	return r
}
