package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/sandbox"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
)

const eks = "arn:aws:eks:eu-west-1:1:cluster/prod"

// serveFleet serves each box under a context's name, in that order.
func serveFleet(t *testing.T, names []string, boxes map[string]Box) *server {
	configs, kubeconfig := map[string]*rest.Config{}, filepath.Join(t.TempDir(), "kubeconfig")
	for name, box := range boxes {
		configs[name] = box.Config
	}
	Check(t, sandbox.WriteKubeconfig(kubeconfig, names[0], configs))
	return serve(t, kubeconfig, "--context", strings.Join(names, ","))
}

func clusterDocument(name, members string) string {
	return fmt.Sprintf("---\n{apiVersion: berth/v1, kind: Cluster, metadata: {name: %q}, spec: {%s}}\n", name, members)
}

func (s *server) awaitChange(t *testing.T, id int64, stage history.Stage, statuses ...history.Status) (c history.Change) {
	t.Helper()
	Eventually(t, func() (err error) {
		c, err = s.client.Change(t.Context(), id)
		Check(t, err)
		got := []history.Status{c.Status}
		for _, target := range c.Targets {
			got = append(got, target.Status)
		}
		return Unless(c.Stage == stage && slices.Equal(got, statuses), "change %d is %s %v: %s", id, c.Stage, got, c.Why)
	})
	return c
}

func TestAFleetOfThree(t *testing.T) {
	t.Parallel()
	names, boxes := []string{"dev", "staging", eks}, map[string]Box{}
	for _, name := range names {
		var objects fixture.Cluster
		objects.Pool("default")
		boxes[name] = Start(t)
		boxes[name].Put(t, objects.Manifest())
	}
	s := serveFleet(t, names, boxes)
	admin := s.local("token", "create", "root", "--role", "admin")
	run := func(input string, args ...string) result {
		return s.berth(admin, input, append(args, "--reason", "because", "--yes", "--soak", "0s")...)
	}
	apply := func(input string, args ...string) result {
		return run(input, append([]string{"apply", "-f", "-"}, args...)...)
	}
	weights := func(want string) {
		t.Helper()
		var got []string
		for _, name := range names {
			got = append(got, "w"+boxes[name].Get(t, pool.Ref("default")).At("spec", "weight").Text())
		}
		if strings.Join(got, " ") != want {
			t.Fatalf("the weights are %v, want %s", got, want)
		}
	}
	last := func() int64 {
		history, err := s.client.Search(t.Context(), nil)
		Check(t, err)
		return history[0].ID
	}
	const (
		everywhere = "assignment: {toleration: {selectors: [{key: dedicated, operator: 4}]}}, pool: default, weight: "
		waiting    = history.Waiting
		applied    = history.Applied
	)

	t.Log("targeting")
	apply(clusterDocument("dev", "labels: {env: dev}") + clusterDocument("staging", "labels: {env: staging}") +
		clusterDocument(eks, "labels: {env: prod}, taints: [{key: dedicated, value: payments}]")).exits(0)
	apply(override("base", "assignment: {affinity: {selectors: [{key: env, value: [prod]}]}}, pool: default, weight: 1")).exits(1,
		"its label env=dev does not meet env EQUALS prod", "its taint dedicated=payments is not tolerated")
	apply(override("base", "assignment: {}, pool: default, weight: 1")).exits(0, "In 2 clusters")
	weights("w1 w1 w")

	t.Log("precedence")
	apply(override("own", "clusters: [dev], pool: default, weight: 2")).exits(0, "PoolOverride/own, which selects the cluster by name")
	apply(override("base", everywhere+"3")).exits(0)
	weights("w2 w3 w3")
	apply(override("rival", everywhere+"4")).exits(1, "PoolOverride/base and PoolOverride/rival both set")
	run("", "delete", "PoolOverride/own").exits(0, "goes back to what PoolOverride/base sets")
	weights("w3 w3 w3")

	t.Log("a cluster that stops matching, or comes to, waits to be asked")
	for _, step := range [][3]string{{"taints: [{key: frozen}]", "w3 w3 w3", "w w3 w3"}, {"", "w w3 w3", "w3 w3 w3"}} {
		apply(clusterDocument("dev", step[0])).exits(0, "does not apply it by itself")
		s.berth(admin, "", "clusters", "-o", "json").exits(0, `"differences"`)
		weights(step[1])
		run("", "catch-up", "dev").exits(0)
		weights(step[2])
	}

	t.Log("a cluster that dies halts the rollout, which outlives a restart and resumes")
	s.berth(admin, override("base", everywhere+"5"), "apply", "-f", "-", "--reason", "x", "--wave", "dev", "--wave", "staging", "--soak", "3s").
		exits(0, "applying (3 waves, running)")
	id := last()
	boxes[eks].KillAPIServer()
	if c := s.awaitChange(t, id, history.Halted, history.Partial, applied, applied, waiting); !strings.Contains(c.Why, eks+" cannot be reached") {
		t.Error(c.Why)
	}
	apply(override("base", everywhere+"6"), "--skip", eks).exits(1, fmt.Sprintf("Change %d is still rolling", id))
	s.process.Kill()
	s.start()
	run("", "resume", fmt.Sprint(id)).exits(1, "cannot be reached")
	Check(t, boxes[eks].StartAPIServer(t.Context()))
	Eventually(t, func() error {
		clusters, err := s.client.Clusters(t.Context())
		return Unless(err == nil && clusters[2].State == snapshot.Live && clusters[2].Problem == "" && len(clusters[2].Pools) > 0, "%v %+v", err, clusters)
	})
	s.awaitChange(t, id, history.Halted, history.Partial, applied, applied, waiting)
	weights("w5 w5 w3")
	run("", "resume", fmt.Sprint(id)).exits(0)
	s.awaitChange(t, id, history.Done, applied, applied, applied, applied)
	weights("w5 w5 w5")

	t.Log("a stale plan halts it; a revert takes back what was written")
	s.berth(admin, override("base", everywhere+"7"), "apply", "-f", "-", "--reason", "x", "--wave", "dev", "--soak", "5s").exits(0)
	id = last()
	boxes["staging"].Patch(t, pool.Ref("default"), "spec: {limits: {cpu: 9}}")
	if c := s.awaitChange(t, id, history.Halted, history.Partial, applied, waiting, waiting); !strings.Contains(c.Why, "staging is stale") {
		t.Error(c.Why)
	}
	run("", "revert", fmt.Sprint(id)).exits(0)
	s.awaitChange(t, id, history.Cancelled, history.Partial, applied, history.Skipped, history.Skipped)
	weights("w5 w5 w5")

	t.Log("pause and cancel")
	s.berth(admin, override("base", everywhere+"8"), "apply", "-f", "-", "--reason", "x", "--wave", "dev", "--soak", "1h").exits(0)
	id = last()
	s.berth(admin, "", "pause", fmt.Sprint(id)).exits(0, "partial (2 waves, paused)")
	s.berth(admin, "", "cancel", fmt.Sprint(id)).exits(0, "cancelled")
	s.berth(admin, "", "clusters", "-o", "json").exits(0, "and the latest is")
	weights("w8 w5 w5")

	t.Log("an observed cluster is left alone, and no credential is stored")
	apply(clusterDocument("staging", "mode: observe")).exits(0)
	apply(override("own", "clusters: [staging], pool: default, weight: 2")).exits(1, "observe mode")
	apply(override("base", everywhere+"9")).exits(0)
	weights("w9 w5 w9")
	files, err := filepath.Glob(filepath.Join(s.dir, "berth.db*"))
	Check(t, err)
	for _, file := range files {
		if content, _ := os.ReadFile(file); strings.Contains(string(content), boxes["dev"].Config.BearerToken) {
			t.Error("a cluster's token is in", file)
		}
	}
}

