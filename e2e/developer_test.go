package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/mxschmitt/playwright-go"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// oneReplica is a Deployment in the namespace "default", with its request for CPU and more of its pod's spec.
func oneReplica(name, cpu, members string) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: %[1]s}, spec: {selector: {matchLabels: {app: %[1]s}}, template: {
  metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: app, resources: {requests: {cpu: %[2]q}}}], %[3]s}}}}
`, name, cpu, members)
}

func inPool(name string) string {
	return "nodeSelector: {karpenter.sh/nodepool: " + name + "}, tolerations: [{key: nodepool/" + name + ", operator: Exists}]"
}

func onlyPod(t *testing.T, box Box, app string) (pod corev1.Pod) {
	t.Helper()
	Eventually(t, func() error {
		pods, err := box.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{LabelSelector: "app=" + app})
		Check(t, err)
		if len(pods.Items) == 1 {
			pod = pods.Items[0]
		}
		return Unless(len(pods.Items) == 1, "%s has %d pods", app, len(pods.Items))
	})
	return pod
}

func awaitNode(t *testing.T, box Box, app, pool string) (name string) {
	t.Helper()
	Eventually(t, func() error {
		name = onlyPod(t, box, app).Spec.NodeName
		return Unless(slices.Contains(nodesWith(claims(t, box, pool), karpv1.ConditionTypeInitialized), name), "%s is on %q, not in %s", app, name, pool)
	})
	return name
}

// refuses reports whether a controller has said a thing in an event on a pod that it cannot place.
func refuses(t *testing.T, box Box, pod corev1.Pod, controller, says string) error {
	events, err := box.Client.CoreV1().Events(pod.Namespace).List(t.Context(),
		metav1.ListOptions{FieldSelector: "reason=FailedScheduling,involvedObject.name=" + pod.Name})
	Check(t, err)
	var said []string
	for _, e := range events.Items {
		if cmp.Or(e.ReportingController, e.Source.Component) == controller {
			said = append(said, e.Message)
		}
	}
	return Unless(strings.Contains(strings.Join(said, "\n"), says), "of %s, %s says %q, and not %q", pod.Name, controller, said, says)
}

// awaitVerdict waits until Berth gives a pod a cause, with a pool as the most promising.
func (s *server) awaitVerdict(t *testing.T, pod corev1.Pod, cause pending.Cause, pool string, outlook simulate.Outlook) {
	t.Helper()
	Eventually(t, func() error {
		report, err := s.client.Pending(t.Context(), url.Values{"namespace": {pod.Namespace}})
		return errors.Join(err, Unless(slices.ContainsFunc(report.Cases, func(c pending.Case) bool {
			return c.Example == pod.Namespace+"/"+pod.Name && c.Cause == cause && len(c.Pools) > 0 && c.Pools[0].Pool == pool && c.Pools[0].Outlook == outlook
		}), "want %s for %s in %s; got %+v", cause, pod.Name, pool, report.Cases))
	})
}

func (b tab) search(text string) {
	b.t.Helper()
	Check(b.t, b.Keyboard().Press("/"))
	b.hasFocus(b.Locator("#search"))
	Check(b.t, b.Keyboard().Type(text+"\n"))
	b.sees("#results", text)
}

// fits checks that the page needs no scrolling sideways, on a desk and on a phone.
func (b tab) fits(name string) {
	b.t.Helper()
	for _, size := range []playwright.Size{{Width: 390, Height: 1400}, {Width: 1440, Height: 1100}} {
		Check(b.t, b.SetViewportSize(size.Width, size.Height))
		overflows, err := b.Evaluate("document.documentElement.scrollWidth > innerWidth")
		Check(b.t, err)
		if overflows != false {
			b.t.Errorf("%s overflows at %d px", b.URL(), size.Width)
		}
		b.picture(fmt.Sprint(name, "-", size.Width))
	}
}

func TestDevelopersFindTheCause(t *testing.T) {
	t.Parallel()
	box := withCompany(t, 0)
	var objects fixture.Cluster
	for name, limit := range map[string]string{"capped": "1", "roomy": "8"} {
		objects.Pool(name, fixture.Class(provider.AWS, "default"), fixture.Template("taints: [{key: nodepool/"+name+", effect: NoSchedule}]"),
			// If a type of one vCPU were within the limit, Karpenter would blame its size.
			fixture.Requirements(`{key: `+provider.AWS.CPUKey+`, operator: Gt, values: ["1"]}`),
			fmt.Sprintf(`spec: {limits: {cpu: %q}, disruption: {consolidateAfter: Never}}`, limit))
	}
	objects.Volume("far", fixture.Zone, "eu-west-1d")
	box.Put(t, objects.Manifest())
	// Karpenter repeats itself only after five minutes, so all must be in place before it first sees the pods.
	Eventually(t, func() error {
		claim, err := box.Client.CoreV1().PersistentVolumeClaims("default").Get(t.Context(), "far", metav1.GetOptions{})
		return errors.Join(err, Unless(claim.Status.Phase == corev1.ClaimBound, "the claim is %s", claim.Status.Phase), poolsReady(t, box))
	})
	box.Put(t, oneReplica("intolerant", "1500m", "nodeSelector: {karpenter.sh/nodepool: stable}")+
		oneReplica("picky", "1500m", "nodeSelector: {disk: nvme}")+
		oneReplica("limited", "1500m", inPool("capped"))+
		// The scheduler names only the first filter that a node fails, and a full node would hide the volume.
		oneReplica("anchored", "0", "volumes: [{name: data, persistentVolumeClaim: {claimName: far}}]")+
		// No scheduler takes this one up, so it can be judged at leisure before its twin is made.
		oneReplica("untried", "1500m", inPool("roomy")+", schedulerName: nobody"))
	s := serve(t, box.Kubeconfig())

	t.Log("what Berth says a pool can launch, Karpenter launches there")
	s.awaitVerdict(t, onlyPod(t, box, "untried"), pending.Scheduler, "roomy", simulate.CanLaunch)
	box.Put(t, oneReplica("twin", "1500m", inPool("roomy")))
	home := awaitNode(t, box, "twin", "roomy")
	drift, err := s.client.Apply(t.Context(), because(request(t, override("roomy", "pool: roomy, labels: {generation: two}"))))
	Check(t, err)

	t.Log("what Berth rules out stays Pending, and the controllers name the same cause")
	for _, want := range []struct {
		app, pool            string
		barrier              simulate.Barrier
		scheduler, karpenter string
	}{
		{"picky", "default", simulate.Selector, "node affinity/selector", `label "disk" does not have known values`},
		{"intolerant", "stable", simulate.Taint, "untolerated taint", "nodepool/stable:NoSchedule"},
		{"limited", "capped", simulate.Limit, "nodes are available", "exceed limits for nodepool (NodePool=capped)"},
		{"anchored", "default", simulate.Volume, "PersistentVolume's node affinity", "eu-west-1d"},
	} {
		pod := onlyPod(t, box, want.app)
		s.awaitVerdict(t, pod, pending.Cause(want.barrier), want.pool, simulate.RuledOut)
		Eventually(t, func() error {
			return errors.Join(refuses(t, box, pod, "default-scheduler", want.scheduler), refuses(t, box, pod, "karpenter", want.karpenter))
		})
		if node := onlyPod(t, box, want.app).Spec.NodeName; node != "" {
			t.Errorf("%s runs on %s", want.app, node)
		}
	}

	t.Log("a viewer goes from search to the cause")
	b := s.signIn(t, "viewer", true)
	b.search("limited")
	b.follow("default/" + onlyPod(t, box, "limited").Name)
	b.sees("#why", "The pool would exceed its limit of 1 vCPU")
	b.sees("#why .karpenter", "Failed to schedule pod")
	if links := b.texts("#why a[href*='/edit']"); len(links) > 0 {
		t.Errorf("a viewer is offered %q", links)
	}
	b.fits("workload-pending")
	b.search("pay")
	b.fits("search")
	b.search("statefulset/orders-db")
	b.fits("search-nothing")
	b.follow("Search for “orders-db” alone")
	b.follow("payments/orders-db")
	b.sees("#zone-loss", "is in the lost zone")
	b.fits("workload")
	b.follow("Workloads")
	b.sees("#workload-list", "data/backfill")
	b.fits("workloads")
	b.follow("Pending")
	b.sees("#causes", "Too large for its pool")
	b.fits("pending")
	b.follow("Nodes")
	b.sees("#node-map", "outside Karpenter")
	b.fits("nodes")
	b.follow(onlyPod(t, box, "reports").Spec.NodeName)
	b.sees("#pod-list", "data/reports")
	b.fits("node")
	b.open("/pools/default#all-nodes")
	b.sees("#node-list", "Each of these")
	b.fits("pool-nodes")

	t.Log("for an editor without JavaScript the fix is a form that is filled in, and it works")
	e := s.signIn(t, "editor", false)
	e.fill("Search", "limited")
	Check(t, e.field("Search").Press("Enter"))
	e.follow("default/limited")
	e.follow("Edit capped")
	e.sees("main", "suggests the limit cpu=")
	e.fits("pool-edit-suggested")
	e.press("Review the change")
	e.sees("main", "spec.limits.cpu")
	e.fill("Reason", "Room for limited")
	e.press("Apply to sandbox")
	e.sees("#status", "applied")
	awaitNode(t, box, "limited", "capped")

	t.Log("the viewer learns which change restarted a pod")
	b.search("twin")
	b.follow("default/twin")
	b.sees("#removals", home)
	b.sees("#removals", fmt.Sprintf("had drifted (NodePoolDrifted). Caused by change %d (ci).", drift.ID))
	b.sees("#pool-changes", "because")
	b.sees("#unwatched", "before")
	b.fits("workload-restarted")
	b.follow(home)
	b.sees("#removals", "default/twin")
	b.search(home)
	b.sees("#removals", "had drifted")
	b.fits("search-gone")
	b.open("/removals")
	b.sees("#removals", home)
	b.fits("removals")
	b.open("/pods?namespace=default&state=pending&sort=-age")
	b.sees("#total", "4 pods")
	b.fits("pods")

	t.Log("and sees a drain that its pod holds up")
	held := onlyPod(t, box, "limited")
	_, err = box.Client.CoreV1().Pods(held.Namespace).Patch(t.Context(), held.Name, types.MergePatchType,
		[]byte(`{"metadata":{"annotations":{"`+karpv1.DoNotDisruptAnnotationKey+`":"true"}}}`), metav1.PatchOptions{})
	Check(t, err)
	b.open("/workloads/default/Deployment/limited")
	b.sees("#blockers", "do-not-disrupt")
	Check(t, box.Client.CoreV1().Nodes().Delete(t.Context(), held.Spec.NodeName, metav1.DeleteOptions{}))
	b.sees("#moves", "1 pod is on a node that is being drained")
	b.sees("#removals", "still draining")
	b.sees("#restarts", "None of its pods has been evicted yet.")
	b.fits("workload-draining")
}
