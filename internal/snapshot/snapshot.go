// Package snapshot holds a cluster's state, trimmed to what pages and previews need.
//
// Everything reachable from a Snapshot is immutable and shared with later snapshots.
package snapshot

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/words"
)

// Snapshot is a cluster at one moment.
type Snapshot struct {
	Cluster    string
	Health     Health
	Schema     PoolSchema
	Settings   Settings
	Karpenter  Karpenter
	KubeBlocks KubeBlocks
	// FileTypes are those of --catalogue, and MetricTypes those that Karpenter publishes. Either may be nil.
	FileTypes, MetricTypes *Listing

	Pools   []*Pool  // by name
	Classes []*Class // by kind and name
	Nodes   []*Node  // by name
	Pending []*Pod   // not bound to a node; by namespace and name
	// Orphans are bound to a node that is not there; by that node's name. They take no room, and the control plane deletes them in time.
	Orphans  []*Pod
	PodIndex PodIndex
	// Machines is the same in two snapshots only if their nodes differ in nothing but pods. It is a key for what is worked out from them.
	Machines *Edition
	// Going are pods that a plan takes away by other means than a pool's roll, which therefore finds them no place.
	Going map[*Pod]bool

	Autoscalers []*Autoscaler // by namespace and name
	// Managed is the cluster as its cloud has it, where the cloud runs the autoscaler.
	Managed Managed
	// GroupLabels are further labels that mark a node as autoscaled.
	GroupLabels []string

	RuntimeClasses []*RuntimeClass // by name
	Databases      []*Database     // by namespace and name

	Total  Totals
	totals map[string]Totals // by pool; "" for nodes that Karpenter does not own
	// tallies are of the workloads and of the pods' owners, in WorkloadRef's order.
	tallies []*account

	pdbs    map[string][]*PDB // by namespace
	volumes map[string]*Volume
	claims  map[string]*VolumeClaim
	events  map[string][]*Event // by Event.Object
	// unlaunched are the claims whose launch has failed so far.
	unlaunched []*Claim

	overlays       []*Overlay
	attachLimits   map[string]*AttachLimits // by node
	storageClasses map[string]*StorageClass
	podScalers     map[string][]*PodScaler // by their target
	statuses       map[string]*ConfigMap
	priorities     map[string]*ConfigMap
	definitions    map[string]*ComponentDefinition
	instanceSets   map[string]map[string]*InstanceSet // by namespace, then name
	controllers    map[string]map[string]*Controller  // by kind, then namespace/name
}

// Edition is told from another by its address. It has a size, since empty values may share one.
type Edition struct{ _ byte }

// State says how far a snapshot can be trusted.
type State string

// The states.
const (
	Loading State = "loading" // the first read has not finished
	Live    State = "live"
	Stale   State = "stale"  // the last state seen before the connection was lost
	Failed  State = "failed" // never loaded
)

// Health describes the connection behind a snapshot.
type Health struct {
	State State
	// Since is when the data was last known to be current.
	Since time.Time
	// Read counts the objects that have come so far, while it is Loading.
	Read int64
	// Problem says why the state is Stale or Failed.
	Problem string
	// NoKarpenter says why pools cannot be read, if they cannot.
	NoKarpenter string
	// Blind lists the resources that Berth may not read.
	Blind []string
	// Unread lists those that only some pages need, and that Berth has not been able to read.
	Unread []string
	// NoKubeBlocks says why databases cannot be read, if they cannot.
	NoKubeBlocks string
	// File names the files that the cluster was read from. It is empty for a real one.
	File    string
	Missing []Missing
}

// Now is the time to judge a cluster by. In a file, it has stood still.
func (h Health) Now(clock time.Time) time.Time {
	if h.File != "" {
		return h.Since
	}
	return clock
}

// Lacks starts a sentence on resources that Berth has not seen.
func (h Health) Lacks(resources ...string) string {
	if h.File != "" {
		return "The snapshot has no " + words.Or(resources)
	}
	return "Berth may not read " + words.And(resources)
}