func TestFleetJourney(t *testing.T) {
	t.Parallel()
	names, boxes := []string{eks, "staging"}, map[string]Box{}
	for _, name := range names {
		boxes[name] = Bare(t)
		Check(t, boxes[name].StartScheduling())
		Check(t, boxes[name].SeedNodeGroups(t.Context()))
	}
	s := serveFleet(t, names, boxes)
	b := s.signIn(t, "admin", true)

	t.Log("an admin names and labels the clusters")
	for _, cluster := range [][3]string{{eks, "Production", "prod"}, {"staging", "Staging", "staging"}} {
		b.follow("Fleet")
		b.follow("Settings of " + cluster[0])
		b.fill("Display name", cluster[1])
		b.press("Add label")
		b.fill("Key", "env")
		b.fill("Value", cluster[2])
		b.sees("#impact", "spec.labels.env")
		b.picture("settings")
		b.press("Review the change")
		b.fill("Reason", "So that assignments can tell them apart")
		b.press("Apply to")
		b.sees("#status", "applied")
	}

	t.Log("the editor says which clusters match, as it is typed")
	b.follow("Autoscaler")
	b.follow("New profile")
	Check(t, b.Locator("#f-name").Fill("thrifty"))
	b.fill("Utilisation threshold", "0.6")
	Check(t, b.field("Clusters by their labels").Check())
	b.press("Add selector")
	b.fill("Selector's key", "env")
	b.fill("Values, with commas", "staging")
	b.sees("#matches", "Its label env=prod does not meet env EQUALS staging")
	b.picture("assignment")
	b.choose("Operator", "IN")
	b.fill("Values, with commas", "staging, prod")
	b.sees("#impact", "In 2 clusters")

	t.Log("it goes to staging, and then to production")
	b.press("Review the change")
	b.choose("Production", "2 "+eks)
	b.choose("Between waves", "1h")
	b.fill("Reason", "Pack the groups tighter")
	b.picture("waves-review")
	b.press("Apply to Production and Staging")
	b.sees("#waves li:has-text('Staging')", "settled")
	b.sees("#waves li:has-text('Production')", "waiting")
	b.picture("waves")
	b.follow("Fleet")
	b.sees("main", "1 of 2 clusters written")
	b.picture("fleet")
	b.follow("Compare clusters")
	b.sees("tr.differs", `Set by profile "thrifty"`)
	b.picture("compare")
	if differing := b.texts("tr.differs th"); len(differing) != 1 {
		t.Errorf("these differ: %q", differing)
	}

	b.open("/changes/3")
	b.press("Pause the waves")
	b.sees("#status", "partial")
	b.follow("Resume")
	b.fill("Reason", "Staging has proved it")
	b.choose("Between waves", "0s")
	b.picture("resume")
	b.press("Resume the waves, and then apply to Production")
	b.sees("#waves", "2 of 2 clusters written")
	b.sees("#status", "applied")
	b.follow("Fleet")
	b.follow("Compare clusters")
	b.sees("main", "0 settings differ")

	t.Log("one click changes the cluster, and keeps the page")
	b.follow("Autoscaler")
	Check(t, b.Locator("#clusters-nav").GetByText("Staging").Click())
	b.sees("main p.muted", "Staging")
	b.sees("#settings", `Set by profile "thrifty"`)
}
