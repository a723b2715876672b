package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"code.gitea.io/sdk/gitea"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// gitOps is a read-only Berth on a cluster that follows the overlay prod of a repository.
type gitOps struct {
	*server
	box    Box
	forge  forge
	tokens string
}

func startGitOps(t *testing.T, box Box, patches ...string) gitOps {
	g := gitOps{box: box, forge: startForge(t), tokens: filepath.Join(t.TempDir(), "tokens")}
	var objects fixture.Cluster
	objects.Pool("web", append(patches, "spec: {disruption: {consolidateAfter: Never}}")...)
	const overlay = "namespace: karpenter\nresources:\n  - ../base # shared\n"
	g.forge.push(map[string]string{
		"base/kustomization.yaml": "resources: [web.yaml]\n", "base/web.yaml": gitops.YAML(gitops.Clean(fixture.YAML(strings.Trim(objects.Manifest(), "-\n")))),
		"prod/kustomization.yaml": overlay, "staging/kustomization.yaml": overlay,
	})
	g.sync(t)
	g.server = serve(t, install(t, box, "prod", "rbac: {level: read-only}"), "--read-only")
	g.giveToken(t, g.forge.token("first"))
	g.process.Stop()
	g.env = []string{"BERTH_GIT_TOKENS_FILE=" + g.tokens}
	g.start()
	return g
}

func (g gitOps) giveToken(t *testing.T, token string) {
	Check(t, os.WriteFile(g.tokens, []byte(g.forge.url+"="+token+"\n"), 0o600))
}

func (g gitOps) configure(more string) {
	settings := clusterDocument("prod", more+"git: {provider: gitea, path: prod, repository: "+g.forge.url+"/team/clusters}")
	g.berth(g.local("token", "create", "root", "--role", "admin"), settings, "apply", "-f", "-", "--reason", "Git", "--yes").exits(0)
}

// sync does what Flux would: it builds the overlay, and applies that on the server under its own name and labels.
func (g gitOps) sync(t *testing.T) {
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), filepath.Join(g.forge.dir, "prod"))
	Check(t, err)
	object := fixture.Patch(fixture.YAML(built.Resources()[0].MustYaml()), fmt.Sprintf(`metadata: {namespace: null,
		labels: {kustomize.toolkit.fluxcd.io/name: capacity, kustomize.toolkit.fluxcd.io/namespace: flux-system},
		annotations: {org.opencontainers.image.revision: "main@sha1:%s"}}`, strings.TrimSpace(g.forge.sh("git rev-parse HEAD").exits(0))))
	_, err = g.box.Resource(pool.Ref("web")).Patch(t.Context(), "web", types.ApplyPatchType, []byte(object),
		metav1.PatchOptions{FieldManager: "kustomize-controller", Force: new(true)})
	Check(t, err)
}

func (s *server) awaitLatest(t *testing.T, what string, holds func(history.Change) bool) (c history.Change) {
	t.Helper()
	Eventually(t, func() error {
		all, err := s.client.Search(t.Context(), nil)
		Check(t, err)
		c = all[0]
		return Unless(holds(c), "the latest change is not %s: %+v", what, c)
	})
	return c
}

func (g gitOps) awaitPull(t *testing.T, id int64, state history.PullState, problem string) history.PullRequest {
	t.Helper()
	var p history.PullRequest
	Eventually(t, func() error {
		c, err := g.client.Change(t.Context(), id)
		Check(t, err)
		p = c.Targets[0].PullRequest
		return Unless(p.State == state && strings.Contains(p.Problem, problem) && (problem != "" || p.Problem == ""), "change %d has %+v", id, p)
	})
	return p
}

