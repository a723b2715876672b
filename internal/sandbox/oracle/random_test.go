package oracle_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/sandbox/oracle"
	"github.com/berth-dev/berth/internal/snapshot"
)

// subnetZones are those of every class's subnets.
var subnetZones = []string{"eu-west-1a", "eu-west-1b", "eu-west-1c"}

var (
	zone, host, arch = corev1.LabelTopologyZone, corev1.LabelHostname, corev1.LabelArchStable
	capacityType     = karpv1.CapacityTypeLabelKey
	family, size     = awsv1.LabelInstanceFamily, awsv1.LabelInstanceSize
	team             = "example.com/team"
)

// values has what the cases choose from, for pools and pods alike.
var values = map[string][]string{
	zone: subnetZones, awsv1.LabelTopologyZoneID: {"euw1-az1", "euw1-az2", "euw1-az3"},
	arch: {"amd64", "arm64"}, capacityType: {"spot", "on-demand"}, team: {"red", "blue"},
	family: {"c6i", "m6i", "r6i", "c7g", "m7g", "r6g", "m5"}, size: {"large", "xlarge", "2xlarge", "4xlarge"},
	awsv1.LabelInstanceCategory: {"c", "m", "r"},
}

// dice makes random clusters and edits.
type dice struct {
	*rand.Rand
	// grace is set if the pools have a termination grace period. Only then are pods protected, since they would block their nodes otherwise.
	grace bool
}

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

func (d dice) some(key string, least int) []string {
	all := slices.Clone(values[key])
	d.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all[:least+d.IntN(len(all)-least+1)]
}

func require(pool *karpv1.NodePool, key string, operator corev1.NodeSelectorOperator, values ...string) *karpv1.NodeSelectorRequirementWithMinValues {
	spec := &pool.Spec.Template.Spec
	spec.Requirements = slices.DeleteFunc(spec.Requirements, func(r karpv1.NodeSelectorRequirementWithMinValues) bool { return r.Key == key })
	spec.Requirements = append(spec.Requirements, karpv1.NodeSelectorRequirementWithMinValues{Key: key, Operator: operator, Values: values})
	return &spec.Requirements[len(spec.Requirements)-1]
}

func (d dice) world() *oracle.World {
	w := oracle.NewWorld()
	w.AddClass("default", pick(d, 50, 100), "")
	w.AddClass("other", 100, pick(d, "", "maxPods: 8"))
	w.AttachLimit = pick[int32](d, 0, 0, 1, 2)
	for i := range pick(d, 1, 1, 2, 2, 3) {
		pool := d.pool(fmt.Sprint("pool-", i), i > 0)
		w.Pools[pool.Name] = pool
	}
	for i := range d.IntN(3) {
		set := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: fmt.Sprint("agent-", i)}}
		set.Spec.Template = oracle.NewTemplate("system", set.Name, pick[int64](d, 50, 200, 500), pick[int64](d, 64, 512))
		if d.chance(70) {
			set.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		}
		if key := pick(d, arch, team, "", ""); key != "" {
			set.Spec.Template.Spec.NodeSelector = map[string]string{key: pick(d, values[key]...)}
		}
		w.DaemonSets[set.Name] = set
	}
	for i := range 2 + d.IntN(6) {
		d.workload(w, i)
	}
	return w
}

