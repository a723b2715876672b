package cost

import (
	"github.com/berth-dev/berth/internal/catalogue"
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

func ofNode(prices catalogue.Prices, node *snapshot.Node, seesPods bool) (Sum, split) {
	sum := Sum{Nodes: 1, Cost: PriceOf(prices, node)}
	if sum.Cost == nil {
		sum.Unpriced = 1
		return sum, split{}
	}
	shared := splitOf(sum.Cost.Hourly, node)
	if seesPods {
		sum.Idle = amountOf(shared.idle)
	}
	return sum, shared
}

// adder adds sums up.
type adder struct {
	nodes, unpriced int
	hourly, idle    float64
	idleUnknown     bool
}

func (a *adder) add(s Sum) {
	a.nodes += s.Nodes
	a.unpriced += s.Unpriced
	if s.Cost == nil {
		return
	}
	a.hourly += s.Cost.Hourly
	if s.Idle == nil {
		a.idleUnknown = true
	} else {
		a.idle += s.Idle.Hourly
	}
}

func (a *adder) sum() Sum {
	s := Sum{Nodes: a.nodes, Unpriced: a.unpriced}
	if a.nodes > 0 && a.unpriced == a.nodes {
		return s
	}
	s.Cost = amountOf(a.hourly)
	if !a.idleUnknown {
		s.Idle = amountOf(a.idle)
	}
	return s
}
