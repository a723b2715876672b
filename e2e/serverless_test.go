package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
)

// withEveryKind has something for each kind of document to edit, and no controllers, so that it stays as it is.
func withEveryKind(t *testing.T) Box {
	box := Start(t)
	Check(t, box.InstallDatabaseCRD(t.Context()))
	var objects fixture.Cluster
	objects.Pool("default", `spec: {limits: {cpu: "32"}}`)
	objects.Add("{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: default}}")
	objects.Node(fixture.Node{Name: "node-a"}, fixture.Pod{})
	objects.Node(fixture.Node{Name: "node-b", Zone: "b"}, fixture.Pod{})
	for i := range inventory.PageSize {
		objects.GroupNode(fmt.Sprint("legacy-", i), "general", 4)
	}
	objects.Pod("", fixture.Pod{Patch: "spec: {nodeSelector: {team: nobody}}"})
	objects.Add(fixture.Autoscaler("cluster-autoscaler:v1.33.0", []string{"./cluster-autoscaler"}, []string{"--scan-interval=10s", "--token=s3cr3t"}))
	objects.Replica("mysql", "0", "node-a", "a")
	objects.Database(fixture.Component("replicas: 1"))
	objects.Add("{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, handler: kata}")
	// A dump cannot show that a cluster has none of a kind, and plans say so.
	const selector = "selector: {matchLabels: {app: other}}"
	objects.Add("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: default, name: other}, spec: {" + selector + "}}")
	objects.Add("{apiVersion: apps/v1, kind: ReplicaSet, metadata: {namespace: default, name: other}, spec: {replicas: 0, " + selector +
		", template: {metadata: {labels: {app: other}}, spec: {containers: [{name: app, image: app}]}}}}")
	objects.Add("{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {namespace: default, name: other}, " +
		"spec: {maxReplicas: 1, scaleTargetRef: {apiVersion: apps/v1, kind: ReplicaSet, name: other}}}")
	box.Put(t, objects.Manifest())
	return box
}

// kubectlDump writes what `kubectl get -A -o yaml` does.
func kubectlDump(t *testing.T, box Box, kinds ...string) string {
	all := unstructured.UnstructuredList{}
	all.SetAPIVersion("v1")
	all.SetKind("List")
	for _, r := range snapshot.AllResources {
		list, err := box.Resource(plan.ObjectRef{APIVersion: r.APIVersion, Resource: r.Plural}).List(t.Context(), metav1.ListOptions{})
		if err == nil && (kinds == nil || slices.Contains(kinds, r.Kind)) {
			all.Items = append(all.Items, list.Items...)
		}
	}
	for i := range all.Items {
		all.Items[i].SetManagedFields(nil)
	}
	return saved(t, "sandbox.yaml", gitops.YAML(tree.Of(all.UnstructuredContent())))
}

