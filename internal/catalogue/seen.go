package catalogue

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// seen is what a cluster's nodes tell of one provider. It stays the same while like nodes come and go.
type seen struct {
	Region string
	// Zones has the id of each zone, or "".
	Zones map[string]string
	Types map[string]*specimen
	// Pods has, for each pool, the fewest pods that a node of it takes.
	Pods map[string]int64
	// AKSCluster is a label that Azure gives every node.
	AKSCluster string

	digest string
}

// specimen is an instance type as Karpenter's Ready nodes of it are.
type specimen struct {
	Labels map[string]string
	// Capacity and Allocatable have the least of any of the nodes.
	Capacity, Allocatable snapshot.Resources
	// Memory has the least capacity under each image.
	Memory map[string]int64
	// Zones and Classes are where the nodes are, and what they were launched from.
	Zones, Classes []string
	Spot           bool
}

const aksClusterKey = "kubernetes.azure.com/cluster"

type seenKey struct {
	machines       *snapshot.Edition
	group, foreign string
}

var sightings = newMemo[seenKey, *seen](32)

func seenIn(cluster *snapshot.Snapshot, cloud provider.Provider) *seen {
	foreign := lists.Pick(cluster.Pools, func(pool *snapshot.Pool) (string, bool) { return pool.Name, pool.ClassRef().Group != cloud.Group })
	key := seenKey{machines: cluster.Machines, group: cloud.Group, foreign: strings.Join(foreign, " ")}
	return sightings.get(key, func() *seen { return look(cluster.Nodes, cloud, sets.New(foreign...)) })
}

// look goes through the nodes. foreign are the pools of other providers.
func look(nodes []*snapshot.Node, cloud provider.Provider, foreign sets.Set[string]) *seen {
	s := &seen{Zones: map[string]string{}, Types: map[string]*specimen{}, Pods: map[string]int64{}}
	classKey := karpv1.NodeClassLabelKey(schema.GroupKind{Group: cloud.Group, Kind: cloud.Kind})
	for _, node := range nodes {
		if s.Region == "" {
			s.Region, s.AKSCluster = node.Labels[corev1.LabelTopologyRegion], node.Labels[aksClusterKey]
		}
		if zone := node.Zone(); zone != "" && s.Zones[zone] == "" {
			s.Zones[zone] = node.Labels[provider.AWSZoneID]
		}
		name := node.InstanceType()
		if name == "" || node.Pool == "" || !node.Ready || foreign.Has(node.Pool) {
			continue
		}
		if s.Types[name] == nil {
			s.Types[name] = &specimen{Labels: typeLabels(node, cloud, classKey), Capacity: capacityOf(node), Allocatable: node.Allocatable, Memory: map[string]int64{}}
		}
		s.Types[name].add(node, node.Labels[classKey])
		s.Pods[node.Pool] = least(s.Pods[node.Pool], node.Allocatable[corev1.ResourcePods])
	}
	digest := sha256.Sum256([]byte(keyOf(s)))
	s.digest = string(digest[:])
	return s
}

func (t *specimen) add(node *snapshot.Node, class string) {
	if !node.Allocatable.Holds(t.Allocatable) || len(node.Allocatable) > len(t.Allocatable) { // Rare, so the copies are cheap.
		t.Capacity, t.Allocatable = lesser(t.Capacity, capacityOf(node)), lesser(t.Allocatable, node.Allocatable)
	}
	if memory := node.Capacity[corev1.ResourceMemory]; node.Claim != nil && memory > 0 {
		t.Memory[node.Claim.ImageID] = least(t.Memory[node.Claim.ImageID], memory)
	}
	t.Zones, t.Spot = inserted(t.Zones, node.Zone()), t.Spot || node.Spot()
	if class != "" {
		t.Classes = inserted(t.Classes, class)
	}
}

// capacityOf makes up for kwok's nodes, whose capacity is what their first pods asked for.
func capacityOf(node *snapshot.Node) snapshot.Resources {
	capacity := node.Capacity.Clone()
	for name, amount := range node.Allocatable {
		capacity[name] = max(capacity[name], amount)
	}
	return capacity
}

// lesser keeps a resource that only one has: a device plugin may not have started yet.
func lesser(a, b snapshot.Resources) snapshot.Resources {
	both := a.Clone()
	for name, amount := range b {
		both[name] = least(both[name], amount)
	}
	return both
}

// least takes zero for unknown.
func least(a, b int64) int64 { return min(cmp.Or(a, b), cmp.Or(b, a)) }

func inserted(sorted []string, item string) []string {
	if i, found := slices.BinarySearch(sorted, item); !found {
		return slices.Insert(sorted, i, item)
	}
	return sorted
}

// notOfType are the names of the labels that go with a market, a class or a single node, in whichever domain.
var notOfType = sets.New(
	"zone", "zone-id", "capacity-type", "nodepool", "capacity-reservation-id", "capacity-reservation-interruptible", "capacity-reservation-type",
	"placement-group-id", "placement-group-partition", "placement-scope", "sku-storage-ultra-ssd")

// typeLabels are those of a node's labels that follow from its instance type.
func typeLabels(node *snapshot.Node, cloud provider.Provider, classKey string) map[string]string {
	labels := map[string]string{}
	for key, value := range node.Labels {
		if ofType(key) && cloud.Supplies(key) && key != classKey {
			labels[key] = value
		}
	}
	return labels
}

func ofType(key string) bool {
	domain, name, _ := strings.Cut(key, "/")
	return !notOfType.Has(name) && domain != "kubernetes.azure.com" // AKS has dozens there, which are the class's or the node's.
}

// withSeenLabels fills in what the source cannot tell.
func (m *machine) withSeenLabels(labels Labels) Labels {
	if m.seen == nil {
		return labels
	}
	for key, value := range m.seen.Labels {
		if _, known := labels[key]; !known {
			labels[key] = []string{value}
		}
	}
	return labels
}

func (t *specimen) size() size {
	return size{capacity: maps.Clone(t.Capacity), allocatable: maps.Clone(t.Allocatable)}
}
