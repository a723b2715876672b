package snapshot

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	nodev1 "k8s.io/api/node/v1"

	"github.com/berth-dev/berth/internal/document/tree"
)

// ManagedKind is a cluster as Azure has it.
const ManagedKind = "ManagedCluster"

// With returns the snapshot as it would be with an object added or replaced. One of an unknown kind is a node class.
func (s *Snapshot) With(body tree.Value) (*Snapshot, error) {
	next := *s
	switch body.At("kind").Text() {
	case PoolKind:
		pool, err := DecodePool(body)
		if err != nil {
			return nil, err
		}
		old := s.Pool(pool.Name)
		pool.Untried = old == nil || tree.Of(old.Spec.Template.Spec.Requirements) != tree.Of(pool.Spec.Template.Spec.Requirements)
		next.Pools = upsert(s.Pools, pool, func(p *Pool) string { return p.Name })
	case DeploymentKind:
		deployment, err := tree.As[appsv1.Deployment](body)
		next.putController(TrimController(&deployment))
		return &next, err
	case StatefulSetKind:
		set, err := tree.As[appsv1.StatefulSet](body)
		next.putController(TrimController(&set))
		return &next, err
	case RuntimeClassKind:
		class, err := tree.As[nodev1.RuntimeClass](body)
		next.RuntimeClasses = upsert(s.RuntimeClasses, TrimRuntimeClass(&class), (*RuntimeClass).key)
		return &next, err
	case DatabaseKind:
		next.Databases = upsert(s.Databases, DecodeDatabase(body), (*Database).Key)
	case ManagedKind:
		next.Managed = Managed{ID: s.Managed.ID, Body: &body}
	default:
		next.Classes = upsert(s.Classes, DecodeClass(body), (*Class).Key)
	}
	return &next, nil
}

// Without returns the snapshot as it would be with an object, of those that it holds whole, deleted.
func (s *Snapshot) Without(kind, key string) *Snapshot {
	next := *s
	switch kind {
	case PoolKind:
		next.Pools = without(s.Pools, key, func(p *Pool) string { return p.Name })
	case DeploymentKind:
		next.Autoscalers = without(s.Autoscalers, key, (*Autoscaler).Key)
	case RuntimeClassKind:
		next.RuntimeClasses = without(s.RuntimeClasses, key, (*RuntimeClass).key)
	case DatabaseKind:
		next.Databases = without(s.Databases, key, (*Database).Key)
	default:
		next.Classes = without(s.Classes, kind+"/"+key, (*Class).Key)
	}
	return &next
}

// putController changes a copy of a snapshot, and leaves what it shares with the original alone.
func (s *Snapshot) putController(c *Controller) {
	w, all, ofKind := c.Workload, map[string]map[string]*Controller{}, map[string]*Controller{}
	maps.Copy(all, s.controllers)
	maps.Copy(ofKind, all[w.Kind])
	ofKind[w.Namespace+"/"+w.Name], all[w.Kind], s.controllers = c, ofKind, all
	if w.Autoscaler != nil {
		s.Autoscalers = upsert(s.Autoscalers, w.Autoscaler, (*Autoscaler).Key)
	}
}

// Body returns an object that the snapshot holds whole, or Absent. key is its name, after its namespace if it has one.
func (s *Snapshot) Body(kind, key string) tree.Value {
	if pool := s.Pool(key); pool != nil && kind == PoolKind {
		return pool.Body
	}
	if autoscaler := s.Autoscaler(key); autoscaler != nil && kind == DeploymentKind {
		return autoscaler.Body
	}
	if database := s.Database(key); database != nil && kind == DatabaseKind {
		return database.Body
	}
	if class := s.RuntimeClass(key); class != nil && kind == RuntimeClassKind {
		return class.Body
	}
	if class := find(s.Classes, kind+"/"+key, (*Class).Key); class != nil {
		return class.Body
	}
	return tree.Absent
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
