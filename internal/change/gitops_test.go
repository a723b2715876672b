package change_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/planner/manifest"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// manifests is the rig's pool as a file in Git, with some edits.
func (r *rig) manifests(patches ...string) []manifest.Manifest {
	var b manifest.Bundle
	Check(r.t, b.Add("pool.yaml", []byte(gitops.YAML(fixture.Patch(gitops.Clean(r.Get(r.t, pool.Ref(r.name))), patches...))), nil))
	return b.Manifests
}

func (r *rig) readOnly() {
	r.config.ReadOnly = true
	r.Service = change.New(r.config)
}

func exported(p change.Proposal) change.Proposal {
	p.Export = true
	return p
}

func (r *rig) await(id int64, what string, holds func(history.Target) bool) (t history.Target) {
	r.t.Helper()
	Eventually(r.t, func() error {
		c, err := r.History.Change(r.t.Context(), id)
		Check(r.t, err)
		t = c.Targets[0]
		return Unless(holds(t), "change %d is not %s: %+v", id, what, t)
	})
	return t
}

func TestManifests(t *testing.T) {
	t.Parallel()
	of := func(next, base []manifest.Manifest) change.Proposal {
		return change.Proposal{Manifests: planner.Manifests{Next: next, Base: base}}
	}

	run(t, "the impact is the forms", func(t *testing.T, s server) {
		r := s.rig(t)
		zoneA := fixture.In(fixture.Zone, "a")
		form, file := r.plan(r.put("o", "requirements: ["+zoneA+"]")), r.plan(of(r.manifests(fixture.Requirements(zoneA)), nil))
		if tree.Of(form.Targets[0].Impact) != tree.Of(file.Targets[0].Impact) || form.Summary != file.Summary || len(file.Targets[0].Impact.NodesReplaced) != 1 {
			t.Errorf("the form: %+v\nthe file: %+v", form, file)
		}
		r.refuse(editor, of(r.manifests("spec: {weight: 5}"), nil), yes, fault.Invalid, "write a document")
	})

	run(t, "with and without a dry run", func(t *testing.T, s server) {
		r := s.rig(t, `spec: {template: {metadata: {labels: {team: a}}}}`)
		pool := "NodePool/" + r.name
		cases := map[string]string{
			`spec: {disruption: null, template: {spec: {expireAfter: null}}}`: "Changes 1 field and replaces no nodes",
			`spec: {disruption: {budgets: null, consolidationPolicy: null}}`:  "No changes.",
			`spec: {template: {metadata: null}}`:                              "Replaces 2 of 2 nodes",
			`metadata: {name: new}`:                                           "replaces no nodes",
			`spec: {limit: {cpu: 1}}`:                                         "pool.yaml, line 11: " + pool + ": unknown field spec.limit; did you mean limits?",
			`spec: {weight: 101}`:                                             "less than or equal to 100",
			`spec: {disruption: {consolidateAfter: 1d}}`:                      "line 9: " + pool + ": spec.disruption.consolidateAfter should match",
			`spec: {limits: {memory: 16GB}}`:                                  "16Gi for powers of two",
			`spec: {weight: "5"}`:                                             "take the quotes off",
			`spec: {template: {metadata: {labels: {team: 5}}}}`:               "must be of type string",
			`apiVersion: karpenter.sh/v1beta1`:                                "can plan only karpenter.sh/v1",
			`{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass}`:          "until its CRD is installed",
		}
		checked := map[string]tree.Value{}
		for _, readOnly := range []bool{false, true} {
			for patch, want := range cases {
				p := r.plan(of(r.manifests(patch), nil))
				changes := tree.Of(p.Targets[0].Changes)
				unchecked := slices.Contains(p.Findings().Of(plan.Info).Codes(), "not-checked")
				if text := p.Summary + tree.Of(p.Findings()).Text(); !strings.Contains(text, want) || readOnly && changes != checked[patch] {
					t.Errorf("%s, read-only %t: want %q in %s %s", patch, readOnly, want, text, changes)
				} else if p.Writes() && unchecked != readOnly {
					t.Errorf("%s, read-only %t: %s", patch, readOnly, text)
				}
				checked[patch] = changes
			}
			r.readOnly()
		}
	})

	run(t, "a base tells what is deleted and what git never had", func(t *testing.T, s server) {
		r := s.rig(t)
		inGit := r.manifests()
		r.apply(r.put("o", "labels: {direct: edit}"))
		if without, with := r.plan(of(inGit, nil)), r.plan(of(inGit, inGit)); !slices.Contains(without.Findings().Codes(), "removed-fields") || with.Writes() {
			t.Errorf("without a base: %+v\nwith one: %+v", without, with)
		}
		p := r.plan(of(nil, inGit))
		r.warns(p, "pool-deleted", "2 nodes at once")
		if len(p.Targets[0].Impact.NodesReplaced) != 2 || !strings.HasPrefix(p.Summary, "Deletes the pool") {
			t.Errorf("got %+v", p)
		}
	})
}

