package change_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

const onlyZoneA = `requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [a]}]`

func TestApplying(t *testing.T) {
	t.Parallel()

	run(t, "writes the reviewed fields and no others", func(t *testing.T, s server) {
		r := s.rig(t, `spec: {limits: {cpu: 32, memory: 1Ti}}`)
		proposal, before := r.put("o", `limits: {cpu: 64}, `+onlyZoneA), r.spec()
		p := r.plan(proposal)
		r.has(r.spec(), string(before))
		r.has(tree.Of(p.Targets[0].Changes), `[
			{object: NodePool/`+r.name+`, path: /spec/limits/cpu, before: "32", after: "64"},
			{object: NodePool/`+r.name+`, path: /spec/template/spec/requirements, entry: topology.kubernetes.io/zone,
				before: null, after: "{operator: In, values: [a]}", replaces: true}]`)
		r.has(tree.Of(p.Targets[0].Impact.NodesReplaced), "["+r.name+"-b]")

		r.apply(proposal)
		managers := r.Get(t, pool.Ref(r.name)).At("metadata", "managedFields").Items()
		berth := managers[slices.IndexFunc(managers, func(m tree.Value) bool { return m.At("manager").Text() == "berth" })]
		r.has(berth.At("fieldsV1", "f:spec"), `{"f:limits": {"f:cpu": {}}, "f:template": {"f:spec": {"f:requirements": {}}}}`)

		if c, p, err := r.Apply(t.Context(), editor, proposal, yes); err != nil || c.ID != 0 || p.Summary != "No changes." {
			t.Errorf("applying it again must do nothing; got %+v, %q, %v", c, p.Summary, err)
		}
	})

	run(t, "refusals", func(t *testing.T, s server) {
		r := s.rig(t)
		good := r.put("o", `weight: 5`)
		r.refuse(auth.Actor{Name: "v", Role: auth.Viewer}, good, yes, fault.Forbidden, "role viewer")
		r.refuse(auth.Actor{Name: "a", Role: auth.Auditor}, good, yes, fault.Forbidden, "role auditor")
		r.refuse(editor, good, change.ApplyOptions{Reason: " \n"}, fault.Invalid, "Give a reason")
		r.refuse(editor, r.put("o", `consolidateAfter: 25h`), yes, fault.Invalid, "at most 24h")
		r.refuse(editor, r.put("o", `wieght: 5`), yes, fault.Invalid, "did you mean weight?")
		r.refuse(editor, r.put("o", `clusters: [elsewhere]`), yes, fault.Invalid, `no cluster named "elsewhere"`)
		r.refuse(editor, r.put("Not a name", `weight: 5`), yes, fault.Invalid, "lower-case letters")
		r.refuse(editor, remove("nothing"), yes, fault.NotFound, "no document PoolOverride/nothing")
		r.refuse(editor, r.put("o", `limits: {cpu: 1}`), change.ApplyOptions{Reason: "x", Acknowledged: []string{"another"}},
			fault.Conflict, "not acknowledged")

		r.config.ReadOnly = true
		r.Service = change.New(r.config)
		r.warns(r.plan(good), "not-checked", "read-only")
		r.refuse(editor, good, yes, fault.Forbidden, "--read-only")
	})

	run(t, "a plan goes stale with the spec and not the status", func(t *testing.T, s server) {
		r := s.rig(t)
		proposal, options := r.put("o", `weight: 5`), yes
		options.Fingerprint = r.plan(proposal).Fingerprint
		r.outside(`spec: {limits: {cpu: 100}}`)
		r.refuse(editor, proposal, options, fault.Conflict, "fresh plan")

		options.Fingerprint = r.plan(proposal).Fingerprint
		r.apply(r.put("o", `clusters: [test]`)) // a new revision that touches nothing in the cluster
		r.refuse(editor, proposal, options, fault.Conflict, "fresh plan")

		options.Fingerprint = r.plan(proposal).Fingerprint
		r.outside(`metadata: {annotations: {note: x}}`)
		r.Patch(t, pool.Ref(r.name), `status: {nodes: 9}`, "status")
		_, _, err := r.Apply(t.Context(), editor, proposal, options)
		Check(t, err)
	})

	run(t, "a repeated request applies once", func(t *testing.T, s server) {
		r := s.rig(t)
		proposal, options := r.put("o", `weight: 5`), yes
		options.Key, options.Fingerprint = "click", r.plan(proposal).Fingerprint
		var clicks sync.WaitGroup
		for range 5 {
			clicks.Go(func() {
				if c, _, err := r.Apply(t.Context(), editor, proposal, options); err != nil || c.ID != 1 {
					t.Errorf("got change %d, %v", c.ID, err)
				}
			})
		}
		clicks.Wait()
		r.has(tree.Of(len(r.history())), "1")
	})

	run(t, "editors at once lose no update", func(t *testing.T, s server) {
		r := s.rig(t)
		var editors sync.WaitGroup
		for i := range 8 {
			editors.Go(func() {
				if _, _, err := r.Apply(t.Context(), editor, r.put(fmt.Sprint("o", i), fmt.Sprintf("labels: {l%d: x}", i)), yes); err != nil {
					t.Error(err)
				}
			})
		}
		editors.Wait()
		r.has(tree.Of(len(r.spec().At("template", "metadata", "labels").Members())), "8")

		page, next, err := r.History.Search(t.Context(), history.Filter{}, 0, 5)
		Check(t, err)
		rest, end, err := r.History.Search(t.Context(), history.Filter{}, next, 5)
		Check(t, err)
		r.has(tree.Of([]int64{page[0].ID, page[4].ID, rest[0].ID, rest[2].ID, end}), "[8, 4, 3, 1, 0]")
	})

	run(t, "two documents on one field are refused", func(t *testing.T, s server) {
		r := s.rig(t)
		r.apply(r.put("first", `spot: false`))
		r.refuse(editor, r.put("second", `requirements: [`+fixture.In("karpenter.sh/capacity-type", "spot")+`]`), yes,
			fault.Invalid, "PoolOverride/first and PoolOverride/second both set")
	})
}

