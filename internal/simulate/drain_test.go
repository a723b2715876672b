package simulate_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

type (
	node = fixture.Node
	pod  = fixture.Pod
)

const (
	inZoneC   = `spec: {nodeSelector: {topology.kubernetes.io/zone: c}}`
	tainted   = `spec: {template: {spec: {taints: [{key: dedicated, effect: NoSchedule}]}}}`
	kruise    = `metadata: {ownerReferences: [{apiVersion: apps.kruise.io/v1alpha1, kind: DaemonSet, name: logs, controller: true}]}`
	mine      = `labelSelector: {matchLabels: {app: web}}`
	spreadOut = `spec: {topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 1,
		whenUnsatisfiable: DoNotSchedule, ` + mine + `%s}]}`
)

var (
	withoutC = fixture.Requirements(fixture.In(fixture.Zone, "a", "b"))
	onlyM4   = fixture.In("node.kubernetes.io/instance-type", "m-4")
	full     = pod{App: "filler", CPU: "3500m"}
)

func apart(key string) string {
	return `spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: ` + key + `, ` + mine + `}]}}}`
}

func near(key, app string) string {
	return `spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: ` + key + `,
		labelSelector: {matchLabels: {app: ` + app + `}}}]}}}`
}

func anyOf(terms ...string) string {
	return `spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [` +
		strings.Join(terms, `]}, {matchExpressions: [`) + `]}]}}}}`
}

// oneLeaves is the usual scene: a full node stays in zone a, and the node "old" leaves zone c with the pod "p".
func oneLeaves(poolPatches []string, p pod) func(*fixture.Cluster) {
	return func(c *fixture.Cluster) {
		c.Pool("default", poolPatches...)
		c.Node(node{Name: "stays"}, full)
		p.Name = "p"
		c.Node(node{Name: "old", Zone: "c"}, p)
	}
}

func spreadOverThree(policy string, others func(*fixture.Cluster)) func(*fixture.Cluster) {
	return func(c *fixture.Cluster) {
		patch := fmt.Sprintf(spreadOut, policy)
		c.Pool("default", withoutC)
		others(c)
		c.Node(node{Name: "a"}, pod{Patch: patch})
		c.Node(node{Name: "b", Zone: "b"}, pod{Patch: patch})
		c.Node(node{Name: "old", Zone: "c"}, pod{Name: "p", Patch: patch})
	}
}

