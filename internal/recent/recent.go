// Package recent keeps results that cost too much to work out for every request.
package recent

import (
	"maps"
	"sync"
	"time"
)

// Cache is safe for concurrent use. Its zero value is ready.
type Cache[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	mu         sync.Mutex
	value      V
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
		c.entries[key] = &entry[V]{}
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

// Latest waits only for the first result. After that it returns the last one at once, and has the next worked
// out behind it: once a second, or as often as a tenth of a core allows.
func (c *Cache[K, V]) Latest(key K, compute func() V) V {
	e := c.entry(key)
	e.mu.Lock()
	defer e.mu.Unlock()
	switch began := time.Now(); {
	case e.began.IsZero():
		e.value = compute()
		e.began, e.cost = began, time.Since(began)
	case !e.refreshing && began.Sub(e.began) > max(time.Second, 10*e.cost):
		e.refreshing = true
		go func() {
			value := compute()
			e.mu.Lock()
			defer e.mu.Unlock()
			e.value, e.began, e.cost, e.refreshing = value, began, time.Since(began), false
		}()
	}
	return e.value
}
