package snapshot

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// KarpenterAPIVersion is that of pools and claims.
const KarpenterAPIVersion = "karpenter.sh/v1"

// Resource is one of the API's that Berth reads.
type Resource struct {
	APIVersion, Kind, Plural string
	Namespaced               bool
	Need                     Need
	// Selector is a field selector. Only names the one object of each namespace that Berth reads, instead.
	Selector, Only string
	// Edited is set if plans change its objects. Writes are the verbs for that, where they are granted for the whole cluster.
	Edited bool
	Writes []string
	// Tells ends the sentence "Without it, it is unknown".
	Tells string
	// NamedBy, if set, reports whether a pod refers to one, so that its cluster must have some.
	NamedBy func(*Pod) bool
	// Upgrade, if set, rewrites a manifest of a version that Kubernetes no longer serves.
	Upgrade func(tree.Value) tree.Value

	store store
}

// Need says what it means when a resource cannot be read.
type Need int

// The needs.
const (
	Optional      Need = iota
	Needed             // previews are incomplete without it
	ForKarpenter       // there are no pools without it
	ForKubeBlocks      // there are no databases without it
	Extra              // it refines previews, and its lack is not warned of
)

// AllResources has everything that Berth reads. Feeds, permissions, snapshot files and manifests all go by it.
var AllResources = append([]*Resource{
	{APIVersion: "v1", Kind: "Node", Plural: "nodes", Need: Needed, Tells: "where pods run, and how much room there is",
		store: joined(typed(TrimNode), func(b *Builder) *Table[Node] { return b.Nodes })},
	{APIVersion: "v1", Kind: PodKind, Plural: "pods", Namespaced: true, Need: Needed, Selector: "status.phase!=Succeeded,status.phase!=Failed",
		Tells: "which pods a change moves, and whether they fit elsewhere",
		store: joined(typed(TrimPod), func(b *Builder) *Table[Pod] { return b.Pods })},
	{APIVersion: "v1", Kind: "PersistentVolume", Plural: "persistentvolumes", Need: Needed, Tells: "which zone a pod's volume ties it to",
		NamedBy: func(p *Pod) bool { return p.Node != "" && len(p.VolumeClaims) > 0 },
		store:   published(typed(trimVolume), func(s *Snapshot, all map[string]*Volume) { s.volumes = maps.Clone(all) })},
	{APIVersion: "v1", Kind: "PersistentVolumeClaim", Plural: "persistentvolumeclaims", Namespaced: true, Need: Needed, Tells: "which volumes pods have",
		NamedBy: func(p *Pod) bool { return len(p.VolumeClaims) > 0 },
		store:   published(typed(trimVolumeClaim), func(s *Snapshot, all map[string]*VolumeClaim) { s.claims = maps.Clone(all) })},
	{APIVersion: "policy/v1", Kind: PDBKind, Plural: PDBResource, Namespaced: true, Need: Needed, Tells: "whether a budget blocks a drain",
		store: published(typed(TrimPDB), func(s *Snapshot, all map[string]*PDB) {
			s.pdbs = groupBy(all, func(p *PDB) string { return p.Namespace })
		})},
	{APIVersion: "v1", Kind: "Event", Plural: "events", Namespaced: true, Selector: "source=karpenter", Tells: "what Karpenter says of nodes and Pending pods",
		store: published(typed(trimEvent), func(s *Snapshot, all map[string]*Event) {
			s.events = groupBy(all, func(e *Event) string { return e.Object })
		})},
	{APIVersion: KarpenterAPIVersion, Kind: PoolKind, Plural: "nodepools", Need: ForKarpenter, Edited: true, Writes: []string{"patch", "create"},
		Tells: "what Karpenter may launch", store: whole(trimPool, "", func(s *Snapshot) *[]*Pool { return &s.Pools })},
	{APIVersion: KarpenterAPIVersion, Kind: "NodeClaim", Plural: "nodeclaims", Need: ForKarpenter, Tells: "which nodes a change to a pool replaces",
		store: joined(converted(trimClaim), func(b *Builder) *Table[Claim] { return b.Claims })},
	{APIVersion: "storage.k8s.io/v1", Kind: "StorageClass", Plural: "storageclasses", Tells: "where new volumes are made",
		store: published(typed(trimStorageClass), func(s *Snapshot, all map[string]*StorageClass) { s.storageClasses = maps.Clone(all) })},
	{APIVersion: "storage.k8s.io/v1", Kind: "CSINode", Plural: "csinodes", Need: Extra, Tells: "how many volumes a node can attach",
		store: published(typed(trimCSINode), func(s *Snapshot, all map[string]*AttachLimits) { s.attachLimits = maps.Clone(all) })},
	{APIVersion: "karpenter.sh/v1alpha1", Kind: "NodeOverlay", Plural: "nodeoverlays", Need: Extra, Tells: "what overlays make of prices and capacity",
		store: published(converted(trimOverlay), publishOverlays)},
	{APIVersion: "node.k8s.io/v1", Kind: RuntimeClassKind, Plural: RuntimeClassResource, Edited: true, Writes: []string{"patch", "create"},
		Tells: "what a runtime class adds to new pods", NamedBy: func(p *Pod) bool { return p.RuntimeClass != "" }, Upgrade: upgradeRuntimeClass,
		store: whole(typed(TrimRuntimeClass), "", func(s *Snapshot) *[]*RuntimeClass { return &s.RuntimeClasses })},
	{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler", Plural: PodScalerResource, Namespaced: true,
		Tells: "whether one overrules a count of replicas",
		store: published(typed(trimPodScaler), func(s *Snapshot, all map[string]*PodScaler) {
			s.podScalers = groupBy(all, func(p *PodScaler) string { return p.Workload })
		})},
	{APIVersion: DatabaseAPIVersion, Kind: DatabaseKind, Plural: DatabaseResource, Namespaced: true, Need: ForKubeBlocks, Edited: true,
		Tells: "how KubeBlocks databases are placed", store: whole(untyped(decodeDatabase), "", func(s *Snapshot) *[]*Database { return &s.Databases })},
	{APIVersion: DatabaseAPIVersion, Kind: "ComponentDefinition", Plural: "componentdefinitions", Need: Extra,
		Tells: "how many replicas a database may have, and whether a new label restarts them",
		store: published(picked(trimComponentDefinition), func(s *Snapshot, all map[string]*ComponentDefinition) { s.definitions = maps.Clone(all) })},
	{APIVersion: "workloads.kubeblocks.io/v1", Kind: "InstanceSet", Plural: "instancesets", Namespaced: true, Need: Extra,
		Tells: "which of a database's pods are out of date", store: published(picked(trimInstanceSet), publishInstanceSets)},
	{APIVersion: "v1", Kind: "ConfigMap", Plural: "configmaps", Namespaced: true, Only: StatusConfigMap, Tells: "what state the autoscaler's node groups are in",
		store: published(typed(trimConfigMap), func(s *Snapshot, all map[string]*ConfigMap) { s.statuses = maps.Clone(all) })},
	{APIVersion: "v1", Kind: "ConfigMap", Plural: "configmaps", Namespaced: true, Only: PriorityConfigMap, Tells: "which node groups the autoscaler prefers",
		store: published(typed(trimConfigMap), func(s *Snapshot, all map[string]*ConfigMap) { s.priorities = maps.Clone(all) })},
	workloads("batch/v1", "CronJob"), workloads("apps/v1", DeploymentKind), workloads("apps/v1", DaemonSetKind), workloads("batch/v1", "Job"),
	workloads("apps/v1", "ReplicaSet"), workloads("v1", "ReplicationController"), workloads("apps/v1", StatefulSetKind),
}, nodeClasses()...)