func TestExports(t *testing.T) {
	t.Parallel()

	run(t, "an owner is warned of unless the change goes its way", func(t *testing.T, s server) {
		r := s.rig(t, `metadata: {annotations: {argocd.argoproj.io/tracking-id: "infra:x"}}`)
		direct := r.plan(r.put("o", "weight: 5"))
		r.warns(direct, "owned", "Argo CD infra")
		if !strings.Contains(direct.Findings()[0].Snippet, "- /spec/weight") {
			t.Error(direct.Findings())
		}
		if findings := r.plan(exported(r.put("o", "weight: 5"))).Findings(); len(findings) > 0 {
			t.Error(findings)
		}
	})

	run(t, "it is handed over then arrives and is followed", func(t *testing.T, s server) {
		r := s.rig(t)
		r.readOnly()
		Background(t, r.Run)
		before := r.spec()
		made := r.applyAs(history.Exported, exported(r.put("o", "labels: {team: data}")))
		pending, err := r.History.Pending(t.Context(), s.cluster.Snapshot())
		Check(t, err)
		if r.spec() != before || !made.Awaited() || len(pending) > 0 {
			t.Fatalf("got %+v, %v", made, pending)
		}

		r.Put(t, made.Targets[0].Exports[0].Text)
		target := r.await(made.ID, "rolling", func(t history.Target) bool { return t.Rollout.Total == 2 })
		holdings, err := r.History.Holdings(t.Context(), "test")
		drifts, driftErr := r.As(t.Context(), editor).Drifts("test")
		if err != nil || driftErr != nil || target.Status != history.Exported || target.Arrived.IsZero() || len(holdings.Documents) != 1 || len(drifts) > 0 {
			t.Errorf("got %+v, %+v, %+v", target, holdings, drifts)
		}

		revert := r.applyAs(history.Exported, change.Proposal{Revert: made.ID})
		r.outside(revert.Targets[0].Exports[1].Text)
		r.await(revert.ID, "there", func(t history.Target) bool { return !t.Arrived.IsZero() })
		if holdings, _ := r.History.Holdings(t.Context(), "test"); r.spec() != before || len(holdings.Documents) > 0 {
			t.Errorf("after the revert: %s, %+v", r.spec(), holdings)
		}
	})

	run(t, "a change made meanwhile keeps its place", func(t *testing.T, s server) {
		r := s.rig(t)
		Background(t, r.Run)
		made := r.applyAs(history.Exported, exported(r.put("slow", "weight: 5, consolidateAfter: 2h")))
		r.apply(r.put("quick", "limits: {cpu: 100}"))
		r.outside(strings.Replace(made.Targets[0].Exports[1].Text, "2h", "120m", 1))
		r.await(made.ID, "there", func(t history.Target) bool { return !t.Arrived.IsZero() })
		r.apply(remove("quick"))
		r.apply(remove("slow"))
		r.has(r.spec().At("limits"), "")
		r.has(r.spec().At("weight"), "")
		r.has(r.spec().At("disruption", "consolidateAfter"), "1m")
	})

	run(t, "an expiry does not write what was only exported", func(t *testing.T, s server) {
		r := s.rig(t)
		r.applyAs(history.Exported, exported(r.put("o", "labels: {never: committed}")))
		r.apply(r.put("o", "weight: 5, expires: '"+time.Now().Add(time.Hour).Format(time.RFC3339)+"'"))
		r.at.Store(time.Now().Add(2 * time.Hour).Unix())
		Background(t, r.Run)
		Eventually(t, func() error {
			all, err := r.As(t.Context(), editor).Temporaries()
			return Unless(err == nil && len(all) == 1 && strings.Contains(all[0].Stopped, "never had"), "%+v, %v", all, err)
		})
		r.has(r.spec().At("template", "metadata"), "")
	})

	run(t, "what was exported for a time is ended by an export, after a direct edit too", func(t *testing.T, s server) {
		r := s.rig(t)
		Background(t, r.Run)
		until := ", expires: '" + time.Now().Add(time.Hour).Format(time.RFC3339) + "'"
		made := r.applyAs(history.Exported, exported(r.put("o", "weight: 5"+until)))
		r.outside("spec: {weight: 5}")
		r.await(made.ID, "there", func(t history.Target) bool { return !t.Arrived.IsZero() })
		r.apply(r.put("o", "weight: 5, limits: {cpu: 100}"+until))
		r.at.Store(time.Now().Add(2 * time.Hour).Unix())
		Eventually(t, func() error {
			latest := r.history()[0]
			return Unless(latest.CausedBy == made.ID && latest.Status == history.Exported, "the latest change is %+v", latest)
		})
		r.has(r.spec().At("weight"), "5")
	})

	run(t, "a revert ends the wait", func(t *testing.T, s server) {
		r := s.rig(t)
		made := r.applyAs(history.Exported, exported(r.put("o", "weight: 5")))
		revert := r.apply(change.Proposal{Revert: made.ID})
		r.await(made.ID, "superseded", func(t history.Target) bool { return t.Superseded == revert.ID })
		if open, err := r.History.Open(t.Context()); err != nil || len(open) > 0 {
			t.Errorf("still open: %+v, %v", open, err)
		}
		r.refuse(auth.Actor{Name: "v", Role: auth.Viewer}, exported(r.put("o", "weight: 5")), yes, fault.Forbidden, "role viewer")
	})
}