func TestPullRequestJourney(t *testing.T) {
	t.Parallel()
	box := Bare(t)
	box.Speed = 5
	Check(t, box.StartControllers(t.Context()))
	box.Put(t, "{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: default}}")
	large := fixture.In("karpenter.kwok.sh/instance-size", "large")
	g := startGitOps(t, box, fixture.Budgets(`{nodes: "2"}`), fixture.Requirements(large))
	box.Put(t, deployment("web", "web", 3, alone+`, topologySpreadConstraints: [
{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}}]`))
	g.awaitPods(t, "web", 3)

	t.Log("an admin names the repository")
	b := g.signIn(t, "admin", true)
	b.open(g.client.URL + "/settings")
	b.unfold("Git")
	b.fill("Repository", g.forge.url+"/team/clusters")
	b.choose("Hosted by", "gitea")
	b.fill("Folder", "prod")
	b.picture("git-settings")
	b.press("Review the change")
	b.fill("Reason", "Changes go through Git")
	b.press("Apply to prod")
	b.sees("#status", "applied")

	t.Log("the form ends in a pull request")
	b.open(g.client.URL + "/pools/web/edit")
	b.unfold("Node lifetime")
	b.fill("Expire after", "100h")
	b.press("Review the change")
	b.fill("Reason", "Fresher nodes, @team")
	b.picture("pull-request-review")
	b.press("Open a pull request for prod")
	b.sees("#handover", "The pull request is open")
	b.picture("pull-request")
	pull := g.forge.pulls()[0]
	b.sees(".pull-request", pull.HTMLURL)
	for _, part := range []string{"By: admin", "Reason: Fresher nodes, @team\n```", "**Replaces 3 of 3 nodes", "+ 100h"} {
		if !strings.Contains(pull.Body, part) {
			t.Errorf("no %q in\n%s", part, pull.Body)
		}
	}

	t.Log("it is merged and synced, and the same change has the rollout")
	g.forge.merge(pull.Index)
	if changed := g.forge.sh("git diff --numstat HEAD~").exits(0); changed != "2\t0\tprod/kustomization.yaml\n8\t0\tprod/nodepool-web-patch.yaml\n" {
		t.Errorf("the merge changes\n%s", changed)
	}
	b.sees("#handover", "has been merged")
	g.sync(t)
	b.sees(".progress", "3 of 3 replaced")
	b.picture("pull-request-merged")

	t.Log("an edit that comes through Git alone names the nodes that Karpenter then drifts")
	awaitSettled(t, box, false)
	all, marked := claims(t, box, "web"), watchDrift(t, box)
	others := lists.Filter(sandbox.Zones, func(zone string) bool { return zone != all[0].Labels[fixture.Zone] })
	base := fixture.YAML(g.forge.sh("cat base/web.yaml").exits(0))
	g.forge.push(map[string]string{"base/web.yaml": gitops.YAML(fixture.Patch(base, fixture.Requirements(large, fixture.In(fixture.Zone, others...))))})
	g.sync(t)
	c := g.awaitLatest(t, "rolled out", func(c history.Change) bool {
		return c.Status == history.External && c.Targets[0].Rollout.State == plan.Complete
	})
	if replaced := c.Targets[0].Impact.NodesReplaced; len(replaced) == 0 || len(replaced) == len(all) {
		t.Errorf("it replaces %v", replaced)
	}
	sameSet(t, "marked Drifted", c.Targets[0].Impact.NodesReplaced, marked())
	b.open(g.client.URL + "/removals")
	b.follow(fmt.Sprint("change ", c.ID))
	b.sees(".source", "Flux Kustomization flux-system/capacity")
	b.sees("#revision", "main@sha1:")
	b.picture("outside-change")
}

