package sandbox_test

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

func TestAResetLeavesNothingBehind(t *testing.T) {
	box, namespace := Bare(t), plan.ObjectRef{APIVersion: "v1", Resource: "namespaces", Name: "default"}
	empty, err := box.Mark(t.Context())
	Check(t, err)
	labels := box.Get(t, namespace).At("metadata", "labels")
	Check(t, box.InstallKarpenterCRDs(t.Context()))
	var objects fixture.Cluster
	objects.Pool("default", "metadata: {finalizers: [example.com/never]}")
	box.Put(t, objects.Manifest())
	box.Patch(t, namespace, "metadata: {labels: {left: behind}}")

	Check(t, box.Reset(t.Context(), empty))
	if _, err := box.Client.Discovery().ServerResourcesForGroupVersion("karpenter.sh/v1"); !apierrors.IsNotFound(err) {
		t.Errorf("Karpenter's API is still served: %v", err)
	}
	if got := box.Get(t, namespace).At("metadata", "labels"); got != labels {
		t.Errorf("the namespace has the labels %s", got)
	}
	Check(t, box.InstallKarpenterCRDs(t.Context()))
	if pools, err := box.Resource(pool.Ref("")).List(t.Context(), metav1.ListOptions{}); err != nil || len(pools.Items) > 0 {
		t.Errorf("got %v, %v", pools, err)
	}
}
