package kube

import (
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/berth-dev/berth/internal/snapshot"
)

// item carries a trimmed object through client-go's reflector, which speaks in untyped objects.
type item struct {
	key, version string
	annotations  map[string]string // of a bookmark, where one marks the end of a streaming list
	value        any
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
	return &metav1.ObjectMeta{Name: i.key, ResourceVersion: i.version, Annotations: i.annotations}
}

// sink hides a table's element type.
type sink interface {
	put(key string, value any)
	replace(items []any)
}

type tableSink[T any] struct{ table *snapshot.Table[T] }

func (s tableSink[T]) put(key string, value any) {
	trimmed, _ := value.(*T) // nil deletes
	s.table.Put(key, trimmed)
}

func (s tableSink[T]) replace(items []any) {
	all := make(map[string]*T, len(items))
	for _, object := range items {
		all[object.(*item).key] = object.(*item).value.(*T)
	}
	s.table.Replace(all)
}

// store implements cache.ReflectorStore.
type store struct {
	*feed
	report func(error)
}

func (s store) Add(object any) error { return s.Update(object) }
func (s store) Resync() error        { return nil }

func (s store) Update(object any) error {
	s.sink.put(object.(*item).key, object.(*item).value)
	s.seen.Store(ordinal(object.(*item).version))
	return nil
}

// ordinal puts the resourceVersions of one resource in order. It is 0 for one that is no number.
func ordinal(resourceVersion string) uint64 {
	n, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return n
}

func (s store) Delete(object any) error {
	s.sink.put(object.(*item).key, nil)
	return nil
}

func (s store) Replace(items []any, _ string) error {
	s.sink.replace(items)
	s.report(nil)
	return nil
}
