package whatif_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

func web(replicas int, cpu, members string) string {
	return workload("Deployment", "web", replicas, cpu, members)
}

func patched(manifest string, patches ...string) string {
	return string(fixture.Patch(fixture.YAML(manifest), patches...))
}

func warnings(p plan.Plan) string {
	return strings.Join(append(p.Findings().Of(plan.Error).Codes(), p.Findings().Of(plan.Warning).Codes()...), " ")
}

func TestWorkloadsManifests(t *testing.T) {
	capped, logs := shop{pool: []string{limit(16)}}, func(cpu string) string { return workload("DaemonSet", "logs", -1, cpu, "") }
	for _, tc := range []struct {
		name              string
		shop              shop
		manifest          string
		summary, warnings string
		pending           int
	}{
		{"the same", capped, web(3, "3000m", ""), "No changes.", "", 0},
		{"without replicas", capped, web(-1, "3", ""), "No changes.", "", 0},
		{"with other fields changed", capped, strings.Replace(web(3, "3", "serviceAccountName: x"), "image: app", "image: next", 1), "No changes.", "", 0},
		{"with limits for requests", capped, strings.Replace(web(3, "3", ""), "requests", "limits", 1), "No changes.", "", 0},
		{"without a namespace", capped, patched(web(4, "3", ""), "metadata: {namespace: null}"), "Creates 1 pod.", "", 0},
		{"scaled past the pool", capped, web(9, "3", ""), "Creates 6 pods; 5 pods will have nowhere to run.", "pods-stranded", 5},
		{"scaled in", capped, web(1, "3", ""), "Deletes 2 pods.", "", 0},
		{"with other requests", capped, web(-1, "2", ""), "Recreates 3 pods.", "", 0},
		{"too large, which stops its rollout at the surge", capped, web(-1, "5", ""), "Recreates 3 pods; 3 pods will have nowhere to run.", "pods-stranded", 1},
		{"with no room for its surge", shop{pool: []string{limit(12)}}, web(-1, "2", ""), "Recreates 3 pods; 3 pods will have nowhere", "pods-stranded", 1},
		{"with a selector that nothing meets", capped, web(-1, "3", "nodeSelector: {disk: nvme}"), "Recreates 3 pods; 3 pods", "pods-stranded", 1},
		{"with a runtime class that is not there", capped, web(-1, "3", "runtimeClassName: kata"), "Recreates 3 pods; 3 pods", "pods-stranded", 1},
		{"new", capped, workload("StatefulSet", "db", 3, "3", ""), "Creates 3 pods; 2 pods will have nowhere to run.", "pods-stranded", 1},
		{"a DaemonSet that fits", capped, logs("500m"), "Creates 3 pods.", "", 0},
		{"one that may have to preempt", capped, logs("1"), "Creates 3 pods; whether 3 pods will find a place is unknown.", "placement-unknown", 0},
		{"a PDB that allows one", capped, oneAtATime, "Changes 2 fields", "", 0},
		{"a PDB that allows none", shop{more: []string{oneAtATime}}, allThree, "Changes 2 fields", "pdb-blocks", 0},
		{"a second PDB", shop{more: []string{oneAtATime}}, patched(oneAtATime, "metadata: {name: again}"), "Changes 2 fields", "pdb-blocks", 0},
		{"scaled in to a PDB's minimum", shop{more: []string{pdb("minAvailable: 2", "desiredHealthy: 2, disruptionsAllowed: 1")}}, web(2, "3", ""),
			"Deletes 1 pod.", "pdb-blocks", 0},
		{"with a placeholder", capped, patched(web(3, "3", ""), `spec: {replicas: "${REPLICAS}"}`), "No changes in what could be planned", "not-planned", 0},
		{"with a wrong quantity", capped, web(3, "3 cores", ""), "No changes in what could be planned", "not-planned", 0},
		{"with a wrong affinity", capped, web(3, "3", `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {
			nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Gt}]}]}}}`), "Cannot be applied", "invalid-value", 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			p := ask(t, tc.shop.build(), scenario{}, tc.manifest)
			if !strings.HasPrefix(p.Summary, tc.summary) {
				t.Errorf("got %q, want %q", p.Summary, tc.summary)
			}
			same(t, warnings(p), tc.warnings)
			same(t, len(p.Targets[0].Impact.PodsPending), tc.pending)
		})
	}
}

func TestAPoolAndItsWorkloadsMoveToARM64Together(t *testing.T) {
	c := shop{pods: onAMD}.build()
	const toARM = `{apiVersion: berth/v1, kind: PoolOverride, metadata: {name: arm}, spec: {pool: default,
		requirements: [{key: kubernetes.io/arch, operator: In, values: [arm64]}]}}`
	has(t, ask(t, c, scenario{}, toARM).Summary, "3 pods will have nowhere to run")

	p := ask(t, c, scenario{}, toARM, web(-1, "3", ""))
	same(t, warnings(p), "")
	has(t, p.Summary, "Replaces 3 of 3 nodes", "recreates 3 pods")
	for _, launched := range p.Targets[0].Forecast.Launched {
		same(t, launched.InstanceType, "arm-4")
	}
}

