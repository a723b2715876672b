package change

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/berth-dev/berth/internal/fault"
)

// turns lets one party at a time write to a cluster and to what the store has on it. No one waits for a turn
// while holding another, and no one calls a cluster while holding another's, so one cluster's trouble stays there.
type turns struct {
	mu sync.Mutex
	// busy has a channel for each cluster that is taken. It is closed when the turn ends.
	busy map[string]chan struct{}
	// uses counts, by cluster, the turns in which something may have changed.
	uses map[string]int
}

func newTurns() *turns { return &turns{busy: map[string]chan struct{}{}, uses: map[string]int{}} }

// turn is the right to write to some clusters. Its methods are safe on a nil one, and for concurrent use.
type turn struct {
	turns    *turns
	clusters []string
	used     bool
}

// seen returns what take needs to tell whether a cluster has moved on since.
func (t *turns) seen() map[string]int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.uses)
}

// take waits until all the clusters are free. fresh is set if it did not have to, and none has been used since seen.
func (t *turns) take(ctx context.Context, clusters []string, seen map[string]int) (_ *turn, fresh bool, _ error) {
	for waited := false; ; waited = true {
		held, ends := t.try(clusters)
		if held != nil {
			now := t.seen()
			return held, !waited && !slices.ContainsFunc(clusters, func(name string) bool { return now[name] != seen[name] }), nil
		}
		select {
		case <-ends:
		case <-ctx.Done():
			return nil, false, ctx.Err()
		}
	}
}

// try returns the turn, or else a channel that is closed when it is worth trying again.
func (t *turns) try(clusters []string) (_ *turn, ends <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range clusters {
		if t.busy[name] != nil {
			return nil, t.busy[name]
		}
	}
	for _, name := range clusters {
		t.busy[name] = make(chan struct{})
	}
	return &turn{turns: t, clusters: slices.Clone(clusters)}, nil
}

// during runs work, which must not call any cluster, in one cluster's turn.
func (t *turns) during(ctx context.Context, cluster string, work func() error) error {
	held, _, err := t.take(ctx, []string{cluster}, nil)
	if err != nil {
		return err
	}
	defer held.end()
	held.use()
	return work()
}

// use makes the plans that others have begun for these clusters stale.
func (t *turn) use() { t.used = true }

func (t *turn) covers(clusters []string) bool { return t != nil && slices.Equal(t.clusters, clusters) }

func (t *turn) end() { t.endFor(func(string) bool { return true }) }

func (t *turn) endFor(done func(cluster string) bool) {
	if t == nil {
		return
	}
	t.turns.mu.Lock()
	defer t.turns.mu.Unlock()
	t.clusters = slices.DeleteFunc(t.clusters, func(name string) bool {
		if !done(name) {
			return false
		}
		if t.used {
			t.turns.uses[name]++
		}
		close(t.turns.busy[name])
		delete(t.turns.busy, name)
		return true
	})
}

// errMoved says that a draft was made from a state that has passed, and has to be made again.
var errMoved = errors.New("what the plan was made from has changed")

// inTurn makes a draft without holding anyone up, and commits it in its clusters' turn. If they moved on meanwhile, it starts again.
func (s *Service) inTurn(ctx context.Context, plan func() (draft, error), commit func(draft, *turn) error) (draft, error) {
	const attempts = 20
	var held *turn
	defer func() { held.end() }()
	for range attempts {
		seen := s.turns.seen()
		d, err := plan()
		if err != nil {
			return draft{}, err
		}
		fresh := held.covers(d.Clusters())
		if !fresh {
			held.end()
			held, fresh, err = s.turns.take(ctx, d.Clusters(), seen)
			if err != nil {
				return draft{}, err
			}
		}
		if fresh {
			if err := commit(d, held); !errors.Is(err, errMoved) {
				return d, err
			}
		}
		// One cluster's turn is kept, so that many who come at once each plan twice and no more.
		if len(d.Targets) > 1 {
			held.end()
		}
	}
	return draft{}, fault.New(fault.Unavailable, "Other changes kept being applied at the same time, so this one was not. Try again.")
}