func TestPullRequestsOutliveTrouble(t *testing.T) {
	t.Parallel()
	g := startGitOps(t, Start(t))
	g.configure("")
	export := func(members string) result {
		return g.berth(g.client.Token, override("o", "pool: web, "+members), "apply", "-f", "-", "--reason", "because", "--yes", "--export")
	}
	latest := func() int64 { return g.awaitLatest(t, "there", func(history.Change) bool { return true }).ID }
	pulls := func(want string) {
		t.Helper()
		if got := fmt.Sprint(lists.Map(g.forge.pulls(), func(p *gitea.PullRequest) gitea.StateType { return p.State })); got != want {
			t.Fatalf("the pull requests are %s, want %s", got, want)
		}
	}

	t.Log("a revoked token loses nothing, and a new one needs no restart")
	_, err := g.forge.DeleteAccessToken("first")
	Check(t, err)
	export("weight: 5").exits(1, "may have been revoked", "Berth keeps trying", "weight: 5")
	first := latest()
	g.process.Stop()
	before := t.TempDir()
	Check(t, os.CopyFS(before, os.DirFS(g.dir)))
	g.start()
	token := g.forge.token("second")
	g.giveToken(t, token)
	opened := g.awaitPull(t, first, history.PullOpen, "")

	t.Log("a Berth that died before it could record the pull request finds it again")
	g.process.Stop()
	g.dir = before
	g.start()
	if again := g.awaitPull(t, first, history.PullOpen, ""); again != opened {
		t.Errorf("it has %+v, and had %+v", again, opened)
	}
	pulls("[open]")

	export("weight: 5").exits(0, fmt.Sprintf("Change %d exported", first), opened.URL)
	pulls("[open]")

	t.Log("a later edit takes its place, and outlives a branch that is named wrongly")
	g.berth(g.local("token", "create", "root", "--role", "admin"), clusterDocument("prod", "git: {provider: gitea, branch: trunk, repository: "+g.forge.url+
		"/team/clusters}"), "apply", "-f", "-", "--reason", "Git", "--yes").exits(0)
	export("weight: 6").exits(1, "has no branch trunk")
	second := latest()
	g.configure("")
	g.awaitPull(t, second, history.PullOpen, "")
	g.awaitPull(t, first, history.PullClosed, "")
	pulls("[open closed]")

	t.Log("the branch moves, and the pull request is turned down")
	g.forge.push(map[string]string{"prod/kustomization.yaml": "resources: [../base]\n"})
	_, _, err = g.forge.EditPullRequest("team", "clusters", g.awaitPull(t, second, history.PullOpen, "main has moved").Number,
		gitea.EditPullRequestOption{State: new(gitea.StateClosed)})
	Check(t, err)
	if undo := g.awaitLatest(t, "its revert", func(c history.Change) bool { return c.Reverts == second }); undo.Plan().Writes() {
		t.Fatalf("it proposes the edit that was replaced: %+v", undo)
	}

	t.Log("with approval nothing is pushed before it; a revert is a pull request too")
	g.configure("requireApproval: true, ")
	export("weight: 7").exits(0, "waiting for approval")
	pulls("[closed closed]")
	approver, third := g.local("token", "create", "second", "--role", "editor"), latest()
	g.berth(approver, "", "approve", fmt.Sprint(third)).exits(0)
	g.forge.merge(g.awaitPull(t, third, history.PullOpen, "").Number)
	g.awaitPull(t, third, history.PullMerged, "")
	revert := func() result {
		return g.berth(g.client.Token, "", "revert", fmt.Sprint(third), "--reason", "no", "--yes")
	}
	revert().exits(1, "has not reached the cluster yet")
	g.sync(t)
	g.awaitLatest(t, "its arrival", func(c history.Change) bool { return c.CausedBy == third })
	revert().exits(0, "waiting for approval")
	fourth := latest()
	g.berth(approver, "", "approve", fmt.Sprint(fourth)).exits(0)
	g.forge.merge(g.awaitPull(t, fourth, history.PullOpen, "").Number)
	g.sync(t)
	g.awaitLatest(t, "its arrival", func(c history.Change) bool { return c.CausedBy == fourth })
	g.forge.sh("git diff --exit-code HEAD~2").exits(0)

	if stored := (repository{t: t, dir: g.dir}).sh("grep -rl " + token + " ."); stored.status != 1 || strings.Contains(g.process.Output(), token) {
		t.Errorf("the token is in the log, or in %s", stored.stdout)
	}
}

func TestAnExpiryIsAPullRequest(t *testing.T) {
	t.Parallel()
	g := startGitOps(t, Start(t))
	g.configure("mode: export, ")
	lasting := func(d time.Duration) result {
		document := override("o", "pool: web, weight: 5, expires: "+time.Now().Add(d).Format(time.RFC3339))
		return g.berth(g.client.Token, document, "apply", "-f", "-", "--reason", "because", "--yes")
	}
	lasting(time.Hour).exits(0, "is open")
	g.forge.merge(1)
	g.sync(t)
	g.awaitLatest(t, "its arrival", func(c history.Change) bool { return c.Status == history.External })
	Eventually(t, func() error { // On a busy machine that time may have passed before Berth reads it.
		r := lasting(3 * time.Second)
		return Unless(r.status == 0, "%s", r.stderr)
	})
	end := g.awaitLatest(t, "the end", func(c history.Change) bool { return c.Via == auth.Scheduler })
	g.forge.merge(g.awaitPull(t, end.ID, history.PullOpen, "").Number)
	g.sync(t)
	if weight := g.box.Get(t, pool.Ref("web")).At("spec", "weight"); weight != tree.Absent {
		t.Errorf("the weight is still %s", weight)
	}
}
