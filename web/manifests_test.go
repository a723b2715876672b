package web_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpenterapis "sigs.k8s.io/karpenter/pkg/apis"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/importer"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/planner/manifest"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// plansNoChange applies manifests, and plans them again. The server's defaults must not show as a difference, with or without its dry run.
func (s *site) plansNoChange(t *testing.T, manifests []manifest.Manifest) {
	readOnly := s.changes
	readOnly.ReadOnly = true
	for _, m := range manifests {
		r := m.In(s.cluster.Snapshot())
		if r.Ref.Name == "" {
			continue
		}
		if r.Ref.Namespace != "" {
			s.Put(t, string(fixture.YAML("{apiVersion: v1, kind: Namespace, metadata: {name: "+r.Ref.Namespace+"}}")))
		}
		if err := s.Apply(t.Context(), string(r.Object)); err != nil {
			t.Logf("the server refuses it, too: %v", err)
			continue
		}
		for _, service := range []*change.Service{s.Changes, change.New(readOnly)} {
			p, err := service.Plan(t.Context(), change.Proposal{Manifests: planner.Manifests{Next: []manifest.Manifest{m}}})
			Check(t, err)
			if p.Summary != "No changes." {
				t.Errorf("%s, read-only %t: %s", r.Ref, service.Planner.ReadOnly, tree.Of(p))
			}
		}
		Check(t, s.Resource(r.Ref).Delete(t.Context(), r.Ref.Name, metav1.DeleteOptions{}))
	}
}

func TestUpstreamFilesArePlannedImportedOrSkipped(t *testing.T) {
	t.Parallel()
	files, box := os.DirFS(UpstreamDir(t)), Bare(t)
	for _, crd := range []string{
		"nodepools-aws-v1.14.1.yaml", "karpenter.k8s.aws_ec2nodeclasses.yaml", "karpenter.azure.com_aksnodeclasses.yaml", "kubeblocks-clusters-v1.0.2.yaml",
	} {
		box.Put(t, Upstream(t, "crds", crd))
	}
	box.Put(t, string(karpenterapis.NodeClaimCRD)+ClassCRD(provider.AutoMode))
	s := newSite(t, box)
	Check(t, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content := []byte(Upstream(t, path))
		var bundle manifest.Bundle
		if err := bundle.Add(path, content, s.Changes.Planner.Kinds); err != nil || bundle.Empty() {
			imported, importErr := importer.Convert(importer.Options{}, importer.Input{Content: content})
			switch prose := strings.HasSuffix(path, ".txt") || strings.HasSuffix(path, ".md"); {
			case importErr == nil && !prose:
				t.Logf("%s: imported as %d documents", path, len(imported.Documents))
			case importErr != nil && (prose || len(bundle.Skipped) > 0):
				t.Logf("%s: %v %.100s", path, err, strings.Join(bundle.Skipped, ", "))
			default:
				t.Errorf("%s: %v; as an import: %v", path, err, importErr)
			}
			return nil
		}
		for _, m := range bundle.Manifests { // One at a time: some files show several ways to write one pool.
			p, err := s.Changes.Plan(t.Context(), change.Proposal{Manifests: planner.Manifests{Next: []manifest.Manifest{m}}})
			Check(t, err)
			if !p.Writes() && len(p.Findings().Of(plan.Info)) == len(p.Findings()) {
				t.Errorf("%s is neither planned, nor is there a reason: %+v", path, p)
			}
			t.Logf("%s: %s %v", path, p.Summary, p.Findings().Codes())
		}
		s.plansNoChange(t, bundle.Manifests)
		return nil
	}))
}

// previewsManifests is for a site with a pool "default" of two nodes.
func (s *site) previewsManifests(t *testing.T) {
	text := string(s.Get(t, pool.Ref("default")))
	form := s.as(t, auth.Viewer).get("/").follow("Preview manifests")
	form = form.press("Preview in").is(invalid, "Paste a manifest")
	form = form.set("manifests", "a: [").press("Preview in").is(invalid, "not valid YAML")
	if form.values.Get("manifests") != "a: [" {
		t.Error("the text is lost")
	}
	edited := string(fixture.Patch(fixture.YAML(text), fixture.Requirements(fixture.In(fixture.Zone, "a"))))
	form = form.set("manifests", edited+"\n---\n{apiVersion: v1, kind: Secret, metadata: {name: <b>}}").press("Preview in").
		is(ok, "Replaces 1 of 2 nodes", "default-b", "Secret/<b>")
	if status, html := form.set("manifests", "").upload("base.file", text); status != ok || !strings.Contains(html, "Deletes the pool default") {
		t.Errorf("got %d: %s", status, html)
	}

	var bundle manifest.Bundle
	Check(t, bundle.Add("", []byte(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: scaler}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {serviceAccountName: s, volumes: [{name: v, configMap: {name: c}}], containers: [{
    name: main, image: cluster-autoscaler:v1.30.0, ports: [{containerPort: 80}], resources: {requests: {cpu: 0.1, memory: 1024Mi}},
    livenessProbe: {httpGet: {port: 80}}, env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}]}}}}`), nil))
	s.plansNoChange(t, bundle.Manifests)
}
