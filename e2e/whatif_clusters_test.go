package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/sandbox"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// whatIfCluster is a cluster on which one scenario of each sort is carried out.
type whatIfCluster struct {
	forecastCase
	random dice
	// spare is by how many vCPUs the first pool's limit exceeds what it uses. If that is negative, so that it is over its limit, nothing there can be replaced.
	spare   int
	limited bool
	// groupNodes are outside Karpenter. No autoscaler runs.
	groupNodes int
	// objects are further ones, and ordered the replicas of a StatefulSet among them.
	objects string
	ordered int
}

const groupLabel = "eks.amazonaws.com/nodegroup"

var apartByZone = strings.Replace(alone, "kubernetes.io/hostname", fixture.Zone, 1)

// quickWhatIfCluster has nodes of one size, so that each scenario can end in only one way.
func quickWhatIfCluster() *whatIfCluster {
	first := poolSpec{
		name: "default", families: []string{"m6i"}, sizes: []string{"xlarge"}, capacityTypes: []string{onDemand}, architectures: []string{"amd64"},
		policy: karpv1.ConsolidationPolicyWhenEmpty, consolidateAfter: "0s", budget: "100%",
	}
	second := first
	second.name, second.tainted, second.zones, second.capacityTypes = "second", true, sandbox.Zones[:1], []string{spot}
	return &whatIfCluster{
		forecastCase: forecastCase{name: "quick", cloud: provider.Kwok, pools: []poolSpec{first, second}, apps: []app{
			{name: "web", replicas: 3, milliCPU: 3000, memoryMiB: 1024, maxUnavailable: "1"},
			{name: "tied", replicas: 2, milliCPU: 1000, memoryMiB: 1024, members: []string{tolerating("second"), selecting(karpv1.NodePoolLabelKey, "second")}},
		}},
		limited: true, spare: 4,
	}
}

// randomWhatIfCluster depends only on the seed and n.
func randomWhatIfCluster(n int) *whatIfCluster {
	random := dice{rand.New(rand.NewPCG(*seed, uint64(1000+n)))}
	c := &whatIfCluster{forecastCase: forecastCase{name: fmt.Sprint(*seed, "-", n), cloud: provider.Kwok, daemons: random.IntN(2)}, random: random}
	c.limited, c.spare, c.groupNodes = random.IntN(3) > 0, 4*(random.IntN(6)-1), 1+random.IntN(2)

	first, second := c.randomPool(random, "default", 1), c.randomPool(random, "second", 1)
	first.consolidateAfter, first.capacityTypes = random.pick(never, "5s", "10s"), strings.Fields(random.pick(onDemand, spot+" "+onDemand, spot+" "+onDemand))
	second.tainted, second.capacityTypes = true, strings.Fields(random.pick(spot, spot, spot+" "+onDemand))
	second.zones = sandbox.Zones[:1+random.IntN(3)]
	c.pools = []poolSpec{first, second}
	c.addApps(random, "", 1, (5+random.IntN(4))*3200)
	own := len(c.apps)
	c.addApps(random, "second", 1, 4000)
	// Karpenter counts the first pool's zones too, so a hard spread might never start in fewer.
	for i := own; i < len(c.apps) && len(second.zones) < len(sandbox.Zones); i++ {
		c.apps[i].members = lists.Filter(c.apps[i].members, func(m string) bool { return m != hardSpread })
	}

	var volumes fixture.Cluster
	volumes.Volume("data", fixture.Zone, random.pick(sandbox.Zones...))
	small := func(name string, replicas int, rule string) app {
		return app{name: name, replicas: replicas, milliCPU: 300, memoryMiB: 256, members: []string{rule}}
	}
	c.apps = append(c.apps, small("apart", 3, apartByZone), small("legacy", 2, selecting(groupLabel, "general")),
		small("anchored", 1, "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"))
	slices.SortFunc(c.apps, func(a, b app) int { return strings.Compare(a.name, b.name) })
	c.apps = slices.DeleteFunc(c.apps, func(a app) bool { return !strings.HasPrefix(a.name, "app-") && random.IntN(2) == 0 })
	c.objects, c.ordered = volumes.Manifest(), 2*random.IntN(2)
	return c
}

func (c *whatIfCluster) statefulSet(replicas int) string {
	return strings.Replace(deployment("ordered", "ordered", replicas, ""), `"kind":"Deployment"`, `"kind":"StatefulSet"`, 1)
}

// build leaves every pod running, and sets the limit last.
func (c *whatIfCluster) build(t *testing.T, box Box) {
	var group fixture.Cluster
	for i := range c.groupNodes {
		group.Add(fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: general-%d, labels: {%s: general, kubernetes.io/hostname: general-%[1]d,
			kubernetes.io/arch: amd64, kubernetes.io/os: linux, node.kubernetes.io/instance-type: m6i.xlarge, %[3]s: %[4]s}},
			status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}}`, i, groupLabel, fixture.Zone, sandbox.Zones[i]))
	}
	pools := func() (manifest string) {
		for _, p := range c.pools {
			manifest += p.manifest(c.cloud)
		}
		return manifest
	}
	box.Put(t, c.base()+group.Manifest()+c.objects+pools())
	Eventually(t, func() error { return poolsReady(t, box) })
	// Those that only the group can take come first, before others fill it.
	for _, legacy := range []bool{true, false} {
		for _, a := range c.apps {
			if (a.name == "legacy") == legacy {
				box.Put(t, a.manifest(a.replicas))
			}
		}
		Eventually(t, func() error {
			_, err := atRest(t, box, false)
			return err
		})
	}
	if c.ordered > 0 {
		box.Put(t, c.statefulSet(c.ordered))
	}
	awaitSettled(t, box, true)
	if c.limited {
		nodes, err := box.Client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{LabelSelector: karpv1.NodePoolLabelKey + "=default"})
		Check(t, err)
		c.pools[0].cpuLimit = c.spare
		for _, node := range nodes.Items {
			c.pools[0].cpuLimit += int(node.Status.Capacity.Cpu().Value())
		}
		box.Put(t, pools())
		Eventually(t, func() error { return poolsReady(t, box) })
	}
}

// pendingByWorkload counts the pods that the scheduler has refused, and those of the StatefulSet that were evicted and wait behind such a one to be made again.
func pendingByWorkload(t *testing.T, box Box) map[string]int {
	pods, err := box.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{FieldSelector: "status.phase=" + string(corev1.PodPending)})
	Check(t, err)
	counts := map[string]int{}
	for _, pod := range pods.Items {
		owner := metav1.GetControllerOf(&pod)
		if owner.Kind == "ReplicaSet" {
			owner.Kind, owner.Name = "Deployment", pod.Labels["name"]
		}
		counts[pod.Namespace+"/"+owner.Kind+"/"+owner.Name]++
	}
	if name := "default/StatefulSet/ordered"; counts[name] > 0 {
		_, err := box.Client.CoreV1().Pods("default").Get(t.Context(), "ordered-1", metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			counts[name]++
		}
	}
	return counts
}
