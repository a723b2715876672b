// Package admission bounds how many costly requests run at once, without letting a slow cluster use up the places.
package admission

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/berth-dev/berth/internal/fault"
)

// Limits are a Gate's.
type Limits struct {
	// Running is how many requests are let in at once, and Queued how many more may wait, each for up to Patience.
	Running, Queued int64
	Patience        time.Duration
	// A request whose call to a cluster takes longer than Slow gives its place up, for one of that cluster's PerCluster.
	Slow       time.Duration
	PerCluster int64
}

// Gate admits requests in the order in which they come.
type Gate struct {
	limits          Limits
	running, queued *semaphore.Weighted

	mu       sync.Mutex
	stalling map[string]int64 // by cluster
}

// NewGate returns one that is empty.
func NewGate(limits Limits) *Gate {
	return &Gate{
		limits: limits, running: semaphore.NewWeighted(limits.Running), queued: semaphore.NewWeighted(limits.Queued), stalling: map[string]int64{},
	}
}

// ErrBusy refuses a request that has found no place.
var ErrBusy = fault.New(fault.Unavailable, "Berth is busy with other plans and imports, and has not started this one. Try again in a minute.")

// place is a request's. Its gate's mutex guards it.
type place struct {
	gate *Gate
	// cluster is set once the request has moved to that cluster's places, where it stays until it ends.
	cluster string
	left    bool
	// turnedAway are the slow clusters that had no place for it.
	turnedAway map[string]bool
}

type placeKey struct{}

// Enter waits for a place. The request goes on with the context that is returned, and calls leave when it ends.
func (g *Gate) Enter(ctx context.Context) (_ context.Context, leave func(), err error) {
	if !g.running.TryAcquire(1) {
		if err := g.queue(ctx); err != nil {
			return nil, nil, err
		}
	}
	p := &place{gate: g, turnedAway: map[string]bool{}}
	return context.WithValue(ctx, placeKey{}, p), p.leave, nil
}

func (g *Gate) queue(ctx context.Context) error {
	if !g.queued.TryAcquire(1) {
		return ErrBusy
	}
	defer g.queued.Release(1)
	waiting, cancel := context.WithTimeoutCause(ctx, g.limits.Patience, ErrBusy)
	defer cancel()
	if g.running.Acquire(waiting, 1) != nil {
		return context.Cause(waiting)
	}
	return nil
}

func (p *place) leave() {
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	p.left = true
	clear(p.turnedAway) // Work that outlives the request may keep its context.
	if p.cluster == "" {
		p.gate.running.Release(1)
	} else {
		p.gate.stalling[p.cluster]--
	}
}

// stepAside moves the request to a slow cluster's places. It is false if none is free.
func (p *place) stepAside(cluster string) bool {
	g := p.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	if p.left || p.cluster != "" {
		return true
	}
	if g.stalling[cluster] >= g.limits.PerCluster {
		p.turnedAway[cluster] = true
		return false
	}
	p.cluster = cluster
	g.stalling[cluster]++
	g.running.Release(1)
	return true
}

func (p *place) wasTurnedAway(cluster string) bool {
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	return p.turnedAway[cluster]
}

// Ask makes a call to a cluster that changes nothing there. If the call is slow, the request gives its place up.
// It still holds its memory, so if the cluster has too many such requests the call is given up instead, as Unavailable.
func Ask[T any](ctx context.Context, cluster string, call func(context.Context) (T, error)) (answer T, err error) {
	p, admitted := ctx.Value(placeKey{}).(*place)
	if !admitted {
		return call(ctx)
	}
	if p.wasTurnedAway(cluster) {
		return answer, p.gate.crowded(cluster)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	slow := time.AfterFunc(p.gate.limits.Slow, func() {
		if !p.stepAside(cluster) {
			cancel()
		}
	})
	defer slow.Stop()
	answer, err = call(ctx)
	if err != nil && p.wasTurnedAway(cluster) {
		err = p.gate.crowded(cluster)
	}
	return answer, err
}

func (g *Gate) crowded(cluster string) error {
	return fault.New(fault.Unavailable, "%s is slow to answer, and %d other plans are waiting for it already. Try again when they have ended.",
		cluster, g.limits.PerCluster)
}
