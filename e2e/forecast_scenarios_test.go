package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// forecastCase is a cluster with some waste, and an edit of its first pool.
type forecastCase struct {
	name, kind string
	cloud      provider.Provider
	pools      []poolSpec
	edited     poolSpec
	apps       []app
	daemons    int
}

// poolSpec has what scenarios vary of a pool.
type poolSpec struct {
	name                           string
	families, sizes, capacityTypes []string // with no families, it takes the categories c, m and r from generation 5 on
	architectures, zones           []string
	policy                         karpv1.ConsolidationPolicy
	consolidateAfter, budget       string
	cpuLimit, weight               int
	tainted, labelled              bool
}

const (
	never    = "Never"
	onDemand = karpv1.CapacityTypeOnDemand
	spot     = karpv1.CapacityTypeSpot
)

func (p poolSpec) manifest(cloud provider.Provider) string {
	requirements := []string{
		fixture.In(cloud.SizeKey, p.sizes...), fixture.In(karpv1.CapacityTypeLabelKey, p.capacityTypes...), fixture.In(archKey, p.architectures...),
	}
	switch {
	case p.families != nil:
		requirements = append(requirements, fixture.In(cloud.FamilyKey, p.families...))
	case cloud.CategoryKey != "":
		requirements = append(requirements, fixture.In(cloud.CategoryKey, "c", "m", "r"), "{key: "+cloud.GenerationKey+`, operator: Gt, values: ["4"]}`)
	default:
		requirements = append(requirements, "{key: "+cloud.FamilyKey+", operator: NotIn, values: [g5]}")
	}
	if p.zones != nil {
		requirements = append(requirements, fixture.In(fixture.Zone, p.zones...))
	}
	patches := []string{
		fixture.Class(cloud, "default"), fixture.Requirements(requirements...), fixture.Budgets(fmt.Sprintf("{nodes: %q}", p.budget)),
		fmt.Sprintf("spec: {disruption: {consolidationPolicy: %s, consolidateAfter: %s}}", p.policy, p.consolidateAfter),
	}
	if p.cpuLimit > 0 {
		patches = append(patches, fmt.Sprintf(`spec: {limits: {cpu: "%d"}}`, p.cpuLimit))
	}
	if p.weight > 0 {
		patches = append(patches, fmt.Sprintf("spec: {weight: %d}", p.weight))
	}
	if p.tainted {
		patches = append(patches, fixture.Template("taints: [{key: "+p.name+", effect: NoSchedule}]"))
	}
	if p.labelled {
		patches = append(patches, "spec: {template: {metadata: {"+rollAll+"}}}")
	}
	var objects fixture.Cluster
	objects.Pool(p.name, patches...)
	return objects.Manifest()
}

func (p poolSpec) String() string {
	text := fmt.Sprintf("%s: %s %s %s %s, %s after %s, budget %s", p.name, p.families, p.sizes, p.architectures, p.capacityTypes,
		p.policy, p.consolidateAfter, p.budget)
	if p.cpuLimit > 0 {
		text += fmt.Sprint(", limit ", p.cpuLimit)
	}
	return strings.Replace(text, "[]", "any family", 1)
}

func (s forecastCase) String() string {
	return fmt.Sprintf("%s on %s; from %v to {%v}", s.kind, s.cloud.Kind, s.pools, s.edited)
}

// app is a Deployment that arrives in a batch with its peak of replicas, and is scaled down once all have arrived.
type app struct {
	name                  string
	batch, peak, replicas int
	milliCPU, memoryMiB   int
	members               []string // of its pods' spec
	protected             bool
	maxUnavailable        string // of its PDB, if it has one
}

func (a app) manifest(replicas int) string {
	object := fixture.Patch(fixture.YAML(strings.TrimPrefix(deployment(a.name, a.name, replicas, strings.Join(a.members, ", ")), "---\n")),
		"spec: {template: {"+requesting(fmt.Sprintf("cpu: %dm, memory: %dMi", a.milliCPU, a.memoryMiB))+"}}")
	if a.protected {
		object = fixture.Patch(object, `spec: {template: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}}}`)
	}
	var objects fixture.Cluster
	objects.Add(string(object))
	if a.maxUnavailable != "" {
		objects.Add(fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: default, name: %s},
			spec: {maxUnavailable: %s, selector: {matchLabels: {app: %[1]s}}}}`, a.name, a.maxUnavailable))
	}
	return objects.Manifest()
}

// base has the scenario's node class and DaemonSets.
func (s forecastCase) base() string {
	var objects fixture.Cluster
	if s.onAWS() {
		objects.Add(string(ec2Class("default", "")))
	} else {
		objects.Add(kwokClass)
	}
	for i, requests := range []string{"cpu: 100m, memory: 128Mi", "cpu: 200m, memory: 400Mi"}[:s.daemons] {
		objects.Add(fmt.Sprintf(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {namespace: kube-system, name: agent-%d},
			spec: {selector: {matchLabels: {app: agent-%[1]d}}, template: {metadata: {labels: {app: agent-%[1]d}}, spec: {
				priorityClassName: system-node-critical, tolerations: [{operator: Exists}],
				containers: [{name: agent, image: agent, resources: {requests: {%s}}}]}}}}`, i, requests))
	}
	return objects.Manifest()
}

func (s forecastCase) onAWS() bool { return s.cloud.Kind == provider.AWS.Kind }

