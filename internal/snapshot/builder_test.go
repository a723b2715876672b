package snapshot_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
)

func TestReplicasShareOneShape(t *testing.T) {
	var c fixture.Cluster
	c.Pool("default")
	c.Node(fixture.Node{Name: "n1"}, fixture.Pod{Name: "a"}, fixture.Pod{Name: "b", CPU: "2"},
		fixture.Pod{Name: "c", Patch: `metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}`},
		fixture.Pod{Name: "done", Patch: `status: {phase: Succeeded}`})
	c.Node(fixture.Node{Name: "n2"}, fixture.Pod{Name: "d"})
	s := c.Snapshot()
	first, second := s.Node("n1").Pods, s.Node("n2").Pods
	if len(first) != 3 {
		t.Fatalf("a finished pod must not count; got %d pods", len(first))
	}
	if first[0].Shape != second[0].Shape || first[0].Shape == first[1].Shape || first[0].Shape == first[2].Shape {
		t.Error("pods must share a shape exactly when they are alike")
	}
	if got := first[0].Workload(); got != "default/Deployment/web" {
		t.Errorf("workload = %q", got)
	}
}

func TestMachinesChangeWithANodeOrAClaimAndNotWithAPod(t *testing.T) {
	var c fixture.Cluster
	c.Pool("default")
	c.Node(fixture.Node{Name: "n1"}, fixture.Pod{Name: "a"})
	b := c.Builder()
	machines := func() *snapshot.Edition { return b.Snapshot(snapshot.Health{}, snapshot.PoolSchema{}).Machines }

	first := machines()
	b.Pods.Put("default/a", nil)
	withoutPod := b.Snapshot(snapshot.Health{}, snapshot.PoolSchema{})
	if withoutPod.Total.Pods != 0 || withoutPod.Machines != first {
		t.Errorf("with %d pods, the machines went from %p to %p", withoutPod.Total.Pods, first, withoutPod.Machines)
	}
	b.Nodes.Put("n2", &snapshot.Node{Name: "n2"})
	second := machines()
	b.Claims.Put("claim", &snapshot.Claim{Name: "claim", NodeName: "n2"})
	if third := machines(); second == first || third == second {
		t.Errorf("the machines went from %p to %p and %p", first, second, third)
	}
}

func TestAClaimStandsInForANodeThatHasNotRegistered(t *testing.T) {
	b := snapshot.NewBuilder("test")
	names := func() (all []string) {
		for _, node := range b.Snapshot(snapshot.Health{}, snapshot.PoolSchema{}).NodesOf("default") {
			all = append(all, node.Name)
		}
		return all
	}
	labels := map[string]string{karpv1.NodePoolLabelKey: "default"}
	b.Claims.Put("claim", &snapshot.Claim{Name: "claim", Labels: labels, Launched: true})
	b.Nodes.Put("node", &snapshot.Node{Name: "node", Pool: "default", Taints: []corev1.Taint{karpv1.UnregisteredNoExecuteTaint}})
	if diff := cmp.Diff([]string{"claim"}, names()); diff != "" {
		t.Error(diff)
	}
	b.Claims.Put("claim", &snapshot.Claim{Name: "claim", NodeName: "node", Labels: labels, Launched: true})
	if diff := cmp.Diff([]string{"node"}, names()); diff != "" {
		t.Error(diff)
	}
}

// figures is a snapshot's totals and pods, without the zeros that counting down leaves behind.
func figures(s *snapshot.Snapshot) map[string]snapshot.Totals {
	all := map[string]snapshot.Totals{"all": s.Total, "a": s.TotalsOf("a"), "b": s.TotalsOf("b"), "pending": {Pods: len(s.Pending)}}
	all["orphans"] = snapshot.Totals{Pods: len(s.Orphans)}
	for _, node := range s.Nodes {
		all[node.Name] = snapshot.Totals{Pods: len(node.Pods), Requested: node.Requested}
	}
	for w := range s.Tallies() {
		all[w.String()] = snapshot.Totals{
			Pods: w.Pods, Ready: w.Pods - w.Pending, Spot: w.Spot, Nodes: w.Missing, Requested: snapshot.Resources{corev1.ResourceCPU: w.CPU},
		}
	}
	for name, t := range all {
		t.Requested, t.Capacity, t.Zones = t.Requested.Clone(), t.Capacity.Clone(), maps.Clone(t.Zones)
		for _, r := range []snapshot.Resources{t.Requested, t.Capacity} {
			maps.DeleteFunc(r, func(_ corev1.ResourceName, amount int64) bool { return amount == 0 })
		}
		all[name] = t
	}
	return all
}

