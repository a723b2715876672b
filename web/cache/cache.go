// Package cache keeps results that cost too much to work out for every request.
package cache

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/sourcegraph/conc/panics"
)

// Cache is safe for concurrent use. Its zero value is ready.
type Cache[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	// first is closed once Latest has a result.
	first chan struct{}

	mu         sync.Mutex
	value      V
	failure    *panics.Recovered
	began      time.Time
	cost       time.Duration
	refreshing bool
	// asked is under the cache's lock.
	asked time.Time
}

// unasked is how long a result is kept when no one wants it.
const unasked = 30 * time.Second

func (c *Cache[K, V]) entry(key K) *entry[V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.entries[key]; old == nil || time.Since(old.asked) > unasked {
		maps.DeleteFunc(c.entries, func(_ K, e *entry[V]) bool { return time.Since(e.asked) > unasked })
		if c.entries == nil {
			c.entries = map[K]*entry[V]{}
		}
		c.entries[key] = &entry[V]{first: make(chan struct{})}
	}
	c.entries[key].asked = time.Now()
	return c.entries[key]
}

// Within returns a result that was begun at most so long ago. Those who ask together share one.
func (c *Cache[K, V]) Within(age time.Duration, key K, compute func() V) V {
	asked, e := time.Now(), c.entry(key)
	e.mu.Lock()
	defer e.mu.Unlock()
	if asked.Sub(e.began) > age {
		e.began = time.Now()
		e.value = compute()
	}
	return e.value
}

// Latest returns the last result at once, and has the next worked out behind it: once a second, or as often as
// a tenth of a core allows. It waits only for the first, and reports false if ctx ends before that is there.
func (c *Cache[K, V]) Latest(ctx context.Context, key K, compute func() V) (value V, ok bool) {
	e := c.entry(key)
	e.mu.Lock()
	if !e.refreshing && time.Since(e.began) > max(time.Second, 10*e.cost) {
		e.refreshing = true
		go e.refresh(compute)
	}
	e.mu.Unlock()
	select {
	case <-e.first:
	case <-ctx.Done():
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.failure != nil {
		panic(e.failure) // Here it costs one request, and not the process.
	}
	return e.value, !e.began.IsZero()
}

func (e *entry[V]) refresh(compute func() V) {
	var value V
	began := time.Now()
	failure := panics.Try(func() { value = compute() })
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.began.IsZero() {
		close(e.first)
	}
	e.value, e.failure, e.began, e.cost, e.refreshing = value, failure, began, time.Since(began), false
}
