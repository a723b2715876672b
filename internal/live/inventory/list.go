// Package inventory searches, lists and maps what a cluster runs.
//
// It keeps nothing between answers: each is at most one pass over a snapshot, which allocates nothing for a pod that is not shown.
package inventory

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Query filters, sorts and pages a list. A list refuses a filter that it does not have.
type Query struct {
	// Text is part of a name, or of namespace/name.
	Text                              string
	Namespace, Kind, Node, Pool, Zone string
	Workload                          snapshot.WorkloadRef
	State                             string
	// Capacity is a node's capacity type.
	Capacity string
	// Sort names a column, after a minus for descending order.
	Sort string
	// Page counts from 1. One past the end gives the last.
	Page int
}

// ParseQuery reads one as an address has it.
func ParseQuery(values url.Values) (Query, error) {
	param := func(name string) string { return strings.TrimSpace(values.Get(name)) }
	page, err := strconv.ParseInt(cmp.Or(param("page"), "0"), 10, 64)
	q := Query{
		Text: param("q"), Namespace: param("namespace"), Kind: param("kind"), Node: param("node"), Pool: param("pool"), Zone: param("zone"),
		Workload: snapshot.ParseWorkloadRef(param("workload")), State: param("state"), Sort: param("sort"),
		Capacity: param("capacity"), Page: int(min(page, math.MaxInt32)),
	}
	if w := q.Workload; w.Name == "" { // Pages print namespace/name.
		q.Workload.Kind, q.Workload.Name = "", w.Kind
	}
	switch {
	case param("workload") != "" && q.Workload.Name == "":
		return q, fault.At("workload", fault.New(fault.Invalid, "Name a workload as namespace/name or namespace/Kind/name, not as %q.", param("workload")))
	case err != nil || page < 0:
		return q, fault.At("page", fault.New(fault.Invalid, "page must be a whole number, not %q.", param("page")))
	default:
		return q, nil
	}
}

// only refuses the filters that are set and not named: a list that ignored one would pass for filtered. Every list has Text and State.
func (q Query) only(offered ...string) error {
	for _, filter := range [...]struct{ name, value string }{
		{"namespace", q.Namespace}, {"kind", q.Kind}, {"workload", q.Workload.Name}, {"node", q.Node}, {"pool", q.Pool}, {"zone", q.Zone},
		{"capacity", q.Capacity},
	} {
		if filter.value != "" && !slices.Contains(offered, filter.name) {
			return fault.At(filter.name, fault.New(fault.Invalid, "This list cannot be filtered by %s. Use %s.", filter.name, words.Or(offered)))
		}
	}
	return nil
}

// None stands in a Query for no pool, or no zone.
const None = "-"

// PageSize is the number of items on a page.
const PageSize = 50

// Paging says where in a list a page is.
type Paging struct {
	Total int `json:"total"`
	Page  int `json:"page"`
	Pages int `json:"pages"`
}

// Paginate returns the page nearest to the one asked for, and its bounds in the list.
func Paginate(total, page, size int) (p Paging, from, to int) {
	p = Paging{Total: total, Pages: max(1, (total+size-1)/size)}
	p.Page = min(max(page, 1), p.Pages)
	return p, (p.Page - 1) * size, min(p.Page*size, total)
}

// List is one page.
type List[T any] struct {
	Items []T `json:"items"`
	Paging
}

// columns are the ways to sort a list. That by "name" is total, and breaks the others' ties.
type columns[T any] map[string]func(a, b T) int

func (c columns[T]) order(sort string) (func(a, b T) int, error) {
	by, sign, err := columnOf(c, sort)
	byName := c["name"]
	return func(a, b T) int {
		if order := by(a, b); order != 0 {
			return sign * order
		}
		return byName(a, b)
	}, err
}

// columnOf finds the column that a Query's Sort names. The sign is -1 for descending order.
func columnOf[Column any](all map[string]Column, sort string) (_ Column, sign int, _ error) {
	name, descending := strings.CutPrefix(cmp.Or(sort, "name"), "-")
	column, known := all[name]
	switch {
	case !known:
		return column, 0, fault.At("sort", fault.New(fault.Invalid, "This list cannot be sorted by %q. Use %s.", name, words.Or(slices.Sorted(maps.Keys(all)))))
	case descending:
		return column, -1, nil
	default:
		return column, 1, nil
	}
}

