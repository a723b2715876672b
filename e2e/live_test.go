package e2e

import (
	"strings"
	"testing"

	"github.com/mxschmitt/playwright-go"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

func addPods(t *testing.T, box Box, node string, pods ...fixture.Pod) {
	var objects fixture.Cluster
	for _, pod := range pods {
		objects.Pod(node, pod)
	}
	box.Put(t, objects.Manifest())
}

func removePod(t *testing.T, box Box, name string) {
	Check(t, box.Client.CoreV1().Pods("default").Delete(t.Context(), name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}))
}

func (b tab) hasValue(label, want string) {
	b.t.Helper()
	Eventually(b.t, func() error {
		got, err := b.field(label).InputValue()
		return Unless(err == nil && got == want, "%s is %q, want %q (%v)", label, got, want, err)
	})
}

func TestARefreshKeepsTheFocusAndBackKeepsTheFilters(t *testing.T) {
	t.Parallel()
	box := quiet(t)
	addPods(t, box, "node-a", fixture.Pod{Name: "cart", App: "cart"}, fixture.Pod{Name: "mail", App: "mail"})
	b := serve(t, box.Kubeconfig()).signIn(t, "viewer", true)
	link := func(name string) playwright.Locator {
		return b.GetByRole("link", playwright.PageGetByRoleOptions{Name: name})
	}

	b.open("/pods?sort=-restarts")
	b.sees("#total", "4 pods")
	Check(t, link("default/mail").Focus())
	addPods(t, box, "node-a", fixture.Pod{Name: "auth", App: "auth"})
	b.sees("#total", "5 pods")
	b.hasFocus(link("default/mail"))

	t.Log("the focused row itself moves to the top")
	_, err := box.Client.CoreV1().Pods("default").Patch(t.Context(), "mail", types.MergePatchType, []byte(fixture.YAML(`status: {containerStatuses: [
		{name: app, image: app, imageID: "", ready: true, restartCount: 7, state: {running: {}}, lastState: {terminated: {reason: OOMKilled, exitCode: 137}}}]}`)),
		metav1.PatchOptions{}, "status")
	Check(t, err)
	b.sees("#pod-list tbody tr:first-child", "OOMKilled (exit code 137)")
	b.hasFocus(link("default/mail"))
	b.fits("pods-restarted")
	Check(t, b.Keyboard().Press("Enter"))
	b.sees("h1", "mail")
	b.sees("#restarts", "Container app last ended with OOMKilled (exit code 137) in 1 pod.")
	b.fits("workload-killed")

	t.Log("when the focused row goes, no other takes its focus")
	b.open("/pods")
	Check(t, link("default/cart").Focus())
	removePod(t, box, "cart")
	b.sees("#total", "4 pods")
	focused := b.texts("a:focus")
	if len(focused) > 0 {
		t.Errorf("the focus is on %q", focused)
	}

	b.fill("Name contains", "mail")
	b.choose("Zone", "a")
	b.press("Filter")
	b.sees("#total", "1 pod")
	_, err = b.GoBack()
	Check(t, err)
	b.sees("#total", "4 pods")
	b.hasValue("Name contains", "")
	b.hasValue("Zone", "")
}

func TestLivePagesFollowTheConnection(t *testing.T) {
	t.Parallel()
	box := quiet(t)
	kubeconfig, release := holdPods(t, box)
	s := serve(t, box.Kubeconfig())
	b := s.signIn(t, "viewer", true)
	b.open("/nodes")
	b.sees(".health .good", "Live")
	s.process.Stop()
	b.sees(".health .error", "Not updating")
	b.picture("berth-down")

	t.Log("menus get their choices once the cluster has them, and keep what is selected")
	s.kubeconfig = kubeconfig
	s.startUntil("/healthz")
	b.open("/nodes?zone=c")
	b.sees("main", "read so far")
	release()
	b.sees(".health .good", "Live")
	var objects fixture.Cluster
	objects.Pool("late")
	box.Put(t, objects.Manifest())
	b.choose("Pool", "late")
	b.hasValue("Zone", "c")
	b.choose("Zone", "b")
	b.choose("Pool", "default")
	b.press("Filter")
	b.sees("#node-list", "node-b")

	s.process.Stop()
	s.kubeconfig = box.Kubeconfig()
	s.start()
	b.open("/search?q=node")
	b.sees("#results", "node-a")
	box.KillAPIServer()
	b.sees("#results", "This is the last known state")
	b.picture("search-stale")
	Check(t, box.StartAPIServer(t.Context()))
	b.sees(".health .good", "Live")
}

