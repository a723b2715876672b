package e2e

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/sandbox"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// supposition is a scenario as berth is asked about it, and as it is really carried out.
type supposition struct {
	args []string
	// manifests are planned with berth plan, and then applied.
	manifests string
	carryOut  func(*testing.T, Box)
}

// suppositions has one of each sort. Only a random cluster has dice.
func (c *whatIfCluster) suppositions() map[string]supposition {
	pick := func(choices ...string) string { return choices[0] }
	if c.random.Rand != nil {
		pick = c.random.pick
	}
	return map[string]supposition{
		"scale":     c.scaling(pick),
		"zone":      losing(fixture.Zone, pick(sandbox.Zones[0], sandbox.Zones[0], sandbox.Zones[1], sandbox.Zones[2])),
		"spot":      losing(karpv1.CapacityTypeLabelKey, spot),
		"drain":     draining(pick("pool=default", "pool=second", "group=general", "group=general", fixture.Zone+"="+sandbox.Zones[0])),
		"replace":   c.replacing(),
		"manifests": c.revising(pick),
	}
}

func (c *whatIfCluster) someApp(pick func(...string) string) app {
	name := pick(lists.Map(c.apps, func(a app) string { return a.name })...)
	return lists.Find(c.apps, func(a app) bool { return a.name == name })
}

func (c *whatIfCluster) scaling(pick func(...string) string) supposition {
	a, factor := c.someApp(pick), len(pick("xxx", "xx", "xxxx"))
	scaled, manifest := fmt.Sprintf("default/Deployment/%s=%dx", a.name, factor), a.manifest(factor*a.replicas)
	if c.ordered > 0 && pick("no", "no", "yes") == "yes" {
		scaled, manifest = "default/StatefulSet/ordered=12", c.statefulSet(12)
	}
	return supposition{args: []string{"--scale", scaled}, carryOut: func(t *testing.T, box Box) { box.Put(t, manifest) }}
}

// revising changes a Deployment's requests, selector or replicas, or gives the nodes a larger DaemonSet.
func (c *whatIfCluster) revising(pick func(...string) string) supposition {
	a, daemons := c.someApp(pick), ""
	a.maxUnavailable = ""
	for _, edit := range strings.Fields(pick("replicas", "larger", "larger replicas", "huge", "arm64", "daemon larger")) {
		switch edit {
		case "replicas":
			a.replicas *= 3
		case "larger":
			a.milliCPU = min(3400, 2*a.milliCPU)
		case "huge":
			a.milliCPU = 5000
		case "arm64":
			a.members = append(lists.Filter(a.members, func(m string) bool { return !strings.HasPrefix(m, "nodeSelector") }), selecting(archKey, "arm64"))
		case "daemon":
			daemons = strings.Replace(forecastCase{cloud: c.cloud, daemons: c.daemons}.base(), `"cpu":"100m"`, `"cpu":"400m"`, 1)
		}
	}
	manifests := daemons + a.manifest(a.replicas)
	return supposition{manifests: manifests, carryOut: func(t *testing.T, box Box) { box.Put(t, manifests) }}
}