func TestWithoutPermissionToWrite(t *testing.T) {
	t.Parallel()
	r := connect(t, "test", Start(t)).rig(t)
	r.Put(t, `
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: read},
  rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: read},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: read}, subjects: [{kind: User, name: limited}]}`)
	r.config.Backends = []change.Backend{Connect(t, "test", r.LimitedConfig())}
	r.Service = change.New(r.config)
	proposal := r.put("o", onlyZoneA)
	Eventually(t, func() error { return Unless(len(r.plan(proposal).Targets[0].Impact.NodesReplaced) == 1, "no preview") })
	r.refuse(editor, proposal, yes, fault.Forbidden, "Grant it patch on nodepools.karpenter.sh")
}

func TestReverting(t *testing.T) {
	t.Parallel()

	run(t, "is refused once a later edit has taken the change out", func(t *testing.T, s server) {
		r := s.rig(t)
		r.apply(r.put("o", "limits: {cpu: 64}"))
		added := r.apply(r.put("o", "limits: {cpu: 64}, weight: 5"))
		r.apply(r.put("o", "limits: {cpu: 64}"))
		r.refuse(editor, change.Proposal{Revert: added.ID}, yes, fault.Conflict, "Nothing of change 2 is left to revert: change 3")
	})

	run(t, "restores the spec to the letter", func(t *testing.T, s server) {
		r := s.rig(t, `spec: {weight: 3, limits: {cpu: 32}, template: {metadata: {labels: {old: x}}}}`, fixture.Requirements(
			fixture.In("kubernetes.io/os", "linux"), fixture.In("beta.kubernetes.io/arch", "amd64"),
			fixture.In("karpenter.sh/capacity-type", "on-demand"), fixture.In(fixture.Zone, "b", "a")))
		original := r.spec()
		first := r.apply(r.put("o", `limits: {cpu: 64, gpu: 2}, spot: true, consolidateAfter: 10m, expireAfter: Never, budgets: [],
			terminationGracePeriod: 1h, labels: {team: data}, taints: [{key: k, value: v, effect: NoSchedule}], hold: true,
			requirements: [`+fixture.In("kubernetes.io/arch", "arm64")+`],
			remove: [weight, labels.old, requirements.kubernetes.io/os, requirements.topology.kubernetes.io/zone]`))
		edited := r.spec()
		r.has(edited.At("template", "spec", "requirements"),
			"["+fixture.In("kubernetes.io/arch", "arm64")+","+fixture.In("karpenter.sh/capacity-type", "spot", "on-demand")+"]")

		second := r.apply(r.put("o", `limits: {cpu: 128}`))
		r.has(r.spec(), string(fixture.Patch(original, `limits: {cpu: "128"}`)))
		r.refuse(editor, change.Proposal{Revert: first.ID}, yes, fault.Conflict, "change 2 has made a later revision")

		r.has(tree.Of(r.apply(change.Proposal{Revert: second.ID}).Reverts), "2")
		r.has(r.spec(), string(edited))
		r.apply(remove("o"))
		r.has(r.spec(), string(original))
		if holdings, err := r.History.Holdings(t.Context(), "test"); err != nil || len(holdings.Documents)+len(holdings.Ledgers) != 0 {
			t.Errorf("nothing must be left: %+v, %v", holdings, err)
		}
	})

	run(t, "leaves an outside edit alone", func(t *testing.T, s server) {
		r := s.rig(t, `spec: {weight: 1, limits: {cpu: 32}}`)
		c := r.apply(r.put("o", `weight: 2, limits: {cpu: 64}`))
		r.outside(`spec: {weight: 9}`)
		r.apply(r.put("other", `consolidateAfter: 5m`))
		r.has(r.spec().At("weight"), "9")
		r.warns(r.plan(r.put("o", `weight: 3`)), "outside-edit", "overwrites")

		r.warns(r.apply(change.Proposal{Revert: c.ID}).Plan(), "outside-edit", "not restored to 1")
		r.has(r.spec().At("weight"), "9")
		r.has(r.spec().At("limits"), "{cpu: 32}")
	})

	run(t, "a released hold is no later revision", func(t *testing.T, s server) {
		r := s.rig(t)
		original, proposal := r.spec(), r.put("o", onlyZoneA)
		proposal.Put = append(proposal.Put, r.put("hold", `hold: true`).Put...)
		c := r.apply(proposal)
		r.has(r.spec().At("disruption", "budgets"), `[{nodes: 10%}, {nodes: "0", reasons: [Drifted]}]`)
		r.apply(remove("hold"))
		r.apply(change.Proposal{Revert: c.ID})
		r.has(r.spec(), string(original))
	})

	run(t, "a creation goes to zero limits and stays", func(t *testing.T, s server) {
		r := s.rig(t)
		var class fixture.Cluster
		class.Add(`{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: default}}`)
		r.Fill(t, r.cluster, &class)
		r.refuse(editor, r.put("o", `create: {preset: gpu, nodeClass: default}`), yes, fault.Invalid, "exists already")

		for _, preset := range pool.Presets {
			r.name = "new-" + preset.Name
			create := `create: {preset: ` + preset.Name + `, nodeClass: default}, labels: {team: ml}`
			c := r.apply(r.put(r.name, create+`, limits: {cpu: 16}`))
			made := r.spec()
			r.has(made.At("limits"), `{cpu: "16"}`)
			r.has(tree.Of(r.plan(r.put(r.name, create)).Targets[0].Changes[0].After), "null")

			undo := r.apply(change.Proposal{Revert: c.ID})
			r.warns(undo.Plan(), "not-deleted", "does not delete")
			r.has(r.spec(), string(fixture.Patch(made, `limits: {cpu: "0", memory: "0"}`)))
			r.apply(change.Proposal{Revert: undo.ID})
			r.has(r.spec(), string(made))
		}
	})
}

// The rule is EKS Auto Mode's, as people have reported it.
func TestReportAClusterRuleThatTheUpstreamCRDLacks(t *testing.T) {
	t.Parallel()
	r := connect(t, "test", Start(t)).rig(t, fixture.Template("expireAfter: 336h"))
	r.Put(t, `
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: life}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [karpenter.sh], apiVersions: [v1], operations: [UPDATE], resources: [nodepools]}]},
  validations: [{expression: "duration(object.spec.template.spec.expireAfter) <= duration('480h')", message: may not exceed 21 days}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: life},
  spec: {policyName: life, validationActions: [Deny]}}`)
	proposal := r.put("o", `expireAfter: 720h`)
	Eventually(t, func() error {
		errs := r.plan(proposal).Findings().Of(plan.Error)
		return Unless(len(errs) == 1 && strings.Contains(errs[0].Message, "may not exceed 21 days"), "the errors are %+v", errs)
	})
	r.refuse(editor, proposal, yes, fault.Invalid, "may not exceed 21 days")
}