func TestSearchAndWorkloadsBesideAClusterThatIsDown(t *testing.T) {
	t.Parallel()
	boxes := map[string]Box{"one": quiet(t), "two": quiet(t), "down": Bare(t)}
	boxes["down"].Stop()
	b := serveFleet(t, []string{"one", "two", "down"}, boxes).signIn(t, "viewer", true)
	b.search("web")
	b.sees("#results", "down was not searched")
	b.sees(".matches:has-text('In two')", "default/web-2")
	b.fits("search-clusters")
	Check(t, b.Locator(".matches:has-text('In two') a").First().Click())
	Check(t, b.WaitForURL("**/workloads/default/Deployment/web?cluster=two"))
	b.open("/workloads/default/Deployment/web?cluster=down")
	b.sees("h1", "down is not connected")
	b.fits("workload-not-connected")
}

func TestTheNodeMapWarnsOfIdleNodesAndNotOfFullOnes(t *testing.T) {
	t.Parallel()
	box := Start(t)
	var objects fixture.Cluster
	objects.Pool("default")
	objects.Node(fixture.Node{Name: "idle"})
	objects.Node(fixture.Node{Name: "full"}, fixture.Pod{CPU: "3800m"})
	box.Put(t, objects.Manifest())
	b := serve(t, box.Kubeconfig()).signIn(t, "viewer", true)
	b.open("/nodes")
	b.sees("#node-list", "97%")
	for name, want := range map[string]bool{"idle": true, "full": false} {
		warm, err := b.Locator("#node-map a[href^='/nodes/"+name+"'] path").Evaluate(`path => {
			const [red, , blue] = getComputedStyle(path).stroke.match(/\d+/g).map(Number);
			return red > blue;
		}`, nil)
		if err != nil || warm != want {
			t.Errorf("that the %s node has a warning colour is %v, %v", name, warm, err)
		}
	}
}

func TestADrainOutlastsARestartOfBerth(t *testing.T) {
	t.Parallel()
	box := quiet(t)
	addPods(t, box, "node-a", fixture.Pod{Name: "cart", App: "cart"})
	s := serve(t, box.Kubeconfig())
	b := s.signIn(t, "viewer", true)
	_, err := box.Client.CoreV1().Nodes().Patch(t.Context(), "node-a", types.MergePatchType,
		[]byte(`{"spec":{"taints":[{"key":"karpenter.sh/disrupted","effect":"NoSchedule"}]}}`), metav1.PatchOptions{})
	Check(t, err)
	b.open("/removals")
	b.sees("#removals", "default/cart")
	began, err := b.Locator("#removals time").GetAttribute("datetime")
	Check(t, err)

	s.process.Stop()
	removePod(t, box, "cart")
	s.start()
	Check(t, claimClient(box).Delete(t.Context(), "node-a-claim", metav1.DeleteOptions{}))
	Check(t, box.Client.CoreV1().Nodes().Delete(t.Context(), "node-a", metav1.DeleteOptions{}))
	b.open("/removals?workload=default/Deployment/cart")
	b.sees("#removals td .small:has-text('removed')", "removed")
	b.sees("#removals:has(time[datetime='"+began+"'])", "default/cart")
	b.fits("removals-filtered")

	t.Log("and it is not taken up a second time")
	s.process.Stop()
	s.start()
	_, err = box.Client.CoreV1().Nodes().Patch(t.Context(), "node-b", types.MergePatchType,
		[]byte(`{"spec":{"taints":[{"key":"karpenter.sh/disrupted","effect":"NoSchedule"}]}}`), metav1.PatchOptions{})
	Check(t, err)
	b.open("/removals")
	b.sees("#removals", "node-b")
	nodes := strings.Join(b.texts("#removals td:nth-child(2) a"), " ")
	if nodes != "node-b node-a" {
		t.Errorf("the list has %q", nodes)
	}
}
