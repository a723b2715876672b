package e2e

import (
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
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

// livePods returns the pods that tolerate a pool's taint and run, and counts those that the scheduler has refused.
func livePods(t *testing.T, box Box, pool string) (running map[string]corev1.Pod, refused int) {
	list, err := box.Client.CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	Check(t, err)
	running = map[string]corev1.Pod{}
	for _, pod := range list.Items {
		switch {
		case pod.Spec.Tolerations[0].Key != pool || pod.DeletionTimestamp != nil:
		case pod.Status.Phase == corev1.PodRunning:
			running["default/"+pod.Name] = pod
		case slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable }):
			refused++
		}
	}
	return running, refused
}

// awaitRunning waits until that many pods of a pool run and all its nodes have started. It returns the nodes that have pods.
func awaitRunning(t *testing.T, box Box, pool string, pods int) sets.Set[string] {
	var running map[string]corev1.Pod
	Eventually(t, func() error {
		running, _ = livePods(t, box, pool)
		all := claims(t, box, pool)
		starting := len(all) - len(nodesWith(all, karpv1.ConditionTypeInitialized))
		return Unless(len(running) == pods && starting == 0, "%d of the %d pods of %s run, and %d nodes are starting", len(running), pods, pool, starting)
	})
	used := sets.New[string]()
	for _, pod := range running {
		used.Insert(pod.Spec.NodeName)
	}
	return used
}

// awaitPodEach waits until a pool has that many nodes with one pod each, and returns them.
// The scheduler may give a pod the node that was meant for another. One more is then launched, and the empty one is deleted here.
func awaitPodEach(t *testing.T, box Box, pool string, nodes int) sets.Set[string] {
	used := awaitRunning(t, box, pool, nodes)
	for _, claim := range claims(t, box, pool) {
		if !used.Has(claim.Status.NodeName) {
			t.Log("deleting the empty", claim.Name)
			Check(t, claimClient(box).Delete(t.Context(), claim.Name, metav1.DeleteOptions{}))
		}
	}
	awaitNodes(t, box, pool, nodes)
	return used
}
