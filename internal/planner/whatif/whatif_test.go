package whatif_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/whatif"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
)

func scale(entries ...string) scenario { return scenario{Scale: entries} }

const hpa = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {namespace: default, name: web},
	spec: {maxReplicas: 5, scaleTargetRef: {kind: Deployment, name: web}}}`

func TestScenarios(t *testing.T) {
	loseA, all := scenario{LoseZones: []string{"a"}}, scenario{ReplaceAll: true}
	for _, tc := range []struct {
		name     string
		shop     shop
		scenario scenario
		// summary starts the answer, and web is as describe has it.
		summary, web string
		pending      int
	}{
		{"more replicas fit", shop{pool: []string{limit(40)}}, scale("default/Deployment/web=6"),
			"Fits: 3 more nodes, $438 a month more, 24 of 40 vCPU.", "3 at worst; 10 fit", 0},
		{"without a limit there is no end to them", shop{}, scale("default/deploy/web=2x"), "Fits: 3 more nodes", "3 at worst; 206 or more fit", 0},
		{"a limit stops them", shop{pool: []string{limit(16)}}, scale("default/deployments/web=3x"),
			"5 pods stay Pending: pool default needs a limit of 40 vCPU.", "3 at worst; 5 stay Pending; 4 fit", 5},
		{"to the autoscaler's maximum", shop{more: []string{hpa}}, scale("*=max"), "Fits: 2 more nodes", "3 at worst; 205 or more fit", 0},
		{"fewer leave nodes empty", shop{pool: []string{`spec: {disruption: {consolidateAfter: 0s}}`}, pods: zoneApart}, scale("default/*/web=1"),
			"Fits: 2 nodes fewer, $292 a month less", "1 at worst; 3 fit", 0},
		{"a zone's pods start elsewhere", shop{}, loseA, "Fits: no more nodes, at the same price.", "2 at worst", 0},
		{"whatever the budgets and PDBs", shop{pool: []string{fixture.Budgets(`{nodes: "0"}`)}, more: []string{allThree}}, loseA, "Fits", "2 at worst", 0},
		{"not from a one-zone pool", shop{zones: "aaa", pool: []string{fixture.Requirements(onDemand, fixture.In(fixture.Zone, "a"))}}, loseA,
			"3 pods stay Pending: pool default needs the zone b.", "0 at worst; 3 stay Pending; 0 fit", 3},
		{"nor against their anti-affinity", shop{pods: zoneApart}, loseA, "1 pod stays Pending, in default/Deployment/web.", "2 at worst; 1 stays Pending; 2 fit", 1},
		{"nor while Karpenter counts on the zone for a spread", shop{pods: zoneSpread}, loseA, "1 pod stays Pending", "2 at worst; 1 stays Pending; 2 fit", 1},
		{"spot gives way to on demand", shop{spot: true, pool: []string{fixture.Requirements()}}, scenario{LoseSpot: true},
			"Fits: no more nodes, $263 a month more", "0 at worst", 0},
		{"unless the pool has only spot", shop{spot: true, pool: []string{fixture.Requirements(fixture.In("karpenter.sh/capacity-type", "spot"))}},
			scenario{LoseSpot: true}, "3 pods stay Pending: pool default needs on-demand capacity.", "0 at worst; 3 stay Pending; 0 fit", 3},
		{"or the pods select it", shop{spot: true, pool: []string{fixture.Requirements()}, pods: "nodeSelector: {karpenter.sh/capacity-type: spot}"},
			scenario{LoseSpot: true}, "3 pods stay Pending, in", "0 at worst; 3 stay Pending; 0 fit", 3},
		{"scenarios combine", shop{pool: []string{limit(16)}}, scenario{Scale: []string{"default/Deployment/web=5"}, LoseZones: []string{"b"}},
			"1 pod stays Pending: pool default needs a limit of 24 vCPU.", "2 at worst; 1 stays Pending; 4 fit", 1},
		{"a drained node is replaced", shop{}, scenario{Drain: []string{"node=n0"}}, "Fits: no more nodes", "2 at worst", 0},
		{"so are those with a label", shop{more: []string{oneAtATime}}, scenario{Drain: []string{"karpenter.sh/nodepool=default"}}, "Fits", "2 at worst", 0},
		{"a drained pool launches none", shop{}, scenario{Drain: []string{"pool=default"}}, "3 pods stay Pending", "0 at worst; 3 stay Pending; 0 fit", 3},
		{"a PDB stops that drain at the first pod", shop{more: []string{oneAtATime}}, scenario{Drain: []string{"pool=default"}},
			"1 pod stays Pending", "2 at worst; 1 stays Pending; 2 cannot move, and keep their nodes; 0 fit", 1},
		{"a PDB that allows nothing holds a drain", shop{more: []string{allThree}}, scenario{Drain: []string{"node=n0"}},
			"Does not finish: 1 node stays, held by default/Deployment/web.", "3 at worst", 0},
		{"until there is one more replica", shop{more: []string{allThree}}, scenario{Drain: []string{"node=n0"}, Scale: []string{"*=4"}},
			"Fits: 1 more node", "2 at worst; 204 or more fit", 0},
		{"every node is replaced within the budget", shop{}, all, "Fits: 3 nodes are replaced in", "2 at worst", 0},
		{"or all at once", shop{pool: []string{fixture.Budgets(`{nodes: 100%}`)}}, all, "Fits: 3 nodes are replaced in", "0 at worst", 0},
		{"not over the limit", shop{pool: []string{limit(8)}}, all, "Does not finish, since 3 pods have nowhere to go: pool default needs a limit of 20 vCPU.",
			"3 at worst; 3 cannot move, and keep their nodes; 0 fit", 0},
		{"nor under a zero budget", shop{pool: []string{fixture.Budgets(`{nodes: "0"}`)}}, all,
			"Does not finish: 3 nodes stay, held by pool default.", "3 at worst", 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			p := ask(t, tc.shop.build(), tc.scenario)
			if !strings.HasPrefix(p.Summary, tc.summary) {
				t.Errorf("got %q, want %q", p.Summary, tc.summary)
			}
			same(t, describe(p, "Deployment/web"), tc.web)
			same(t, len(p.Targets[0].Impact.PodsPending), tc.pending)
			same(t, len(p.Findings().Of(plan.Warning)) == 0, strings.HasPrefix(tc.summary, "Fits"))
		})
	}
}

func TestAScenarioCombinesWithAnEdit(t *testing.T) {
	const raised = `{apiVersion: berth/v1, kind: PoolOverride, metadata: {name: more}, spec: {pool: default, limits: {cpu: 40}}}`
	p := ask(t, shop{pool: []string{limit(16)}}.build(), scale("*=9"), raised)
	has(t, p.Summary, "Fits: 6 more nodes", "36 of 40 vCPU")
	same(t, len(p.Targets[0].Changes), 1)
}

func TestPodsThatArePendingAnywayCountOnlyForAWorkloadThatIsAskedAbout(t *testing.T) {
	c := shop{}.build()
	c.Add(workload("Deployment", "huge", 1, "9", ""))
	c.Pod("", fixture.Pod{App: "huge", CPU: "9", Patch: "status: {phase: Pending, conditions: null}"})
	has(t, ask(t, c, scenario{LoseZones: []string{"a"}}).Summary, "Fits")
	p := ask(t, c, scale("default/Deployment/huge=3"))
	same(t, describe(p, "Deployment/huge"), "0 at worst; 3 stay Pending; 0 fit")
	same(t, describe(ask(t, c, scale("default/Deployment/huge=1")), "Deployment/huge"), "0 at worst; 1 stays Pending; 0 fit")
	p = ask(t, c, scenario{}, workload("Deployment", "huge", 3, "9", ""))
	same(t, fmt.Sprint(p.Targets[0].Impact.PodsPending), "[default/huge-new-1 default/huge-new-2]")
	has(t, strings.Join(p.Targets[0].Forecast.Notes, " "), "3 pods stay Pending; without this, 1 would.")
}

func TestATemplateThatNamesANodeScalesOnlyThere(t *testing.T) {
	c := shop{}.build()
	c.Add(workload("Deployment", "pinned", 1, "400m", "nodeName: n0"))
	c.Pod("n0", fixture.Pod{App: "pinned", CPU: "400m"})
	same(t, describe(ask(t, c, scale("default/Deployment/pinned=5")), "Deployment/pinned"), "1 at worst; 3 stay Pending; 2 fit")
}

func TestAnOutageIsNotCalledASaving(t *testing.T) {
	c := shop{pool: []string{eager}, pods: zoneApart}.build()
	c.Node(fixture.Node{Name: "empty"})
	has(t, ask(t, c, scenario{LoseZones: []string{"a"}}).Targets[0].Forecast.Summary, "Without the scenario it would settle at about $438.")
}

func TestAStuckPodIsExplainedBesideTheOthersOfItsNode(t *testing.T) {
	c := shop{pool: []string{limit(8)}, zones: "a"}.build()
	c.Node(fixture.Node{Name: "large", CPU: 8}, fixture.Pod{CPU: "3"}, fixture.Pod{CPU: "3"})
	p := ask(t, c, scenario{ReplaceAll: true})
	same(t, p.Targets[0].WhatIf.Verdict, plan.Stalls)
	has(t, p.Targets[0].WhatIf.Workloads[0].Reason, "default", "limit")
}

func TestAnOrderedStatefulSetWaitsBehindAPendingPod(t *testing.T) {
	const owned = `metadata: {ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: db, controller: true}]}`
	c := shop{}.build()
	c.Add(workload("StatefulSet", "db", 2, "100m", ""))
	c.Volume("data", fixture.Zone, "a")
	c.Pod("n0", fixture.Pod{Name: "db-0", App: "db", Patch: `{` + owned + `, spec: {volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]}}`})
	c.Pod("n1", fixture.Pod{Name: "db-1", App: "db", Patch: owned})
	has(t, describe(ask(t, c, scenario{LoseZones: []string{"a", "b"}}), "StatefulSet/db"), "1 stays Pending; 1 may not be scheduled")
}

func TestAStatefulSetKeepsItsVolumesAndItsOrder(t *testing.T) {
	c := shop{pool: []string{limit(20)}}.build()
	c.Add(string(fixture.Patch(fixture.YAML(workload("StatefulSet", "db", 1, "3", "")), "spec: {volumeClaimTemplates: [{metadata: {name: data}}]}")))
	owned := "\nmetadata: {ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: u2, controller: true}]}"
	c.Node(fixture.Node{Name: "n3"}, fixture.Pod{Name: "db-0", App: "db", CPU: "3", Patch: c.Volume("data-db-0", fixture.Zone, "a") + owned})

	p := ask(t, c, scale("default/sts/db=6"))
	same(t, describe(p, "StatefulSet/db"), "1 at worst; 1 stays Pending; 3 are never made; 2 fit")
	same(t, fmt.Sprint(p.Targets[0].Impact.PodsPending), "[default/db-2]")

	p = ask(t, c, scenario{LoseZones: []string{"a"}})
	same(t, p.Targets[0].WhatIf.Workloads[0].Reason, "Its volume data-db-0 is in the lost zone.")
	same(t, len(p.Targets[0].WhatIf.Fixes), 0)
}

// grouped has the Deployment old, whose two pods each fill a node of the group general, and an autoscaler with some flags.
func grouped(pods string, flags ...string) *fixture.Cluster {
	c := shop{}.build()
	c.Add(workload("Deployment", "old", 2, "3", pods))
	for _, name := range []string{"g0", "g1"} {
		c.GroupNode(name, "general", 4, fixture.Pod{App: "old", CPU: "3", Patch: "spec: {" + pods + "}"})
	}
	if flags != nil {
		c.Add(fixture.Autoscaler("cluster-autoscaler:v1.34.0", []string{"./cluster-autoscaler"}, flags))
	}
	return c
}

func TestNodeGroups(t *testing.T) {
	const inGroup = "nodeSelector: {eks.amazonaws.com/nodegroup: general}"
	six, migrate := scale("default/Deployment/old=6"), scenario{Drain: []string{"group=general"}}
	for _, tc := range []struct {
		name         string
		cluster      *fixture.Cluster
		scenario     scenario
		verdict      plan.Verdict
		fate, reason string
	}{
		{"one grows", grouped(inGroup, "--nodes=1:8:general"), six, plan.Fits, "2 at worst; 8 fit", ""},
		{"up to its maximum", grouped(inGroup, "--nodes=1:4:general"), six, plan.DoesNotFit, "2 at worst; 2 stay Pending; 4 fit", "is at its maximum of 4"},
		{"which may be unknown", grouped(inGroup, "--v=2"), six, plan.MayFit,
			"2 at worst; 4 may not be scheduled; 2 fit", "maximum of the node group general is unknown"},
		{"one without nodes is unknown", grouped(inGroup, "--nodes=1:2:general", "--nodes=0:9:spare"), six, plan.MayFit,
			"2 at worst; 4 may not be scheduled; 2 fit", "the node group spare has no node"},
		{"none grows without an autoscaler", grouped(inGroup), six, plan.DoesNotFit, "2 at worst; 4 stay Pending; 2 fit", "default"},
		{"its pods can move to a pool", grouped("", "--nodes=1:8:general"), migrate, plan.Fits, "0 at worst", ""},
		{"unless they select it", grouped(inGroup, "--nodes=1:8:general"), migrate, plan.DoesNotFit, "0 at worst; 2 stay Pending; 0 fit", "default"},
		{"an upgrade gives it like nodes", grouped(inGroup), scenario{ReplaceAll: true, Scale: []string{"default/Deployment/web=0"}}, plan.Fits, "1 at worst", ""},
		{"which the pools' pods may take first", grouped(inGroup), scenario{ReplaceAll: true}, plan.MayFit, "1 at worst; 1 may not be scheduled; 1 fit", "timing"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			p := ask(t, tc.cluster, tc.scenario)
			same(t, p.Targets[0].WhatIf.Verdict, tc.verdict)
			same(t, describe(p, "Deployment/old"), tc.fate)
			has(t, p.Targets[0].WhatIf.Workloads[0].Reason, tc.reason)
		})
	}
}

func TestAPodThatSelectsSpotByTheCloudsLabelIsToldSo(t *testing.T) {
	const onSpot = "nodeSelector: {eks.amazonaws.com/capacityType: SPOT}"
	c := shop{}.build()
	c.Add(workload("Deployment", "batch", 1, "1", onSpot))
	c.Add(`{apiVersion: v1, kind: Node, metadata: {name: s1, labels: {eks.amazonaws.com/nodegroup: cheap, eks.amazonaws.com/capacityType: SPOT}},
		status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}}`)
	c.Pod("s1", fixture.Pod{App: "batch", CPU: "1", Patch: "spec: {" + onSpot + "}"})

	same(t, ask(t, c, scenario{LoseSpot: true}).Targets[0].WhatIf.Workloads[0].Reason, "It selects spot nodes only.")
}

func TestADrainEvictsOnlyTheDaemonSetsOfOtherProjects(t *testing.T) {
	const shut = `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: default, name: logs},
		spec: {maxUnavailable: 0, selector: {matchLabels: {app: logs}}}, status: {currentHealthy: 1, desiredHealthy: 1, expectedPods: 1}}`
	drain := func(apiVersion string, more ...string) plan.Plan {
		c := shop{more: more}.build()
		c.Pod("n0", fixture.Pod{App: "logs", CPU: "100m",
			Patch: `metadata: {ownerReferences: [{apiVersion: ` + apiVersion + `, kind: DaemonSet, name: logs, controller: true}]}`})
		return ask(t, c, scenario{Drain: []string{"node=n0"}})
	}
	has(t, drain("apps.kruise.io/v1alpha1", shut).Summary, "Does not finish: 1 node stays, held by default/DaemonSet.apps.kruise.io/logs.")
	for _, p := range []plan.Plan{drain("apps/v1", shut), drain("apps.kruise.io/v1alpha1")} {
		has(t, p.Summary, "Fits: no more nodes")
		same(t, len(p.Findings().Of(plan.Warning))+len(p.Targets[0].Impact.PodsPending), 0)
	}
}

func TestUpgradeReadiness(t *testing.T) {
	c := shop{more: []string{allThree}}.build()
	c.Add(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {local: {path: /d},
		nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [` + fixture.In("kubernetes.io/hostname", "n3") + `]}]}}}}`)
	c.Add(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: default, name: disk}, spec: {volumeName: disk}}`)
	c.Node(fixture.Node{
		Name: "n3", Labels: map[string]string{"kubernetes.io/hostname": "n3"},
		Patch: `status: {nodeInfo: {kubeletVersion: v1.33.1, osImage: Bottlerocket}}`, ClaimPatch: "status: {imageID: ami-1}",
	},
		fixture.Pod{App: "cache", Patch: "spec: {volumes: [{name: d, persistentVolumeClaim: {claimName: disk}}]}"},
		fixture.Pod{App: "batch", Patch: `metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}`},
		fixture.Pod{Name: "bare", App: "bare", Patch: "metadata: {ownerReferences: null}"})
	r := whatif.ReadinessOf(c.Snapshot(), ask(t, c, scenario{ReplaceAll: true}).Targets[0], fixture.Now)
	same(t, fmt.Sprint(r.Kubelets, r.Images, r.Ages), "[{ 3} {v1.33.1 1}] [{ 3} {Bottlerocket (ami-1) 1}] [{under a day 4}]")
	same(t, strings.Join(lists.Map(r.Answer.Blockers, func(b plan.DrainBlocker) string { return fmt.Sprint(b.Subject, " ", b.Sort, " ", b.Nodes) }), ", "),
		"default/Deployment/cache loses-data 1, default/Deployment/batch blocks 1, default/Deployment/web blocks 3, default/Pod/bare loses-pod 1")
	same(t, r.Answer.Blockers[2].Fix, "Add a replica, or give the PDB maxUnavailable: 1.")
	same(t, r.Ready(), false)

	ready := shop{}.build()
	r = whatif.ReadinessOf(ready.Snapshot(), ask(t, ready, scenario{ReplaceAll: true}).Targets[0], fixture.Now)
	same(t, r.Ready() && r.Seconds > 0, true)
}

func TestEachZonesLossIsThatOfTheScenario(t *testing.T) {
	c := shop{pods: zoneApart}.build()
	losses, err := plannerOf(c).ZoneLosses(t.Context(), c.Snapshot())
	Check(t, err)
	for _, zone := range []string{"a", "b", "c"} {
		want := ask(t, c, scenario{LoseZones: []string{zone}}).Targets[0].WhatIf.Workloads[0]
		want.MostThatFit = nil
		same(t, losses.Of(snapshot.ParseWorkloadRef(want.Name))[zone], want)
	}
}

func TestAMistakeInAScenarioNamesTheFix(t *testing.T) {
	for want, s := range map[string]scenario{
		"Write NAMESPACE/KIND/NAME=N":          scale("web=3"),
		"Did you mean default/Deployment/web?": scale("default/Deployment/wbe=3"),
		"A DaemonSet has no replicas":          scale("default/DaemonSet/logs=3"),
		`"" is no amount`:                      scale("default/Deployment/web"),
		`"-1" is no amount`:                    scale("*=-1"),
		`"2.5" is no amount`:                   scale("*=2.5"),
		`"nanx" is no amount`:                  scale("*=NaNx"),
		"more than the 50000 replicas":         scale("*=1e9x"),
		"has no HorizontalPodAutoscaler":       scale("default/Deployment/web=max"),
		`no zone "elsewhere". Use a, b or c.`:  {LoseZones: []string{"elsewhere"}},
		"Did you mean default?":                {Drain: []string{"pool=deflt"}},
		"No node of test has the labels":       {Drain: []string{"team=none"}},
		"does not select nodes":                {Drain: []string{"a b"}},
		`"" does not select nodes`:             {Drain: []string{""}},
	} {
		_, err := plannerOf(shop{}.build()).Plan(t.Context(), request(t, s))
		if fault.CodeOf(err) != fault.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want %q", s, err, want)
		}
	}
}

func TestAScenarioHasAnAddress(t *testing.T) {
	s := scenario{Scale: []string{"a/*/b=3x", "*=max"}, LoseZones: []string{"a"}, LoseSpot: true, Drain: []string{"k in (a,b)"}, ReplaceAll: true}
	if got := whatif.ParseQuery(s.Query()); !reflect.DeepEqual(got, s) {
		t.Errorf("got %+v", got)
	}
	const zones = `{apiVersion: berth/v1, kind: ZoneTemplates, metadata: {name: db}, spec: {namespace: a, database: db, component: c, templates: [{name: t, %s}]}}`
	has(t, whatif.EditInAddress(bundleOf(t, fmt.Sprintf(zones, "replicas: 1")).Documents), "name: db")
	same(t, whatif.EditInAddress(bundleOf(t, fmt.Sprintf(zones, "env: [{name: A, value: secret}]")).Documents), "")
}

func TestAnAnswerEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := plannerOf(shop{}.build()).Plan(ctx, request(t, scale("*=9"))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// Whatever is supposed, the figures add up, the same question gets the same answer, and the fixes are enough.
func TestAnswersHoldTogether(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		some := func(name string, choices ...string) []string {
			return lists.Filter([]string{rapid.SampledFrom(append(choices, "")).Draw(rt, name)}, func(choice string) bool { return choice != "" })
		}
		c := shop{
			pool: slices.Concat(some("pool", limit(8), limit(12), limit(24), fixture.Requirements(fixture.In(fixture.Zone, "a"))), some("wait", eager)),
			pods: strings.Join(some("pods", zoneApart, zoneSpread), ""), more: some("pdb", oneAtATime, allThree), spot: rapid.Bool().Draw(rt, "spot"),
		}.build()
		s := scenario{
			Scale: append(some("scale", "*=0", "*=2", "*=7"), "*=1x")[:1], LoseZones: some("zone", "a", "c"), LoseSpot: rapid.Bool().Draw(rt, "lose spot"),
			Drain: some("drain", "node=n1", "pool=default"), ReplaceAll: rapid.Bool().Draw(rt, "replace"),
		}
		p := ask(t, c, s)
		answer, web := p.Targets[0].WhatIf, p.Targets[0].WhatIf.Workloads[0]
		if web.Unplaced()+web.Unknown > web.Wanted || web.AtWorst > min(web.Ready, web.Wanted-web.Pending) || len(p.Targets[0].Impact.PodsPending) != web.Pending {
			rt.Fatalf("%s %+v", p.Summary, web)
		}
		if again := ask(t, c, s); tree.Of(again) != tree.Of(p) {
			rt.Fatalf("first %s, and then %s", tree.Of(p), tree.Of(again))
		}
		if len(answer.Fixes) > 0 {
			if fixed := ask(t, c, s, answer.Fixes[0].Document.YAML()); fixed.Targets[0].WhatIf.Workloads[0].Troubled() {
				rt.Fatalf("%s With that: %s", p.Summary, fixed.Summary)
			}
		}
	})
}

func TestTheSummaryHasTheLimitOfThePoolThatGrows(t *testing.T) {
	c := shop{pool: []string{limit(40)}}.build()
	c.Pool("other", limit(4), `spec: {template: {spec: {taints: [{key: other, effect: NoSchedule}]}}}`)
	c.Pod("", fixture.Pod{App: "job", CPU: "3", Patch: `{status: {phase: Pending, conditions: null},
		spec: {nodeSelector: {karpenter.sh/nodepool: other}, tolerations: [{operator: Exists}]}}`})
	has(t, ask(t, c, scale("default/Deployment/web=6")).Summary, "24 of 40 vCPU in default.")
}
