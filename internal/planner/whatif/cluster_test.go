package whatif_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/kind"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/planner/manifest"
	"github.com/berth-dev/berth/internal/planner/whatif"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

type scenario = whatif.Scenario

const (
	never     = `spec: {disruption: {consolidateAfter: Never}}`
	eager     = `spec: {disruption: {consolidateAfter: 0s}}`
	zoneApart = `affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
		{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: web}}}]}}`
	zoneSpread = `topologySpreadConstraints: [
		{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]`
	onAMD = `nodeSelector: {kubernetes.io/arch: amd64}`
)

var onDemand = fixture.In("karpenter.sh/capacity-type", "on-demand")

func limit(cpus int) string { return fmt.Sprintf(`spec: {limits: {cpu: "%d"}}`, cpus) }

// shop has the Deployment web, whose three pods each fill a node of 4 vCPUs and $146 a month, in the zones a, b and c.
type shop struct {
	// pool has patches, pods has members of the pods' spec, and more has manifests.
	pool, more []string
	pods       string
	zones      string // of the nodes; abc by default
	spot       bool
}

// workload has one container, and more members in its pods' spec. A negative count leaves replicas out.
func workload(kind, name string, replicas int, cpu, members string) string {
	count := fmt.Sprintf("replicas: %d, ", replicas)
	if replicas < 0 {
		count = ""
	}
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {namespace: default, name: %s}, spec: {%sselector: {matchLabels: {app: %[2]s}},
		template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: app, image: app, resources: {requests: {cpu: %[4]q}}}], %[5]s}}}}`,
		kind, name, count, cpu, members)
}

func pdb(spec, status string) string {
	return `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: default, name: web},
		spec: {selector: {matchLabels: {app: web}}, ` + spec + `}, status: {expectedPods: 3, currentHealthy: 3, ` + status + `}}`
}

var (
	oneAtATime = pdb("maxUnavailable: 1", "desiredHealthy: 2, disruptionsAllowed: 1")
	allThree   = pdb("minAvailable: 3", "desiredHealthy: 3, disruptionsAllowed: 0")
)

func (s shop) build() *fixture.Cluster {
	var c fixture.Cluster
	c.Pool("default", append([]string{never, fixture.Requirements(onDemand)}, s.pool...)...)
	c.Types(fixture.Type{CPU: 4}, fixture.Type{Name: "arm-4", CPU: 4, Arch: "arm64", Price: 0.21})
	c.Add(workload("Deployment", "web", 3, "3", s.pods))
	for i, zone := range cmp.Or(s.zones, "abc") {
		name := fmt.Sprint("n", i)
		c.Node(fixture.Node{Name: name, Zone: string(zone), Spot: s.spot, Labels: map[string]string{"kubernetes.io/hostname": name}},
			fixture.Pod{CPU: "3", Patch: "spec: {" + s.pods + "}"})
	}
	for _, object := range s.more {
		c.Add(object)
	}
	return &c
}

func plannerOf(c *fixture.Cluster) *planner.Planner {
	return &planner.Planner{
		Sources: []planner.Source{planner.Frozen(c.Snapshot(), kind.All...)}, Kinds: kind.All,
		Records: planner.NoRecords{}, Now: func() time.Time { return fixture.Now },
	}
}

func bundleOf(t testing.TB, files ...string) (b manifest.Bundle) {
	for _, file := range files {
		Check(t, b.Add("file.yaml", []byte(fixture.YAML(file)), kind.All))
	}
	return b
}

func request(t testing.TB, s scenario, files ...string) planner.Request {
	b := bundleOf(t, files...)
	return planner.Request{WhatIf: s, Put: b.Documents, Manifests: planner.Manifests{Next: b.Objects()}, Forecast: true}
}

func ask(t testing.TB, c *fixture.Cluster, s scenario, files ...string) plan.Plan {
	t.Helper()
	p, err := plannerOf(c).Plan(t.Context(), request(t, s, files...))
	Check(t, err)
	return p
}

// describe is "2 at worst; 1 stays Pending; 2 fit" for a workload in the namespace default.
func describe(p plan.Plan, workload string) string {
	w := lists.Find(p.Targets[0].WhatIf.Workloads, func(w plan.WorkloadFate) bool { return w.Name == "default/"+workload })
	parts := append([]string{fmt.Sprint(w.AtWorst, " at worst")}, w.Shortfalls()...)
	if w.Most() != "" {
		parts = append(parts, w.Most()+" fit")
	}
	return strings.Join(parts, "; ")
}

func has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in: %s", part, text)
		}
	}
}

func same[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
