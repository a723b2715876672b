package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mxschmitt/playwright-go"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/berth-dev/berth/internal/sandbox"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// withAWSPool has a pool of m5 in us-east-1, with a node and a pod of 6 vCPUs that waits, and no controllers.
func withAWSPool(t *testing.T) Box {
	box := Start(t)
	box.Put(t, ClassCRD(provider.AWS))
	var objects fixture.Cluster
	objects.Add(`{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: default}, spec: {amiSelectorTerms: [{alias: al2023@latest}]},
		status: {subnets: [{id: a, zone: us-east-1a, zoneID: use1-az1}, {id: b, zone: us-east-1b, zoneID: use1-az2}]}}`)
	objects.Add(fixture.Karpenter("public.ecr.aws/karpenter/controller:1.14.1", "KARPENTER_SERVICE=autoscale"))
	objects.Pool("default", fixture.Class(provider.AWS, "default"),
		fixture.Requirements(fixture.In(provider.AWS.FamilyKey, "m5"), fixture.In("karpenter.sh/capacity-type", "on-demand")))
	labels := map[string]string{corev1.LabelInstanceTypeStable: "m5.xlarge", provider.AWS.FamilyKey: "m5"}
	objects.Node(fixture.Node{Name: "one", Zone: "us-east-1a", Labels: labels})
	objects.Pod("", fixture.Pod{CPU: "6", Patch: "status: {phase: Pending}"})
	box.Put(t, objects.Manifest())
	return box
}

func causeOfPending(cli *server, flags ...string) string {
	return cli.berth("", "", append([]string{"pending", "-o", "json"}, flags...)...).exits(0)
}

func TestACatalogueFile(t *testing.T) {
	t.Parallel()
	box, cli := withAWSPool(t), &server{t: t}
	var small fixture.Cluster
	small.Types(fixture.Type{Name: "m5.xlarge", Zones: []string{"us-east-1a"}})
	file, direct := saved(t, "types.json", small.CatalogueFile()), []string{"--kubeconfig", box.Kubeconfig()}

	const tooLarge = `"cause": "size"`
	if with, without := causeOfPending(cli, append(direct, "--catalogue", file)...), causeOfPending(cli, direct...); !strings.Contains(with, tooLarge) ||
		strings.Contains(without, tooLarge) {
		t.Errorf("with a file of one small type:\n%s\nwith the table:\n%s", with, without)
	}
	plain := saved(t, "plain.json", cli.berth("", "", append([]string{"snapshot"}, direct...)...).exits(0))
	kept := saved(t, "kept.json", cli.berth("", "", append([]string{"snapshot", "--catalogue", file}, direct...)...).exits(0))
	for _, flags := range [][]string{{"--snapshot", plain, "--catalogue", sandbox.Context + "=" + file}, {"--snapshot", kept}} {
		if got := causeOfPending(cli, flags...); !strings.Contains(got, tooLarge) {
			t.Errorf("%v gives %s", flags, got)
		}
	}
	cli.berth("", "", "nodes", "--snapshot", plain).exits(0, "COST/MONTH", "$140")
	cli.berth("", "", "nodes", "--snapshot", kept, "--sort=-cost").exits(0, "$146")
	doctor(t, box.Kubeconfig(), "--catalogue", file).exits(0, "Instance types and prices are from the catalogue file")

	for fix, args := range map[string][]string{
		"use " + sandbox.Context + ", or give the file alone": {"serve", "--kubeconfig", box.Kubeconfig(), "--data-dir", t.TempDir(), "--catalogue", "prod=" + file},
		"write " + sandbox.Context + "=FILE":                  {"nodes", "--snapshot", plain, "--catalogue", "prod=" + file},
		"two files for every cluster":                         {"ui", "--no-browser", "--snapshot", plain, "--catalogue", file, "--catalogue", file},
		"give --catalogue to `berth serve`":                   {"pending", "--catalogue", file},
		"kwok provider's format":                              {"pending", "--snapshot", plain, "--catalogue", plain},
	} {
		if r := cli.berth("", "", args...); r.status == 0 || !strings.Contains(r.stderr, fix) {
			t.Errorf("%v exits %d with %s", args, r.status, r.stderr)
		}
	}
	cli.berth("", "", "version", "--notice").exits(0, "ec2instances.info", "Permission is hereby granted")
}