func (d dice) pool(name string, further bool) *karpv1.NodePool {
	pool := oracle.NewPool(name, pick(d, "default", "default", "other"))
	template := &pool.Spec.Template
	if d.chance(96) {
		require(pool, family, corev1.NodeSelectorOpIn, d.some(family, 3)[:2+d.IntN(2)]...)
	} else {
		require(pool, awsv1.LabelInstanceCategory, corev1.NodeSelectorOpIn, pick(d, "c", "r"))
		require(pool, awsv1.LabelInstanceGeneration, corev1.NodeSelectorOpGt, "5")
	}
	if d.chance(70) {
		require(pool, size, corev1.NodeSelectorOpIn, d.some(size, 1)...)
	} else {
		require(pool, awsv1.LabelInstanceCPU, corev1.NodeSelectorOpLt, pick(d, "9", "17", "33"))
	}
	for _, key := range []string{zone, capacityType} {
		if d.chance(50) {
			require(pool, key, corev1.NodeSelectorOpIn, d.some(key, 1)...)
		}
	}
	if d.chance(40) {
		template.Labels = map[string]string{team: pick(d, values[team]...)}
	}
	if further && d.chance(40) {
		template.Spec.Taints = []corev1.Taint{{Key: "dedicated", Effect: pick(d, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule)}}
	}
	if d.chance(50) {
		pool.Spec.Weight = new(pick[int32](d, 10, 50))
	}
	if d.chance(25) {
		pool.Spec.Limits = karpv1.Limits{corev1.ResourceCPU: resource.MustParse(pick(d, "64", "200", "1000"))}
	}
	if d.grace {
		template.Spec.TerminationGracePeriod = &metav1.Duration{Duration: time.Hour}
	}
	return pool
}

func (d dice) expression() corev1.NodeSelectorRequirement {
	key := pick(d, zone, zone, arch, capacityType, team, family, awsv1.LabelInstanceCategory, awsv1.LabelTopologyZoneID)
	if d.chance(25) {
		return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpNotIn, Values: d.some(key, 1)[:1]}
	}
	return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: d.some(key, 1)}
}

func (d dice) nodeTerm() corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{d.expression()}}
}

func (d dice) workload(w *oracle.World, n int) {
	app := fmt.Sprint("app-", n)
	template := oracle.NewTemplate("shop", app, pick[int64](d, 100, 250, 500, 1000, 1500, 3000, 6000), pick[int64](d, 256, 1024, 2048, 6144, 20480))
	spec := &template.Spec
	spec.Affinity = d.affinity(app, fmt.Sprint("app-", d.IntN(n+1)))
	if d.chance(12) {
		spec.Containers[0].Resources.Requests[corev1.ResourceEphemeralStorage] = resource.MustParse(pick(d, "10Gi", "30Gi"))
	}
	// Karpenter takes a contradiction on a label of the user's own for "does not exist", and puts the pod where it cannot run.
	switch mentions := strings.Count(spec.Affinity.NodeAffinity.String(), team); {
	case mentions > 1:
		spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution = nil
	case mentions == 0 && d.chance(28):
		key := pick(d, zone, arch, capacityType, team)
		spec.NodeSelector = map[string]string{key: pick(d, values[key]...)}
	}
	if d.chance(35) {
		spec.Tolerations = []corev1.Toleration{{Key: "dedicated", Operator: corev1.TolerationOpExists}}
	}
	if d.chance(5) {
		spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 80, Protocol: corev1.ProtocolTCP}}
	}
	if d.chance(30) {
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			TopologyKey: pick(d, zone, zone, zone, host, capacityType, team), MaxSkew: pick[int32](d, 1, 1, 2), LabelSelector: oracle.Peers(app),
			WhenUnsatisfiable: pick(d, corev1.DoNotSchedule, corev1.DoNotSchedule, corev1.ScheduleAnyway),
			NodeTaintsPolicy:  pick(d, nil, nil, new(corev1.NodeInclusionPolicyHonor)),
		}}
	}
	// kube-scheduler places a pod that was evicted. It reads spreads otherwise than Karpenter does, and is not here to be asked.
	protectable := d.grace && spec.TopologySpreadConstraints == nil
	switch {
	case protectable && d.chance(14):
		template.Annotations = map[string]string{karpv1.DoNotDisruptAnnotationKey: "true"}
	case protectable && d.chance(14):
		w.PDBs[app] = &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: app},
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: oracle.Peers(app), MaxUnavailable: new(intstr.FromInt32(0))},
		}
	}
	stateful := d.chance(20)
	for i := range 1 + d.IntN(6) {
		pod := oracle.NewPod(fmt.Sprint(app, "-", i), "ReplicaSet", app, template)
		if stateful {
			claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: pod.Name}}
			claim.Spec.StorageClassName, w.VolumeClaims[pod.Name] = new(oracle.StorageClass), claim
			pod.Spec.Volumes = []corev1.Volume{
				{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: pod.Name}}},
			}
		}
		w.Pods[pod.Name] = pod
	}
}