// Nodes whose names start with "old" leave. want has, by pod, the verdict and a part of its reason.
func TestDrain(t *testing.T) {
	pool := func(patches ...string) []string { return patches }
	for _, tc := range []struct {
		name  string
		build func(*fixture.Cluster)
		want  map[string]string
	}{
		{"the pool launches a replacement", oneLeaves(pool(withoutC), pod{}), nil},
		{"a selector on the dropped zone", oneLeaves(pool(withoutC), pod{Patch: inZoneC}),
			map[string]string{"p": "stranded: does not offer topology.kubernetes.io/zone=c, which it needs"}},
		{"any of an affinity's terms will do",
			oneLeaves(pool(withoutC), pod{Patch: anyOf(fixture.In(fixture.Zone, "c"), fixture.In(fixture.Zone, "a"))}), nil},
		{"a new taint", oneLeaves(pool(tainted), pod{}), map[string]string{"p": "stranded: has the taint dedicated:NoSchedule"}},
		{"a tolerated taint", oneLeaves(pool(tainted), pod{Patch: `spec: {tolerations: [{key: dedicated, operator: Exists}]}`}), nil},
		{"PreferNoSchedule strands nothing", oneLeaves(pool(fixture.Template(`taints: [{key: k, effect: PreferNoSchedule}]`)), pod{}), nil},
		{"a label that the pool no longer sets", oneLeaves(nil, pod{Patch: `spec: {nodeSelector: {team: data}}`}),
			map[string]string{"p": "stranded: team=data"}},
		{"a provider's label that the pool does not mention",
			oneLeaves(nil, pod{Patch: `spec: {nodeSelector: {karpenter.kwok.sh/instance-family: m}}`}), nil},
		{"only unseen instance types", oneLeaves(pool(fixture.Requirements(fixture.In(provider.Kwok.FamilyKey, "r"))), pod{}),
			map[string]string{"p": "unknown: catalogue is not visible"}},
		{"only an unseen zone", oneLeaves(pool(fixture.Requirements(fixture.In(fixture.Zone, "d"))), pod{}),
			map[string]string{"p": "unknown: launch in d, where no node has been seen"}},
		{"sizes too small for the pod", oneLeaves(pool(fixture.Requirements(fixture.In(provider.Kwok.SizeKey, "large"))), pod{CPU: "3"}),
			map[string]string{"p": "stranded: at most 2 vCPU, and it requests 3 vCPU"}},
		{"a limit equal to use still rolls", oneLeaves(pool(`spec: {limits: {cpu: 8}}`), pod{}), nil},
		{"a limit one node below use stalls", oneLeaves(pool(`spec: {limits: {cpu: 4}}`), pod{}),
			map[string]string{"p": "stranded: would exceed its limit of 4 vCPU"}},
		{"a limit below use stalls, though a smaller type would fit", oneLeaves(pool(`spec: {limits: {cpu: 6}}`), pod{}),
			map[string]string{"p": "stranded: limit of 6 vCPU"}},
		{"a limit that only a smaller, unseen type would fit", func(c *fixture.Cluster) {
			oneLeaves(pool(tainted), pod{})(c)
			c.Pool("other", `spec: {limits: {cpu: 2}}`)
		}, map[string]string{"p": "unknown: limit of 2 vCPU"}},
		{"a limit on nodes", oneLeaves(pool(`spec: {limits: {nodes: 1}}`), pod{}), map[string]string{"p": "stranded: limit of 1 node"}},
		{"the first of some pods that attract each other", oneLeaves(nil, pod{Patch: near(fixture.Zone, "web")}), nil},
		{"an affinity to a zone that the pool offers", oneLeaves(nil, pod{Patch: near(fixture.Zone, "filler")}), nil},
		{"an affinity to a zone that it does not", oneLeaves(pool(fixture.Requirements(fixture.In(fixture.Zone, "c"))), pod{Patch: near(fixture.Zone, "filler")}),
			map[string]string{"p": "stranded: offers no zone with the pods that its affinity asks for"}},
		{"an affinity to a full node", oneLeaves(nil, pod{Patch: near("kubernetes.io/hostname", "filler")}),
			map[string]string{"p": "stranded: cannot put it on one node with"}},
		{"a rule by a label that no node has", oneLeaves(nil, pod{Patch: apart("rack")}), map[string]string{"p": "stranded: no known value of rack"}},
		{"a rule by the pool's own label", oneLeaves(pool(`spec: {template: {metadata: {labels: {rack: r1}}}}`), pod{Patch: apart("rack")}), nil},
		{"namespaces chosen by label are not evaluated",
			oneLeaves(nil, pod{Patch: strings.Replace(apart(fixture.Zone), mine, mine+", namespaceSelector: {matchLabels: {tier: gold}}", 1)}),
			map[string]string{"p": "unknown: selects namespaces by label"}},
		{"a preference that cannot be met is given up", oneLeaves(pool(withoutC), pod{Patch: `spec: {affinity: {nodeAffinity: {
			preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [` + fixture.In(fixture.Zone, "c") + `]}}]}}}`}), nil},
		{"an ephemeral volume holds the plan to its zone", func(c *fixture.Cluster) {
			c.Volume("p-scratch", fixture.Zone, "c")
			oneLeaves(pool(withoutC), pod{Patch: `spec: {volumes: [{name: scratch, ephemeral: {}}]}`})(c)
		}, map[string]string{"p": "stranded: which its volume p-scratch needs"}},
		{"a DaemonSet's pod does not move", oneLeaves(pool(tainted),
			pod{Patch: `metadata: {ownerReferences: [{kind: DaemonSet, name: logs, controller: true}]}`}), nil},
		{"Karpenter wants a place for that of OpenKruise's", oneLeaves(pool(tainted), pod{Patch: kruise}),
			map[string]string{"p": "stranded: it knows only the DaemonSets of apps/v1"}},
		{"and finds one on a new node", oneLeaves(nil, pod{Patch: kruise}), nil},

		{"a minValues that the only type cannot meet", oneLeaves(pool(fixture.Requirements(onlyM4,
			`{key: karpenter.kwok.sh/instance-family, operator: In, values: [m, c], minValues: 2}`)), pod{}),
			map[string]string{"p": "stranded: needs 2 choices of karpenter.kwok.sh/instance-family"}},
		{"a label that the provider may add on request",
			oneLeaves(pool(fixture.Requirements(onlyM4, fixture.In("topology.kubernetes.io/region", "r"))), pod{}),
			map[string]string{"p": "unknown: not visible"}},
		{"a DaemonSet that only the new nodes will run", func(c *fixture.Cluster) {
			oneLeaves(pool(fixture.Requirements(onlyM4), `spec: {template: {metadata: {labels: {scan: "on"}}}}`), pod{CPU: "3"})(c)
			c.Add(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: scan}, spec: {template: {spec: {nodeSelector: {scan: "on"},
				containers: [{resources: {requests: {cpu: 1}}}]}}}}`)
		}, map[string]string{"p": "stranded: large enough for it beside the DaemonSets"}},

		{"spare room takes what no pool can, while it lasts", func(c *fixture.Cluster) {
			c.Pool("default", withoutC)
			c.Pool("other", `spec: {limits: {cpu: 4}}`)
			c.Node(node{Name: "stays", Pool: "other", Zone: "c"}, pod{App: "filler", CPU: "1500m"})
			c.Node(node{Name: "old", Zone: "c"}, pod{Name: "big", CPU: "2", Patch: inZoneC}, pod{Name: "small", Patch: inZoneC})
		}, map[string]string{"small": "stranded: other would exceed its limit"}},
		{"of like pods that compete for room, some are surely left out", func(c *fixture.Cluster) {
			c.Pool("default", withoutC)
			c.Pool("other", `spec: {limits: {cpu: 4}}`)
			c.Node(node{Name: "stays", Pool: "other", Zone: "c"}, pod{App: "filler", CPU: "2500m"})
			c.Node(node{Name: "old-1", Zone: "c", CPU: 2}, pod{Name: "p", Patch: inZoneC})
			c.Node(node{Name: "old-2", Zone: "c", CPU: 2}, pod{Name: "q", Patch: inZoneC})
		}, map[string]string{"q": "stranded: Which of its replicas is left out may vary"}},
		{"spare room that another pod may take first", func(c *fixture.Cluster) {
			c.Pool("default", withoutC)
			c.Pool("other", `spec: {limits: {cpu: 4}}`)
			c.Node(node{Name: "a"}, full)
			c.Node(node{Name: "stays", Pool: "other", Zone: "c"}, pod{App: "filler", CPU: "2500m"})
			c.Node(node{Name: "old-1", Zone: "c"}, pod{Name: "pinned", Patch: inZoneC})
			c.Node(node{Name: "old-2", Zone: "c"}, pod{Name: "free"})
		}, map[string]string{"pinned": "unknown: is sure to take it"}},
		{"a volume in the dropped zone, by its driver's key", func(c *fixture.Cluster) {
			oneLeaves(pool(withoutC), pod{Patch: c.Volume("data-0", "topology.ebs.csi.aws.com/zone", "c")})(c)
		}, map[string]string{"p": "stranded: zone=c, which its volume data-0 needs"}},
		{"another pool offers the volume's zone", func(c *fixture.Cluster) {
			oneLeaves(pool(withoutC), pod{Patch: c.Volume("data-0", fixture.Zone, "c")})(c)
			c.Pool("other")
		}, nil},
		{"hostname anti-affinity keeps a pod off spare room", func(c *fixture.Cluster) {
			c.Pool("default", `spec: {limits: {cpu: 0}}`)
			c.Node(node{Name: "stays"}, pod{Patch: apart("kubernetes.io/hostname")})
			c.Node(node{Name: "old"}, pod{Name: "p", Patch: apart("kubernetes.io/hostname")}, pod{Name: "q", App: "other"})
		}, map[string]string{"p": "stranded: limit of 0 vCPU"}},
		{"a host port keeps a pod off spare room", func(c *fixture.Cluster) {
			port := `spec: {containers: [{name: app, ports: [{containerPort: 80, hostPort: 80}]}]}`
			c.Pool("default", `spec: {limits: {cpu: 0}}`)
			c.Node(node{Name: "stays"}, pod{Patch: port})
			c.Node(node{Name: "old"}, pod{Name: "p", Patch: port})
		}, map[string]string{"p": "stranded: limit of 0 vCPU"}},
		{"zone anti-affinity with a zone too few", func(c *fixture.Cluster) {
			c.Pool("default", withoutC)
			c.Node(node{Name: "a"}, pod{Patch: apart(fixture.Zone)})
			c.Node(node{Name: "b", Zone: "b"}, pod{Patch: apart(fixture.Zone)})
			c.Node(node{Name: "old", Zone: "c"}, pod{Name: "p", Patch: apart(fixture.Zone)})
		}, map[string]string{"p": "stranded: its anti-affinity rules out"}},
		{"a hard spread, when the zone goes altogether", spreadOverThree("", func(*fixture.Cluster) {}), nil},
		{"a hard spread, while an empty tainted pool offers the zone",
			spreadOverThree("", func(c *fixture.Cluster) { c.Pool("other", tainted) }),
			map[string]string{"p": "stranded: cannot put it in c, which its zone spread requires"}},
		{"a hard spread that honours taints",
			spreadOverThree(", nodeTaintsPolicy: Honor", func(c *fixture.Cluster) { c.Pool("other", tainted) }), nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var c fixture.Cluster
			tc.build(&c)
			cluster := c.Snapshot()
			got := map[string]string{}
			for p, verdict := range simulate.Drain(cluster, slices.DeleteFunc(slices.Clone(cluster.Nodes),
				func(n *snapshot.Node) bool { return !strings.HasPrefix(n.Name, "old") }), fixture.Now).Verdicts {
				got[p.Name] = map[bool]string{true: "stranded: ", false: "unknown: "}[verdict.Stranded] + verdict.Reason
			}
			if !maps.EqualFunc(got, tc.want, func(got, want string) bool {
				verdict, reason, _ := strings.Cut(want, ": ")
				return strings.HasPrefix(got, verdict) && strings.Contains(got, reason)
			}) {
				t.Errorf("got %q\nwant %q", got, tc.want)
			}
		})
	}
}

func TestRoomOnANodeLaunchedForOthersIsNotSure(t *testing.T) {
	c := onEC2()
	c.Pool("default", fixture.Class(provider.AWS, "default"),
		fixture.Requirements(`{key: karpenter.k8s.aws/instance-family, operator: In, values: [c6i, c7g], minValues: 2}`))
	c.Node(node{Name: "first", Zone: "eu-west-1a"}, pod{App: "any", CPU: "100m"})
	c.Node(node{Name: "second", Zone: "eu-west-1a"}, pod{Name: "p", CPU: "100m", Patch: `spec: {nodeSelector: {kubernetes.io/arch: arm64}}`})
	cluster := c.Snapshot()
	p := cluster.Nodes[1].Pods[0]
	verdicts := simulate.Drain(cluster, cluster.Nodes, fixture.Now).Verdicts
	if got := verdicts[p]; len(verdicts) != 1 || got.Stranded || !strings.Contains(got.Reason, "minValues") {
		t.Errorf("got %v, want only p, as unknown", verdicts)
	}
	if reach := simulate.Reacher(cluster)(p.Shape); len(reach.Pools) > 0 {
		t.Errorf("%v cannot launch a node for it", reach.Pools)
	}
}

func TestAnAzureDiskInNoZoneNeedsARecentKarpenter(t *testing.T) {
	var c fixture.Cluster
	c.Pool("default", fixture.Class(provider.Azure, "default"))
	c.Node(node{Name: "old", Zone: provider.AzureRegional}, pod{Patch: c.Volume("data", provider.AzureDiskZone, "")})
	for release, want := range map[string]string{"1.13.1": "stranded", "": "unknown", "1.14.0": ""} {
		cluster, got := c.Snapshot(), ""
		cluster.Karpenter.Version, _ = version.Parse(release)
		for _, verdict := range simulate.Drain(cluster, cluster.Nodes, fixture.Now).Verdicts {
			if strings.Contains(verdict.Reason, "only under Karpenter 1.14 or later") {
				got = map[bool]string{true: "stranded", false: "unknown"}[verdict.Stranded]
			} else {
				got = verdict.Reason
			}
		}
		if got != want {
			t.Errorf("under %q: got %q, want %q", release, got, want)
		}
	}
}