// states are the conditions that a list can be filtered by.
type states[T any] map[string]func(T) bool

// statesOf is for items that are each in one state.
func statesOf[T any, State ~string](all []State, stateOf func(T) State) states[T] {
	s := states[T]{}
	for _, state := range all {
		s[string(state)] = func(item T) bool { return stateOf(item) == state }
	}
	return s
}

func (s states[T]) with(state string, test func(T) bool) states[T] {
	s[state] = test
	return s
}

func (s states[T]) test(state string) (func(T) bool, error) {
	if state == "" {
		return func(T) bool { return true }, nil
	}
	if s[state] == nil {
		return nil, fault.At("state", fault.New(fault.Invalid, "This list has no state %q. Use %s.", state, words.Or(slices.Sorted(maps.Keys(s)))))
	}
	return s[state], nil
}

// pageOf takes time in proportion to the list, where sorting 150,000 pods would take ten times as long.
// It keeps the items up to the page in room, which it grows as it needs.
func pageOf[T, Row any](all iter.Seq[T], page int, order func(a, b T) int, row func(T) Row, room *[]T) List[Row] {
	const lastPage = 1 << 20 // so that nothing overflows
	first := best[T]{size: min(max(page, 1), lastPage) * PageSize, order: order, items: (*room)[:0]}
	for item := range all {
		first.offer(item)
	}
	*room = first.items
	paging, from, _ := Paginate(first.offered, page, PageSize)
	return List[Row]{Paging: paging, Items: lists.Map(first.sorted(from), row)}
}

// best keeps the first few of all that it is offered.
type best[T any] struct {
	size    int
	order   func(a, b T) int
	items   []T
	offered int
	// pruned is set once items[size-1] is a bound on those worth keeping.
	pruned bool
}

func (b *best[T]) offer(item T) {
	b.offered++
	if b.pruned && b.order(item, b.items[b.size-1]) > 0 {
		return
	}
	if len(b.items) == cap(b.items) {
		b.items = slices.Grow(b.items, len(b.items)) // For a late page, append's smaller steps would leave several times the garbage.
	}
	b.items = append(b.items, item)
	if len(b.items) == 2*b.size {
		b.prune()
	}
}

func (b *best[T]) prune() {
	if len(b.items) > b.size {
		settle(b.items, b.size-1, b.order)
		b.items, b.pruned = b.items[:b.size], true
	}
}

// sorted returns those kept, but for the first skip.
func (b *best[T]) sorted(skip int) []T {
	b.prune()
	if skip > 0 {
		settle(b.items, skip, b.order)
	}
	slices.SortFunc(b.items[skip:], b.order)
	return b.items[skip:]
}

// settle is quickselect: it puts the nth item in its place, with the lesser ones before it.
func settle[T any](items []T, n int, order func(a, b T) int) {
	for low, high := 0, len(items)-1; low < high; {
		pivot, i, j := items[low+rand.IntN(high-low+1)], low, high
		for i <= j {
			for order(items[i], pivot) < 0 {
				i++
			}
			for order(items[j], pivot) > 0 {
				j--
			}
			if i <= j {
				items[i], items[j] = items[j], items[i]
				i, j = i+1, j-1
			}
		}
		if j < n {
			low = i
		}
		if n < i {
			high = j
		}
	}
}

// pattern is a search for a name. Kubernetes' names are in lower case.
type pattern struct{ namespace, name string }

func patternOf(text string) pattern {
	text = strings.ToLower(strings.TrimSpace(text))
	if namespace, name, qualified := strings.Cut(text, "/"); qualified {
		return pattern{namespace, name}
	}
	return pattern{name: text}
}

func (p pattern) matches(namespace, name string) bool {
	return strings.Contains(name, p.name) && strings.Contains(namespace, p.namespace)
}

// reaches is false if the pattern matches no pod of a chunk.
func (p pattern) reaches(chunk *snapshot.PodChunk) bool {
	return strings.Contains(chunk.Namespace, p.namespace) && chunk.MayName(p.name)
}

// is reports whether a value passes a filter, which may be unset.
func is(filter, value string) bool {
	return filter == "" || filter == value || filter == None && value == ""
}
