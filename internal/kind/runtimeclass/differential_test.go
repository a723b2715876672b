package runtimeclass_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
)

var seed = flag.Uint64("seed", 1, "chooses the classes and templates")

var dryRun = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}

// dice draws from few values, so that a class and a template often collide.
type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) overhead() string {
	return d.pick("{}", "{cpu: 250m}", `{cpu: "0.25"}`, `{cpu: "0"}`, "{cpu: 250m, memory: 1Gi}", "{memory: 1024Mi}", `{cpu: 250m, example.com/vm: "1"}`)
}

func (d dice) scheduling() string {
	var tolerations []string
	for _, key := range []string{"a", "a", "b", ""} {
		match := d.pick("operator: Exists", "operator: Equal, value: p", "value: q", "operator: Equal")
		if key == "" {
			match = "operator: Exists"
		}
		effect := []string{d.pick(`""`, "NoSchedule"), d.pick("NoExecute", "NoExecute, tolerationSeconds: 5", "NoExecute, tolerationSeconds: 60")}
		if d.IntN(3) == 0 {
			tolerations = append(tolerations, fmt.Sprintf("{key: %q, %s, effect: %s}", key, match, effect[len(tolerations)%2]))
		}
	}
	return fmt.Sprintf("nodeSelector: {%s%s}, tolerations: [%s]",
		d.pick("", "", "a: p, ", "a: q, ", `a: "", `), d.pick("", "", "b: p", "b: q"), strings.Join(tolerations, ", "))
}

func (d dice) class(name string) tree.Value {
	return fixture.YAML(fmt.Sprintf("{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: %s}, handler: h, %s%s}",
		name, d.pick("", "overhead: {podFixed: "+d.overhead()+"}, "), d.pick("", "scheduling: {"+d.scheduling()+"}", "scheduling: {"+d.scheduling()+"}")))
}

