package snapshot

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/berth-dev/berth/internal/lists"
)

// Table holds a Builder's objects of one resource, by namespace/name. It is safe for concurrent use.
type Table[T any] struct {
	mu      *sync.Mutex
	items   map[string]*T
	changed func(before, after *T)
	dirty   bool
}

// Put stores an object; nil removes it.
func (t *Table[T]) Put(key string, item *T) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.put(key, item)
}

// Unchanged returns the object that the table has if an item equals it, and else the item.
// A new list then takes no more memory than what has changed, and a heartbeat changes no snapshot.
func (t *Table[T]) Unchanged(key string, item *T) *T {
	t.mu.Lock()
	old := t.items[key]
	t.mu.Unlock()
	if old != nil && reflect.DeepEqual(old, item) {
		return old
	}
	return item
}

// Replace swaps in a whole new list at once, so that no snapshot shows half of it.
func (t *Table[T]) Replace(items map[string]*T) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key := range t.items {
		if items[key] == nil {
			t.put(key, nil)
		}
	}
	for key, item := range items {
		t.put(key, item)
	}
}

func (t *Table[T]) put(key string, item *T) {
	before := t.items[key]
	if before == item {
		return
	}
	t.items[key] = item
	if item == nil {
		delete(t.items, key)
	}
	t.dirty = true
	t.changed(before, item)
}

// flush reports whether the table has changed since the last call.
func (t *Table[T]) flush() bool {
	dirty := t.dirty
	t.dirty = false
	return dirty
}

func (t *Table[T]) values() []*T { return slices.Collect(maps.Values(t.items)) }

func groupBy[T any](items map[string]*T, keyOf func(*T) string) map[string][]*T {
	return lists.GroupBy(lists.Map(slices.Sorted(maps.Keys(items)), func(key string) *T { return items[key] }), keyOf)
}
