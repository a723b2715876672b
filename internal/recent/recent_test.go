package recent_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth-dev/berth/internal/recent"
)

func TestThoseWhoAskTogetherShareAResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			cache  recent.Cache[string, int64]
			calls  atomic.Int64
			asking sync.WaitGroup
		)
		ask := func(key string) int64 { return cache.Within(time.Second, key, func() int64 { return calls.Add(1) }) }
		for range 20 {
			asking.Go(func() { ask("a") })
		}
		asking.Wait()
		shared, other := ask("a"), ask("b")
		time.Sleep(1001 * time.Millisecond)
		if later := ask("a"); shared != 1 || other != 2 || later != 3 {
			t.Errorf("got %d, %d and %d", shared, other, later)
		}
	})
}

func TestTheLatestResultComesAtOnceAndIsNeverLongOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache recent.Cache[string, int]
		ask := func(now int) int {
			return cache.Latest("a", func() int {
				time.Sleep(500 * time.Millisecond)
				return now
			})
		}
		for _, step := range []struct {
			after     time.Duration
			now, want int
		}{{0, 1, 1}, {2 * time.Second, 2, 1}, {3 * time.Second, 3, 1}, {time.Second, 4, 3}, {time.Minute, 5, 5}} {
			time.Sleep(step.after)
			if got := ask(step.now); got != step.want {
				t.Errorf("at %d: got %d, want %d", step.now, got, step.want)
			}
		}
	})
}
