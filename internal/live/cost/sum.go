package cost

import (
	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Sum is what some nodes cost.
type Sum struct {
	Nodes int `json:"nodes"`
	// Unpriced counts the nodes that the amounts leave out.
	Unpriced int `json:"unpricedNodes"`
	// Cost is left out if there are nodes and none has a price.
	Cost *Amount `json:"cost,omitempty"`
	// Idle is the part of the cost that no pod requests. It is also left out if Berth does not see the pods.
	Idle *Amount `json:"idle,omitempty"`
}

// Counted is false if Berth has not seen the nodes, so that even their number is unknown.
func (s Sum) Counted() bool { return s.Nodes > 0 || s.Cost != nil }

// Requested is the part of the cost that pods pay for.
func (s Sum) Requested() *Amount {
	if s.Idle == nil {
		return nil
	}
	return amountOf(max(0, s.Cost.Hourly-s.Idle.Hourly))
}

// PriceOf is nil for a node that has none.
func PriceOf(prices catalogue.Prices, node *snapshot.Node) *Amount {
	hourly, known := prices.Node(node)
	if !known {
		return nil
	}
	return amountOf(hourly)
}

// OfNode needs no Report.
func OfNode(cluster *snapshot.Snapshot, prices catalogue.Prices, node *snapshot.Node) Sum {
	sum, _ := ofNode(prices, node, cluster.Sees("pods"))
	return sum
}

func unsplit(prices catalogue.Prices, node *snapshot.Node) Sum {
	sum := Sum{Nodes: 1, Cost: PriceOf(prices, node)}
	if sum.Cost == nil {
		sum.Unpriced = 1
	}
	return sum
}

func ofNode(prices catalogue.Prices, node *snapshot.Node, seesPods bool) (Sum, split) {
	sum := unsplit(prices, node)
	if sum.Cost == nil {
		return sum, split{}
	}
	shared := splitOf(sum.Cost.Hourly, node)
	if seesPods {
		sum.Idle = amountOf(shared.idle)
	}
	return sum, shared
}

// OfNodes is what some nodes cost, without their idle part.
func OfNodes(prices catalogue.Prices, nodes []*snapshot.Node) Sum {
	return total(lists.Map(nodes, func(node *snapshot.Node) Sum { return unsplit(prices, node) }))
}

// total adds sums up. That of no nodes is known: it is nothing.
func total(sums []Sum) (all Sum) {
	hourly, idle, idleKnown := 0.0, 0.0, true
	for _, s := range sums {
		all.Nodes += s.Nodes
		all.Unpriced += s.Unpriced
		if s.Cost == nil {
			continue
		}
		hourly += s.Cost.Hourly
		if s.Idle == nil {
			idleKnown = false
		} else {
			idle += s.Idle.Hourly
		}
	}
	if all.Nodes > 0 && all.Unpriced == all.Nodes {
		return all
	}
	all.Cost = amountOf(hourly)
	if idleKnown {
		all.Idle = amountOf(idle)
	}
	return all
}
