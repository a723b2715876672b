package zone

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// group is a subject's replicas as its spec has them, beside the pods that there are.
type group struct {
	plan.Subject
	members []member
	pods    map[string]*snapshot.Pod // of the namespace, by name
	peers   peers

	// deletesClaims is set if a member's own claims go when it does.
	deletesClaims bool
	// maxSurge, maxUnavailable and ordered are as snapshot.Workload has them.
	maxSurge, maxUnavailable int
	ordered                  bool
	generation               int64
	// deferral says why a changed member is not recreated at once, where one is not.
	deferral string
	// faults are what the API server accepts and the controller does not.
	faults plan.Findings

	// The rest is for a database.
	part       part
	components []*component
	operator   snapshot.KubeBlocks
	claims     map[string][]string // by the pod that they are marked with
	// preferences are the preferred node terms that the operator adds to the component's policy.
	preferences []tree.Value
	database    tree.Value
	inherited   tree.Value // the policy that all its components share
}

// member is one replica that a spec calls for.
type member struct {
	name, shard, template string
	shape                 *snapshot.Shape // before admission
	nodeName              string
	claims                []claim
	// deferred is for a workload's.
	deferred bool

	// The rest is for a database's. Its labels and annotations can be changed in place. fixed is all else that cannot, beside its placement.
	component   *component
	labels      labels.Set
	annotations map[string]string
	fixed       tree.Value
	// stray is set for a pod that the spec does not call for.
	stray bool
}

// claim is one that a member mounts, or will.
type claim struct {
	name string
	// own is set if it is made from a template for this member alone, in that storage class; "" is the default one.
	own       bool
	class     string
	classless bool
	// unmounted is set for one that is left from an earlier spec. It still goes with its pod.
	unmounted bool
}

func podsIn(cluster *snapshot.Snapshot, namespace string) map[string]*snapshot.Pod {
	pods := map[string]*snapshot.Pod{}
	for pod := range cluster.PodsIn(namespace) {
		pods[pod.Name] = pod
	}
	return pods
}

// find reads a subject, or says why there is none.
func find(cluster *snapshot.Snapshot, s plan.Subject) (group, error) {
	if kind, name := workloadOf(s); kind != "" {
		if w := cluster.Workload(kind, s.Namespace, name); w != nil {
			return workloadGroup(cluster, w), nil
		}
		if resource := snapshot.ResourceOf(kind); !cluster.Sees(resource) {
			return group{}, fault.New(fault.Forbidden, "%s in %s. %s", cluster.Health.Lacks(resource), cluster.Cluster, cluster.Health.Remedy())
		}
	}
	var known []string
	for _, other := range Subjects(cluster) {
		if other == s {
			return databaseGroup(cluster, cluster.Database(Ref(s).Key()), s), nil
		}
		if (other.Workload == "") == (s.Workload == "") {
			known = append(known, other.String())
		}
	}
	return group{}, notFound(cluster, s, known)
}

func notFound(cluster *snapshot.Snapshot, s plan.Subject, known []string) error {
	hint := "Check the namespace and the name."
	switch nearest := words.Nearest(s.String(), known); {
	case s.Workload == "" && cluster.Health.NoKubeBlocks != "":
		hint = cluster.Health.NoKubeBlocks + " A StatefulSet or Deployment can be named as `workload` instead."
	case nearest == s.String() && s.Sharding == "":
		hint = "It is a sharding: write `sharding`, not `component`."
	case nearest == s.String():
		hint = "It is a component: write `component`, not `sharding`."
	case nearest != "":
		hint = "Did you mean " + nearest + "?"
	}
	return fault.New(fault.NotFound, "Berth sees no %s in %s. %s", s, cluster.Cluster, hint)
}

// Subjects lists the components and shardings of the databases, then the workloads.
func Subjects(cluster *snapshot.Snapshot) (subjects []plan.Subject) {
	for _, database := range cluster.Databases {
		subjects = append(subjects, partsOf(database)...)
	}
	for _, kind := range WorkloadKinds {
		for _, w := range cluster.Workloads(kind) {
			subjects = append(subjects, subjectOf(w))
		}
	}
	return subjects
}

// layout shows the members as they are.
func (g group) layout(cluster *snapshot.Snapshot) plan.Layout {
	layout := plan.Layout{Subject: g.Subject, Generation: g.generation, Replicas: []plan.Replica{}}
	for _, m := range g.members {
		layout.Replicas = append(layout.Replicas, g.replica(cluster, m))
	}
	return withZones(cluster, layout)
}

func withZones(cluster *snapshot.Snapshot, layout plan.Layout) plan.Layout {
	zones := sets.New(Enabled(cluster)...)
	for _, r := range layout.Replicas {
		zones.Insert(r.Now()...).Insert(r.Zones...)
		for _, volume := range r.Volumes {
			zones.Insert(volume.Zones...)
		}
	}
	layout.Zones = sets.List(zones)
	return layout
}

func (g group) replica(cluster *snapshot.Snapshot, m member) plan.Replica {
	r := plan.Replica{Name: m.name, Shard: m.shard, Template: m.template, Action: plan.Keep}
	if pod := g.pods[m.name]; pod != nil {
		r.Exists, r.Node, r.Reason = true, pod.Node, pod.Unschedulable
		if node := cluster.Node(pod.Node); node != nil {
			r.Zone = node.Zone()
		}
	}
	for _, c := range m.claims {
		// A claim that Berth cannot see may well be there.
		if claim := cluster.VolumeClaim(g.Namespace, c.name); claim != nil || !cluster.Sees("persistentvolumeclaims") {
			affinity, known := cluster.VolumeAffinity(g.Namespace, c.name)
			unbound := claim != nil && claim.Volume == ""
			r.Volumes = append(r.Volumes, plan.Volume{Claim: c.name, Zones: volumeZones(cluster, affinity), Unknown: !known, Unbound: unbound})
		}
	}
	return r
}

// volumeZones is empty for a volume that is tied to no zone. One on a node's own disk is in that node's.
func volumeZones(cluster *snapshot.Snapshot, affinity *corev1.NodeSelector) []string {
	if affinity == nil {
		return nil
	}
	zones := sets.New[string]()
	for _, term := range affinity.NodeSelectorTerms {
		i := slices.IndexFunc(term.MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
			return isZoneKey(e.Key) && e.Operator == corev1.NodeSelectorOpIn
		})
		if i >= 0 {
			zones.Insert(term.MatchExpressions[i].Values...)
			continue
		}
		selector := nodeaffinity.NewLazyErrorNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}})
		for _, node := range cluster.Nodes {
			candidate := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels}}
			if matches, _ := selector.Match(&candidate); matches && node.Zone() != "" { // A term that cannot be read matches nothing.
				zones.Insert(node.Zone())
			}
		}
	}
	return slices.Sorted(maps.Keys(zones))
}