// quickForecastCases can end in only one way.
func quickForecastCases() []forecastCase {
	idle := poolSpec{
		name: "default", families: []string{"m6i"}, sizes: []string{"xlarge"}, capacityTypes: []string{onDemand}, architectures: []string{"amd64"},
		policy: karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized, consolidateAfter: never, budget: "100%",
	}
	packed, cheaper := idle, idle
	packed.consolidateAfter = "5s"
	cheaper.families, cheaper.architectures, cheaper.capacityTypes = []string{"c7g", "m7g"}, []string{"arm64"}, []string{spot}
	// A node holds three of these pods. Six of the twelve stay, and pack into two nodes whichever moves first.
	web := app{name: "web", peak: 12, replicas: 6, milliCPU: 1000, memoryMiB: 1024}
	apart := app{name: "apart", peak: 2, replicas: 2, milliCPU: 1000, memoryMiB: 1024, members: []string{alone}}
	return []forecastCase{
		{name: "packed", kind: "consolidate", cloud: provider.Kwok, pools: []poolSpec{idle}, edited: packed, apps: []app{web}},
		{name: "cheaper", kind: "arm64 spot", cloud: provider.Kwok, pools: []poolSpec{idle}, edited: cheaper, apps: []app{apart}},
	}
}

// randomForecastCase depends only on the seed and n, so that one can be run alone. It goes round the kinds of edit.
func randomForecastCase(n int) forecastCase {
	random, edit := dice{rand.New(rand.NewPCG(*seed, uint64(n)))}, poolEdits[n%len(poolEdits)]
	s := forecastCase{name: fmt.Sprint(*seed, "-", n), kind: edit.name, cloud: provider.AWS, daemons: random.IntN(3)}
	if n%5 == 4 {
		s.cloud = provider.Kwok
	}
	// The pool's largest size has this many times 4 CPUs, and the pods grow with it.
	scale := 1 + random.IntN(2)
	first := s.randomPool(random, "default", scale)
	demand := (11 + random.IntN(7)) * scale * 3200
	if random.IntN(3) == 0 {
		second := s.randomPool(random, "second", scale)
		second.tainted, second.consolidateAfter = random.IntN(3) > 0, random.pick(never, "10s")
		if !second.tainted {
			first.weight = 10 // Karpenter would launch every node from the second otherwise.
		}
		s.pools = []poolSpec{second}
		s.addApps(random, second.name, scale, demand/4)
		demand -= demand / 4
	}
	s.addApps(random, "", scale, demand)
	s.addQuirks(random)

	if edit.consolidates || random.IntN(3) == 0 {
		first.consolidateAfter = briefly(random)
	}
	s.edited = edit.make(s, random, &first)
	s.pools = slices.Insert(s.pools, 0, first)
	return s
}

func briefly(random dice) string { return random.pick("0s", "5s", "10s", "15s") }

var sizeNames = []string{"large", "xlarge", "2xlarge", "4xlarge"}

func (s forecastCase) randomPool(random dice, name string, scale int) poolSpec {
	families := random.pick("", "", "m5", "m5 c5 r5", "m6i c6i", "m5 m6i m6a c6a r6a")
	if !s.onAWS() {
		families = random.pick("", "m6i", "m6i c6i")
	}
	p := poolSpec{
		name: name, sizes: sizeNames[random.IntN(scale) : scale+1], architectures: []string{"amd64"},
		capacityTypes: strings.Fields(random.pick(onDemand, onDemand, onDemand, spot+" "+onDemand)),
		policy:        karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized, consolidateAfter: never, budget: random.pick("10%", "20%", "30%", "50%", "100%", "3"),
	}
	if families != "" {
		p.families = strings.Fields(families)
	}
	return p
}

// addApps adds apps until their peaks request about that much. With a pool, they run only there.
func (s *forecastCase) addApps(random dice, pool string, scale, milliCPU int) {
	for milliCPU > 0 {
		a := app{name: fmt.Sprint("app-", len(s.apps)), batch: random.IntN(3), milliCPU: scale * (250 + 50*random.IntN(27))}
		// The largest size holds one, also in a family with 2 GiB to a CPU.
		a.memoryMiB = min(a.milliCPU*[]int{1, 2, 2, 3, 4, 6}[random.IntN(6)], scale*5000)
		a.peak = min(3+random.IntN(10), 1+milliCPU/a.milliCPU)
		a.replicas = a.peak
		if random.IntN(2) == 0 {
			a.replicas = max(1, a.peak*(30+random.IntN(50))/100)
		}
		switch random.IntN(8) {
		case 0:
			a.members = []string{hardSpread}
		case 1:
			a.members = []string{strings.Replace(hardSpread, "DoNotSchedule", "ScheduleAnyway", 1)}
		case 2:
			a.members, a.peak, a.replicas = []string{alone}, min(a.peak, 5), min(a.replicas, 5)
		}
		if random.IntN(4) == 0 {
			a.maxUnavailable = random.pick("1", "2", "34%")
		}
		if pool != "" {
			a.members = append(a.members, tolerating(pool), selecting(karpv1.NodePoolLabelKey, pool))
		}
		s.apps = append(s.apps, a)
		milliCPU -= a.peak * a.milliCPU
	}
}

func (s *forecastCase) addQuirks(random dice) {
	if random.IntN(3) == 0 {
		s.apps = append(s.apps, app{name: "protected", batch: random.IntN(3), peak: 1, replicas: 1, milliCPU: 500, memoryMiB: 512, protected: true})
	}
	if random.IntN(4) == 0 {
		zone := selecting(fixture.Zone, random.pick("eu-west-1a", "eu-west-1b", "eu-west-1c"))
		s.apps = append(s.apps, app{name: "zonal", batch: random.IntN(3), peak: 2, replicas: 2, milliCPU: 700, memoryMiB: 2048, members: []string{zone}})
	}
}
