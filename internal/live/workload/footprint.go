package workload

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
	"github.com/berth-dev/berth/internal/words"
)

// Footprint is where a workload's pods are.
type Footprint struct {
	snapshot.Tally
	// Exists is false for one that is only remembered.
	Exists bool `json:"exists"`
	// Orphans counts the pods that are bound to a node that is not there.
	Orphans int `json:"orphans"`
	// Zones, Pools and Capacity have the largest share first.
	Zones    []Share `json:"zones,omitempty"`
	Pools    []Share `json:"pools,omitempty"`
	Capacity []Share `json:"capacity,omitempty"`
	// Blocking counts the pods that hold up the drain of their node. Blockers explains the first few.
	Blocking int      `json:"blocking"`
	Blockers []string `json:"blockers,omitempty"`
	// Draining counts the pods on nodes that are on their way out.
	Draining int `json:"draining"`
	// Drifted counts those on other nodes that Karpenter means to replace, whoever caused that.
	Drifted int `json:"drifted"`
	// NextExpiry is the earliest of its nodes'.
	NextExpiry time.Time `json:"nextExpiry,omitzero"`
	// Exits say why its containers last restarted in place, the latest first.
	Exits []Exits `json:"exits,omitempty"`

	// pods are the replicas that have a node.
	pods []*snapshot.Pod
}

// Exits are the pods whose last restart had one cause. The time is the latest.
type Exits struct {
	snapshot.Exit
	Pods int `json:"pods"`
}

func (f *Footprint) addExit(exit snapshot.Exit) {
	if exit == (snapshot.Exit{}) {
		return
	}
	i := slices.IndexFunc(f.Exits, func(e Exits) bool {
		return e.Container == exit.Container && e.Reason == exit.Reason && e.Code == exit.Code
	})
	if i < 0 {
		f.Exits = append(f.Exits, Exits{exit, 1})
		return
	}
	f.Exits[i].Pods++
	if exit.Time.After(f.Exits[i].Time) {
		f.Exits[i].Time = exit.Time
	}
}

// List returns a page of its pods.
func (f Footprint) List(cluster *snapshot.Snapshot, q inventory.Query) (inventory.List[inventory.Pod], error) {
	q.Workload = f.WorkloadRef
	return inventory.Pods(cluster, q)
}

// Share is the pods in one zone or pool, or on one type of capacity. Its name is empty if their nodes have none.
type Share struct {
	Name  string `json:"name"`
	Pods  int    `json:"pods"`
	Ready int    `json:"ready"`
	// Tied have a volume or a selector that holds them to their zone.
	Tied int `json:"tied,omitempty"`
}

// FootprintOf finds a workload's pods.
func FootprintOf(cluster *snapshot.Snapshot, ref snapshot.WorkloadRef, now time.Time) Footprint {
	f := Footprint{Tally: snapshot.Tally{WorkloadRef: ref}}
	for pod := range cluster.PodIndex.In(ref.Namespace).Pods() {
		if !cluster.Owns(ref, pod) {
			continue
		}
		node := cluster.Node(pod.Node)
		f.Count(cluster, pod, node)
		if pod.Terminating {
			continue
		}
		f.addExit(pod.Diagnosis().LastExit)
		if node != nil {
			f.place(pod, node, tied(cluster, pod))
		} else if pod.Node != "" {
			f.Orphans++
		}
	}
	slices.SortStableFunc(f.Exits, func(a, b Exits) int { return b.Time.Compare(a.Time) })
	for _, shares := range [][]Share{f.Zones, f.Pools, f.Capacity} {
		slices.SortFunc(shares, func(a, b Share) int { return cmp.Or(cmp.Compare(b.Pods, a.Pods), cmp.Compare(a.Name, b.Name)) })
	}
	f.findBlockers(cluster, now)
	w := cluster.Workload(ref.Kind, ref.Namespace, ref.Name)
	f.Exists = f.Pods+f.Terminating > 0 || w != nil
	if w != nil {
		f.Against(w)
	}
	return f
}

// ReadyWithout counts the Ready pods on the nodes of every other zone.
func (f Footprint) ReadyWithout(zone string) (ready int) {
	for _, other := range f.Zones {
		if other.Name != zone {
			ready += other.Ready
		}
	}
	return ready
}

func (f *Footprint) place(pod *snapshot.Pod, node *snapshot.Node, tied bool) {
	f.pods = append(f.pods, pod)
	add := func(shares *[]Share, name string) {
		i := slices.IndexFunc(*shares, func(s Share) bool { return s.Name == name })
		if i < 0 {
			i, *shares = len(*shares), append(*shares, Share{Name: name})
		}
		share := &(*shares)[i]
		share.Pods++
		if pod.State() == snapshot.PodReady {
			share.Ready++
		}
		if tied {
			share.Tied++
		}
	}
	add(&f.Zones, node.Zone())
	add(&f.Pools, node.Pool)
	add(&f.Capacity, node.CapacityType())
	if removal.Emptying(node) {
		f.Draining++
	} else if claim := node.Claim; claim != nil {
		if claim.Drifted != "" {
			f.Drifted++
		}
		if !claim.Expires.IsZero() && (f.NextExpiry.IsZero() || claim.Expires.Before(f.NextExpiry)) {
			f.NextExpiry = claim.Expires
		}
	}
}

// tied reports whether a pod selects only one zone or node, or one of its volumes does.
func tied(cluster *snapshot.Snapshot, pod *snapshot.Pod) bool {
	for key := range pod.NodeSelector {
		if locates(key) {
			return true
		}
	}
	if a := pod.Affinity; a != nil && a.NodeAffinity != nil && onePlace(a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution) {
		return true
	}
	return slices.ContainsFunc(pod.VolumeClaims, func(claim string) bool {
		affinity, _ := cluster.VolumeAffinity(pod.Namespace, claim)
		return onePlace(affinity)
	})
}

func locates(label string) bool {
	label = provider.Normalize(label)
	return label == corev1.LabelTopologyZone || label == corev1.LabelHostname
}

func onePlace(selector *corev1.NodeSelector) bool {
	return selector != nil && len(selector.NodeSelectorTerms) == 1 &&
		slices.ContainsFunc(selector.NodeSelectorTerms[0].MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
			return locates(e.Key) && e.Operator == corev1.NodeSelectorOpIn && len(e.Values) == 1
		})
}

func (f *Footprint) findBlockers(cluster *snapshot.Snapshot, now time.Time) {
	const most = 8
	// Pods that are alike in these are alike to a drain.
	type likeness struct {
		shape            *snapshot.Shape
		ready, protected bool
	}
	blocks := map[likeness]bool{}
	for _, pod := range f.pods {
		key := likeness{shape: pod.Shape, ready: pod.Ready}
		if pod.DoNotDisrupt != "" {
			key.protected, _ = cluster.Protected(pod, now)
		}
		blocking, known := blocks[key]
		if !known {
			blocking = simulate.HoldOf(cluster, pod, now).By != ""
			blocks[key] = blocking
		}
		if !blocking {
			continue
		}
		f.Blocking++
		if len(f.Blockers) < most {
			f.Blockers = append(f.Blockers, words.Sentence(simulate.HoldOf(cluster, pod, now).Why))
		}
	}
}
