package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

func TestPendingPodsOfNodeGroups(t *testing.T) {
	t.Parallel()
	box := Start(t)
	var objects fixture.Cluster
	objects.Pool("default")
	objects.Add(fixture.Autoscaler("cluster-autoscaler:v1.32.0", []string{"./cluster-autoscaler", "--cloud-provider=aws"}, nil))
	for _, group := range []string{"web", "batch", "spare"} {
		objects.GroupNode(group+"-1", group, 4)
		objects.Pod("", fixture.Pod{App: group, Patch: "{status: null, spec: {nodeSelector: {eks.amazonaws.com/nodegroup: " + group + "}}}"})
	}
	// An hour ahead, so that it cannot grow old on a slow machine.
	objects.Add(fixture.AutoscalerStatus(time.Now().Add(time.Hour),
		fixture.GroupStatus("eks-web-1a", 1, 1, 1, "NoActivity"), fixture.GroupStatus("eks-spare-1a", 1, 1, 4, "NoActivity"),
		fixture.GroupStatus("eks-batch-1a", 1, 1, 4, "Backoff, backoffInfo: {errorCode: OutOfResource, errorMessage: no m6i.xlarge is left}")))
	box.Put(t, objects.Manifest())
	s := serve(t, box.Kubeconfig())
	Eventually(t, func() error {
		r, err := s.client.Pending(t.Context(), nil)
		Check(t, err)
		got := lists.Map(r.Causes, func(t pending.Tally) string { return fmt.Sprint(t.Pods, " ", t.Cause) })
		return Unless(slices.Equal(got, []string{"1 group-backoff", "1 group-can-grow", "1 group-maximum"}), "got %+v", r)
	})
	says := []string{"Node group web: ruled out", "maximum of 1 node", "EKS node group", "OutOfResource", "Node group spare: can launch"}
	s.berth(s.client.Token, "", "pending").exits(0, says...)
	s.berth("", "", "pending", "--kubeconfig", box.Kubeconfig(), "--context", "sandbox").exits(0, says...)

	b := s.signIn(t, "viewer", true)
	b.open(s.client.URL + "/pending")
	b.sees("#causes", "A node group has backed off")
	b.sees(".case:has-text('at its maximum:') tbody tr:first-child", "The group is at its maximum of 1 node")
	b.fits("pending-groups")
}

func TestAPendingPodOfNodesOutsideAnyPool(t *testing.T) {
	t.Parallel()
	box := Start(t)
	var objects fixture.Cluster
	objects.Pool("default")
	objects.GroupNode("db-1", "", 4, fixture.Pod{App: "db"})
	objects.Pod("", fixture.Pod{App: "db", Patch: `{status: null, spec: {nodeSelector: {role: database}, affinity: {podAntiAffinity: {
		requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}]}}}}`})
	box.Put(t, objects.Manifest())
	const usable = `{"metadata": {"labels": {"role": "database"}}, "spec": {"taints": null}}`
	_, err := box.Client.CoreV1().Nodes().Patch(t.Context(), "db-1", types.MergePatchType, []byte(usable), metav1.PatchOptions{})
	Check(t, err)
	s := serve(t, box.Kubeconfig())
	b := s.signIn(t, "viewer", true)
	b.open(s.client.URL + "/pending")
	b.sees("#causes", "The nodes that match cannot take it")
	b.sees(".case", "relax its anti-affinity")
	b.sees(".case details:not([open]) summary", "Why no pool")
	b.fits("pending-nodes")
}

func TestACauseAndItsFixAreApartOnAPhone(t *testing.T) {
	t.Parallel()
	box := Start(t)
	var objects fixture.Cluster
	objects.Pool("default", fixture.Template("taints: [{key: ml, effect: NoSchedule}]"))
	objects.Pod("", fixture.Pod{Patch: "status: null"})
	box.Put(t, objects.Manifest())
	b := serve(t, box.Kubeconfig()).signIn(t, "viewer", true)
	Check(t, b.SetViewportSize(390, 1400))
	b.sees("#current-cluster", "sandbox")
	b.open("/pending")
	b.sees(".case .fix", "toleration")

	why, err := b.Locator(".case .why").BoundingBox()
	Check(t, err)
	fix, err := b.Locator(".case .fix").BoundingBox()
	Check(t, err)
	label, err := b.Locator(".case .fix").Evaluate("cell => getComputedStyle(cell, '::before').content", nil)
	Check(t, err)
	if fix.Y < why.Y+why.Height || fix.X != why.X || label != `"Fix"` {
		t.Errorf("the cause is at %+v, and the fix at %+v under the label %v", *why, *fix, label)
	}
	b.fits("pending-taint")
}
