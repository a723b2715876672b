// Package sandboxtest gives tests a real API server.
package sandboxtest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/berth-dev/berth/internal/backend/kube"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// Patience is how long a test waits for a condition. It is generous: only a failing test waits it out.
// BERTH_TEST_PATIENCE=30s shortens it while a test is being mended.
var Patience = func() time.Duration {
	if given, err := time.ParseDuration(os.Getenv("BERTH_TEST_PATIENCE")); err == nil {
		return given
	}
	return 5 * time.Minute
}()

// Programs installs the control plane, once for the process.
var Programs = sync.OnceValues(func() (sandbox.Programs, error) { return sandbox.Install(context.Background(), os.Stderr) })

// Box is a sandbox whose helpers fail the test.
type Box struct{ *sandbox.Sandbox }

// Start is Bare with Karpenter's CRDs.
func Start(t testing.TB) Box {
	t.Helper()
	box := Bare(t)
	Check(t, box.InstallKarpenterCRDs(t.Context()))
	return box
}

// Check stops the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until check returns nil.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	var last error
	// Not the test's context, which has ended by the time that cleanups run.
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	err := sandbox.Poll(ctx, func() bool {
		last = check()
		return last == nil
	})
	if err != nil {
		t.Fatalf("still, after %s: %v", Patience, last)
	}
}

// Unless returns nil if ok, and otherwise the error that Eventually will report.
func Unless(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// Put applies a manifest.
func (b Box) Put(t testing.TB, manifest string) {
	t.Helper()
	Check(t, b.Apply(t.Context(), manifest))
}

// Resource returns a client for objects like ref.
func (b Box) Resource(ref plan.ObjectRef) dynamic.ResourceInterface {
	return b.Dynamic.Resource(schema.FromAPIVersionAndKind(ref.APIVersion, "").GroupVersion().WithResource(ref.Resource)).Namespace(ref.Namespace)
}

// Get returns an object as the API server has it.
func (b Box) Get(t testing.TB, ref plan.ObjectRef) tree.Value {
	t.Helper()
	object, err := b.Resource(ref).Get(t.Context(), ref.Name, metav1.GetOptions{})
	Check(t, err)
	return tree.Of(object.Object)
}

// Patch changes an object as someone outside Berth would, with a merge patch written as YAML.
func (b Box) Patch(t testing.TB, ref plan.ObjectRef, patch string, subresources ...string) {
	t.Helper()
	_, err := b.Resource(ref).Patch(t.Context(), ref.Name, types.MergePatchType, []byte(fixture.YAML(patch)),
		metav1.PatchOptions{FieldManager: "kubectl"}, subresources...)
	Check(t, err)
}

// LooseCRD is a cluster-scoped CRD that takes any spec.
func LooseCRD(group, version, kind, plural string) string {
	return fmt.Sprintf(`---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[4]s.%[1]s}, spec: {
  group: %[1]s, scope: Cluster, names: {kind: %[3]s, plural: %[4]s},
  versions: [{name: %[2]s, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
`, group, version, kind, plural)
}

// ClassCRD stands in for a provider's node class.
func ClassCRD(p provider.Provider) string { return LooseCRD(p.Group, p.Version, p.Kind, p.Resource) }

// Upstream returns a file of other projects' data, and skips the test, saying why, where there is none.
func Upstream(t testing.TB, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(append([]string{UpstreamDir(t)}, path...)...))
	Check(t, err)
	return string(content)
}

// UpstreamDir is the folder that Upstream reads.
func UpstreamDir(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("BERTH_UPSTREAM_DATA")
	if dir == "" {
		t.Skip("BERTH_UPSTREAM_DATA is not set, so other projects' CRDs and manifests are not tried")
	}
	return dir
}

// Connect runs a connection until the test ends, and waits until it has loaded or failed.
func Connect(t testing.TB, name string, config *rest.Config, beforeRun ...func(*kube.Cluster)) *kube.Cluster {
	t.Helper()
	c := kube.New(name, config)
	for _, prepare := range beforeRun {
		prepare(c)
	}
	Background(t, c.Run)
	Await(t, c, "anything but loading", func(s *snapshot.Snapshot) bool { return s.Health.State != snapshot.Loading })
	return c
}

// Background runs a job until the test ends.
func Background(t testing.TB, job func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { job(t.Context()) })
	t.Cleanup(running.Wait)
}

// Await waits until the cluster's snapshot shows something, and returns that snapshot.
func Await(t testing.TB, c *kube.Cluster, what string, shows func(*snapshot.Snapshot) bool) (s *snapshot.Snapshot) {
	t.Helper()
	Eventually(t, func() error {
		s = c.Snapshot()
		return Unless(shows(s), "the snapshot does not show %s; its health is %+v", what, s.Health)
	})
	return s
}

// Fill applies a fixture, and waits until the cluster's snapshot has all its pools, classes and nodes.
func (b Box) Fill(t testing.TB, c *kube.Cluster, objects *fixture.Cluster) {
	t.Helper()
	b.Put(t, objects.Manifest())
	want := objects.Snapshot()
	Await(t, c, "the fixture", func(have *snapshot.Snapshot) bool {
		all := have.Health.State == snapshot.Live && (have.Health.NoKarpenter == "" || want.Pools == nil)
		for _, pool := range want.Pools {
			all = all && have.Pool(pool.Name) != nil
		}
		for _, class := range want.Classes {
			all = all && have.Body(class.Ref.Kind, class.Ref.Name) != tree.Absent
		}
		for _, node := range want.Nodes {
			got := have.Node(node.Name)
			all = all && got != nil && got.Ready && (got.Claim != nil) == (node.Claim != nil) && len(got.Pods) == len(node.Pods)
		}
		return all
	})
}
