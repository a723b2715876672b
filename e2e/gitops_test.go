package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// repository is a team's Git repository, with its CI.
type repository struct {
	t   *testing.T
	dir string
	env []string
}

func (r repository) sh(script string) result {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = r.dir, r.env
	output, _ := cmd.CombinedOutput() // The status tells.
	return result{t: r.t, stdout: string(output), status: cmd.ProcessState.ExitCode()}
}

func (r repository) commit(name, text string) {
	Check(r.t, os.WriteFile(filepath.Join(r.dir, "capacity", name), []byte(text), 0o600))
	r.sh("git add -A capacity; git commit -qm " + name).exits(0)
}

// ci runs the recipe as the docs have it.
func (r repository) ci(status int, parts ...string) {
	r.t.Helper()
	page, err := os.ReadFile("../docs/gitops.md")
	Check(r.t, err)
	r.sh(regexp.MustCompile("(?s)## In a pull request.*?```sh\n(.*?)```").FindStringSubmatch(string(page))[1]).exits(status)
	r.sh("cat plan.md").exits(0, parts...)
}

func TestGitOpsJourney(t *testing.T) {
	t.Parallel()
	box := withControllers(t)
	var objects fixture.Cluster
	objects.Add("{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: default}}")
	objects.Pool("web", `metadata: {annotations: {argocd.argoproj.io/tracking-id: "capacity:karpenter.sh/NodePool:/web"}}`,
		fixture.Budgets(`{nodes: "2"}`), "spec: {disruption: {consolidateAfter: Never}}",
		fixture.Requirements(fixture.In("karpenter.kwok.sh/instance-size", "large")))
	box.Put(t, objects.Manifest())
	box.Put(t, deployment("web", "web", 2, "nodeSelector: {karpenter.sh/nodepool: web}"))
	s := serve(t, install(t, box, "prod", "rbac: {level: read-only}"), "--read-only")
	s.awaitPods(t, "web", 2)
	nodes := func() []string { return nodesWith(claims(t, box, "web"), karpv1.ConditionTypeLaunched) }
	// A pod can be bound before Karpenter has written its node's name into the claim.
	Eventually(t, func() error { return Unless(!slices.Contains(nodes(), ""), "a claim has no node yet") })
	old, marked := nodes(), watchDrift(t, box)

	viewer := s.local("token", "create", "pulls", "--role", "viewer")
	repo := repository{t: t, dir: t.TempDir(), env: []string{
		"PATH=" + binaries + ":" + os.Getenv("PATH"), "BERTH_URL=" + s.client.URL, "BERTH_TOKEN=" + viewer, "BASE=main", "CLUSTER=prod",
	}}
	repo.sh("git init -qb main; git config user.name ci; git config user.email ci@example.com; mkdir capacity").exits(0)
	repo.commit("web.yaml", gitops.YAML(gitops.Clean(box.Get(t, pool.Ref("web")))))
	repo.commit("other.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: notes}}")
	repo.sh("git checkout -qb edit").exits(0)
	repo.ci(0, "**No changes.**", "ConfigMap/notes")

	t.Log("a kustomization decides which files count, wherever they are")
	repo.sh(`mkdir listed linked; cp capacity/* listed; echo 'resources: [other.yaml]' > listed/kustomization.yaml; ln -s ../listed linked/below
		berth plan -f linked --base capacity --fail-on warning`).exits(1, "Deletes the pool web")
	repo.sh("echo 'resources: [../capacity]' > listed/kustomization.yaml; berth plan -f listed --base capacity").exits(0, "No changes.")
	repo.sh("echo '{resources: [web.yaml], namePrefix: a}' > listed/kustomization.yaml; berth plan -f listed").exits(0, "NodePool/aweb")

	t.Log("an edit in the form is exported, since Berth may not write")
	s.berth(s.client.Token, override("o", "pool: web, weight: 5"), "apply", "-f", "-", "--reason", "x", "--yes").exits(1, "--read-only")
	b := s.signIn(t, "editor", true)
	b.follow("web")
	b.sees(".owner", "managed by Argo CD capacity")
	b.follow("Edit pool")
	b.unfold("Node lifetime")
	b.fill("Expire after", "100h")
	b.press("Review the change")
	b.sees(".findings", "validation of NodePool/web has not been run")
	b.sees(".export.kustomize", "expireAfter: 100h")
	b.fill("Reason", "Fresher nodes")
	b.picture("export")
	b.press("Mark as exported")
	b.sees("#handover", "Berth has not changed the cluster")
	manifest, err := b.Locator(".export.manifest pre").TextContent()
	Check(t, err)

	t.Log("its pull request gets the same preview, and when it is merged Berth follows the roll")
	repo.commit("web.yaml", manifest)
	repo.ci(0, "**Replaces 2 of 2 nodes", "+ 100h", old[0], old[1])
	box.Put(t, manifest)
	b.sees("#handover", "The change reached")
	b.sees(".progress", "2 of 2 replaced")
	b.picture("arrived")
	sameSet(t, "marked Drifted", old, marked())

	t.Log("apply --wait sees an export arrive")
	waited, patch := make(chan result), s.berth(viewer, override("o", "pool: web, weight: 5"), "plan", "-f", "-", "-o", "kustomize").exits(0)
	go func() {
		waited <- s.berth(s.client.Token, override("o", "pool: web, weight: 5"), "apply", "-f", "-", "--reason", "x", "--export", "--wait")
	}()
	b.follow("Inbox")
	b.sees("#exported", "Changes 1 field")
	box.Patch(t, pool.Ref("web"), patch)
	(<-waited).exits(0, "waiting for the cluster to match")

	t.Log("a deleted pool is reported with all its nodes, and those are the ones that go")
	repo.sh("git rm -q capacity/web.yaml; git commit -qm gone").exits(0)
	s.awaitPods(t, "web", 2)
	repo.ci(1, append(nodes(), "Deletes the pool web", "2 pods will have nowhere to run")...)
	b.open("/preview")
	b.fill("The same before the change", manifest)
	b.press("Preview in prod")
	b.sees("#troubled", "evicted and stays Pending")
	b.picture("preview")
	Check(t, box.Resource(pool.Ref("web")).Delete(t.Context(), "web", metav1.DeleteOptions{}))
	Eventually(t, func() error {
		running, err := box.Client.CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{FieldSelector: "status.phase=Running"})
		Check(t, err)
		return Unless(len(nodes())+len(running.Items) == 0, "still there: %v", nodes())
	})

	if script := s.berth("", "", "completion", "bash").exits(0); !strings.Contains(script, "__start_berth") {
		t.Error("no completion script")
	}
	s.berth(viewer, "", "__complete", "plan", "--cluster", "").exits(0, "prod\n")
}
