package simulate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// launcher is a pool as a source of new nodes.
type launcher struct {
	pool         *snapshot.Pool
	provider     provider.Provider
	stated       scheduling.Requirements // as its spec has them
	requirements scheduling.Requirements // with the labels that its nodes get

	models []*model // seen in the cluster; smallest first
	zones  []string // in which its node class is seen to launch
	minCPU int64

	limits, used snapshot.Resources
}

// model is an instance type, as learnt from a node of that type.
type model struct {
	name                  string
	labels                map[string]string // those that come with the type
	capacity, allocatable snapshot.Resources
}

func newLaunchers(cluster *snapshot.Snapshot) []*launcher {
	var launchers []*launcher
	specimens := specimens(cluster)
	for _, pool := range cluster.Pools {
		if pool.DeletionTimestamp == nil {
			launchers = append(launchers, newLauncher(cluster, pool, specimens))
		}
	}
	slices.SortStableFunc(launchers, func(a, b *launcher) int {
		return cmp.Compare(ptr.Deref(b.pool.Spec.Weight, 0), ptr.Deref(a.pool.Spec.Weight, 0))
	})
	return launchers
}

// specimens has one of Karpenter's Ready nodes for each instance type, the smallest first.
func specimens(cluster *snapshot.Snapshot) []*snapshot.Node {
	seen := map[string]*snapshot.Node{}
	for _, node := range cluster.Nodes {
		if name := node.InstanceType(); name != "" && node.Pool != "" && node.Ready && seen[name] == nil {
			seen[name] = node
		}
	}
	return slices.SortedFunc(maps.Values(seen), func(a, b *snapshot.Node) int {
		return cmp.Or(
			cmp.Compare(a.Capacity[corev1.ResourceCPU], b.Capacity[corev1.ResourceCPU]),
			cmp.Compare(a.Capacity[corev1.ResourceMemory], b.Capacity[corev1.ResourceMemory]),
			cmp.Compare(a.InstanceType(), b.InstanceType()))
	})
}

func newLauncher(cluster *snapshot.Snapshot, pool *snapshot.Pool, specimens []*snapshot.Node) *launcher {
	class := pool.ClassRef()
	l := &launcher{
		pool:         pool,
		provider:     provider.Of(class),
		stated:       Requirements(pool),
		requirements: Requirements(pool),
		used:         cluster.TotalsOf(pool.Name).Capacity.Clone(),
		zones:        Zones(cluster, pool),
	}
	if !pool.Static() { // Its replacements are not scheduled against limits.
		l.limits = snapshot.ResourcesOf(corev1.ResourceList(pool.Spec.Limits))
	}
	classLabel := karpv1.NodeClassLabelKey(schema.GroupKind{Group: class.Group, Kind: class.Kind})
	l.requirements.Add(scheduling.NewLabelRequirements(pool.Spec.Template.Labels).Values()...)
	l.requirements.Add(scheduling.NewLabelRequirements(map[string]string{
		classLabel:                     class.Name,
		karpv1.NodePoolLabelKey:        pool.Name,
		karpv1.NodeRegisteredLabelKey:  "true",
		karpv1.NodeInitializedLabelKey: "true",
	}).Values()...)

	for _, node := range specimens {
		labels := maps.Clone(node.Labels)
		maps.DeleteFunc(labels, func(key, _ string) bool { return !l.describesType(key) })
		l.models = append(l.models, &model{name: node.InstanceType(), labels: labels, capacity: node.Capacity, allocatable: node.Allocatable})
	}
	l.minCPU, _ = l.cpuRange(l.requirements)
	return l
}

// Requirements returns a pool's requirements, with those on one key intersected.
func Requirements(pool *snapshot.Pool) scheduling.Requirements {
	// Karpenter's constructor panics on a comparison without a value, which an old CRD may have let in.
	sound := slices.DeleteFunc(slices.Clone(pool.Spec.Template.Spec.Requirements),
		func(r karpv1.NodeSelectorRequirementWithMinValues) bool {
			return len(r.Values) == 0 && Compares(r.Operator)
		})
	return scheduling.NewNodeSelectorRequirementsWithMinValues(sound...)
}

// Compares reports whether an operator takes one whole number.
func Compares(operator corev1.NodeSelectorOperator) bool {
	return slices.Contains([]corev1.NodeSelectorOperator{
		corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt, karpv1.NodeSelectorOpGte, karpv1.NodeSelectorOpLte,
	}, operator)
}

// Zones lists where a pool's node class is known to launch: its subnets' zones, or else those of the cluster's nodes.
func Zones(cluster *snapshot.Snapshot, pool *snapshot.Pool) []string {
	zones := sets.New[string]()
	if class := cluster.Class(pool); class != nil {
		for _, subnet := range class.Body.At("status", "subnets").Items() {
			zones.Insert(subnet.At("zone").Text())
		}
	}
	if zones.Len() == 0 {
		zones = sets.KeySet(cluster.Total.Zones)
	}
	return sets.List(zones.Delete(""))
}

// describesType reports whether a label's value follows from the instance type alone.
func (l *launcher) describesType(key string) bool {
	class := l.pool.ClassRef()
	switch key {
	case corev1.LabelTopologyZone, karpv1.CapacityTypeLabelKey, karpv1.NodePoolLabelKey,
		karpv1.NodeClassLabelKey(schema.GroupKind{Group: class.Group, Kind: class.Kind}):
		return false
	default:
		return l.provider.Supplies(key)
	}
}

// cpuRange bounds, in millicores, the instances that requirements allow. The upper bound is 0 if there is none.
func (l *launcher) cpuRange(requirements scheduling.Requirements) (least, most int64) {
	const widest = 4096 // vCPUs; a requirement that allows this many sets no bound
	if r := requirements[l.provider.CPUKey]; r != nil {
		for cpus := int64(1); cpus <= widest; cpus++ {
			if r.Has(strconv.FormatInt(cpus, 10)) {
				least, most = cmp.Or(least, cpus*1000), cpus%widest*1000
			}
		}
	}
	r := requirements[l.provider.SizeKey]
	if r == nil || r.Operator() != corev1.NodeSelectorOpIn {
		return least, most
	}
	var largest int64
	for _, size := range r.Values() {
		cpus, known := provider.MaxCPU(size)
		if !known {
			return least, most
		}
		largest = max(largest, cpus*1000)
	}
	return least, min(cmp.Or(most, largest), largest)
}

func (l *launcher) newHost(m *model, opt option, zone string) *host {
	labels := maps.Clone(m.labels)
	for key, requirement := range opt.requirements {
		if _, set := labels[key]; !set && requirement.Operator() == corev1.NodeSelectorOpIn {
			labels[key] = slices.Min(requirement.Values())
		}
	}
	labels[corev1.LabelTopologyZone] = zone
	return &host{pool: l.pool.Name, labels: labels, taints: l.pool.Spec.Template.Spec.Taints, free: m.allocatable.Clone()}
}
