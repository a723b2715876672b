package inventory

import (
	"cmp"
	"strings"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Results are the matches in one cluster, and then in the others.
type Results struct {
	Found
	// OtherClusters has those with a match, and those that are not live, where a match may be missed.
	OtherClusters []ClusterResults `json:"otherClusters,omitempty"`
}

// ClusterResults are the matches in another cluster. One that has never been read has none.
type ClusterResults struct {
	Cluster string         `json:"cluster"`
	State   snapshot.State `json:"state"`
	Found
}

// Found are the best few matches of each sort.
type Found struct {
	Namespaces Matches[Group]          `json:"namespaces"`
	Workloads  Matches[snapshot.Tally] `json:"workloads"`
	Pods       Matches[Pod]            `json:"pods"`
	Nodes      Matches[Node]           `json:"nodes"`
	Pools      Matches[Group]          `json:"pools"`
}

// Matches are the best of Total.
type Matches[T any] struct {
	Items []T `json:"items,omitempty"`
	Total int `json:"total"`
}

// Group is a namespace or a pool.
type Group struct {
	Name string `json:"name"`
	Pods int    `json:"pods"`
}

// Total counts the matches of every sort.
func (r Found) Total() int {
	return r.Namespaces.Total + r.Workloads.Total + r.Pods.Total + r.Nodes.Total + r.Pools.Total
}

// SearchAll searches the current cluster, and then the rest of all.
func SearchAll(current *snapshot.Snapshot, all []*snapshot.Snapshot, text string) Results {
	r := Results{Found: Search(current, text)}
	for _, cluster := range CurrentFirst(current, all)[1:] {
		other := ClusterResults{Cluster: cluster.Cluster, State: cluster.Health.State, Found: Search(cluster, text)}
		if other.Total() > 0 || other.State != snapshot.Live {
			r.OtherClusters = append(r.OtherClusters, other)
		}
	}
	return r
}

// CurrentFirst is the order in which clusters are searched.
func CurrentFirst(current *snapshot.Snapshot, all []*snapshot.Snapshot) []*snapshot.Snapshot {
	others := lists.Filter(all, func(cluster *snapshot.Snapshot) bool { return cluster.Cluster != current.Cluster })
	return append([]*snapshot.Snapshot{current}, others...)
}

// Search finds a text in names. Those that start with it come first, and of those the shortest, so that a whole name leads.
func Search(cluster *snapshot.Snapshot, text string) (r Found) {
	p := patternOf(text)
	if p == (pattern{}) || cluster.Health.State == snapshot.Loading || cluster.Health.State == snapshot.Failed {
		return r
	}
	workloads, inNamespace := newRanking(p, func(a, b *snapshot.Tally) int { return a.Compare(b.WorkloadRef) }), map[string]int{}
	for w := range cluster.Tallies() {
		inNamespace[w.Namespace] += w.Pods
		workloads.consider(w.Namespace, w.Name, w)
	}
	namespaces, pools := newRanking[Group](pattern{name: cmp.Or(p.namespace, p.name)}, nil), newRanking[Group](p, nil)
	for name, pods := range inNamespace {
		namespaces.consider("", name, Group{name, pods})
	}
	for _, pool := range cluster.Pools {
		pools.consider("", pool.Name, Group{pool.Name, cluster.TotalsOf(pool.Name).Pods})
	}
	nodes, pods := newRanking[*snapshot.Node](p, nil), newRanking(p, (*snapshot.Pod).Compare)
	for _, node := range cluster.Nodes {
		nodes.consider("", node.Name, node)
	}
	for _, chunk := range cluster.PodIndex {
		if !p.reaches(chunk) {
			continue
		}
		for i := range chunk.Entries {
			if name := chunk.Name(i); strings.Contains(name, p.name) {
				pods.take(name, chunk.Entries[i].Pod)
			}
		}
	}
	prices := catalogue.PricesOf(cluster)
	same := func(g Group) Group { return g }
	return Found{
		Namespaces: matches(namespaces, same),
		Workloads:  matches(workloads, func(w *snapshot.Tally) snapshot.Tally { return *w }),
		Pods:       matches(pods, func(pod *snapshot.Pod) Pod { return podRow(cluster, pod) }),
		Nodes:      matches(nodes, func(node *snapshot.Node) Node { return NodeRow(prices, node) }),
		Pools:      matches(pools, same),
	}
}

type hit[T any] struct {
	rank int
	name string
	item T
}

type ranking[T any] struct {
	pattern
	best[hit[T]]
}

// newRanking takes the order of namesakes, for the sorts that can have any.
func newRanking[T any](p pattern, namesakes func(a, b T) int) *ranking[T] {
	const most = 8
	return &ranking[T]{p, best[hit[T]]{size: most, order: func(a, b hit[T]) int {
		if a.rank != b.rank {
			return a.rank - b.rank
		}
		if order := strings.Compare(a.name, b.name); order != 0 || namesakes == nil {
			return order
		}
		return namesakes(a.item, b.item)
	}}}
}

func (r *ranking[T]) consider(namespace, name string, item T) {
	if r.matches(namespace, name) {
		r.take(name, item)
	}
}

// take is for what is known to match.
func (r *ranking[T]) take(name string, item T) {
	const longestName = 253
	rank := len(name)
	if !strings.HasPrefix(name, r.name) {
		rank += longestName
	}
	r.offer(hit[T]{rank, name, item})
}

func matches[T, Row any](r *ranking[T], row func(T) Row) Matches[Row] {
	m := Matches[Row]{Total: r.offered}
	for _, h := range r.sorted(0) {
		m.Items = append(m.Items, row(h.item))
	}
	return m
}
