package pool_test

import (
	"slices"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

func TestWhichEditsReplaceWhichNodes(t *testing.T) {
	all := []string{"n0", "n1"}
	for patch, replaced := range map[string][]string{
		addLabel: all,
		fixture.Template(`taints: [{key: k, effect: NoSchedule}]`):                                 all,
		fixture.Template(`expireAfter: 24h`):                                                       all,
		fixture.Template(`terminationGracePeriod: 1h`):                                             all,
		fixture.Template(`expireAfter: 43200m`):                                                    nil,
		`spec: {weight: 9, limits: {cpu: 99}}`:                                                     nil,
		fixture.Budgets(`{nodes: "3"}`):                                                            nil,
		fixture.Requirements(fixture.In(fixture.Zone, "a", "b", "c")):                              nil,
		fixture.Requirements(fixture.In(fixture.Zone, "a")):                                        {"n1"},
		fixture.Requirements(fixture.In("failure-domain.beta.kubernetes.io/zone", "b")):            {"n0"},
		fixture.Requirements(fixture.In("karpenter.sh/capacity-type", "spot")):                     all,
		fixture.Requirements(`{key: karpenter.kwok.sh/instance-cpu, operator: Gt, values: ["3"]}`): nil,
		fixture.Requirements(`{key: karpenter.kwok.sh/instance-cpu, operator: Lt, values: ["4"]}`): all,
	} {
		t.Run(patch, func(t *testing.T) {
			impact, _ := assess(withNodes(2), patch)
			same(t, impact.NodesReplaced, replaced)
			for _, n := range impact.Nodes {
				same(t, len(n.Causes), 1)
			}
		})
	}
}

func TestDriftedNodesAreToldApart(t *testing.T) {
	c := withNodes(2, fixture.Requirements(fixture.In(fixture.Zone, "a", "b")))
	c.Node(node{Name: "comes-back", Zone: "c", Drifted: "RequirementsDrifted"})
	c.Node(node{Name: "not-marked-yet", Zone: "d"})
	c.Node(node{Name: "old-image", Zone: "b", Drifted: "AMIDrift"})
	c.Node(node{Name: "deleted", Zone: "b", ClaimPatch: `metadata: {deletionTimestamp: "2027-01-14T14:00:00Z"}`})
	impact, _ := assess(c, fixture.Requirements(fixture.In(fixture.Zone, "a", "c")))
	same(t, impact.NodesReplaced, []string{"n1"})
	same(t, impact.NodesSpared, []string{"comes-back"})
	same(t, impact.NodesAlreadyDrifted, []string{"not-marked-yet", "old-image"})
}

func TestAnotherReleasesHashIsTakenAsItIs(t *testing.T) {
	annotate := func(hash string) string {
		return `metadata: {annotations: {karpenter.sh/nodepool-hash: "` + hash + `", karpenter.sh/nodepool-hash-version: v9}}`
	}
	c := withNodes(0, annotate("1"))
	c.Node(node{Name: "current", ClaimPatch: annotate("1")})
	c.Node(node{Name: "drifted", ClaimPatch: annotate("2")})
	c.Node(node{Name: "unmigrated"})
	impact, _ := assess(c, addLabel)
	same(t, impact.NodesReplaced, []string{"current"})
	same(t, impact.NodesAlreadyDrifted, []string{"drifted"})
	impact, _ = assess(c, `spec: {weight: 1}`)
	same(t, impact.NodesReplaced, nil)
}

func TestWhatMovesAndWhatHoldsItUp(t *testing.T) {
	const protected = `metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}`
	c := withNodes(0)
	c.Add(`{kind: PodDisruptionBudget, metadata: {namespace: default, name: db}, spec: {selector: {matchLabels: {app: db}}},
		status: {disruptionsAllowed: 0, desiredHealthy: 1, expectedPods: 1}}`)
	c.Node(node{Name: "stays"}, pod{})
	c.Node(node{Name: "pdb", Zone: "b"}, pod{Name: "db-0", App: "db"}, pod{})
	c.Node(node{Name: "bare", Zone: "b"}, pod{Name: "debug", Patch: `metadata: {ownerReferences: null}`})
	c.Node(node{Name: "graceful", Zone: "b", ClaimPatch: `spec: {terminationGracePeriod: 1h}`}, pod{Name: "job", App: "job", Patch: protected})
	c.Node(node{Name: "lapsed", Zone: "b"}, pod{App: "job", Patch: `metadata: {annotations: {karpenter.sh/do-not-disrupt: 30m}}`})
	c.Node(node{Name: "pinned", Zone: "b", Patch: protected})

	impact, findings := assess(c, fixture.Requirements(fixture.In(fixture.Zone, "a")),
		fixture.Budgets(`{nodes: "2"}`, `{nodes: "0", schedule: "0 9 * * *", duration: 8h}`))
	same(t, impact.PodsLost, []string{"default/debug"})
	same(t, impact.Workloads, []plan.WorkloadImpact{
		{Name: "default/Deployment/db", Moving: 1, Pods: 1},
		{Name: "default/Deployment/job", Moving: 2, Pods: 2},
		{Name: "default/Deployment/web", Moving: 1, Pods: 2},
	})
	same(t, impact.Pools[0].NextWindow, time.Date(2027, 1, 14, 17, 0, 0, 0, time.UTC))
	finding(t, findings, plan.Warning, "pdb-blocks", "pdb: PDB default/db allows no eviction of pod db-0")
	finding(t, findings, plan.Warning, "do-not-disrupt", "pinned: the node has", "graceful: pod default/job", "waits up to 1h")
	finding(t, findings, plan.Warning, "pods-lost", "default/debug")
	for _, n := range impact.Nodes {
		if n.Name == "lapsed" && n.Blockers != nil {
			t.Errorf("an annotation that has lapsed blocks nothing: %v", n.Blockers)
		}
	}
}

func TestALowerLimitStrandsThePodsOfARollUnderWay(t *testing.T) {
	c := withNodes(0, fixture.Requirements(fixture.In(fixture.Zone, "a")))
	c.Node(node{Name: "full"}, pod{CPU: "3500m"})
	c.Node(node{Name: "old", Zone: "b", Drifted: "RequirementsDrifted"}, pod{Name: "p"})
	impact, _ := assess(c, `spec: {limits: {cpu: 4}}`)
	same(t, impact.NodesReplaced, nil)
	same(t, impact.PodsStranded, []string{"default/p"})
}

func TestANewMinValuesThatTheSeenTypesDoNotMeetIsUnknown(t *testing.T) {
	c := withNodes(0)
	c.Node(node{Name: "n"}, pod{Name: "p"})
	impact, _ := assess(c, addLabel, fixture.Requirements(`{key: karpenter.kwok.sh/instance-family, operator: Exists, minValues: 9}`))
	same(t, impact.PodsUnknown, []string{"default/p"})
}

func TestWhatTheAPIServerAcceptsAndKarpenterDoesNot(t *testing.T) {
	for _, tc := range []struct {
		patch    string
		severity plan.Severity
		code     string
		says     string
	}{
		{fixture.Template(`taints: [{key: k, effect: NoSchedule}], startupTaints: [{key: k, effect: NoSchedule}]`),
			plan.Error, "duplicate-taint", "k:NoSchedule twice"},
		{fixture.Requirements(fixture.In(fixture.Zone, "a"), fixture.In(fixture.Zone, "b")),
			plan.Error, "contradictory-requirements", fixture.Zone},
		{fixture.Requirements(`{key: x, operator: Gt, values: ["8"]}`, `{key: x, operator: Lt, values: ["4"]}`),
			plan.Error, "contradictory-requirements", "of x"},
		{fixture.Requirements(`{key: kubernetes.io/arch, operator: NotIn, values: [amd64, arm64]}`),
			plan.Error, "contradictory-requirements", "kubernetes.io/arch"},
		{`spec: {template: {metadata: {labels: {team: a}}, spec: {requirements: [` + fixture.In("team", "b") + `]}}}`,
			plan.Error, "contradictory-requirements", "of team"},
		{fixture.Requirements(fixture.In("karpenter.kwok.sh/instance-famly", "m")),
			plan.Error, "unknown-key", "Did you mean karpenter.kwok.sh/instance-family?"},
		{fixture.Requirements(fixture.In("karpenter.azure.com/sku-family", "D")), plan.Warning, "unknown-key", "Azure"},
		{fixture.Template("expireAfter: 30m"), plan.Warning, "short-lifetime", "write 720h"},
		{fixture.Template("terminationGracePeriod: 0s"), plan.Warning, "short-lifetime", "whatever their PDBs"},
		{fixture.Requirements(fixture.In(provider.Kwok.FamilyKey, "M")), plan.Warning, "unknown-value", "Did you mean m?"},
		{fixture.Budgets(), plan.Warning, "no-active-budget", "unlimited"},
		{fixture.Requirements(fixture.In(fixture.Zone, "a", "typo")), plan.Info, "unseen-zone", "typo"},
	} {
		t.Run(tc.code, func(t *testing.T) {
			_, findings := assess(withNodes(1), tc.patch)
			finding(t, findings, tc.severity, tc.code, tc.says)
		})
	}
}

func TestAnOldFaultDoesNotBlockAnotherEdit(t *testing.T) {
	_, findings := assess(withNodes(1, fixture.Budgets(`{nodes: "0", schedule: "0 0 * * sat-sun", duration: 1h}`)), `spec: {weight: 1}`)
	same(t, findings.Of(plan.Error), nil)
	finding(t, findings, plan.Warning, "invalid-schedule", "Existing problem")
}

func TestANewArchitectureWarnsThoughNothingDrifts(t *testing.T) {
	c := withNodes(0, fixture.Requirements(fixture.In("kubernetes.io/arch", "amd64")))
	c.Pool("arm")
	c.Node(node{Name: "arm", Pool: "arm", Labels: map[string]string{"kubernetes.io/arch": "arm64"}}, pod{App: "proven"})
	c.Node(node{Name: "amd"}, pod{App: "proven"}, pod{App: "untried"}, pod{App: "pinned", Patch: `spec: {nodeSelector: {kubernetes.io/arch: amd64}}`})
	impact, findings := assess(c, fixture.Requirements(fixture.In("kubernetes.io/arch", "amd64", "arm64")))
	same(t, impact.NodesReplaced, nil)
	same(t, findings.Of(plan.Warning).Codes(), []string{"new-architecture"})
	same(t, findings.Of(plan.Warning)[0].Details, []string{"default/Deployment/untried"})
}

func TestAStaticPoolNeedsRoomForAReplacementAndChecksNoPod(t *testing.T) {
	c := withNodes(0, `spec: {replicas: 1, limits: {nodes: 1}}`)
	c.Node(node{Name: "n"}, pod{Name: "p"})
	impact, findings := assess(c, addLabel)
	same(t, impact.Pods, nil)
	finding(t, findings, plan.Warning, "limit-stalls-roll", "limit of 1 node")
	impact, _ = assess(c, fixture.Template(`taints: [{key: k, effect: NoSchedule}]`))
	contains(t, impact.Pods[0].Consequence, "evicted and stays Pending")
}

func TestAClassChangeRollsEveryPoolThatSharesIt(t *testing.T) {
	var c fixture.Cluster
	c.Add(`{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: shared}, spec: {amiSelectorTerms: [{alias: al2023@v1}]}}`)
	for name, class := range map[string]string{"a": "shared", "b": "shared", "c": "own"} {
		c.Pool(name, fixture.Class(provider.AWS, class))
		c.Node(node{Name: name, Pool: name, ClaimPatch: `status: {imageID: ami-` + name + `}`})
	}
	before := c.Snapshot()
	for _, tc := range []struct {
		patch           string
		replaced, maybe []string
	}{
		{`blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 50Gi}}]`, []string{"a", "b"}, nil},
		{`amiSelectorTerms: [{alias: al2023@v2}]`, nil, []string{"a", "b"}},
		{`amiSelectorTerms: [{alias: bottlerocket@v2}]`, []string{"a", "b"}, nil},
		{`amiFamily: AL2023, amiSelectorTerms: [{id: ami-a}]`, []string{"b"}, nil},
		{`amiFamily: AL2023, amiSelectorTerms: [{id: ami-a}, {id: ami-new}]`, []string{"b"}, []string{"a"}},
	} {
		t.Run(tc.patch, func(t *testing.T) {
			impact, findings := pool.Kind{}.Assess(before, fixture.Edit(before, provider.AWS.Kind, "shared", "spec: {"+tc.patch+"}"), fixture.Now)
			same(t, impact.NodesReplaced, tc.replaced)
			same(t, impact.NodesMaybeReplaced, tc.maybe)
			finding(t, findings, plan.Warning, "shared-node-class", "the pools a and b")
		})
	}
}

func TestAPartialViewIsOwnedUpTo(t *testing.T) {
	before := withNodes(1).Snapshot()
	before.Health.Blind = []string{"pods"}
	_, findings := pool.Kind{}.Assess(before, fixture.Edit(before, snapshot.PoolKind, "default", addLabel), fixture.Now)
	finding(t, findings, plan.Warning, "incomplete-view", "pods")
}

func TestSummary(t *testing.T) {
	stranding := withNodes(3, fixture.Budgets(`{nodes: "1"}`))
	stranding.Node(node{Name: "n3", Zone: "b"}, pod{Patch: `spec: {nodeSelector: {topology.kubernetes.io/zone: b}}`})
	rolling := func(nodes string) *fixture.Cluster {
		c := withNodes(0, fixture.Budgets(`{nodes: "`+nodes+`"}`))
		c.Node(node{Name: "old", Drifted: "AMIDrift"})
		return c
	}
	onlyA := fixture.Requirements(fixture.In(fixture.Zone, "a"))
	for sentence, tc := range map[string]struct {
		cluster *fixture.Cluster
		patch   string
	}{
		"Replaces 2 of 4 nodes, at most 1 at a time; 1 pod will have nowhere to run; the rollout will stall.": {
			stranding, onlyA,
		},
		"Replaces 2 of 2 nodes, possibly all at once.":               {withNodes(2, fixture.Budgets()), addLabel},
		"Replaces 1 of 2 nodes, none while the budget is zero.":      {withNodes(2, fixture.Budgets(`{nodes: "0"}`)), onlyA},
		"Changes 1 field; lets 1 waiting node be replaced.":          {rolling("0"), fixture.Budgets(`{nodes: "1"}`)},
		"Changes 1 field; pauses the replacement of 1 drifted node.": {rolling("1"), fixture.Budgets(`{nodes: "0"}`)},
		"Changes 1 field and replaces no nodes.":                     {withNodes(2), `spec: {weight: 1}`},
		"Changes 1 field and replaces no nodes itself; consolidation may then remove or replace some.": {
			withNodes(2), `spec: {disruption: {consolidateAfter: 7s}}`,
		},
	} {
		impact, findings := assess(tc.cluster, tc.patch)
		same(t, plan.Plan{Targets: []plan.Target{{Changes: make([]plan.Change, 1), Impact: impact, Findings: findings}}}.Summarize(), sentence)
	}
}

func TestAPoolThatRemovesOnlyEmptyNodesIsNotSaidToSwapAny(t *testing.T) {
	cluster := func(policy string) *fixture.Cluster {
		return withNodes(2, "spec: {disruption: {consolidationPolicy: "+policy+"}}", fixture.Requirements(fixture.In(fixture.Zone, "a", "b")))
	}
	widen := fixture.Requirements(fixture.In(fixture.Zone, "a", "b", "c"))

	_, findings := assess(cluster("WhenEmptyOrUnderutilized"), widen)
	finding(t, findings, plan.Info, plan.CodeConsolidation, "swap them for cheaper ones")
	_, findings = assess(cluster("WhenEmpty"), widen)
	same(t, slices.Contains(findings.Codes(), plan.CodeConsolidation), false)
	_, findings = assess(cluster("WhenEmpty"), "spec: {disruption: {consolidateAfter: 7s}}")
	finding(t, findings, plan.Info, plan.CodeConsolidation, "remove empty nodes of default.")
}
