package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"
)

// PodNameLabel is how KubeBlocks tells a claim's pod.
const PodNameLabel = "apps.kubeblocks.io/pod-name"

// KubeBlocks is what the operator's Deployment says of it. The zero value stands for the latest release.
type KubeBlocks struct {
	// Version is nil if no Deployment tells it.
	Version *version.Version
}

// Early reports whether it is 1.0.0 or 1.0.1, which differ from later releases in several ways.
func (k KubeBlocks) Early() bool {
	return k.Version != nil && k.Version.LessThan(version.MajorMinor(1, 0).WithPatch(2))
}

// Jams reports whether it is 1.0.2, which stops acting on a component that has a pod of a template that is gone.
func (k KubeBlocks) Jams() bool {
	return k.Version != nil && k.Version.EqualTo(version.MajorMinor(1, 0).WithPatch(2))
}

// kubeBlocksOf gives nil for a Deployment that does not run the operator. Its data protection has an image of its own.
func kubeBlocksOf(d *appsv1.Deployment) *KubeBlocks {
	for _, container := range d.Spec.Template.Spec.Containers {
		if repository, tag := SplitImage(container.Image); strings.HasSuffix(repository, "/kubeblocks") {
			return &KubeBlocks{Version: cmp.Or(releaseOf(tag), releaseOf(d.Labels["app.kubernetes.io/version"]))}
		}
	}
	return nil
}

// ComponentDefinition is what a database engine lays down for all its components.
type ComponentDefinition struct {
	MinReplicas, MaxReplicas int32
	// Recreates is set if pods are never updated in place, whatever a component asks for.
	Recreates bool
	// Parallel is set if a new pod does not wait for the one before it.
	Parallel bool
	// Serial is set if pods have roles, and are replaced one at a time whatever maxUnavailable says.
	Serial bool
	// UpdatePriorities order the replacement of pods by their roles, the lowest first.
	UpdatePriorities map[string]int
}

type replicasLimit struct{ MinReplicas, MaxReplicas int32 }

type rawComponentDefinition struct {
	Spec struct {
		ReplicasLimit                                        *replicasLimit
		PodUpdatePolicy, PodManagementPolicy, UpdateStrategy string
		Roles                                                []struct {
			Name           string
			UpdatePriority int
		}
	}
}

func trimComponentDefinition(raw *rawComponentDefinition) *ComponentDefinition {
	limit := ptr.Deref(raw.Spec.ReplicasLimit, replicasLimit{1, 16384}) // the operator's default
	d := &ComponentDefinition{
		MinReplicas: limit.MinReplicas, MaxReplicas: limit.MaxReplicas, UpdatePriorities: map[string]int{},
		Recreates: raw.Spec.PodUpdatePolicy == "ReCreate", Parallel: raw.Spec.PodManagementPolicy == string(appsv1.ParallelPodManagement),
		Serial: len(raw.Spec.Roles) > 0 && cmp.Or(raw.Spec.UpdateStrategy, "Serial") == "Serial",
	}
	for _, role := range raw.Spec.Roles {
		d.UpdatePriorities[strings.ToLower(role.Name)] = role.UpdatePriority
	}
	return d
}

// ComponentDefinition returns the named one, or nil.
func (s *Snapshot) ComponentDefinition(name string) *ComponentDefinition { return s.definitions[name] }

// InstanceSet is what the operator has made of one component or shard.
type InstanceSet struct {
	Namespace, Name string
	// Labels and NodeAffinity are those of the pods that are in no template.
	Labels       labels.Set
	NodeAffinity *corev1.NodeAffinity
	// Ordinals has those that each template has been given, under flatInstanceOrdinal.
	Ordinals map[string][]int32
	// revisions are those that count as up to date, by pod.
	revisions map[string][]string
}

type rawInstanceSet struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Template struct {
			Metadata struct{ Labels labels.Set }
			Spec     struct{ Affinity corev1.Affinity }
		}
	}
	Status struct {
		AssignedOrdinals                          map[string]struct{ Discrete []int32 }
		UpdateRevisions, DeferredUpdatedRevisions map[string]string
	}
}

// trimInstanceSet gives nil for one that is being deleted.
func trimInstanceSet(raw *rawInstanceSet) *InstanceSet {
	if raw.Metadata.DeletionTimestamp != nil {
		return nil
	}
	set := &InstanceSet{
		Namespace: raw.Metadata.Namespace, Name: raw.Metadata.Name,
		Labels: raw.Spec.Template.Metadata.Labels, NodeAffinity: raw.Spec.Template.Spec.Affinity.NodeAffinity,
		Ordinals: map[string][]int32{}, revisions: map[string][]string{},
	}
	for template, ordinals := range raw.Status.AssignedOrdinals {
		set.Ordinals[template] = ordinals.Discrete
	}
	for pod, revision := range raw.Status.UpdateRevisions {
		set.revisions[pod] = []string{revision, cmp.Or(raw.Status.DeferredUpdatedRevisions[pod], revision)}
	}
	return set
}

// Behind reports whether the operator has yet to replace a pod, for a change that is in the spec already.
func (set *InstanceSet) Behind(pod *Pod) bool {
	return set != nil && set.revisions[pod.Name] != nil && !slices.Contains(set.revisions[pod.Name], pod.Revision())
}

func publishInstanceSets(s *Snapshot, all map[string]*InstanceSet) {
	s.instanceSets = map[string]map[string]*InstanceSet{}
	for set := range maps.Values(all) {
		if s.instanceSets[set.Namespace] == nil {
			s.instanceSets[set.Namespace] = map[string]*InstanceSet{}
		}
		s.instanceSets[set.Namespace][set.Name] = set
	}
}

// InstanceSets has a namespace's, by name.
func (s *Snapshot) InstanceSets(namespace string) map[string]*InstanceSet {
	return s.instanceSets[namespace]
}
