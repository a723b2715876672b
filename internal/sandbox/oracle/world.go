// Package oracle runs Karpenter's own scheduler, as a library, on clusters in memory. Berth's simulator is held against it.
package oracle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/snapshot"
)

// World is a cluster's objects, by name. An object is replaced and never changed, so that worlds can share it.
type World struct {
	Pools        map[string]*karpv1.NodePool
	Classes      map[string]tree.Value
	DaemonSets   map[string]*appsv1.DaemonSet
	PDBs         map[string]*policyv1.PodDisruptionBudget
	Pods         map[string]*corev1.Pod
	VolumeClaims map[string]*corev1.PersistentVolumeClaim
	// AttachLimit is how many volumes each node takes, or zero for any number.
	AttachLimit int32

	nodes    map[string]*corev1.Node
	claims   map[string]*karpv1.NodeClaim
	volumes  map[string]*corev1.PersistentVolume
	launches int
}

// NewWorld returns an empty one.
func NewWorld() *World {
	return &World{
		Pools: map[string]*karpv1.NodePool{}, Classes: map[string]tree.Value{}, DaemonSets: map[string]*appsv1.DaemonSet{},
		PDBs: map[string]*policyv1.PodDisruptionBudget{}, Pods: map[string]*corev1.Pod{}, VolumeClaims: map[string]*corev1.PersistentVolumeClaim{},
		nodes: map[string]*corev1.Node{}, claims: map[string]*karpv1.NodeClaim{}, volumes: map[string]*corev1.PersistentVolume{},
	}
}

// StorageClass is the only one. It makes a volume in the zone of its pod's first node.
const StorageClass = "zonal"

const driver = "ebs.csi.aws.com"

func storageClass() *storagev1.StorageClass {
	class := &storagev1.StorageClass{Provisioner: driver, VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer)}
	class.Name = StorageClass
	return class
}

func (w *World) csiNode(name string) *storagev1.CSINode {
	node := &storagev1.CSINode{}
	node.Name = name
	if w.AttachLimit == 0 {
		return node
	}
	var attached int32 // Karpenter minds no limit on a new node, and no real node has more than its limit.
	for _, pod := range w.Pods {
		if pod.Spec.NodeName == name && len(pod.Spec.Volumes) > 0 {
			attached++
		}
	}
	node.Spec.Drivers = []storagev1.CSINodeDriver{{Name: driver, Allocatable: &storagev1.VolumeNodeResources{Count: new(max(w.AttachLimit, attached))}}}
	return node
}

// Snapshot is the world as Berth would hold it.
func (w *World) Snapshot() (*snapshot.Snapshot, error) {
	b := snapshot.NewBuilder("oracle")
	var errs []error
	add := func(kind string, object runtime.Object) {
		errs = append(errs, b.Add(snapshot.ResourceFor(kind, ""), object))
	}
	decode := func(kind string, body tree.Value) {
		object, err := snapshot.ResourceFor(kind, "").Decode([]byte(body))
		errs = append(errs, err)
		add(kind, object)
	}
	for _, pool := range w.Pools {
		decode(snapshot.PoolKind, tree.Of(pool))
	}
	for _, class := range w.Classes {
		decode(class.At("kind").Text(), class)
	}
	for name, node := range w.nodes {
		add("Node", node)
		add("CSINode", w.csiNode(name))
		decode("NodeClaim", tree.Of(w.claims[name]))
	}
	add("StorageClass", storageClass())
	addAll(add, "DaemonSet", w.DaemonSets)
	addAll(add, "PodDisruptionBudget", w.PDBs)
	addAll(add, snapshot.PodKind, w.Pods)
	addAll(add, "PersistentVolumeClaim", w.VolumeClaims)
	addAll(add, "PersistentVolume", w.volumes)
	return b.Snapshot(snapshot.Health{State: snapshot.Live, Since: time.Now()}, snapshot.PoolSchema{}), errors.Join(errs...)
}

func addAll[T runtime.Object](add func(string, runtime.Object), kind string, objects map[string]T) {
	for _, object := range objects {
		add(kind, object)
	}
}

// reader is the little of a client that the scheduler uses. controller-runtime's fake one would cost more than the scheduler.
type reader struct {
	client.Client
	*World
}

func (r reader) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	switch into := object.(type) {
	case *corev1.Node:
		return get(r.nodes, key, into)
	case *corev1.PersistentVolumeClaim:
		return get(r.VolumeClaims, key, into)
	case *corev1.PersistentVolume:
		return get(r.volumes, key, into)
	case *storagev1.StorageClass:
		*into = *storageClass()
	case *storagev1.CSINode:
		*into = *r.csiNode(key.Name)
	default:
		return fmt.Errorf("the oracle has no %T", object)
	}
	return nil
}

func get[T any](from map[string]*T, key client.ObjectKey, into *T) error {
	if from[key.Name] == nil {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	*into = *from[key.Name]
	return nil
}

func (r reader) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	switch into := list.(type) {
	case *karpv1.NodePoolList:
		into.Items = copies(r.Pools)
	case *appsv1.DaemonSetList:
		into.Items = copies(r.DaemonSets)
	case *policyv1.PodDisruptionBudgetList:
		into.Items = copies(r.PDBs)
	case *corev1.PodList:
		into.Items = r.pods((&client.ListOptions{}).ApplyOptions(options))
	default:
		return fmt.Errorf("the oracle has no %T", list)
	}
	return nil
}

func (r reader) pods(by *client.ListOptions) (pods []corev1.Pod) {
	for _, pod := range r.Pods {
		if (by.Namespace == "" || by.Namespace == pod.Namespace) && (by.LabelSelector == nil || by.LabelSelector.Matches(labels.Set(pod.Labels))) &&
			(by.FieldSelector == nil || by.FieldSelector.Matches(fields.Set{"spec.nodeName": pod.Spec.NodeName})) {
			pods = append(pods, *pod.DeepCopy())
		}
	}
	return pods
}

func copies[T any, P interface{ DeepCopy() *T }](objects map[string]P) (items []T) {
	for _, name := range slices.Sorted(maps.Keys(objects)) {
		items = append(items, *objects[name].DeepCopy())
	}
	return items
}