// checkShortCuts holds the answers that visit few pods against a visit to all.
func checkShortCuts(t *rapid.T, s *snapshot.Snapshot) {
	onNodes, since := map[snapshot.WorkloadRef]int{}, sets.New[*snapshot.Pod]()
	for pod := range s.AllPods() {
		if pod.Node != "" {
			onNodes[s.WorkloadOf(pod)]++
		}
		if pod.CreatedUnix >= 2 {
			since.Insert(pod)
		}
	}
	if diff := cmp.Diff(onNodes, s.OnNodes(), cmpopts.IgnoreMapEntries(func(_ snapshot.WorkloadRef, pods int) bool { return pods == 0 })); diff != "" {
		t.Fatal(diff)
	}
	if got := slices.Collect(s.PodsSince(time.Unix(2, 5e8))); len(got) != len(since) || !since.HasAll(got...) {
		t.Fatalf("got %v, want %v", got, since)
	}
}

func TestIncrementalSnapshotsEqualFreshOnesAndNeverChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			b     = snapshot.NewBuilder("test")
			nodes = map[string]*snapshot.Node{}
			pods  = map[string]*snapshot.Pod{}
			web   = map[string]*snapshot.Controller{}
			taken = map[*snapshot.Snapshot]map[string]snapshot.Totals{}
			name  = rapid.SampledFrom([]string{"n1", "n2", "n3"})
		)
		for range rapid.IntRange(1, 30).Draw(t, "steps") {
			cpu := snapshot.Resources{corev1.ResourceCPU: rapid.Int64Range(1, 9).Draw(t, "cpu")}
			shape := &snapshot.Shape{Requests: cpu, Owner: rapid.SampledFrom([]snapshot.Owner{{}, {Kind: "Deployment", Name: "web"}}).Draw(t, "owner")}
			switch node, pod := name.Draw(t, "node"), fmt.Sprint(rapid.IntRange(1, 5).Draw(t, "pod")); rapid.IntRange(0, 6).Draw(t, "op") {
			case 0:
				pool := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "pool")
				capacity := rapid.SampledFrom([]string{"spot", "on-demand"}).Draw(t, "capacity")
				labels := map[string]string{fixture.Zone: pod, karpv1.CapacityTypeLabelKey: capacity}
				nodes[node] = &snapshot.Node{Name: node, Pool: pool, Capacity: cpu, Labels: labels}
				b.Nodes.Put(node, nodes[node])
			case 1:
				delete(nodes, node)
				b.Nodes.Put(node, nil)
			case 2:
				pods[pod] = &snapshot.Pod{Name: pod, Node: node, Shape: shape, CreatedUnix: rapid.Int64Range(1, 3).Draw(t, "created")}
				b.Pods.Put(pod, pods[pod])
			case 3:
				pods[pod] = &snapshot.Pod{Name: pod, Shape: shape, CreatedUnix: 2, Terminating: rapid.Bool().Draw(t, "terminating")}
				b.Pods.Put(pod, pods[pod])
			case 4:
				web["/web"] = &snapshot.Controller{Workload: &snapshot.Workload{Kind: "Deployment", Name: "web", Replicas: rapid.Int32Range(0, 4).Draw(t, "replicas")}}
				b.Controllers["Deployment"].Replace(web)
			case 5:
				clear(web)
				b.Controllers["Deployment"].Replace(web)
			default:
				delete(pods, pod)
				b.Pods.Replace(pods)
			}
			if rapid.Bool().Draw(t, "more before the next snapshot") {
				continue
			}
			fresh := snapshot.NewBuilder("test")
			fresh.Controllers["Deployment"].Replace(web)
			fresh.Nodes.Replace(nodes)
			fresh.Pods.Replace(pods)
			s := b.Snapshot(snapshot.Health{}, snapshot.PoolSchema{})
			taken[s] = figures(fresh.Snapshot(snapshot.Health{}, snapshot.PoolSchema{}))
			if shown := s.Total.Pods + len(s.Pending) + len(s.Orphans); shown != len(pods) {
				t.Fatalf("it shows %d of %d pods", shown, len(pods))
			}
			checkShortCuts(t, s)
		}
		for s, want := range taken {
			if diff := cmp.Diff(want, figures(s), cmpopts.EquateEmpty()); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}
