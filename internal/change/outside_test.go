package change_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/store"
)

// watching runs the rig, with announcements, and returns once it has looked at the cluster.
func (r *rig) watching() {
	r.config.Announce = true
	r.Service = change.New(r.config)
	Background(r.t, r.Run)
	time.Sleep(time.Minute) // on the test's own clock
}

func (r *rig) sync(patch string) {
	_, err := r.Resource(pool.Ref(r.name)).Patch(r.t.Context(), r.name, types.MergePatchType, []byte(fixture.YAML(patch)),
		metav1.PatchOptions{FieldManager: "argocd-controller"})
	Check(r.t, err)
}

func (r *rig) claim(node string) plan.ObjectRef {
	return plan.ObjectRef{APIVersion: "karpenter.sh/v1", Kind: "NodeClaim", Resource: "nodeclaims", Name: r.name + "-" + node + "-claim"}
}

func (r *rig) node(node string) plan.ObjectRef {
	return plan.ObjectRef{APIVersion: "v1", Kind: "Node", Resource: "nodes", Name: r.name + "-" + node}
}

// mark does what Karpenter would.
func (r *rig) mark(node, reason string) {
	now := time.Now().Format(time.RFC3339)
	drifted := fixture.YAML(fmt.Sprintf(`{type: Drifted, status: "True", reason: %s, message: m, lastTransitionTime: %q}`, reason, now))
	conditions := append(r.Get(r.t, r.claim(node)).At("status", "conditions").Items(), drifted)
	r.Patch(r.t, r.claim(node), "status: {conditions: "+string(tree.List(conditions))+"}", "status")
}

// disrupt begins a drifted node's drain, as Karpenter would.
func (r *rig) disrupt(node string) {
	chosen := fixture.YAML(fmt.Sprintf(`{type: DisruptionReason, status: "True", reason: Drifted, message: m, lastTransitionTime: %q}`,
		time.Now().Format(time.RFC3339)))
	conditions := append(r.Get(r.t, r.claim(node)).At("status", "conditions").Items(), chosen)
	r.Patch(r.t, r.claim(node), "status: {conditions: "+string(tree.List(conditions))+"}", "status")
	r.Patch(r.t, r.node(node), "spec: {taints: [{key: karpenter.sh/disrupted, effect: NoSchedule}]}")
}

func (r *rig) vanish(node string) {
	for _, ref := range []plan.ObjectRef{r.node(node), r.claim(node)} {
		Check(r.t, r.Resource(ref).Delete(r.t.Context(), ref.Name, metav1.DeleteOptions{}))
	}
}

// only returns the one change that history has after a while.
func (r *rig) only() history.Change {
	r.t.Helper()
	time.Sleep(30 * time.Second)
	if all := r.history(); len(all) != 1 {
		r.t.Fatalf("history has %+v", all)
	}
	c, err := r.As(r.t.Context(), editor).Change(1)
	Check(r.t, err)
	return c
}

func (r *rig) announced(want ...string) {
	r.t.Helper()
	var got []string
	for {
		news, err := r.config.Store.DueLetter(r.t.Context(), time.Now().Unix())
		Check(r.t, err)
		if news.Body == tree.Absent {
			break
		}
		got = append(got, news.Body.At("event").Text())
		Check(r.t, r.config.Store.Update(r.t.Context(), func(tx store.Tx) error { return tx.Discard(r.t.Context(), news.ID) }))
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("announced %v, want %v", got, want)
	}
}