func TestKarpentersMetrics(t *testing.T) {
	t.Parallel()
	box, cli := withAWSPool(t), &server{t: t}
	doctor(t, install(t, box, sandbox.Context, "")).exits(1,
		"from Berth's built-in table for us-east-1", "grant get on services/proxy named autoscale:http-metrics in kube-system")

	account, err := clientcmd.BuildConfigFromFlags("", install(t, box, sandbox.Context, "rbac: {karpenterMetrics: {enabled: true, service: autoscale}}"))
	Check(t, err)
	var published fixture.Cluster
	published.Types(fixture.Type{Name: "m5.xlarge", Price: 0.123, Zones: []string{"us-east-1a", "us-east-1b"}})
	var asked atomic.Int32
	// Endpoints cannot be on loopback. So the API server decides whether the account may ask, and this answers as two replicas would.
	limited := Box{Sandbox: &sandbox.Sandbox{Config: rest.CopyConfig(account)}}
	kubeconfig := between(t, limited, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if r.URL.Path != "/api/v1/namespaces/kube-system/services/autoscale:http-metrics/proxy/metrics" {
			apiServer.ServeHTTP(w, r)
			return
		}
		verdict := httptest.NewRecorder()
		apiServer.ServeHTTP(verdict, r)
		if verdict.Code == http.StatusForbidden {
			w.WriteHeader(verdict.Code)
		} else if asked.Add(1)%2 == 0 {
			fmt.Fprint(w, published.Metrics())
		}
	})
	Eventually(t, func() error {
		said := doctor(t, kubeconfig, "--read-only").stdout
		return Unless(strings.Contains(said, "from Karpenter's metrics, as of"), "berth doctor says:\n%s", said)
	})

	direct := causeOfPending(cli, "--kubeconfig", kubeconfig)
	taken := saved(t, "taken.json", cli.berth("", "", "snapshot", "--kubeconfig", kubeconfig).exits(0))
	if !strings.Contains(direct, `"cause": "size"`) || !strings.Contains(causeOfPending(cli, "--snapshot", taken), `"cause": "size"`) {
		t.Errorf("the metrics have no type for the pod, and the cluster gives %s", direct)
	}
	b := serve(t, kubeconfig, "--read-only").signIn(t, "viewer", true)
	b.open("/pools/default")
	b.sees("main", "From Karpenter's metrics")
	b.sees("#choice", "m5.xlarge, at $0.1230 an hour")
}

func TestThePoolFormCountsTypesAsItIsTypedInto(t *testing.T) {
	t.Parallel()
	s := serve(t, withAWSPool(t).Kubeconfig())
	b := s.signIn(t, "editor", true)
	b.open("/pools/default")
	b.sees("#choice", "The pool allows 9 of")
	b.picture("pool-types")
	b.follow("Edit pool")
	b.unfold("Instance types")
	b.fill("CPUs of a node, at most", "8")
	b.choose("Spot capacity", "only")
	b.sees("#impact", "Only 3 types for spot")
	b.picture("pool-form-types")
	Check(t, b.Locator(".field summary").First().Click())
	Check(t, b.GetByLabel("c5", playwright.PageGetByLabelOptions{Exact: new(true)}).Check())
	b.sees("#choice", "The pool allows 6 of")
	b.picture("pool-form-families")

	plain := s.signIn(t, "admin", false)
	plain.open("/pools/default/edit")
	plain.unfold("Instance types")
	plain.fill("Memory of a node, at least", "256Gi")
	plain.press("Update the impact")
	plain.sees("#choice", "The pool allows 3 of")
}