func workloads(apiVersion, kind string) *Resource {
	r := &Resource{APIVersion: apiVersion, Kind: kind, Plural: ResourceOf(kind), Namespaced: true, Tells: "what new pods they make"}
	r.Edited = kind == DeploymentKind || kind == StatefulSetKind
	r.store = joined(typed(TrimController), func(b *Builder) *Table[Controller] { return b.Controllers[kind] })
	if r.Edited {
		r.store.edits = workloadEdits(kind)
	}
	return r
}

func nodeClasses() (all []*Resource) {
	for _, p := range provider.All {
		all = append(all, &Resource{
			APIVersion: p.APIVersion(), Kind: p.Kind, Plural: p.Resource, Edited: true, Writes: []string{"patch"},
			Tells: "which images, disks and zones new nodes get", store: whole(untyped(decodeClass), p.Kind+"/", func(s *Snapshot) *[]*Class { return &s.Classes }),
		})
	}
	return all
}

// ResourceFor returns the resource that has an object of a kind and name, or nil.
func ResourceFor(kind, name string) *Resource {
	return lists.Find(AllResources, func(r *Resource) bool { return r.Kind == kind && cmp.Or(r.Only, name) == name })
}

// GroupVersionKind is the type of its objects.
func (r *Resource) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind)
}

// Fields selects the objects that Berth reads.
func (r *Resource) Fields() fields.Selector {
	if r.Only != "" {
		return fields.OneTermEqualSelector("metadata.name", r.Only)
	}
	return fields.ParseSelectorOrDie(r.Selector)
}

// Custom reports whether a CRD defines it. Its objects are then unstructured.
func (r *Resource) Custom() bool {
	return strings.Contains(r.APIVersion, ".") && !strings.Contains(r.APIVersion, ".k8s.io/")
}

// Dispensable reports whether a cluster is live without it.
func (r *Resource) Dispensable() bool {
	return r.Need == Optional || r.Need == ForKubeBlocks || r.Need == Extra
}

// Decode reads JSON into what a client would return.
func (r *Resource) Decode(text []byte) (runtime.Object, error) {
	if r.Custom() {
		object := &unstructured.Unstructured{}
		err := utiljson.Unmarshal(text, &object.Object)
		object.SetGroupVersionKind(r.GroupVersionKind()) // The items of a typed list have none.
		return object, err
	}
	object, _ := scheme.Scheme.New(r.GroupVersionKind()) // It is built in.
	return object, json.Unmarshal(text, object)
}