func (d dice) deployment(class string) string {
	container := func(name, more string) string {
		return fmt.Sprintf("{name: %s, image: i, resources: {%s}, %s}", name,
			d.pick("", "requests: {cpu: 300m}", "limits: {cpu: 2, memory: 1Gi}", "requests: {memory: 64Mi}, limits: {cpu: 1, memory: 1Gi}"), more)
	}
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: w}, spec: {template: {spec: {
		runtimeClassName: %s, overhead: %s, containers: [%s], initContainers: [%s], %s}}}}`,
		class, d.pick("null", "null", "null", d.overhead()), container("app", ""),
		d.pick("", container("init", ""), container("sidecar", "restartPolicy: Always")+", "+container("init", "")), d.scheduling())
}

func decode[T any](t *testing.T, value tree.Value) *T {
	typed, err := tree.As[T](value)
	Check(t, err)
	return &typed
}

func tolerated(shape *snapshot.Shape) (taints []string) {
	for _, key := range []string{"a", "b", "c"} {
		for _, value := range []string{"", "p", "q"} {
			for _, effect := range []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute} {
				taint := corev1.Taint{Key: key, Value: value, Effect: effect}
				if _, untolerated := shape.Untolerated([]corev1.Taint{taint}); !untolerated {
					taints = append(taints, taint.ToString())
				}
			}
		}
	}
	return taints
}

// admits compares Admit with the API server for one template, and returns the server's verdict.
func admits(t *testing.T, box Box, cluster *snapshot.Snapshot, deployment string) bool {
	t.Helper()
	spec := decode[appsv1.Deployment](t, fixture.YAML(deployment)).Spec.Template.Spec
	created, err := box.Client.CoreV1().Pods("default").Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p"}, Spec: spec}, dryRun)
	if !apierrors.IsForbidden(err) {
		Check(t, err)
	}
	predicted, refusal := cluster.Admit(cluster.Workload("Deployment", "default", "w").Template)
	if (refusal == "") != (err == nil) {
		t.Errorf("Berth says %q, and the API server %v", refusal, err)
	} else if err == nil {
		actual := snapshot.TrimPod(created).Shape
		if !actual.Requests.Holds(predicted.Requests) || !predicted.Requests.Holds(actual.Requests) {
			t.Errorf("Berth says it requests %v, and the API server %v", predicted.Requests, actual.Requests)
		}
		same(t, predicted.NodeSelector, actual.NodeSelector)
		same(t, tolerated(predicted), tolerated(actual))
	}
	return err == nil
}

func TestAgainstTheAPIServer(t *testing.T) {
	box := Bare(t)
	classes := box.Client.NodeV1().RuntimeClasses()
	Eventually(t, func() error {
		_, err := box.Client.CoreV1().Namespaces().Get(t.Context(), "default", metav1.GetOptions{})
		return err
	})

	t.Run("admission", func(t *testing.T) {
		const pairs = 400
		d, seen := dice{rand.New(rand.NewPCG(*seed, 0))}, map[[2]bool]int{}
		for i := range pairs {
			// Admission reads classes from a cache, so an edit is played by a second class, which it fetches on a miss.
			var (
				snapshots [2]*snapshot.Snapshot
				admitted  [2]bool
				template  = d.deployment(d.pick("kata", "kata", "kata", "kata", "kata", "kata", "kata", "kata", "null"))
			)
			for side := range snapshots {
				var c, served fixture.Cluster
				name := fmt.Sprint("c", i, "-", side)
				c.Add(template)
				served.Add(strings.Replace(template, "kata", name, 1))
				if side == 1 || d.IntN(10) > 0 {
					class, err := classes.Create(t.Context(), decode[nodev1.RuntimeClass](t, d.class(name)), metav1.CreateOptions{})
					Check(t, err)
					body := snapshot.TrimRuntimeClass(class).Body
					served.Add(string(body))
					c.Add(string(fixture.Patch(body, "metadata: {name: kata}")))
				}
				snapshots[side], admitted[side] = c.Snapshot(), admits(t, box, served.Snapshot(), strings.Replace(template, "kata", name, 1))
			}
			impact, _ := runtimeclass.Kind{}.Assess(snapshots[0], snapshots[1], fixture.Now)
			same(t, prospects(impact)["Deployment/w"] == plan.Rejected, admitted[0] && !admitted[1])
			seen[admitted]++
			if t.Failed() {
				t.Fatalf("seed %d, pair %d: %s\nbefore: %s\nafter: %s", *seed, i, template,
					snapshots[0].Body(snapshot.RuntimeClassKind, "kata"), snapshots[1].Body(snapshot.RuntimeClassKind, "kata"))
			}
		}
		t.Logf("admitted before and after: %v", seen)
		if len(seen) < 4 {
			t.Error("some outcome never came up")
		}
	})

	t.Run("validation", func(t *testing.T) {
		specs := []string{"handler: Kata", "handler: a.b", `handler: ""`, "handler: " + strings.Repeat("a", 64), "handler: 9-a"}
		for _, overhead := range []string{
			"cpu: 1", "cpu: -1", "cpu: 0", "ephemeral-storage: 1Gi", "pods: 1", "storage: 1Gi", "gpu: 1", "a.b/c: 1", "a.b/c: 500m", "a/b/c: 1",
			"requests.a.b/c: 1", "kubernetes.io/c: 500m", "hugepages-2Mi: 2Mi", "hugepages-2Mi: 4Mi, cpu: 1", "hugepages-2Mi: 3Mi, cpu: 1",
			"hugepages-x: 2Mi, memory: 1", "hugepages-2Mi: 0",
		} {
			specs = append(specs, "handler: h, overhead: {podFixed: {"+overhead+"}}")
		}
		for _, selector := range []string{"a: b", `a: ""`, "a b: c", "a: b c", `"": a`, "a.b/c: -d"} {
			specs = append(specs, "handler: h, scheduling: {nodeSelector: {"+selector+"}}")
		}
		for _, tolerations := range []string{
			"{}", "{operator: Exists}", "{value: a}", "{key: a}", "{key: a b}", "{key: a, value: b c}", "{key: a, operator: Exists, value: b}",
			`{key: a, operator: Gt, value: "1"}`, "{key: a, operator: In}", "{key: a, effect: Never}", "{key: a, effect: PreferNoSchedule}",
			"{key: a, tolerationSeconds: 1}", "{key: a, effect: NoExecute, tolerationSeconds: -1}", "{key: a}, {key: a}",
			"{key: a}, {key: a, operator: Equal}", "{key: a, effect: NoExecute}, {key: a, effect: NoExecute, tolerationSeconds: 1}",
		} {
			specs = append(specs, "handler: h, scheduling: {tolerations: ["+tolerations+"]}")
		}
		for _, spec := range specs {
			_, err := classes.Create(t.Context(), decode[nodev1.RuntimeClass](t, fixture.YAML("{metadata: {name: kata}, "+spec+"}")), dryRun)
			findings := want(new(fixture.Cluster).Snapshot(), "{"+spec+"}").Findings
			if (err == nil) != (len(findings) == 0) || slices.ContainsFunc(findings, func(f plan.Finding) bool { return f.Setting == "" }) {
				t.Errorf("%s: Berth says %+v, and the API server %v", spec, findings, err)
			}
		}
	})
}