// replacing drifts the pools' nodes. A node group's are replaced as a cloud does it: a like one joins, and the old one is drained.
func (c *whatIfCluster) replacing() supposition {
	return supposition{args: []string{"--replace-all"}, carryOut: func(t *testing.T, box Box) {
		old := nodesLabelled(t, box, groupLabel)
		for _, node := range old {
			var twin fixture.Cluster
			twin.Add(fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s-next, labels: %s}, status: {allocatable: %s}}`,
				node.Name, strings.Replace(string(tree.Of(node.Labels)), node.Name, node.Name+"-next", 1), tree.Of(node.Status.Allocatable)))
			box.Put(t, twin.Manifest())
		}
		Eventually(t, func() error {
			tainted := func(n corev1.Node) bool { return len(n.Spec.Taints) > 0 }
			return Unless(!slices.ContainsFunc(nodesLabelled(t, box, groupLabel), tainted), "the new nodes are not Ready")
		})
		keepDraining(t, box, old)
		for _, p := range c.pools {
			box.Patch(t, pool.Ref(p.name), "spec: {template: {metadata: {annotations: {image: next}}}}")
		}
	}}
}

func nodesLabelled(t *testing.T, box Box, selector string) []corev1.Node {
	nodes, err := box.Client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{LabelSelector: selector})
	Check(t, err)
	return nodes.Items
}

// losing takes the nodes with a label away at once, with their pods, and has the provider launch no more such.
func losing(key, value string) supposition {
	args := []string{"--lose-zone", value}
	if value == spot {
		args = []string{"--lose-spot"}
	}
	return supposition{args: args, carryOut: func(t *testing.T, box Box) {
		box.SuspendKarpenter()
		ctx, nodes, unfinalize := t.Context(), box.Client.CoreV1().Nodes(), []byte(`{"metadata": {"finalizers": null}}`)
		lost := nodesLabelled(t, box, key+"="+value)
		for _, node := range lost {
			_, err := nodes.Patch(ctx, node.Name, types.MergePatchType, []byte(`{"metadata": {"finalizers": null, "ownerReferences": null}}`), metav1.PatchOptions{})
			Check(t, cmp.Or(err, nodes.Delete(ctx, node.Name, metav1.DeleteOptions{})))
		}
		claims, err := claimClient(box).List(ctx, metav1.ListOptions{LabelSelector: key + "=" + value})
		Check(t, err)
		for _, claim := range claims.Items {
			_, err := claimClient(box).Patch(ctx, claim.GetName(), types.MergePatchType, unfinalize, metav1.PatchOptions{})
			Check(t, cmp.Or(err, claimClient(box).Delete(ctx, claim.GetName(), metav1.DeleteOptions{})))
		}
		for _, node := range lost {
			for _, pod := range podsOn(ctx, box, node.Name) {
				_ = box.Client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0)) // Its controller may have been quicker.
			}
		}
		box.Outage = []string{value}
		Check(t, box.ResumeKarpenter())
	}}
}

// podsOn gives none if the API server does not answer.
func podsOn(ctx context.Context, box Box, node string) []corev1.Pod {
	pods, _ := box.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
	return pods.Items
}

func draining(entry string) supposition {
	return supposition{args: []string{"--drain", entry}, carryOut: func(t *testing.T, box Box) {
		if name, retired := strings.CutPrefix(entry, "pool="); retired {
			box.Patch(t, pool.Ref(name), `spec: {limits: {cpu: "0"}}`)
			Eventually(t, func() error { return poolsReady(t, box) })
		}
		keepDraining(t, box, nodesLabelled(t, box, strings.NewReplacer("pool=", karpv1.NodePoolLabelKey+"=", "group=", groupLabel+"=").Replace(entry)))
	}}
}

// keepDraining does what kubectl drain does until the test ends, and deletes each node once it is empty. Like kubectl, it asks again after any refusal.
func keepDraining(t *testing.T, box Box, nodes []corev1.Node) {
	for _, node := range nodes {
		_, err := box.Client.CoreV1().Nodes().Patch(t.Context(), node.Name, types.MergePatchType, []byte(`{"spec": {"unschedulable": true}}`), metav1.PatchOptions{})
		Check(t, err)
	}
	Background(t, func(ctx context.Context) {
		_ = sandbox.Poll(ctx, func() bool {
			nodes = slices.DeleteFunc(nodes, func(node corev1.Node) bool {
				pods := lists.Filter(podsOn(ctx, box, node.Name), func(p corev1.Pod) bool { return metav1.GetControllerOf(&p).Kind != "DaemonSet" })
				for _, pod := range pods {
					eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
					_ = box.Client.PolicyV1().RESTClient().Post().AbsPath("/api/v1/namespaces", pod.Namespace, "pods", pod.Name, "eviction").
						MaxRetries(0).Body(eviction).Do(ctx)
				}
				return len(pods) == 0 && ctx.Err() == nil && box.Client.CoreV1().Nodes().Delete(ctx, node.Name, metav1.DeleteOptions{}) == nil
			})
			return len(nodes) == 0
		})
	})
}
