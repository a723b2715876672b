package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// scenario is a pool of 2-vCPU nodes, each with one pod, and an edit of it.
type scenario struct {
	pool string
	// objects makes the pods. own is what ties a pod to the pool.
	objects func(own string) string
	pods    int
	edit    string
	// stranded is how many pods are expected to have nowhere to go.
	stranded, lost int

	made   history.Change
	before map[string]corev1.Pod
}

const (
	hardSpread = `topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule,
		labelSelector: {matchLabels: {app: APP}}}]`
	dropZoneC = `requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a, eu-west-1b]}]`
	inZoneC   = `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
		{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1c]}]}]}}}`
)

func scenarios() []*scenario {
	two := func(name string) func(string) string {
		return func(own string) string { return deployment(name, name, 2, own) }
	}
	return []*scenario{
		{pool: "selector", pods: 3, edit: dropZoneC + ", labels: {roll: all}", stranded: 1, objects: func(own string) string {
			return deployment("pinned", "pinned", 1, own+", "+inZoneC) + deployment("free", "free", 2, own)
		}},
		// The other pools here offer the dropped zone, though these pods could never run in them.
		{pool: "spread", pods: 3, edit: dropZoneC, stranded: 1, objects: func(own string) string {
			return deployment("spread", "spread", 3, own+", "+hardSpread)
		}},
		{pool: "below-limit", pods: 2, edit: "labels: {roll: all}, limits: {cpu: 2}", stranded: 2, objects: two("below-limit")},
		{pool: "at-limit", pods: 2, edit: "labels: {roll: all}, limits: {cpu: 4}", objects: two("at-limit")},
		{pool: "bare", pods: 1, edit: "labels: {roll: all}", lost: 1, objects: func(own string) string {
			return "---\n" + string(fixture.YAML(`{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: bare},
				spec: {containers: [{name: app, image: app}], `+own+`}}`)) + "\n"
		}},
	}
}

func TestRollsStallAndFinishAsPredicted(t *testing.T) {
	t.Parallel()
	box, all := withControllers(t), scenarios()
	manifest := kwokClass
	for _, sc := range all {
		var objects fixture.Cluster
		objects.Pool(sc.pool, fixture.Budgets(`{nodes: "1"}`), `spec: {disruption: {consolidateAfter: Never}}`,
			fixture.Template(`taints: [{key: `+sc.pool+`, effect: NoSchedule}]`),
			fixture.Requirements(fixture.In(fixture.Zone, sandbox.Zones...), fixture.In(corev1.LabelInstanceTypeStable, "m6i.large")))
		manifest += objects.Manifest() + sc.objects(`tolerations: [{key: `+sc.pool+`, operator: Exists}]`)
	}
	box.Put(t, manifest)
	s := serve(t, box.Kubeconfig())
	for _, sc := range all {
		awaitPodEach(t, box, sc.pool, sc.pods)
		s.awaitPool(t, sc.pool, func(p api.Pool) bool { return p.Pods == sc.pods && p.Nodes == sc.pods })
	}
	box.SuspendKarpenter() // So that it forgets that it has just said why it leaves each node alone.
	for _, sc := range all {
		var err error
		sc.before, _ = livePods(t, box, sc.pool)
		sc.made, err = s.client.Apply(t.Context(), because(request(t, override(sc.pool, "pool: "+sc.pool+", "+sc.edit))))
		Check(t, err)
	}
	Check(t, box.ResumeKarpenter())
	for _, sc := range all {
		t.Run(sc.pool, func(t *testing.T) { sc.check(t, box, s) })
	}

	t.Run("the pages say what it has stalled on", func(t *testing.T) {
		b, pinned := s.signIn(t, "viewer", true), all[0].made.Targets[0].Impact.PodsStranded[0]
		b.open("/changes/1")
		b.sees("main", "1 pod will have nowhere to run; the rollout will stall.")
		b.sees(".notice", "stalled on")
		b.sees("#progress", "pod "+pinned+" has nowhere to go")
		Check(t, b.SetViewportSize(1024, 768)) // Narrow, because a real node has a longer name than these.
		clipped, err := b.Locator("#progress").Evaluate("table => table.offsetWidth > table.parentElement.clientWidth", nil)
		Check(t, err)
		if clipped != false {
			t.Error("the table of nodes is wider than its card")
		}
		b.open("/pools/selector")
		b.sees("#rollout", "2 of 3 nodes current")
		b.sees("#node-list", "Not all pods would schedule")
	})
}

func (sc *scenario) check(t *testing.T, box Box, s *server) {
	impact := sc.made.Targets[0].Impact
	if len(impact.NodesReplaced) == 0 || len(impact.PodsStranded) != sc.stranded || len(impact.PodsLost) != sc.lost || impact.PodsUnknown != nil {
		t.Fatalf("predicted: %+v", impact)
	}
	stuck := sets.New[string]()
	for _, name := range impact.PodsStranded {
		stuck.Insert(sc.before[name].Spec.NodeName)
	}

	if impact.Stalls() != (sc.stranded > 0) {
		t.Errorf("whether it is predicted to stall: %t", impact.Stalls())
	}
	want := plan.Complete
	if sc.stranded > 0 {
		want = plan.Stalled
	}
	Eventually(t, func() error {
		c, err := s.client.Change(t.Context(), sc.made.ID)
		Check(t, err)
		return Unless(c.Targets[0].Rollout.State == want, "the rollout is %+v", c.Targets[0].Rollout)
	})
	// That nothing happens proves little, so wait for Karpenter to say that it tried each node, and for which pod it gave up.
	Eventually(t, func() error { return refusedToDrain(t, box, impact.PodsStranded, sc.before) })
	left := sets.New(nodesWith(claims(t, box, sc.pool), karpv1.ConditionTypeLaunched)...).Intersection(sets.New(impact.NodesReplaced...))
	sameSet(t, "the named nodes that are still there", sets.List(stuck), sets.List(left))

	Eventually(t, func() error {
		running, _ := livePods(t, box, sc.pool)
		for _, name := range impact.PodsStranded {
			if running[name].Spec.NodeName != sc.before[name].Spec.NodeName {
				return fmt.Errorf("%s does not keep running", name)
			}
		}
		return Unless(len(running) == sc.pods-sc.lost, "%d of %d pods run", len(running), sc.pods-sc.lost)
	})
}

// refusedToDrain checks that Karpenter has left the node of each of some pods alone, because of that pod.
func refusedToDrain(t *testing.T, box Box, names []string, pods map[string]corev1.Pod) error {
	events, err := box.Client.CoreV1().Events("default").List(t.Context(), metav1.ListOptions{FieldSelector: "reason=DisruptionBlocked"})
	Check(t, err)
	for _, name := range names {
		if !slices.ContainsFunc(events.Items, func(e corev1.Event) bool {
			return e.InvolvedObject.Name == pods[name].Spec.NodeName &&
				strings.Contains(e.Message, "Not all pods would schedule") && strings.Contains(e.Message, name)
		}) {
			return fmt.Errorf("Karpenter has not given up on %s", name)
		}
	}
	return nil
}
