package web_test

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
)

// deploy makes a Deployment the cluster's only autoscaler for the length of a test, and returns what reads its spec.
func (s *site) deploy(t *testing.T, manifest string) func() tree.Value {
	s.Put(t, manifest)
	target, err := autoscaler.Find(Await(t, s.cluster, "an autoscaler", func(have *snapshot.Snapshot) bool { return len(have.Autoscalers) == 1 }), "")
	Check(t, err)
	t.Cleanup(func() {
		Check(t, s.Resource(target.Ref).Delete(context.Background(), target.Ref.Name, metav1.DeleteOptions{}))
		Await(t, s.cluster, "no autoscaler", func(have *snapshot.Snapshot) bool { return len(have.Autoscalers) == 0 })
	})
	return func() tree.Value { return s.Get(t, target.Ref).At("spec") }
}

func commandLine(spec tree.Value) []string {
	return tree.CommandLine(spec.At("template", "spec", "containers").Items()[0])
}

// editsAndReverts changes two flags through the form, one of which most Deployments have and one that they lack.
func (s *site) editsAndReverts(t *testing.T, manifest string) {
	spec := s.deploy(t, manifest)
	original := spec()
	done := s.as(t, auth.Editor).get("/autoscaler").follow("New profile").
		set("scale-down-unneeded-time", "7m").set("ok-total-unready-count", "4").press("Review").apply().is(ok, "applied")
	others := func(spec tree.Value) []string {
		return slices.DeleteFunc(commandLine(spec), func(word string) bool {
			return tree.FlagName(word) == "scale-down-unneeded-time" || tree.FlagName(word) == "ok-total-unready-count"
		})
	}
	if line := commandLine(spec()); !slices.Equal(others(spec()), others(original)) ||
		!slices.Contains(line, "--scale-down-unneeded-time=7m") || !slices.Contains(line, "--ok-total-unready-count=4") {
		t.Errorf("got %q from %q", line, commandLine(original))
	}
	done.follow("Revert").apply().is(ok, "applied")
	if spec() != original {
		t.Errorf("reverted to %s\nwant %s", spec(), original)
	}
}

