// Package cost works out what a cluster's nodes cost as they run now, and shares that out among its pods by their requests.
package cost

import (
	"cmp"
	"maps"
	"slices"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Summary is what a cluster costs.
type Summary struct {
	Cluster string `json:"cluster"`
	Sum
	// Prices is left out if Berth knows none.
	Prices catalogue.PriceSource `json:"prices,omitzero"`
	// Gap says what Berth has not seen, and what that leaves unknown.
	Gap string `json:"gap,omitempty"`
}

// Report is a Summary with its parts. Readers share it, so none may change it.
type Report struct {
	Summary
	// ByGroup and ByNode each add up to the cluster. They are in the order of their names.
	ByGroup []*Group
	ByNode  []Node
	// ByNamespace and ByWorkload each add up to the cluster without its idle cost. They are in no order.
	ByNamespace []*Namespace
	ByWorkload  []*Workload

	workloads map[snapshot.WorkloadRef]*Workload
}

// GroupKind says what launches a group's nodes.
type GroupKind string

// The kinds of group.
const (
	Pool      GroupKind = "pool"  // Karpenter's
	NodeGroup GroupKind = "group" // the cloud's, which the cluster-autoscaler may scale
	Other     GroupKind = "other" // the nodes that are in neither. It has no name
)

// GroupKinds lists them.
var GroupKinds = []GroupKind{Pool, NodeGroup, Other}

// GroupRef names a pool, a node group, or the other nodes.
type GroupRef struct {
	// Kind is pool, group or other.
	Kind GroupKind `json:"kind"`
	Name string    `json:"name,omitempty"`
}

// Compare orders by name and kind.
func (r GroupRef) Compare(other GroupRef) int {
	return cmp.Or(cmp.Compare(r.Name, other.Name), cmp.Compare(r.Kind, other.Kind))
}

// Group is what its nodes cost.
type Group struct {
	GroupRef
	Sum
}

// Node is what one costs.
type Node struct {
	Name  string
	Group GroupRef
	Sum
}

// Of takes one pass over the nodes and their pods.
func Of(cluster *snapshot.Snapshot) *Report {
	r := &Report{Summary: Summary{Cluster: cluster.Cluster}}
	if !cluster.Health.Loaded() {
		r.Gap = "The cluster has not loaded, so its cost is unknown."
		return r
	}
	prices, seesPods := catalogue.PricesOf(cluster), cluster.Sees("pods")
	r.Prices = prices.Source
	if !cluster.Sees("nodes") {
		r.Gap = cluster.Health.Lacks("nodes") + ", so the cost is unknown."
		return r
	}
	if !seesPods {
		r.Gap = cluster.Health.Lacks("pods") + ", so the idle cost and that of each namespace are unknown."
	}

	bills := newBiller(cluster)
	r.ByNode = make([]Node, 0, len(cluster.Nodes))
	for _, node := range cluster.Nodes {
		sum, shared := ofNode(prices, node, seesPods)
		r.ByNode = append(r.ByNode, Node{Name: node.Name, Group: groupOf(cluster, node), Sum: sum})
		if seesPods {
			bills.bill(node.Pods, shared, sum.Cost != nil)
		}
	}
	r.Sum, r.ByGroup = total(lists.Map(r.ByNode, func(n Node) Sum { return n.Sum })), groupsOf(cluster, r.ByNode)
	r.ByWorkload, r.ByNamespace, r.workloads = bills.workloads, namespacesOf(bills.workloads), bills.byRef
	return r
}

func groupOf(cluster *snapshot.Snapshot, node *snapshot.Node) GroupRef {
	if node.Pool != "" {
		return GroupRef{Pool, node.Pool}
	}
	if name := cluster.GroupOf(node); name != "" {
		return GroupRef{NodeGroup, name}
	}
	return GroupRef{Kind: Other}
}

// groupsOf has the pools without nodes too, which cost nothing.
func groupsOf(cluster *snapshot.Snapshot, nodes []Node) []*Group {
	sums := map[GroupRef][]Sum{}
	for _, pool := range cluster.Pools {
		sums[GroupRef{Pool, pool.Name}] = nil
	}
	for _, node := range nodes {
		sums[node.Group] = append(sums[node.Group], node.Sum)
	}
	return lists.Map(slices.SortedFunc(maps.Keys(sums), GroupRef.Compare), func(ref GroupRef) *Group { return &Group{ref, total(sums[ref])} })
}

// Pool is unknown for one that the report lacks.
func (r *Report) Pool(name string) Sum {
	i, found := slices.BinarySearchFunc(r.ByGroup, GroupRef{Pool, name}, (*Group).Compare)
	if !found {
		return Sum{}
	}
	return r.ByGroup[i].Sum
}

// Workload is zero for one that has no pod on a node.
func (r *Report) Workload(ref snapshot.WorkloadRef) Share {
	if w := r.workloads[ref]; w != nil {
		return w.Share
	}
	return Share{}
}
