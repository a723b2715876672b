package snapshot

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/berth-dev/berth/internal/document/tree"
)

// ManagedKind is a cluster as Azure has it.
const ManagedKind = "ManagedCluster"

// edits change a copy of a snapshot, and leave what it shares with the original alone.
type edits struct {
	put    func(*Snapshot, runtime.Object) error
	remove func(s *Snapshot, key string)
	body   func(s *Snapshot, key string) tree.Value
}

func edited(kind string) (*Resource, error) {
	if r := ResourceFor(kind, ""); r != nil && r.Edited {
		return r, nil
	}
	return nil, fmt.Errorf("%q is not a kind of object that Berth edits", kind)
}

// With returns the snapshot as it would be with an object added or replaced.
func (s *Snapshot) With(body tree.Value) (*Snapshot, error) {
	next, kind := *s, body.At("kind").Text()
	if kind == ManagedKind {
		next.Managed = Managed{ID: s.Managed.ID, Body: &body}
		return &next, nil
	}
	r, err := edited(kind)
	if err != nil {
		return nil, err
	}
	object, err := r.Decode([]byte(body))
	if err != nil {
		return nil, fmt.Errorf("decode %s: %w", kind, err)
	}
	if err := r.store.edits.put(&next, object); err != nil {
		return nil, err
	}
	if kind == PoolKind {
		pool := next.Pool(body.At("metadata", "name").Text())
		old := s.Pool(pool.Name)
		pool.Untried = old == nil || tree.Of(old.Spec.Template.Spec.Requirements) != tree.Of(pool.Spec.Template.Spec.Requirements)
	}
	if class := find(next.Classes, kind+"/"+body.At("metadata", "name").Text(), (*Class).Key); class != nil {
		class.Supposed, class.Live = true, find(s.Classes, class.Key(), (*Class).Key)
		if class.Live != nil && class.Live.Supposed {
			class.Live = class.Live.Live
		}
	}
	return &next, nil
}

// Without returns the snapshot as it would be with an object, of those that it holds whole, deleted.
func (s *Snapshot) Without(kind, key string) (*Snapshot, error) {
	r, err := edited(kind)
	if err != nil {
		return nil, err
	}
	next := *s
	r.store.edits.remove(&next, key)
	return &next, nil
}

// Body returns an object that the snapshot holds whole, or Absent. key is its name, after its namespace if it has one.
func (s *Snapshot) Body(kind, key string) tree.Value {
	r, err := edited(kind)
	if err != nil {
		return tree.Absent
	}
	return r.store.edits.body(s, key)
}

// held is an object that a snapshot holds whole.
type held[T any] interface {
	*T
	Key() string
	body() tree.Value
}

func listEdits[T any, P held[T]](trim trimmer[T], prefix string, list func(*Snapshot) *[]*T) *edits {
	keyOf := func(item *T) string { return P(item).Key() }
	return &edits{
		put: func(s *Snapshot, object runtime.Object) error {
			item, err := trim(object)
			if err == nil {
				*list(s) = upsert(*list(s), item, keyOf)
			}
			return err
		},
		remove: func(s *Snapshot, key string) { *list(s) = without(*list(s), prefix+key, keyOf) },
		body: func(s *Snapshot, key string) tree.Value {
			if item := find(*list(s), prefix+key, keyOf); item != nil {
				return P(item).body()
			}
			return tree.Absent
		},
	}
}

// workloadEdits knows that of all workloads, only the autoscaler's Deployment is held whole.
func workloadEdits(kind string) *edits {
	e := listEdits(nil, "", func(s *Snapshot) *[]*Autoscaler {
		if kind != DeploymentKind {
			return new([]*Autoscaler)
		}
		return &s.Autoscalers
	})
	e.put = func(s *Snapshot, object runtime.Object) error {
		w := TrimController(object).Workload
		s.putWorkload(w.Ref(), w)
		return nil
	}
	return e
}

// WithWorkload returns the snapshot as it would be with a workload added or replaced, or if it is nil, deleted. Its pods stay.
func (s *Snapshot) WithWorkload(ref WorkloadRef, w *Workload) *Snapshot {
	next := *s
	next.putWorkload(ref, w)
	return &next
}

func (s *Snapshot) putWorkload(ref WorkloadRef, w *Workload) {
	key, all, ofKind := ref.Namespace+"/"+ref.Name, map[string]map[string]*Controller{}, map[string]*Controller{}
	maps.Copy(all, s.controllers)
	maps.Copy(ofKind, all[ref.Kind])
	all[ref.Kind], s.controllers = ofKind, all
	if w == nil {
		delete(ofKind, key)
		return
	}
	ofKind[key] = &Controller{Replicas: w.Replicas, Workload: w}
	if w.autoscaler != nil {
		s.Autoscalers = upsert(s.Autoscalers, w.autoscaler, (*Autoscaler).Key)
	}
}

func without[T any](items []*T, key string, keyOf func(*T) string) []*T {
	return slices.DeleteFunc(slices.Clone(items), func(item *T) bool { return keyOf(item) == key })
}

func upsert[T any](sorted []*T, item *T, keyOf func(*T) string) []*T {
	return sortedBy(append(without(sorted, keyOf(item), keyOf), item), keyOf)
}

func sortedBy[T any](items []*T, keyOf func(*T) string) []*T {
	slices.SortFunc(items, func(a, b *T) int { return strings.Compare(keyOf(a), keyOf(b)) })
	return items
}
