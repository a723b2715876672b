package kube

import (
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// item carries a trimmed object through client-go's reflector, which speaks in untyped objects.
type item struct {
	snapshot.Item
	version     string
	annotations map[string]string // of a bookmark, where one marks the end of a streaming list
}

func bookmark(object runtime.Object) (*item, error) {
	accessor, err := meta.Accessor(object)
	if err != nil {
		return nil, err
	}
	return &item{version: accessor.GetResourceVersion(), annotations: accessor.GetAnnotations()}, nil
}

func (i *item) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (i *item) DeepCopyObject() runtime.Object   { return i } // It is immutable.

func (i *item) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Name: i.Key, ResourceVersion: i.version, Annotations: i.annotations}
}

// store implements cache.ReflectorStore.
type store struct {
	*feed
	report func(error)
}

func (s store) Add(object any) error { return s.Update(object) }
func (s store) Resync() error        { return nil }

func (s store) Update(object any) error {
	s.sink.Put(object.(*item).Item)
	s.seen.Store(ordinal(object.(*item).version))
	return nil
}

// ordinal puts the resourceVersions of one resource in order. It is 0 for one that is no number.
func ordinal(resourceVersion string) uint64 {
	n, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return n
}

func (s store) Delete(object any) error {
	s.sink.Put(snapshot.Item{Key: object.(*item).Key})
	return nil
}

func (s store) Replace(items []any, _ string) error {
	all := lists.Map(items, func(object any) *snapshot.Item { return &object.(*item).Item })
	s.sink.Replace(all)
	s.report(nil)
	return nil
}