func TestOutsideChanges(t *testing.T) {
	t.Parallel()
	const tracked = `metadata: {annotations: {argocd.argoproj.io/tracking-id: "infra:karpenter.sh/NodePool:/a"}}`
	onlyA := fixture.Requirements(fixture.In(fixture.Zone, "a"))

	run(t, "a sync is followed as any change is", func(t *testing.T, s server) {
		r := s.rig(t, tracked)
		r.watching()
		r.sync(onlyA + "\nmetadata: {annotations: {org.opencontainers.image.revision: 'main@sha1:0a1b2c3'}}")
		r.mark("b", "RequirementsDrifted")
		c := r.only()
		target := c.Targets[0]
		if !slices.Equal(target.Impact.NodesReplaced, []string{r.name + "-b"}) || !target.Changes[0].Replaces || target.Forecast == nil ||
			target.Rollout.Progress() != "0 of 1 replaced" || c.Summary != "Replaces 1 of 2 nodes." || c.Source.String() != "Argo CD infra, at main@sha1:0a1b2c3" {
			t.Errorf("%+v", c)
		}
		time.Sleep(10 * time.Minute)
		r.await(1, "stalled", func(t history.Target) bool { return t.Rollout.State == plan.Stalled })
		r.announced("outside", "stalled")
	})

	run(t, "a roll that came through Git can be paused", func(t *testing.T, s server) {
		r := s.rig(t, tracked)
		r.watching()
		r.sync(onlyA)
		r.mark("b", "RequirementsDrifted")
		r.only()
		r.apply(r.put("hold", "hold: true"))
		r.has(r.spec().At("disruption", "budgets"), `[{nodes: 10%}, {nodes: "0", reasons: [Drifted]}]`)
		time.Sleep(time.Hour)
		r.await(1, "held", func(t history.Target) bool { return t.Rollout.State == plan.Held })
		r.announced("outside", "finished")
	})
	for name, gone := range map[string]bool{"drained": false, "removed": true} {
		run(t, "it is blamed for a node "+name+" before it was recorded", func(t *testing.T, s server) {
			r := s.rig(t, tracked)
			log := removal.NewLog(r.config.Store, r.Service, time.Now)
			Background(t, func(ctx context.Context) { log.Run(ctx, r.config.Log) })
			r.RunOnce(t.Context())
			time.Sleep(time.Minute)
			r.sync(onlyA)
			r.mark("b", "RequirementsDrifted")
			r.disrupt("b")
			time.Sleep(time.Second)
			if gone {
				r.vanish("b")
			}
			time.Sleep(time.Second)
			r.RunOnce(t.Context())
			r.RunOnce(t.Context())
			time.Sleep(time.Second)
			h, err := log.History(t.Context(), removal.Query{Cluster: "test"})
			Check(t, err)
			if all := append(h.Draining, h.Removals...); len(all) != 1 || all[0].Change != 1 || all[0].ChangeBy != "Argo CD" || all[0].Gone.IsZero() == gone {
				t.Errorf("%+v", all)
			}
		})
	}
	run(t, "kubectl is not taken for the owner", func(t *testing.T, s server) {
		r := s.rig(t, tracked)
		r.watching()
		r.outside("spec: {weight: 5}")
		if c := r.only(); c.Source.Tool != "" || c.Summary != "Changed 1 field." {
			t.Errorf("%+v", c)
		}
	})

	run(t, "a deleted pool has its nodes", func(t *testing.T, s server) {
		r := s.rig(t)
		r.watching()
		Check(t, r.Resource(pool.Ref(r.name)).Delete(t.Context(), r.name, metav1.DeleteOptions{}))
		if target := r.only().Targets[0]; len(target.Impact.NodesReplaced) != 2 || target.Rollout.Progress() != "0 of 2 replaced" {
			t.Errorf("%+v", target)
		}
	})

	run(t, "drift without an edit is one rollout", func(t *testing.T, s server) {
		r := s.rig(t)
		r.watching()
		r.mark("a", "AMIDrift")
		if c := r.only(); !strings.Contains(c.Reason, "selects another image (AMIDrift)") || c.Targets[0].Rollout.Total != 1 {
			t.Errorf("%+v", c)
		}
		time.Sleep(3 * time.Minute)
		r.mark("b", "AMIDrift")
		if rollout := r.only().Targets[0].Rollout; rollout.Total != 2 || rollout.Nodes[1].Predicted != plan.WillGo {
			t.Errorf("%+v", rollout)
		}
		r.announced("outside")
	})

	run(t, "an edit while berth was down has the nodes that still show it", func(t *testing.T, s server) {
		r := s.rig(t)
		r.RunOnce(t.Context())
		time.Sleep(time.Minute)
		r.sync(onlyA)
		r.mark("b", "RequirementsDrifted")
		time.Sleep(time.Minute)
		r.watching()
		if c := r.only(); !strings.Contains(c.Reason, "not watching") || !slices.Equal(c.Targets[0].Impact.NodesReplaced, []string{r.name + "-b"}) {
			t.Errorf("%+v", c)
		}
	})

	run(t, "the arrival of an export is followed once", func(t *testing.T, s server) {
		r := s.rig(t)
		r.watching()
		r.applyAs(history.Exported, exported(r.put("o", "requirements: ["+fixture.In(fixture.Zone, "a")+"]")))
		time.Sleep(time.Minute)
		r.sync(onlyA)
		r.mark("b", "RequirementsDrifted")
		time.Sleep(time.Minute)
		if all := r.history(); len(all) != 2 || all[0].CausedBy != 1 || all[0].Targets[0].Rollout.Total != 0 || all[1].Targets[0].Rollout.Total != 1 {
			t.Errorf("%+v", all)
		}
		r.announced("finished", "arrived")
	})
}

func TestAnExportedRevertLeavesAHoldThatGitDoesNotHave(t *testing.T) {
	simulate(t, func(t *testing.T, s server) {
		r := s.rig(t)
		r.watching()
		c := r.applyAs(history.Exported, exported(r.put("o", "labels: {team: a}")))
		r.sync("spec: {template: {metadata: {labels: {team: a}}}}")
		time.Sleep(10 * time.Second)
		r.apply(r.put("hold", "hold: true"))
		revert := r.plan(change.Proposal{Revert: c.ID})
		r.warns(revert, "hold-stays", "is not in Git")
		if len(revert.Edits) != 1 || len(revert.Targets[0].Changes) != 1 {
			t.Errorf("it does more than take the label off: %+v", revert)
		}
	})
}
