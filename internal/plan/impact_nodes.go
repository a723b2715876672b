package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/words"
)

// NodeRoll is what Karpenter will do to nodes.
type NodeRoll struct {
	// NodesReplaced are drifted after the change and were not before.
	NodesReplaced []string `json:"nodesReplaced,omitempty"`
	// NodesMaybeReplaced are those of which only the cloud can tell.
	NodesMaybeReplaced []string `json:"nodesMaybeReplaced,omitempty"`
	// NodesAlreadyDrifted are drifted with or without the change.
	NodesAlreadyDrifted []string `json:"nodesAlreadyDrifted,omitempty"`
	// Of those, NodesReleased could not go before the change and now can, and NodesHeld the reverse.
	NodesReleased []string `json:"nodesReleased,omitempty"`
	NodesHeld     []string `json:"nodesHeld,omitempty"`
	// NodesSpared were drifted and no longer are.
	NodesSpared []string `json:"nodesSpared,omitempty"`

	Pools     []PoolImpact     `json:"pools,omitempty"`
	Nodes     []NodeImpact     `json:"nodes,omitempty"`
	Workloads []WorkloadImpact `json:"workloads,omitempty"`
}

func (r NodeRoll) measures() []measure {
	return []measure{
		{name: "nodes replaced", size: len(r.NodesReplaced)},
		{name: "nodes that will or may be replaced", size: len(r.NodesReplaced) + len(r.NodesMaybeReplaced), widens: true},
		{name: "waiting nodes let go", size: len(r.NodesReleased)},
	}
}

func (r NodeRoll) disrupts(pools []string) bool {
	return slices.ContainsFunc(r.Pools, func(pool PoolImpact) bool {
		return (len(pools) == 0 || slices.Contains(pools, pool.Name)) && (pool.Replaced > 0 || len(r.NodesReleased) > 0)
	})
}

func (r NodeRoll) replaces() bool { return len(r.NodesReplaced)+len(r.NodesMaybeReplaced) > 0 }

func (r NodeRoll) deletions() clauses {
	return lists.Pick(r.Pools, func(p PoolImpact) (string, bool) { return "deletes the pool " + p.Name, p.Deleted })
}

func (r NodeRoll) clauses() (c clauses) {
	total, pace := r.pace()
	sure, maybe, of := len(r.NodesReplaced), len(r.NodesMaybeReplaced), words.Count(total, "node")+pace
	switch {
	case sure > 0 && maybe > 0:
		c = append(c, fmt.Sprintf("replaces %d of %s; %d more may be replaced", sure, of, maybe))
	case sure > 0:
		c = append(c, fmt.Sprintf("replaces %d of %s", sure, of))
	case maybe > 0:
		c = append(c, fmt.Sprintf("may replace up to %d of %s", maybe, of))
	}
	c.add("lets %s be replaced", len(r.NodesReleased), "waiting node")
	c.add("pauses the replacement of %s", len(r.NodesHeld), "drifted node")
	c.add("%s will no longer be replaced", len(r.NodesSpared), "drifted node")
	return c
}

// PoolImpact is a change's effect on one pool.
type PoolImpact struct {
	Name       string `json:"name"`
	Generation int64  `json:"generation"`
	Nodes      int    `json:"nodes"`
	Replaced   int    `json:"replaced"` // those that may be, too
	Deleted    bool   `json:"deleted,omitempty"`
	// Observed is set if its nodes were seen to drift, and not predicted to. Karpenter may go on to mark others.
	Observed bool `json:"observed,omitempty"`
	// AtOnce is how many drifted nodes the budgets let go at a time, now.
	AtOnce Allowance `json:"atOnce"`
	// NextWindow is when AtOnce stops being zero; zero if it is not, or not within a year.
	NextWindow time.Time `json:"nextWindow,omitzero"`
	// Catalogue is where the types of its new nodes were taken from.
	Catalogue catalogue.Origin `json:"catalogue,omitzero"`
	// Calendar is left out of history and the API, which have the budgets that it is drawn from.
	Calendar []BudgetLine `json:"-"`
}

// NodeImpact is a node that will or may be replaced.
type NodeImpact struct {
	Name         string  `json:"name"`
	Claim        string  `json:"claim"`
	Pool         string  `json:"pool"`
	Zone         string  `json:"zone,omitempty"`
	InstanceType string  `json:"instanceType,omitempty"`
	CapacityType string  `json:"capacityType,omitempty"`
	Pods         int     `json:"pods"` // that have to move
	Maybe        bool    `json:"maybe,omitempty"`
	Causes       []Cause `json:"causes"`
	// Blockers say what will hold the node's replacement up.
	Blockers []string `json:"blockers,omitempty"`
}

// Cause ties a replacement to the field that forces it.
type Cause struct {
	Object string `json:"object"`
	Path   string `json:"path"`
	Entry  string `json:"entry,omitempty"`
	Reason string `json:"reason"`
}

// WorkloadImpact is a workload with pods on the replaced nodes.
type WorkloadImpact struct {
	Name   string `json:"name"` // namespace/Kind/name
	Moving int    `json:"moving"`
	Pods   int    `json:"pods"`
}

// Allowance is a number of nodes that may be disrupted at once.
type Allowance int

// Unlimited is the allowance while no budget is active.
const Unlimited Allowance = -1

func (a Allowance) String() string {
	if a == Unlimited {
		return "unlimited"
	}
	return words.Count(int(a), "node")
}

// BudgetLine is the allowance for one reason over time.
type BudgetLine struct {
	Reason        string
	Before, After []Span
}

// Span is a stretch of time with one allowance.
type Span struct {
	From, To time.Time
	Nodes    Allowance
}

// RolledPools names the pools of which nodes will or may be replaced.
func (r NodeRoll) RolledPools() []string {
	return lists.Pick(r.Pools, func(p PoolImpact) (string, bool) { return p.Name, p.Replaced > 0 })
}

// CatalogueNotes say what the places of the pods that move were worked out from.
func (r NodeRoll) CatalogueNotes() []string {
	rolled := lists.Filter(r.Pools, func(p PoolImpact) bool { return p.Replaced > 0 && p.Catalogue.Source != "" })
	return lists.Distinct(lists.Map(rolled, func(p PoolImpact) string { return p.Catalogue.Note() }))
}

// Forces reports whether a line of the diff is a cause of some node's replacement.
func (r NodeRoll) Forces(change Change) bool {
	causes := func(c Cause) bool {
		return c.Object == change.Object && c.Path == change.Path && c.Entry == change.Entry
	}
	return slices.ContainsFunc(r.Nodes, func(node NodeImpact) bool { return slices.ContainsFunc(node.Causes, causes) })
}

// pace counts the nodes of the pools that roll, and says how fast they go.
func (r NodeRoll) pace() (total int, pace string) {
	var atOnce, replaced int
	for _, pool := range r.Pools {
		if pool.Replaced == 0 {
			continue
		}
		total, replaced = total+pool.Nodes, replaced+pool.Replaced
		if pool.AtOnce == Unlimited {
			atOnce += pool.Replaced
		} else {
			atOnce += min(int(pool.AtOnce), pool.Replaced)
		}
	}
	switch {
	case atOnce == 0:
		return total, ", none while the budget is zero"
	case atOnce < replaced:
		return total, fmt.Sprintf(", at most %d at a time", atOnce)
	case replaced > 1:
		return total, ", possibly all at once"
	default:
		return total, ""
	}
}
