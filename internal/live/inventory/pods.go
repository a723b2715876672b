package inventory

import (
	"cmp"
	"iter"
	"strings"
	"sync"
	"time"
	"unique"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/snapshot"
)

// Pod is a row of the list of pods.
type Pod struct {
	Name     string               `json:"name"`
	Workload snapshot.WorkloadRef `json:"workload"`
	Node     string               `json:"node,omitempty"`
	// Orphan is set if Berth sees no such node.
	Orphan bool              `json:"orphan,omitempty"`
	Zone   string            `json:"zone,omitempty"`
	State  snapshot.PodState `json:"state"`
	// Reason is what kubectl prints under STATUS for a pod whose containers do not all run: Init:CrashLoopBackOff.
	Reason   string `json:"reason,omitempty"`
	Restarts int32  `json:"restarts"`
	// LastExit is how the container that restarted last had ended.
	LastExit snapshot.Exit `json:"lastExit,omitzero"`
	// Requests has CPU in millicores.
	Requests snapshot.Resources `json:"requests"`
	Created  time.Time          `json:"created"`
}

// podKey is what a column sorts a pod by.
type podKey func(*snapshot.PodEntry) int64

// podColumns makes each column's key. That by name is nil, since the index is in that order.
var podColumns = map[string]func(*snapshot.Snapshot) podKey{
	"name":     func(*snapshot.Snapshot) podKey { return nil },
	"node":     byNode,
	"restarts": func(*snapshot.Snapshot) podKey { return func(c *snapshot.PodEntry) int64 { return int64(c.Restarts) } },
	"age":      func(*snapshot.Snapshot) podKey { return func(c *snapshot.PodEntry) int64 { return -int64(c.Created) } },
	"cpu":      func(*snapshot.Snapshot) podKey { return func(c *snapshot.PodEntry) int64 { return int64(c.CPU) } },
}

// byNode has Pending pods first.
func byNode(cluster *snapshot.Snapshot) podKey {
	ranks, orphans := make(map[unique.Handle[string]]int64, len(cluster.Nodes)), cluster.Orphans
	rank := func(name unique.Handle[string]) {
		if ranks[name] == 0 {
			ranks[name] = int64(len(ranks) + 1)
		}
	}
	// Both are in the order of nodes' names.
	for _, node := range cluster.Nodes {
		for ; len(orphans) > 0 && orphans[0].Node < node.Name; orphans = orphans[1:] {
			rank(unique.Make(orphans[0].Node))
		}
		rank(node.Handle())
	}
	for _, pod := range orphans {
		rank(unique.Make(pod.Node))
	}
	return func(c *snapshot.PodEntry) int64 { return ranks[c.Node] }
}

// podStates visits a pod itself only if its node is gone.
func podStates(cluster *snapshot.Snapshot) states[*snapshot.PodEntry] {
	gone := sets.New[unique.Handle[string]]()
	for _, pod := range cluster.Orphans {
		gone.Insert(unique.Make(pod.Node))
	}
	return statesOf(snapshot.PodStates, func(entry *snapshot.PodEntry) snapshot.PodState {
		if gone.Has(entry.Node) {
			return cluster.StateOf(entry.Pod)
		}
		return entry.State()
	})
}

// listed is an entry's place in the index, which stands for its pod's name in an order.
type listed struct {
	key          int64
	chunk, entry int32
}

func (a listed) compare(b listed) int {
	if a.key != b.key {
		return cmp.Compare(a.key, b.key)
	}
	return int(cmp.Or(a.chunk-b.chunk, a.entry-b.entry))
}

// rooms are reused: a late page needs megabytes, and whoever allocates that much at once is made to help the collector.
var rooms = sync.Pool{New: func() any { return new([]listed) }}

// Pods lists them, Pending ones included.
func Pods(cluster *snapshot.Snapshot, q Query) (List[Pod], error) {
	column, sign, columnErr := columnOf(podColumns, q.Sort)
	inState, stateErr := podStates(cluster).test(q.State)
	if err := cmp.Or(columnErr, stateErr, q.only("namespace", "workload", "node", "pool", "zone")); err != nil {
		return List[Pod]{}, err
	}
	key := column(cluster)
	all := func(yield func(listed) bool) {
		for l, entry := range q.entries(cluster) {
			if !inState(entry) {
				continue
			}
			l.key = int64(l.chunk)<<32 + int64(l.entry)
			if key != nil {
				l.key = key(entry)
			}
			l.key *= int64(sign)
			if !yield(l) {
				return
			}
		}
	}
	row := func(l listed) Pod { return podRow(cluster, cluster.PodIndex[l.chunk].Entries[l.entry].Pod) }
	room := rooms.Get().(*[]listed)
	defer rooms.Put(room)
	return pageOf(all, q.Page, listed.compare, row, room), nil
}

// entries yields those that pass every filter but the state.
func (q Query) entries(cluster *snapshot.Snapshot) iter.Seq2[listed, *snapshot.PodEntry] {
	q.Workload = cluster.Resolve(q.Workload)
	text, anyWorkload, anywhere := patternOf(q.Text), q.Workload == snapshot.WorkloadRef{}, q.Node+q.Pool+q.Zone == ""
	covered := sets.New[unique.Handle[string]]()
	for _, node := range cluster.Nodes {
		if !anywhere && q.covers(node) {
			covered.Insert(node.Handle())
		}
	}
	if q.Node != "" && q.Pool+q.Zone == "" { // Pods can outlast their node.
		covered.Insert(unique.Make(q.Node))
	}
	return func(yield func(listed, *snapshot.PodEntry) bool) {
		for d, chunk := range cluster.PodIndex {
			if !is(q.Namespace, chunk.Namespace) || !is(q.Workload.Namespace, chunk.Namespace) || !text.reaches(chunk) {
				continue
			}
			for c := range chunk.Entries {
				entry := &chunk.Entries[c]
				wanted := (anywhere || covered.Has(entry.Node)) && (text.name == "" || strings.Contains(chunk.Name(c), text.name)) &&
					(anyWorkload || cluster.Owns(q.Workload, entry.Pod))
				if wanted && !yield(listed{chunk: int32(d), entry: int32(c)}, entry) {
					return
				}
			}
		}
	}
}

func podRow(cluster *snapshot.Snapshot, pod *snapshot.Pod) Pod {
	row := Pod{
		Name: pod.Name, Workload: cluster.WorkloadOf(pod), Node: pod.Node, State: cluster.StateOf(pod),
		Restarts: pod.Restarts, Requests: pod.Requests, Created: pod.Created(),
		Reason: pod.Diagnosis().Reason, LastExit: pod.Diagnosis().LastExit,
	}
	if node := cluster.Node(pod.Node); node != nil {
		row.Zone = node.Zone()
	} else {
		row.Orphan = pod.Node != ""
	}
	return row
}
