package poolform

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// The sections of the form, in order.
const (
	common     = "Common settings"
	instances  = "Instance types"
	limits     = "More limits"
	marks      = "Labels and taints"
	lifetime   = "Node lifetime"
	disruption = "Disruption"
	nodeClass  = "Disk and image"
)

// field is a setting with one input.
type field struct {
	section string
	setting pool.Setting
	name    string // of the field in Values
	value   *string

	label, unit, help string
}

func (v *Values) fields() []field {
	return []field{
		{
			common, pool.Spot, "spot", &v.Spot,
			"Spot capacity", "", "Cheaper, but the cloud can take a node back at short notice.",
		},
		{
			common, pool.Weight, "weight", &v.Weight,
			"Weight", "1 to 100", "Karpenter tries the pool with the highest weight first.",
		},
		{
			common, pool.LimitSetting(corev1.ResourceCPU), "cpu", &v.CPU,
			"CPU limit", "vCPU", "Total of all nodes. Empty means no limit; lowering it removes no node.",
		},
		{
			common, pool.LimitSetting(corev1.ResourceMemory), "memory", &v.Memory,
			"Memory limit", "with a unit, such as 256Gi", "Total of the nodes' memory, not of the pods' requests.",
		},
		{
			limits, pool.LimitSetting(snapshot.GPU), "gpu", &v.GPU,
			"GPU limit", "GPUs", "Counts nvidia.com/gpu.",
		},
		{
			limits, pool.LimitSetting(snapshot.Nodes), "nodes", &v.Nodes,
			"Node limit", "nodes", "Needs Karpenter 1.11 or later, except on a static pool.",
		},
		{
			common, pool.ConsolidationPolicy, "consolidationPolicy", &v.ConsolidationPolicy,
			"Consolidation policy", "", "Which nodes Karpenter may remove to save money.",
		},
		{
			common, pool.ConsolidateAfter, "consolidateAfter", &v.ConsolidateAfter,
			"Consolidate after", "1m, 10m, 1h or Never", "Time since a pod was last added or removed, at most 24h.",
		},
		{
			lifetime, pool.ExpireAfter, "expireAfter", &v.ExpireAfter,
			"Expire after", "such as 720h, or Never", "The maximum age of a node. Changing it replaces every node.",
		},
		{
			lifetime, pool.TerminationGracePeriod, "terminationGracePeriod", &v.TerminationGracePeriod,
			"Termination grace period", "such as 1h", "How long a drain waits before it deletes pods. Changing it replaces every node.",
		},
		{
			nodeClass, pool.DiskSize, "diskSize", &v.DiskSize,
			"Disk size", "such as 100Gi", "The volume that holds images and pods' files.",
		},
		{
			nodeClass, pool.DiskIOPS, "diskIOPS", &v.DiskIOPS,
			"Disk IOPS", "3000 to 80000 on gp3, at most 500 per GiB", "Empty for the volume type's baseline.",
		},
		{
			nodeClass, pool.DiskThroughput, "diskThroughput", &v.DiskThroughput,
			"Disk throughput", "MiB/s, 125 to 2000", "Empty for the volume type's baseline.",
		},
		{
			nodeClass, pool.AMIFamily, "amiFamily", &v.AMIFamily,
			"Image family", "such as AL2023", "Needed when the image is not chosen by an alias.",
		},
	}
}

var weekdays = []string{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"}

// picker is a requirement that is common enough to get checkboxes.
type picker struct {
	key, label, help string
	suggested        []string
	closed           bool // there are no other values
}

func (f Form) pickers() []picker {
	cloud := provider.Of(f.Live.Pool.ClassRef())
	types := catalogue.Of(f.Cluster, f.Live.Pool)
	families, sizes := types.Values(cloud.FamilyKey), types.Values(cloud.SizeKey)
	if types.Origin.Source == catalogue.Nodes {
		families, sizes = cloud.Families, cloud.Sizes
	}
	return slices.DeleteFunc([]picker{
		{
			key: corev1.LabelTopologyZone, label: "Zones", suggested: types.Zones(),
			help: "Nodes in a zone that you untick are replaced. With none ticked, every zone is allowed.",
		},
		{key: corev1.LabelArchStable, label: "Architectures", suggested: pool.Architectures, closed: true},
		{key: cloud.CategoryKey, label: "Instance categories", suggested: types.Values(cloud.CategoryKey)},
		{key: cloud.FamilyKey, label: "Instance families", suggested: families},
		{key: cloud.SizeKey, label: "Instance sizes", suggested: sizes},
	}, func(p picker) bool { return p.key == "" })
}

// choices are the suggestions, the values that nodes have, and those that the pool or the form has.
func (f Form) choices(p picker, ticked []string, nodes []*snapshot.Node) []string {
	values := sets.New(p.suggested...).Insert(ticked...)
	for _, node := range nodes {
		if value, ok := node.Labels[p.key]; ok {
			values.Insert(value)
		}
	}
	if r := simulate.Requirements(f.Live.Pool).Get(p.key); r.Operator() == corev1.NodeSelectorOpIn {
		values.Insert(r.Values()...)
	}
	return slices.SortedStableFunc(slices.Values(sets.List(values)), func(a, b string) int { return cmp.Compare(sizeRank(a), sizeRank(b)) })
}

// sizeRank puts sizes in order, and after them all else, in the alphabet's.
func sizeRank(value string) int64 {
	small := []string{"nano", "micro", "small", "medium"}
	if i := slices.Index(small, value); i >= 0 {
		return int64(i - len(small))
	}
	if cpus, isSize := provider.MaxCPU(value); isSize {
		return cpus
	}
	return math.MaxInt64
}

// varieties has one node of each pool, zone and instance type, and all of no known type: the labels that can be picked follow from those.
func (f Form) varieties() []*snapshot.Node {
	return lists.DistinctBy(f.Cluster.Nodes, func(n *snapshot.Node) [3]string { return [3]string{n.Pool, n.Zone(), cmp.Or(n.InstanceType(), n.Name)} })
}