func TestAutoscaler(t *testing.T) {
	t.Parallel()
	s := newSite(t, Bare(t))
	s.as(t, auth.Viewer).get("/autoscaler").is(ok, "No Deployment in this cluster runs the cluster-autoscaler")
	plain := fixture.Autoscaler("cluster-autoscaler:v1.34.3", []string{"./cluster-autoscaler"},
		[]string{"--cloud-provider=aws", "--scan-interval", "20s", "--expander=$(EXPANDER)"})

	t.Run("an edit and a revert", func(t *testing.T) { s.editsAndReverts(t, plain) })
	t.Run("Upstream Deployments", func(t *testing.T) {
		files, err := filepath.Glob(filepath.Join(UpstreamDir(t), "autoscaler", "deploy-*.yaml"))
		if err != nil || len(files) == 0 {
			t.Fatalf("no Deployments: %v", err)
		}
		filled := strings.NewReplacer("${AUTOSCALER_NS}", "kube-system", "{{ image tag }}", "1.30.1")
		for _, file := range files {
			parts := regexp.MustCompile(`(?m)^---\s*$`).Split(filled.Replace(Upstream(t, "autoscaler", filepath.Base(file))), -1)
			deployment := fixture.YAML(parts[slices.IndexFunc(parts, regexp.MustCompile(`(?m)^kind: Deployment`).MatchString)])
			s.Put(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+deployment.At("metadata", "namespace").Text()+"}}")
			t.Run(filepath.Base(file), func(t *testing.T) { s.editsAndReverts(t, string(deployment)) })
		}
	})

	t.Run("the form", func(t *testing.T) {
		spec := s.deploy(t, plain)
		v := s.as(t, auth.Editor)
		form := v.get("/autoscaler/edit").is(ok, "scan-interval is 20s · default 10s", "Its value comes from an environment variable")
		if form.values.Has("expander") {
			t.Error("a read-only setting has an input")
		}
		form.follow("Start from this cluster").press("Review").is(ok, "Changes nothing in the cluster")
		wrong := form.follow("Start from cautious").set("name", "My Profile").set("scan-interval", "10").press("Review").
			is(invalid, "lower-case letters", "write 10s or 10m")
		wrong.set("name", "careful").set("scan-interval", "45s").press("Review").is(ok, "--scan-interval 20s", "--scan-interval 45s").apply()

		first := v.get("/autoscaler").is(ok, `Set by profile "careful"`).follow("Edit careful").set("scan-interval", "").press("Review")
		second := v.get("/autoscaler").follow("Edit careful").set("scale-down-utilization-threshold", "0.4").press("Review")
		first.apply().is(ok, "applied")
		second.apply().is(http.StatusConflict, "fresh plan").apply().is(ok, "applied")
		if line := strings.Join(commandLine(spec()), " "); !strings.Contains(line, "--scan-interval 20s") || !strings.Contains(line, "threshold=0.4") {
			t.Errorf("one of two edits was lost: %s", line)
		}
		v.get("/autoscaler/edit").set("name", "careful").press("Review").is(invalid, "There is a profile named careful")
		v.get("/autoscaler").follow("Remove careful").apply().is(ok, "applied")
	})

	t.Run("the live page", func(t *testing.T) {
		s.deploy(t, plain)
		v := s.as(t, auth.Admin)
		v.get("/autoscaler").is(ok, "unknown", "There is no ConfigMap kube-system/cluster-autoscaler-status")
		status := fmt.Sprintf(`{time: %q, clusterWide: {health: {status: Healthy}}, nodeGroups: [{name: workers,
			health: {status: Healthy, minSize: 1, cloudProviderTarget: 5, maxSize: 5}, scaleUp: {status: Backoff, backoffInfo: {errorCode: QUOTA}}}]}`,
			time.Now().UTC().String())
		var objects fixture.Cluster
		objects.Add(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: cluster-autoscaler-status}, data: {status: %q}}`,
			fixture.YAML(status)))
		objects.GroupNode("idle", "", 4)
		objects.GroupNode("marked", "other", 4)
		s.Fill(t, s.cluster, &objects)
		Await(t, s.cluster, "the status", func(have *snapshot.Snapshot) bool {
			return have.ConfigMap("kube-system", snapshot.StatusConfigMap) != nil
		})
		page := v.get("/autoscaler").is(ok, "workers is at its maximum of 5 nodes", "Auto Scaling group", "backing off", "QUOTA", "1 of 1 autoscaled node")

		settings := page.follow("Cluster settings").set("nodeGroupLabels", "a=b").press("Review").is(invalid, "not a label's key")
		settings.set("nodeGroupLabels", "kubernetes.io/hostname").press("Review").apply().is(ok, "applied")
		v.get("/autoscaler").is(ok, "2 of 2 autoscaled nodes")
		review := s.as(t, auth.Editor).get("/settings").set("nodeGroupLabels", "").press("Review").is(ok, "You cannot apply this.", "Only an admin")
		review.values.Set("do", "apply")
		review.send(http.MethodPost, "/settings", review.values.Encode()).is(http.StatusForbidden, "Only an admin")
	})

	t.Run("a manifest is held to the form's rules, for a viewer too", func(t *testing.T) {
		s.deploy(t, plain)
		edited := func(old, next string) string { return strings.Replace(plain, old, next, 1) }
		const restores = "Berth restores the flags"
		for _, role := range []auth.Role{auth.Viewer, auth.Editor} {
			preview := func(manifest string) *page {
				return s.as(t, role).get("/").follow("Preview manifests").set("manifests", manifest).press("Preview in")
			}
			for manifest, says := range map[string]string{
				edited("20s", "30"):                     "does not start with --scan-interval=30. 30 has no unit; write 30s or 30m.",
				edited("20s", "1d"):                     "Write a length of time in s, m or h",
				edited("20s", "${x}"):                   "has placeholders",
				edited("$(EXPANDER)", "leastwaste"):     "Write random, least-waste,",
				edited("apps/v1", "extensions/v1beta1"): "no longer serves extensions/v1beta1, so it cannot be applied. Write it as apps/v1.",
				edited("20s", "40s"):                    "The autoscaler restarts",
				string(fixture.Patch(fixture.YAML(plain), "spec: {replicas: 0}")): "has no replicas, so no node is added",
			} {
				if text := preview(manifest).text(); !strings.Contains(text, says) || strings.Contains(text, restores) {
					t.Errorf("as %s, want %q and no rollback: %s", role, says, text)
				}
			}
		}
		s.as(t, auth.Editor).get("/autoscaler/edit").set("scan-interval", "40s").press("Review").is(ok, restores)
	})

	t.Run("a crash loop restores the flags, and both changes are recorded", func(t *testing.T) {
		spec := s.deploy(t, plain)
		original := spec()
		Background(t, s.Changes.Run)
		done := s.as(t, auth.Editor).get("/autoscaler/edit").set("scan-interval", "5s").press("Review").apply()
		var pods fixture.Cluster
		pods.Pod("idle", fixture.Pod{App: "cluster-autoscaler", Patch: `{metadata: {namespace: kube-system},
			status: {containerStatuses: [{name: app, image: app, imageID: "", ready: false, restartCount: 1, state: {waiting: {reason: CrashLoopBackOff}}}]}}`})
		s.Put(t, pods.Manifest())

		Eventually(t, func() error {
			text := done.get(done.Request.URL.Path).text()
			return Unless(strings.Contains(text, "Berth restored the previous settings"), "the page says %s", text)
		})
		// The deletion of the earlier tests' Deployments may be recorded between the two.
		changes, _, err := s.Changes.History.Search(t.Context(), history.Filter{}, 0, 100)
		Check(t, err)
		changes = slices.DeleteFunc(changes, func(c history.Change) bool { return c.Status == history.External })
		undo, broken := changes[0], changes[1]
		if undo.Actor != "berth" || undo.Status != history.Applied || undo.Reverts != broken.ID ||
			!strings.Contains(undo.Reason, "crash-loops") || spec() != original {
			t.Errorf("got %+v, and the flags %q", undo, commandLine(spec()))
		}
	})
}
