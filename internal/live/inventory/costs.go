package inventory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/words"
)

// CostliestFirst is the order of a list of costs, unless a Query names another.
const CostliestFirst = "-cost"

// Unpriced is the state of what has a node without a price, or a pod on one.
const Unpriced = "unpriced"

var groupCostColumns = columns[*cost.Group]{
	"name":  func(a, b *cost.Group) int { return a.Compare(b.GroupRef) },
	"nodes": func(a, b *cost.Group) int { return cmp.Compare(a.Nodes, b.Nodes) },
	"cost":  func(a, b *cost.Group) int { return a.Cost.Compare(b.Cost) },
	"idle":  func(a, b *cost.Group) int { return a.Idle.Compare(b.Idle) },
}

// GroupCosts lists the pools, the node groups and the other nodes.
func GroupCosts(r *cost.Report, q Query) (List[cost.Group], error) {
	text, kind := patternOf(q.Text), cost.GroupKind(strings.ToLower(q.Kind))
	if kind != "" && !slices.Contains(cost.GroupKinds, kind) {
		return List[cost.Group]{}, fault.At("kind", fault.New(fault.Invalid, "This list has no kind %q. Use %s.", q.Kind, words.Or(lists.Strings(cost.GroupKinds))))
	}
	return costList[cost.Group]{
		columns: groupCostColumns, filters: []string{"kind"},
		unpriced: func(g *cost.Group) bool { return g.Unpriced > 0 },
		// A cloud's groups may have capitals in their names.
		matches: func(g *cost.Group) bool {
			return is(string(kind), string(g.Kind)) && text.matches("", strings.ToLower(g.Name))
		},
	}.page(r.ByGroup, q)
}

var namespaceCostColumns = shareColumns(
	func(a, b *cost.Namespace) int { return strings.Compare(a.Name, b.Name) },
	func(n *cost.Namespace) *cost.Share { return &n.Share },
)

// NamespaceCosts lists the namespaces that have a pod on a node.
func NamespaceCosts(r *cost.Report, q Query) (List[cost.Namespace], error) {
	text := patternOf(q.Text)
	return costList[cost.Namespace]{
		columns: namespaceCostColumns, filters: []string{"namespace"},
		unpriced: func(n *cost.Namespace) bool { return n.Unpriced > 0 },
		matches:  func(n *cost.Namespace) bool { return is(q.Namespace, n.Name) && text.matches("", n.Name) },
	}.page(r.ByNamespace, q)
}

var workloadCostColumns = shareColumns(
	func(a, b *cost.Workload) int { return a.Compare(b.WorkloadRef) },
	func(w *cost.Workload) *cost.Share { return &w.Share },
)

// WorkloadCosts lists the workloads that have a pod on a node.
func WorkloadCosts(r *cost.Report, q Query) (List[cost.Workload], error) {
	text := patternOf(q.Text)
	return costList[cost.Workload]{
		columns: workloadCostColumns, filters: []string{"namespace", "kind"},
		unpriced: func(w *cost.Workload) bool { return w.Unpriced > 0 },
		matches:  func(w *cost.Workload) bool { return q.names(text, w.WorkloadRef) },
	}.page(r.ByWorkload, q)
}

func shareColumns[T any](byName func(a, b T) int, share func(T) *cost.Share) columns[T] {
	return columns[T]{
		"name":   byName,
		"pods":   func(a, b T) int { return cmp.Compare(share(a).Pods, share(b).Pods) },
		"cpu":    func(a, b T) int { return cmp.Compare(share(a).CPU, share(b).CPU) },
		"memory": func(a, b T) int { return cmp.Compare(share(a).Memory, share(b).Memory) },
		"cost":   func(a, b T) int { return share(a).Cost.Compare(share(b).Cost) },
	}
}

// costList is what tells one list of costs from another.
type costList[T any] struct {
	columns           columns[*T]
	filters           []string
	unpriced, matches func(*T) bool
}

func (l costList[T]) page(all []*T, q Query) (List[T], error) {
	order, orderErr := l.columns.order(cmp.Or(q.Sort, CostliestFirst))
	inState, stateErr := states[*T]{Unpriced: l.unpriced}.test(q.State)
	if err := cmp.Or(orderErr, stateErr, q.only(l.filters...)); err != nil {
		return List[T]{}, err
	}
	matching := lists.Filter(all, func(item *T) bool { return l.matches(item) && inState(item) })
	return pageOf(slices.Values(matching), q.Page, order, func(item *T) T { return *item }, new([]*T)), nil
}
