package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/mxschmitt/playwright-go"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

func TestMainJourney(t *testing.T) {
	t.Parallel()
	box := withCompany(t, 0)
	s := serve(t, installEditing(t, box))
	original, marked := box.Get(t, pool.Ref("default")).At("spec"), watchDrift(t, box)
	nodes := func() sets.Set[string] {
		return sets.New(nodesWith(claims(t, box, "default"), karpv1.ConditionTypeLaunched)...)
	}
	var before sets.Set[string]
	Eventually(t, func() error {
		before = nodes()
		return Unless(!before.Has(""), "a node has been launched and has no name yet")
	})

	t.Log("the first admin is made with the printed link")
	b := s.newTab(t, true)
	b.open(regexp.MustCompile(`http://\S+/setup\S+`).FindString(s.process.Output()))
	b.fill("Name", "admin")
	b.fill("Password", "a password of some length")
	b.press("Create the account")
	b.sees("#pods", "3 Pending")
	b.picture("overview")

	t.Log("dropping a zone shows its impact beside the form")
	b.follow("default")
	b.follow("Edit pool")
	Check(t, b.field("eu-west-1c").Uncheck())
	b.sees("#impact", "Replaces")
	b.picture("form")
	b.press("Review the change")
	b.sees(".card:has(#replaced)", "topology.kubernetes.io/zone=eu-west-1c is no longer allowed")
	named := b.texts("#replaced .node-name")
	if len(named) < 3 || len(named) >= before.Len() {
		t.Fatalf("the plan names %d of %d nodes", len(named), before.Len())
	}
	b.sees("#summary", fmt.Sprintf("Replaces %d of %d nodes", len(named), before.Len()))
	b.sees(".forecast", "a month")
	b.fill("Reason", "eu-west-1c is being retired")
	b.picture("review")

	t.Log("Karpenter marks and replaces exactly the nodes that the page named")
	Check(t, b.Locator("#apply").Dblclick())
	b.sees("#progress", "gone")
	b.picture("change")
	done := fmt.Sprintf("%d of %[1]d replaced", len(named))
	b.sees(".progress", done)
	sameSet(t, "marked Drifted", named, marked())
	Eventually(t, func() error {
		diff := setDiff(named, sets.List(before.Difference(nodes())))
		return Unless(diff == "", "the nodes that went (-named +gone):\n%s", diff)
	})
	for _, claim := range claims(t, box, "default") {
		if claim.Labels[fixture.Zone] == "eu-west-1c" {
			t.Errorf("%s is still in the dropped zone", claim.Name)
		}
	}

	t.Log("history and the session survive a restart, and the double click made one change")
	s.process.Stop()
	b.sees("#offline", "Not updating")
	s.start()
	b.follow("History")
	b.sees("#history-1", done)
	if rows := b.texts("#history tbody tr"); len(rows) != 1 || !strings.Contains(rows[0], "eu-west-1c is being retired") {
		t.Errorf("history has %q", rows)
	}

	t.Log("a viewer sees all of it, and changes none of it")
	viewer := s.signIn(t, "viewer", true)
	for _, page := range [][2]string{{"/", "stable"}, {"/pools/default", `Set by override "default"`}, {"/changes", done}, {"/changes/1", named[0]}} {
		viewer.open(page[0])
		viewer.sees("main", page[1])
		if actions := viewer.texts("main .button, main form[method=post] button"); len(actions) > 0 {
			t.Errorf("%s offers a viewer %q", page[0], actions)
		}
	}
	for _, path := range []string{"/pools/default/edit", "/changes/1/revert"} {
		viewer.open(path)
		viewer.sees("h1", "Not allowed")
	}
	token := s.local("token", "create", "reader", "--role", "viewer")
	s.berth(token, "", "history").exits(0, "eu-west-1c is being retired")
	s.berth(token, "", "revert", "1", "--reason", "x", "--yes").exits(1, "cannot make changes")
	s.berth(token, "", "delete", "PoolOverride/default", "--reason", "x", "--yes").exits(1, "cannot make changes")
	s.berth(token, override("o", "pool: gpu, weight: 1"), "apply", "-f", "-", "--reason", "x", "--yes").exits(1, "cannot make changes")

	t.Log("revert restores the spec")
	b.follow("Change 1")
	b.follow("Revert")
	b.sees("#summary", "replaces no nodes")
	b.fill("Reason", "The zone stays after all")
	b.press("Apply to sandbox")
	b.sees("h1", "Change 2")
	if restored := box.Get(t, pool.Ref("default")).At("spec"); restored != original {
		t.Errorf("got  %s\nwant %s", restored, original)
	}
	b.press("Sign out")
	b.sees("h1", "Sign in")
	if verdict := s.local("verify"); !strings.Contains(verdict, "intact") {
		t.Error(verdict)
	}
}

func TestAutoscalerJourney(t *testing.T) {
	t.Parallel()
	box := Start(t)
	Check(t, box.StartScheduling())
	Check(t, box.SeedNodeGroups(t.Context()))
	account := installEditing(t, box, "objects: [{kind: Deployment, namespace: kube-system, name: cluster-autoscaler}]")
	b := serve(t, account).signIn(t, "editor", true)
	deployment := plan.ObjectRef{APIVersion: "apps/v1", Resource: "deployments", Namespace: "kube-system", Name: "cluster-autoscaler"}
	original := box.Get(t, deployment).At("spec")

	b.follow("Autoscaler")
	b.sees("main", "No autoscaler process runs here")
	b.sees("#verdict-general-3", "local storage")
	b.sees("#verdict-general-4", "the threshold is 50%")
	b.picture("autoscaler")

	t.Log("the threshold's line moves with the field")
	b.follow("New profile")
	b.fill("Name", "thrifty")
	b.fill("Utilisation threshold", "0.6")
	Check(t, b.Locator(`#impact line.threshold[y1="40.00%"]`).WaitFor(playwright.LocatorWaitForOptions{State: playwright.WaitForSelectorStateAttached}))
	b.sees("#impact", "up from 2")
	b.picture("profile")

	b.press("Review the change")
	b.sees("#verdict-general-4", "stays → candidate")
	b.fill("Reason", "Pack the old groups tighter")
	b.press("Apply to sandbox")
	b.sees(".takeover", "no autoscaler process runs")
	if spec := box.Get(t, deployment).At("spec"); !strings.Contains(string(spec), `=15m","--scale-down-utilization-threshold=0.6"]`) {
		t.Errorf("got %s", spec)
	}

	b.follow("Revert")
	b.sees("#summary", "down from")
	b.fill("Reason", "Too tight")
	b.press("Apply to sandbox")
	b.sees("h1", "Change 2")
	if restored := box.Get(t, deployment).At("spec"); restored != original {
		t.Errorf("got  %s\nwant %s", restored, original)
	}
}
