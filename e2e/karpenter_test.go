package e2e

import (
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// What Karpenter did is read here straight from the API server, with none of the code under test.

func claimClient(box Box) dynamic.ResourceInterface {
	return box.Resource(plan.ObjectRef{APIVersion: "karpenter.sh/v1", Resource: "nodeclaims"})
}

func claims(t *testing.T, box Box, pool string) []karpv1.NodeClaim {
	t.Helper()
	list, err := claimClient(box).List(t.Context(), metav1.ListOptions{LabelSelector: karpv1.NodePoolLabelKey + "=" + pool})
	Check(t, err)
	typed, err := tree.As[karpv1.NodeClaimList](tree.Of(list))
	Check(t, err)
	return typed.Items
}

func holds(claim karpv1.NodeClaim, condition string) bool {
	for _, c := range claim.Status.Conditions {
		if c.Type == condition {
			return c.IsTrue()
		}
	}
	return false
}

// nodesWith lists the nodes whose claims have a condition.
func nodesWith(all []karpv1.NodeClaim, condition string) (names []string) {
	for _, claim := range all {
		if holds(claim, condition) {
			names = append(names, claim.Status.NodeName)
		}
	}
	return names
}

// watchDrift returns what lists every node that Karpenter has marked Drifted since the call, gone or not.
func watchDrift(t *testing.T, box Box) func() []string {
	events, err := claimClient(box).Watch(t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	Check(t, err)
	var mu sync.Mutex
	marked := sets.New[string]()
	go func() {
		for event := range events.ResultChan() {
			if claim, err := tree.As[karpv1.NodeClaim](tree.Of(event.Object)); err == nil && holds(claim, karpv1.ConditionTypeDrifted) {
				mu.Lock()
				marked.Insert(claim.Status.NodeName)
				mu.Unlock()
			}
		}
	}()
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return sets.List(marked)
	}
}

func setDiff(want, got []string) string {
	return cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)), cmpopts.EquateEmpty())
}

func sameSet(t *testing.T, what string, want, got []string) {
	t.Helper()
	if diff := setDiff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