// Only the node with 2.5 vCPUs free has room for a larger pod, and for two only if its own old pod is the first to go.
func TestWhichOldPodGoesFirstIsUnknown(t *testing.T) {
	var c fixture.Cluster
	c.Pool("default", never, limit(8))
	c.Types(fixture.Type{CPU: 4})
	c.Add(workload("Deployment", "web", 2, "1", ""))
	c.Node(fixture.Node{Name: "n0"}, fixture.Pod{CPU: "1"}, fixture.Pod{App: "other", CPU: "2800m"})
	c.Node(fixture.Node{Name: "n1"}, fixture.Pod{CPU: "1"}, fixture.Pod{App: "other", CPU: "500m"})
	same(t, describe(ask(t, &c, scenario{}, workload("Deployment", "web", 2, "1500m", "")), "Deployment/web"), "2 at worst; 1 may not be scheduled")
}

func TestAMisspeltFieldThatBearsOnPlacementIsRefused(t *testing.T) {
	for members, want := range map[string]string{
		"nodeselector: {a: b}":          "spec.template.spec.nodeselector is an unknown field; write nodeSelector",
		"replicas: 3":                   "spec.template.spec.replicas is in the wrong place",
		"tolerations: [{efect: Never}]": "tolerations[0].efect is an unknown field",
		"ofANewerKubernetes: true":      "No changes",
	} {
		p := ask(t, shop{}.build(), scenario{}, workload("Deployment", "web", 3, "3", members))
		has(t, p.Summary+string(tree.Of(p.Findings())), want)
	}
}

func TestAFixForAPoolFromAManifestBelongsThere(t *testing.T) {
	c := shop{pool: []string{limit(16)}}.build()
	fixes := ask(t, c, scale("*=9"), string(fixture.Patch(c.Snapshot().Pool("default").Body, limit(20)))).Targets[0].WhatIf.Fixes
	same(t, len(fixes) == 1 && fixes[0].InManifest(), true)
}

func TestALargerDaemonSetPreemptsOrStalls(t *testing.T) {
	for priority, want := range map[int]string{0: "1 stays Pending", 1000: ""} {
		c := shop{pool: []string{fixture.Requirements(onDemand)}}.build()
		c.Types(fixture.Type{CPU: 8})
		c.Add(workload("DaemonSet", "logs", -1, "100m", ""))
		for i := range 3 {
			c.Pod(fmt.Sprint("n", i), fixture.Pod{App: "logs", CPU: "100m", Patch: fmt.Sprintf(`{spec: {priority: %d},
				metadata: {ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: logs, uid: u3, controller: true}]}}`, priority)})
		}
		target := ask(t, c, scenario{}, workload("DaemonSet", "logs", -1, "1500m", "")).Targets[0]
		same(t, strings.Join(target.WhatIf.Workloads[0].Shortfalls(), ""), want)
		same(t, len(target.Forecast.Launched) > 0, priority > 0)
	}
}

func TestTheBaseTellsWhatIsDeletedAndWhatGitNeverHad(t *testing.T) {
	withBase := func(base string, next ...string) plan.Plan {
		r := request(t, scenario{}, next...)
		r.Manifests.Base = bundleOf(t, base).AsBase()
		p, err := plannerOf(shop{pods: onAMD}.build()).Plan(t.Context(), r)
		Check(t, err)
		return p
	}
	same(t, withBase(web(3, "3", ""), web(3, "3", "")).Summary, "No changes.")
	same(t, withBase(web(3, "3", onAMD), web(3, "3", "")).Summary, "Recreates 3 pods.")
	deleted := withBase(web(3, "3", onAMD))
	same(t, deleted.Summary+warnings(deleted), "Deletes 3 pods.deleted")
	same(t, warnings(withBase(web(3, "3", onAMD), patched(web(3, "3", onAMD), "apiVersion: extensions/v1beta1"))), "not-planned")
}

func TestOnlyWhatBearsOnPlacementIsReadAndShown(t *testing.T) {
	const secret = "hunter2"
	manifest := strings.ReplaceAll(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: web, annotations: {a: S}, labels: {b: S}},
		spec: {replicas: 4, template: {metadata: {labels: {app: web}, annotations: {c: S}}, spec: {serviceAccountName: S, volumes: [{name: S}],
			initContainers: [{name: S, restartPolicy: Always, resources: {requests: {cpu: 500m}}}],
			containers: [{name: S, image: S, args: [S], env: [{name: S, value: S}], resources: {requests: {cpu: "3"}, limits: {memory: 1Gi}}}]}}}}`, " S", " "+secret)
	manifest = strings.ReplaceAll(manifest, "[S]", "["+secret+"]")
	if sent := tree.Of(bundleOf(t, manifest).Objects()); strings.Contains(string(sent), secret) {
		t.Errorf("it sends %s", sent)
	}
	changes := ask(t, shop{}.build(), scenario{}, manifest).Concealed().Targets[0].Changes
	same(t, strings.Join(lists.Map(changes, func(c plan.Change) string { return c.Field() + "=" + *c.After }), " "), "spec.replicas=4 "+
		"spec.template.spec.containers[all].resources.requests.cpu=3500m spec.template.spec.containers[all].resources.requests.memory=1Gi")
}

func TestAWorkloadThatIsGivenTwiceIsRefused(t *testing.T) {
	same(t, warnings(ask(t, shop{}.build(), scenario{}, web(4, "3", ""), web(5, "3", ""))), "conflict")
}
