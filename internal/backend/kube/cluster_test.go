package kube_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/berth-dev/berth/internal/backend/kube"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
)

func oneNode() *fixture.Cluster {
	var objects fixture.Cluster
	objects.Pool("default")
	objects.Node(fixture.Node{Name: "n"}, fixture.Pod{Name: "p"})
	return &objects
}

func TestAClusterThroughItsLife(t *testing.T) {
	t.Parallel()
	box := Bare(t)
	c := Connect(t, "test", box.Config)
	says := func(part string) {
		t.Helper()
		Await(t, c, part, func(s *snapshot.Snapshot) bool {
			return s.Health.State == snapshot.Live && strings.Contains(s.Health.NoKarpenter, part)
		})
	}
	says("Karpenter is not installed")

	box.Put(t, LooseCRD("karpenter.sh", "v1beta1", "NodePool", "nodepools"))
	says("serves only karpenter.sh/v1beta1")
	crd := plan.ObjectRef{APIVersion: "apiextensions.k8s.io/v1", Resource: "customresourcedefinitions", Name: "nodepools.karpenter.sh"}
	Check(t, box.Resource(crd).Delete(t.Context(), crd.Name, metav1.DeleteOptions{}))
	says("Karpenter is not installed")

	Check(t, box.InstallKarpenterCRDs(t.Context()))
	box.Fill(t, c, oneNode())
	Await(t, c, "the CRD's choices", func(s *snapshot.Snapshot) bool {
		return slices.Contains(s.Schema.Policies, "Balanced") && slices.Contains(s.Schema.Operators, "Gte")
	})

	box.KillAPIServer()
	stale := Await(t, c, "stale", func(s *snapshot.Snapshot) bool { return s.Health.State == snapshot.Stale })
	if stale.Total.Pods != 1 || stale.Pool("default") == nil || stale.Health.Since.IsZero() || stale.Health.Problem == "" {
		t.Errorf("the last state must stay, with its age and the cause: %+v", stale)
	}

	Check(t, box.StartAPIServer(t.Context()))
	Check(t, box.Client.CoreV1().Pods("default").Delete(t.Context(), "p", *metav1.NewDeleteOptions(0)))
	Await(t, c, "live, without the pod", func(s *snapshot.Snapshot) bool {
		return s.Health.State == snapshot.Live && s.Total.Pods == 0 && s.Pool("default") != nil
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestOnOneServer(t *testing.T) {
	t.Parallel()
	box := Start(t)
	c := Connect(t, "test", box.Config)
	box.Fill(t, c, oneNode())
	ref := pool.Ref("default")

	t.Run("a plain list is read in pages", func(t *testing.T) {
		var many fixture.Cluster
		for range 520 {
			many.Pod("", fixture.Pod{App: "many", Patch: "status: null"})
		}
		box.Put(t, many.Manifest())
		var laterPages atomic.Int32
		config := rest.CopyConfig(box.Config)
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(r *http.Request) (*http.Response, error) {
				if r.URL.Query().Has("sendInitialEvents") {
					return nil, fmt.Errorf("this server does not stream lists")
				}
				if r.URL.Query().Has("continue") {
					laterPages.Add(1)
				}
				return next.RoundTrip(r)
			})
		})
		s := Connect(t, "paged", config).Snapshot()
		if len(s.Pending) != 520 || s.Pending[0].Shape != s.Pending[519].Shape || laterPages.Load() != 1 {
			t.Errorf("%d pods in %d later pages; %+v", len(s.Pending), laterPages.Load(), s.Health)
		}
	})

	t.Run("a write survives status churn, and not an edit", func(t *testing.T) {
		live, err := c.Read(t.Context(), ref)
		Check(t, err)
		box.Patch(t, ref, `status: {nodes: 7}`, "status")
		box.Patch(t, ref, `metadata: {annotations: {note: x}}`)
		written, err := c.Write(t.Context(), ref, live, fixture.Patch(live, `spec: {weight: 5}`))
		if err != nil || written.At("spec", "weight") != "5" || *c.Snapshot().Pool("default").Spec.Weight != 5 {
			t.Fatalf("got %s, %v", written, err)
		}
		if _, err := c.Write(t.Context(), ref, live, fixture.Patch(live, `spec: {weight: 6}`)); fault.CodeOf(err) != fault.Conflict {
			t.Errorf("a write from an old read gave %v", err)
		}
	})

	t.Run("a dry run is strict", func(t *testing.T) {
		live, err := c.Read(t.Context(), ref)
		Check(t, err)
		_, err = c.Preview(t.Context(), ref, live, fixture.Patch(live, `spec: {wieght: 5}`))
		if fault.CodeOf(err) != fault.Invalid || !strings.Contains(err.Error(), "wieght") {
			t.Errorf("got %v", err)
		}
	})

	t.Run("missing permissions are named", func(t *testing.T) {
		health := Connect(t, "limited", box.LimitedConfig()).Snapshot().Health
		if !slices.Contains(health.Blind, "pods") || !strings.Contains(health.NoKarpenter, "Grant it get, list and watch") {
			t.Errorf("got %+v", health)
		}
	})

	t.Run("contexts", func(t *testing.T) {
		const arn = "arn:aws:eks:eu-west-1:1:cluster/prod"
		path := filepath.Join(t.TempDir(), "kubeconfig")
		Check(t, sandbox.WriteKubeconfig(path, arn, map[string]*rest.Config{arn: box.Config}))
		if clusters := kube.FromKubeconfig(path, nil); len(clusters) != 1 || clusters[0].Name() != arn {
			t.Errorf("want the current context, got %v", clusters)
		}
		health := kube.FromKubeconfig(path, []string{"typo"})[0].Snapshot().Health
		if health.State != snapshot.Failed || !strings.Contains(health.Problem, arn) {
			t.Errorf("got %+v", health)
		}
	})
}