func saved(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestWithoutAServer(t *testing.T) {
	t.Parallel()
	box := withEveryKind(t)
	s := serve(t, box.Kubeconfig())
	s.awaitPods(t, "default", 3)
	context := []string{"--context", sandbox.Context, "--kubeconfig", box.Kubeconfig()}
	taken := saved(t, "taken.json", s.berth("", "", append([]string{"snapshot"}, context...)...).exits(0))
	sources := map[string][]string{"a kubeconfig": context, "a snapshot": {"--snapshot", taken}, "a dump": {"--snapshot", kubectlDump(t, box)}}
	documentOf := func(kind, name, members string) string {
		return strings.Replace(override(name, members), "PoolOverride", kind, 1)
	}

	t.Run("plans are the server's", func(t *testing.T) {
		pool := fixture.Patch(gitops.Clean(box.Get(t, pool.Ref("default"))), "spec: {template: {metadata: {labels: {team: data}}}}")
		inputs := map[string]string{
			documentOf("PoolOverride", "p", "clusters: [sandbox], pool: default, labels: {team: data}"):              "Replaces 2 of 2 nodes",
			documentOf("AutoscalerProfile", "p", "settings: {scale-down-utilization-threshold: '0.7'}"):              "candidates for removal",
			documentOf("ZoneTemplates", "p", "namespace: default, database: db, component: mysql, replicas: 2"):      "reates",
			documentOf("RuntimeClass", "kata", "scheduling: {nodeSelector: {topology.kubernetes.io/zone: nowhere}}"): "0 eligible nodes",
			documentOf("Cluster", "sandbox", "labels: {env: prod}"):                                                  "Changes 1 field",
			string(pool): "Replaces 2 of 2 nodes",
		}
		for _, k := range kind.All {
			if !strings.Contains(fmt.Sprint(inputs), "kind: "+k.Name()+"\n") {
				t.Errorf("no document of the kind %s is planned", k.Name())
			}
		}
		for input, summary := range inputs {
			planOf := func(token string, flags ...string) plan.Plan {
				p, err := tree.As[plan.Plan](tree.Value(s.berth(token, input, append([]string{"plan", "-f", "-", "-o", "json"}, flags...)...).exits(0, summary)))
				Check(t, err)
				// These only say where the plan is from.
				p.Targets[0].Findings = slices.Concat(slices.DeleteFunc(p.Targets[0].Findings, func(f plan.Finding) bool {
					return f.Severity == plan.Info && slices.Contains([]string{"no-ledger", "not-checked", "missing-kinds"}, f.Code)
				}))
				return p
			}
			want := planOf(s.client.Token)
			for name, flags := range sources {
				got := planOf("", flags...)
				if name == "a snapshot" && strings.Contains(input, "AutoscalerProfile") { // It is taken of the hidden argument too.
					got.Fingerprint = want.Fingerprint
				}
				if diff := cmp.Diff(gitops.YAML(tree.Of(want)), gitops.YAML(tree.Of(got))); diff != "" {
					t.Errorf("%s\nfrom %s, -server +alone:\n%s", input, name, diff)
				}
			}
		}
	})

	t.Run("nodes and Pending pods are the server's", func(t *testing.T) {
		for command, parts := range map[string][]string{
			"nodes": {"node-b", "legacy-49"}, "pending": {"1 Pending pod", "No pool or node group matches its selector (selector)", "Pool default: "},
		} {
			want := s.berth(s.client.Token, "", command, "-o", "json").exits(0)
			for name, flags := range sources {
				s.berth("", "", append([]string{command}, flags...)...).exits(0, parts...)
				if diff := cmp.Diff(want, s.berth("", "", append([]string{command, "-o", "json"}, flags...)...).exits(0)); diff != "" {
					t.Errorf("%s from %s, -server +alone:\n%s", command, name, diff)
				}
			}
		}
	})

	t.Run("what is not known is said", func(t *testing.T) {
		planning := func(input string, flags ...string) result {
			return s.berth("", input, append([]string{"plan", "-f", "-"}, flags...)...)
		}
		weight := override("p", "pool: default, weight: 5")
		planning(weight).exits(1, "berth token create", "--context NAME", "--snapshot FILE")
		planning(weight, "--context", "nowhere", "--kubeconfig", box.Kubeconfig()).exits(1, "no such context; it has sandbox")
		planning(weight, "--snapshot", "-").exits(2, "not both")
		planning(weight, "--snapshot", taken, "-o", "markdown").exits(0, "there is no history", "read from a file")
		planning(weight, "--snapshot", taken, "-o", "kustomize").exits(0, "weight: 5")
		planning(weight, "--snapshot", taken, "-o", "manifest").exits(1, "use -o kustomize")
		planning(override("p", "assignment: {affinity: {selectors: [{key: env, operator: IN, value: [prod]}]}}, pool: default, weight: 5"), context...).
			exits(0, "PoolOverride/p is assumed to select this cluster")
		planning(override("p", "pool: default, weight: 5, expires: '2099-01-01T00:00:00Z'"), "--snapshot", taken, "--export", "--fail-on", "warning").
			exits(1, "No server follows this export")
		planning(override("p", "pool: new, create: {preset: default, nodeClass: KWOKNodeClass/default}"), "--snapshot", taken, "-o", "manifest").
			exits(0, "kind: NodePool")
		database := gitops.YAML(gitops.Clean(box.Get(t, zone.Ref(plan.Subject{Namespace: "default", Database: "db", Component: "mysql"}))))
		planning(database, "--snapshot", kubectlDump(t, box, "Node", "Pod"), "--fail-on", "warning").exits(1, "assumes that Cluster/default/db does not exist")
		s.berth("", "", "pending", "--snapshot", kubectlDump(t, box, "Node", "Pod")).exits(0, "Cause unknown", "The snapshot has no nodepools")
		s.berth("", "", "pending", "--snapshot", taken, "--cause", "limit").exits(0, "1 selector", "None has the cause")
		s.berth("", weight, "plan", "-f", "/dev/stdin", "--snapshot", taken).exits(0, "Changes 1 field")
		elsewhere := override("p", "clusters: [prod-eu, prod-us], pool: default, labels: {team: data}")
		planning(elsewhere, "--snapshot", taken).exits(1, "give that with --cluster")
		planning(elsewhere, "--snapshot", taken, "--cluster", "prod-us").exits(0, "Changes in prod-us")
		planning(elsewhere, "--snapshot", kubectlDump(t, box, "NodePool", "KWOKNodeClass", "NodeClaim", "Node"), "--fail-on", "warning").
			exits(1, "Changes in prod-eu", "The snapshot has no pods, so it is unknown", "so there is no forecast")
	})

	for name, flags := range map[string][]string{"a kubeconfig": context, "a snapshot": sources["a snapshot"]} {
		t.Run("ui on "+name, func(t *testing.T) { tryUI(t, s, flags) })
	}
	s.berth("", "", "ui", "--listen", "0.0.0.0:0", "--snapshot", taken).exits(2, "not a port on loopback")
	if changes, err := s.client.Search(t.Context(), nil); err != nil || len(changes) > 0 {
		t.Errorf("something was written: %+v, %v", changes, err)
	}
}

func tryUI(t *testing.T, s *server, flags []string) {
	home, cmd := t.TempDir(), s.command(append([]string{"ui", "--no-browser"}, flags...)...)
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "TMPDIR=" + home}
	process, err := sandbox.Spawn(cmd, filepath.Join(t.TempDir(), "ui.log"))
	Check(t, err)
	defer process.Stop()
	var link []string
	Eventually(t, func() error {
		Check(t, process.Err())
		link = regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/sign-in/link\S+`).FindStringSubmatch(process.Output())
		return Unless(link != nil, "no link in %q", process.Output())
	})

	b := (&server{client: api.Client{URL: link[1]}}).newTab(t, true)
	b.open(link[0])
	b.sees("header", "Read-only. Nothing is written or kept.")
	b.picture("ui" + flags[0])
	b.open("/cost")
	b.sees("#unpriced", "left out of these figures")
	b.open("/")
	b.follow("default")
	b.follow("Edit pool")
	b.fill("Weight", "5")
	b.sees("#impact", "Changes 1 field and replaces no nodes")
	b.press("Review the change")
	b.sees("main", "there is no history")
	b.sees("main", "berth ui applies nothing")
	b.picture("ui-review" + flags[0])

	for what, prepare := range map[string]func(*http.Request){
		"the link, a second time": func(*http.Request) {},
		"another host's name":     func(r *http.Request) { r.Host = "example.com:" + r.URL.Port() },
		"another site's page":     func(r *http.Request) { r.Header.Set("Sec-Fetch-Site", "cross-site") },
		"another port's script":   func(r *http.Request) { r.Header.Set("Origin", "http://127.0.0.1:1") },
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, link[0], nil)
		Check(t, err)
		prepare(request)
		response, err := http.DefaultClient.Do(request)
		Check(t, err)
		Check(t, response.Body.Close())
		want := http.StatusForbidden
		if strings.HasPrefix(what, "the link") {
			want = http.StatusUnauthorized
		}
		if response.StatusCode != want {
			t.Errorf("%s gets %s", what, response.Status)
		}
	}
	if left, err := os.ReadDir(home); err != nil || len(left) > 0 {
		t.Errorf("on disk: %v, %v", left, err)
	}
}
