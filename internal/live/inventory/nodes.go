package inventory

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Node is a row of the list of nodes.
type Node struct {
	Name         string    `json:"name"`
	Pool         string    `json:"pool,omitempty"`
	Zone         string    `json:"zone,omitempty"`
	InstanceType string    `json:"instanceType,omitempty"`
	CapacityType string    `json:"capacityType,omitempty"`
	State        NodeState `json:"state"`
	Pods         int       `json:"pods"`
	// CPU and Memory are the shares of what is allocatable that pods request.
	CPU     float64   `json:"cpu"`
	Memory  float64   `json:"memory"`
	Created time.Time `json:"created"`
	// Cost is the list price, less the cluster's discount. It is left out for a node that has none.
	Cost *cost.Amount `json:"cost,omitempty"`
}

// NodeState sums a node up.
type NodeState string

// The states of a node.
const (
	NodeReady     NodeState = "ready"
	NodeLaunching NodeState = "launching"
	NodeUnready   NodeState = "not-ready"
	NodeCordoned  NodeState = "cordoned"
	NodeDrifted   NodeState = "drifted"
	NodeDraining  NodeState = "draining"
)

// NodeStates lists them.
var NodeStates = []NodeState{NodeReady, NodeLaunching, NodeUnready, NodeCordoned, NodeDrifted, NodeDraining}

// CapacityTypes are those that a node can have.
var CapacityTypes = []string{"spot", "on-demand", "reserved"}

func nodeState(node *snapshot.Node) NodeState {
	switch {
	case node.Leaving():
		return NodeDraining
	case node.Launching:
		return NodeLaunching
	case !node.Ready:
		return NodeUnready
	case node.Cordoned:
		return NodeCordoned
	case node.Drifted():
		return NodeDrifted
	default:
		return NodeReady
	}
}

// NodeRow sums a node up.
func NodeRow(prices catalogue.Prices, node *snapshot.Node) Node {
	return Node{
		Name: node.Name, Pool: node.Pool, Zone: node.Zone(), InstanceType: node.InstanceType(), CapacityType: node.CapacityType(),
		State: nodeState(node), Pods: len(node.Pods), Created: node.Created,
		CPU: node.CPUShare, Memory: node.MemoryShare, Cost: cost.PriceOf(prices, node),
	}
}

func nodeColumns(prices catalogue.Prices) columns[*snapshot.Node] {
	return columns[*snapshot.Node]{
		"name":   func(a, b *snapshot.Node) int { return strings.Compare(a.Name, b.Name) },
		"pool":   func(a, b *snapshot.Node) int { return strings.Compare(a.Pool, b.Pool) },
		"zone":   func(a, b *snapshot.Node) int { return strings.Compare(a.Zone(), b.Zone()) },
		"pods":   func(a, b *snapshot.Node) int { return cmp.Compare(len(a.Pods), len(b.Pods)) },
		"age":    func(a, b *snapshot.Node) int { return b.Created.Compare(a.Created) },
		"cpu":    func(a, b *snapshot.Node) int { return cmp.Compare(a.CPUShare, b.CPUShare) },
		"memory": func(a, b *snapshot.Node) int { return cmp.Compare(a.MemoryShare, b.MemoryShare) },
		"cost":   func(a, b *snapshot.Node) int { return cost.PriceOf(prices, a).Compare(cost.PriceOf(prices, b)) },
	}
}

// nodeStates finds a drifted node whatever else is true of it, as the totals count it.
var nodeStates = statesOf(NodeStates, nodeState).with(string(NodeDrifted), (*snapshot.Node).Drifted)

// covers reports whether a node is where the query looks.
func (q Query) covers(node *snapshot.Node) bool {
	return is(q.Node, node.Name) && is(q.Pool, node.Pool) && is(q.Zone, node.Zone())
}

func (q Query) nodes(cluster *snapshot.Snapshot) (iter.Seq[*snapshot.Node], error) {
	inState, err := nodeStates.test(q.State)
	if !slices.Contains(append([]string{"", None}, CapacityTypes...), q.Capacity) {
		err = fault.At("capacity", fault.New(fault.Invalid, "There is no capacity type %q. Use %s.", q.Capacity, words.Or(CapacityTypes)))
	}
	text := patternOf(q.Text)
	return func(yield func(*snapshot.Node) bool) {
		for _, node := range cluster.Nodes {
			if q.covers(node) && is(q.Capacity, node.CapacityType()) && text.matches("", node.Name) && inState(node) && !yield(node) {
				return
			}
		}
	}, cmp.Or(err, q.only("node", "pool", "zone", "capacity"))
}

// Nodes lists them.
func Nodes(cluster *snapshot.Snapshot, q Query) (List[Node], error) {
	prices := catalogue.PricesOf(cluster)
	order, orderErr := nodeColumns(prices).order(q.Sort)
	nodes, stateErr := q.nodes(cluster)
	if err := cmp.Or(orderErr, stateErr); err != nil {
		return List[Node]{}, err
	}
	return pageOf(nodes, q.Page, order, func(node *snapshot.Node) Node { return NodeRow(prices, node) }, new([]*snapshot.Node)), nil
}