// Unknowns has a sentence on each missing kind.
func (h Health) Unknowns() []string {
	return lists.Map(h.Missing, func(m Missing) string { return m.Sentence })
}

// Remedy is the sentence that follows.
func (h Health) Remedy() string {
	if h.File != "" {
		return "Take a snapshot that has them."
	}
	return "Grant it list and watch on them."
}

// Loaded reports whether the first read has finished. Until then a snapshot has only a part of the cluster, and no count in it is true.
func (h Health) Loaded() bool { return !h.Since.IsZero() }

// Sees reports whether Berth has been able to read a resource.
func (s *Snapshot) Sees(resource string) bool {
	return !slices.Contains(s.Health.Unread, resource) && !slices.Contains(s.Health.Blind, resource)
}

// Pool returns the named pool, or nil.
func (s *Snapshot) Pool(name string) *Pool {
	return find(s.Pools, name, (*Pool).Key)
}

// Node returns the named node, or nil.
func (s *Snapshot) Node(name string) *Node {
	return find(s.Nodes, name, func(n *Node) string { return n.Name })
}

// Class returns the node class that a pool refers to, or nil.
func (s *Snapshot) Class(of *Pool) *Class {
	return find(s.Classes, of.ClassKey(), (*Class).Key)
}

// PoolNames lists the pools.
func (s *Snapshot) PoolNames() []string {
	return lists.Map(s.Pools, func(p *Pool) string { return p.Name })
}

// NodesOf lists a pool's nodes.
func (s *Snapshot) NodesOf(pool string) []*Node {
	return lists.Filter(s.Nodes, func(n *Node) bool { return n.Pool == pool })
}

// AllPods yields the Pending pods, then those of each node.
func (s *Snapshot) AllPods() iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		for _, pod := range s.Pending {
			if !yield(pod) {
				return
			}
		}
		for _, node := range s.Nodes {
			for _, pod := range node.Pods {
				if !yield(pod) {
					return
				}
			}
		}
	}
}

// PodsSince is AllPods for those created in a given second or later, by namespace and name.
func (s *Snapshot) PodsSince(t time.Time) iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		since := t.Unix()
		for _, chunk := range s.PodIndex {
			for _, entry := range chunk.Entries {
				if int64(entry.Created) >= since && len(s.orphansOf(entry.Pod.Node)) == 0 && !yield(entry.Pod) {
					return
				}
			}
		}
	}
}

// PodsIn is AllPods for one namespace, by name.
func (s *Snapshot) PodsIn(namespace string) iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		for pod := range s.PodIndex.In(namespace).Pods() {
			if len(s.orphansOf(pod.Node)) == 0 && !yield(pod) {
				return
			}
		}
	}
}

// TotalsOf sums a pool's nodes; "" stands for the nodes outside any pool.
func (s *Snapshot) TotalsOf(pool string) Totals { return s.totals[pool] }

// EventsOf lists Karpenter's latest event of each reason for a node, newest first.
func (s *Snapshot) EventsOf(node *Node) []*Event {
	events := slices.Clone(s.events[node.Name])
	if node.Claim != nil && node.Claim.Name != node.Name {
		events = append(events, s.events[node.Claim.Name]...)
	}
	slices.SortFunc(events, func(a, b *Event) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.Message, b.Message)) })
	return lists.DistinctBy(events, func(e *Event) string { return e.Reason })
}

func find[T any](sorted []*T, key string, keyOf func(*T) string) *T {
	i, found := slices.BinarySearchFunc(sorted, key, func(item *T, key string) int { return cmp.Compare(keyOf(item), key) })
	if !found {
		return nil
	}
	return sorted[i]
}

// Missing is a kind that a cluster's files lack.
type Missing struct {
	Kind string
	// Sentence names it, and says what that leaves unknown.
	Sentence string
	// Doubtful is set if the cluster may simply have none: nothing in kubectl's output refers to one.
	Doubtful bool
}
