package snapshot_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/berth-dev/berth/internal/snapshot"
)

// Runs of pods come, change and go, so that chunks fill, split and empty.
func TestThePodIndexHasEveryPodInOrderAndNeverChanges(t *testing.T) {
	repellent := &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelTopologyZone}},
	}}
	rapid.Check(t, func(t *rapid.T) {
		b, pods, taken := snapshot.NewBuilder("test"), map[string]*snapshot.Pod{}, map[*snapshot.Snapshot][]*snapshot.Pod{}
		for step := range rapid.Int32Range(1, 20).Draw(t, "steps") {
			shape := &snapshot.Shape{
				Namespace: rapid.SampledFrom([]string{"a", "a-b", "c"}).Draw(t, "namespace"), Requests: snapshot.Resources{corev1.ResourceCPU: int64(step)},
				Affinity: rapid.SampledFrom([]*corev1.Affinity{nil, repellent}).Draw(t, "affinity"),
			}
			first, stride, node := rapid.IntRange(0, 200).Draw(t, "first"), rapid.IntRange(1, 3).Draw(t, "stride"), rapid.SampledFrom([]string{"", "n"}).Draw(t, "node")
			goes := rapid.Bool().Draw(t, "goes")
			for i := range rapid.IntRange(1, 150).Draw(t, "pods") {
				pod := &snapshot.Pod{Shape: shape, Name: fmt.Sprint("p", first+i*stride), Node: node, Restarts: step, CreatedUnix: int64(i), Ready: i%2 == 0}
				pods[pod.Key()] = pod
				if goes {
					delete(pods, pod.Key())
				}
				b.Pods.Put(pod.Key(), pods[pod.Key()])
			}
			if rapid.Bool().Draw(t, "looks") {
				taken[b.Snapshot(snapshot.Health{}, snapshot.PoolSchema{})] = slices.SortedFunc(maps.Values(pods), (*snapshot.Pod).Compare)
			}
		}
		for s, want := range taken {
			if got := slices.Collect(s.PodIndex.Pods()); !slices.Equal(got, want) {
				t.Fatalf("it has %d pods for %d, or in another order", len(got), len(want))
			}
			want = slices.DeleteFunc(want, func(p *snapshot.Pod) bool { return p.Namespace != "a" || p.Node != "" })
			if got := slices.Collect(s.PodsIn("a")); !slices.Equal(got, want) {
				t.Fatalf("one namespace has %d pods that are no orphans, not %d", len(got), len(want))
			}
			for _, chunk := range s.PodIndex {
				checkCards(t, chunk)
			}
		}
	})
}

func checkCards(t *rapid.T, chunk *snapshot.PodChunk) {
	repellent := false
	for i, entry := range chunk.Entries {
		pod := entry.Pod
		repellent = repellent || pod.RepelsWidely()
		got := fmt.Sprintln(chunk.Namespace, chunk.Name(i), entry.Node.Value(), entry.Created, entry.CPU, entry.Restarts, entry.State())
		if want := fmt.Sprintln(pod.Namespace, pod.Name, pod.Node, pod.CreatedUnix, pod.Requests[corev1.ResourceCPU], pod.Restarts, pod.State()); got != want {
			t.Fatalf("the entry says %s, and the pod %s", got, want)
		}
	}
	if chunk.Repellent != repellent {
		t.Fatalf("a chunk says %t of whether it has a pod that repels", chunk.Repellent)
	}
}
