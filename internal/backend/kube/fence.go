package kube

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
)

// fenceAnnotation is on an object for a moment, to give it a new resourceVersion.
var fenceAnnotation = tree.Member("metadata", "annotations", "berth/fence")

// Fence makes sure that no Write that was sent before live was read can still be made. Each is guarded by a resourceVersion.
func (c *Cluster) Fence(ctx context.Context, ref plan.ObjectRef, live tree.Value) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	patch := func(body tree.Value) error {
		_, err := c.resource(ref).Patch(ctx, ref.Name, types.MergePatchType, []byte(body), metav1.PatchOptions{FieldManager: fieldManager})
		return err
	}
	version := resourceVersion.Get(live)
	err := patch(fenceAnnotation.Set(resourceVersion.Set("{}", version), version))
	if apierrors.IsConflict(err) { // It has a new version already.
		return nil
	}
	if err != nil {
		return c.classify(err, "patch", ref)
	}
	_ = patch(fenceAnnotation.Set("{}", "null")) // If it stays, it does no harm.
	return nil
}
