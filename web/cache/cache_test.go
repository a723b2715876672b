package cache_test

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sourcegraph/conc/panics"

	"github.com/berth-dev/berth/web/cache"
)

func TestThoseWhoAskTogetherShareAResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			cache  cache.Cache[string, int64]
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

func slowly(result int) func() int {
	return func() int {
		time.Sleep(500 * time.Millisecond)
		return result
	}
}

func TestTheLatestResultComesAtOnceAndIsNeverLongOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache cache.Cache[string, int]
		ask := func(now int) int {
			got, _ := cache.Latest(t.Context(), "a", slowly(now))
			return got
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

func TestTheFirstResultIsWorkedOutOnceThoughNoOneWaitsForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache cache.Cache[string, int]
		for now, want := range []bool{false, false, true} {
			ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
			got, ok := cache.Latest(ctx, "a", slowly(10+now))
			cancel()
			if ok != want || ok && got != 10 {
				t.Errorf("at %d: got %d, %t", now, got, ok)
			}
		}
	})
}

func TestAPanicReachesThoseWhoAskAndPasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache cache.Cache[string, int]
		ask := func(compute func() int) (got int, failure *panics.Recovered) {
			failure = panics.Try(func() { got, _ = cache.Latest(t.Context(), "a", compute) })
			return got, failure
		}
		if _, failure := ask(func() int { panic("a bug") }); failure == nil || !strings.Contains(failure.String(), "a bug") {
			t.Errorf("got %v", failure)
		}
		for range 2 {
			time.Sleep(2 * time.Second)
			_, _ = ask(slowly(1))
		}
		time.Sleep(time.Second)
		if got, failure := ask(slowly(2)); got != 1 || failure != nil {
			t.Errorf("got %d, %v", got, failure)
		}
	})
}