func (d dice) affinity(app, other string) *corev1.Affinity {
	nodes, near, apart := &corev1.NodeAffinity{}, &corev1.PodAffinity{}, &corev1.PodAntiAffinity{}
	if d.chance(20) {
		nodes.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{d.nodeTerm(), d.nodeTerm()}[:1+d.IntN(2)],
		}
	}
	if d.chance(15) {
		nodes.PreferredDuringSchedulingIgnoredDuringExecution = []corev1.PreferredSchedulingTerm{
			{Weight: 1, Preference: d.nodeTerm()}, {Weight: 2, Preference: d.nodeTerm()},
		}
	}
	term := corev1.PodAffinityTerm{TopologyKey: pick(d, host, host, zone), LabelSelector: oracle.Peers(pick(d, app, app, other))}
	switch roll := d.IntN(100); {
	case roll < 20:
		apart.RequiredDuringSchedulingIgnoredDuringExecution = []corev1.PodAffinityTerm{term}
	case roll < 30:
		apart.PreferredDuringSchedulingIgnoredDuringExecution = []corev1.WeightedPodAffinityTerm{{Weight: 1, PodAffinityTerm: term}}
	case roll < 36:
		term.TopologyKey, term.LabelSelector = pick(d, zone, zone, host), oracle.Peers(other)
		near.RequiredDuringSchedulingIgnoredDuringExecution = []corev1.PodAffinityTerm{term}
	case roll < 40:
		near.PreferredDuringSchedulingIgnoredDuringExecution = []corev1.WeightedPodAffinityTerm{{Weight: 1, PodAffinityTerm: term}}
	}
	return &corev1.Affinity{NodeAffinity: nodes, PodAffinity: near, PodAntiAffinity: apart}
}

// edit changes the pool of some node, or its class, and says how.
func (d dice) edit(w *oracle.World, cluster *snapshot.Snapshot) string {
	pool := w.Pools[pick(d, cluster.Nodes...).Pool].DeepCopy()
	template := &pool.Spec.Template
	w.Pools[pool.Name] = pool
	reroll := func() { template.Annotations = map[string]string{"revision": "2"} }
	what := pick(d, zone, zone, arch, capacityType, family, size, awsv1.LabelTopologyZoneID,
		"label", "taint", "limit", "minValues", "disk", "kubelet", "roll", "roll")
	switch what {
	case "label":
		template.Labels = pick(d, nil, map[string]string{team: "red"}, map[string]string{team: "blue"})
	case "taint":
		template.Spec.Taints = []corev1.Taint{{Key: "dedicated", Effect: pick(d, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule)}}
	case "limit":
		used := cluster.TotalsOf(pool.Name).Capacity
		name := pick(d, corev1.ResourceCPU, corev1.ResourceCPU, corev1.ResourceMemory, snapshot.Nodes)
		limit := used[name] * pick[int64](d, 50, 100, 150, 300) / 100
		pool.Spec.Limits = karpv1.Limits{name: *resource.NewQuantity(limit, resource.DecimalSI)}
		if name == corev1.ResourceCPU {
			pool.Spec.Limits[name] = *resource.NewQuantity(limit/1000, resource.DecimalSI)
		}
		reroll()
	case "minValues":
		require(pool, family, corev1.NodeSelectorOpIn, d.some(family, 3)[:3]...).MinValues = new(pick(d, 2, 3))
	case "disk":
		w.AddClass(template.Spec.NodeClassRef.Name, pick(d, 20, 30, 40, 200), "")
	case "kubelet":
		w.AddClass(template.Spec.NodeClassRef.Name, 100, pick(d, "maxPods: 3", "systemReserved: {cpu: '1', memory: 3Gi}"))
	case "roll":
		reroll()
	default:
		allowed := d.some(what, 1)
		require(pool, what, corev1.NodeSelectorOpIn, allowed[:min(len(allowed), len(values[what])-1, 3)]...)
	}
	return pool.Name + ": " + what
}
