package snapshot

import (
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/tree"
)

// The kinds of object that a snapshot holds whole, because Berth edits them. Any other is a node class.
const (
	DeploymentKind = "Deployment"
	ManagedKind    = "ManagedCluster"
)

// With returns the snapshot as it would be with an object added or replaced.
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
		if autoscaler := DecodeAutoscaler(body); autoscaler != nil {
			next.Autoscalers = upsert(s.Autoscalers, autoscaler, (*Autoscaler).Key)
		}
	case ManagedKind:
		next.Managed = Managed{ID: s.Managed.ID, Body: &body}
	default:
		next.Classes = upsert(s.Classes, DecodeClass(body), (*Class).Key)
	}
	return &next, nil
}

// Body returns a pool, node class or autoscaler whole, or Absent. key is its name, after its namespace if it has one.
func (s *Snapshot) Body(kind, key string) tree.Value {
	if pool := s.Pool(key); pool != nil && kind == PoolKind {
		return pool.Body
	}
	if autoscaler := s.Autoscaler(key); autoscaler != nil && kind == DeploymentKind {
		return autoscaler.Body
	}
	if class := find(s.Classes, kind+"/"+key, (*Class).Key); class != nil {
		return class.Body
	}
	return tree.Absent
}

func upsert[T any](sorted []*T, item *T, keyOf func(*T) string) []*T {
	others := slices.DeleteFunc(slices.Clone(sorted), func(other *T) bool { return keyOf(other) == keyOf(item) })
	return sortedBy(append(others, item), keyOf)
}

func sortedBy[T any](items []*T, keyOf func(*T) string) []*T {
	slices.SortFunc(items, func(a, b *T) int { return strings.Compare(keyOf(a), keyOf(b)) })
	return items
}
