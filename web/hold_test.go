package web_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/sandbox/memory"
)

func TestHolds(t *testing.T) {
	t.Parallel()
	s := newClocked(t, memory.Start(t))
	const free, held = `[{nodes: 10%}]`, `[{nodes: 10%}, {nodes: "0", reasons: [Drifted]}]`
	review := func(t *testing.T, name string) *page {
		s.addPool(t, name)
		return s.as(t, auth.Editor).get("/pools/"+name+"/edit").set("picks.0.values", "a").press("Review")
	}

	t.Run("a change can be reverted after hold, release and pause", func(t *testing.T) {
		made := review(t, "again").press("hold the roll").apply()
		made.get("/release?pool=again").apply()
		made.get("/hold?pool=again").apply()
		made.get(made.Request.URL.Path).follow("Revert").apply()
		s.has(t, "again", "[]", requirements...)
		s.has(t, "again", free, budgets...)
	})

	t.Run("a revert takes the pause of its roll along", func(t *testing.T) {
		made := review(t, "paused").apply()
		made.get("/hold?pool=paused").apply()
		made.get(made.Request.URL.Path).follow("Revert").is(ok, "hold-paused paused the rollout", "removed too").apply()
		s.has(t, "paused", free, budgets...)
	})

	t.Run("a pause that keeps other nodes back stays, and the revert says so", func(t *testing.T) {
		made := review(t, "others").apply()
		made.get("/hold?pool=others").apply()
		s.addNode(t, fixture.Node{Name: "old-image", Pool: "others", Drifted: "AMIDrift"})
		made.get(made.Request.URL.Path).follow("Revert").is(ok, "hold-others also holds other drifted nodes").apply()
		s.has(t, "others", held, budgets...)
	})

	t.Run("held and frozen are as the cluster has them", func(t *testing.T) {
		v := review(t, "undone").press("hold the roll").apply()
		day := func(n int) string { return s.now().AddDate(0, 0, n).Format(time.DateOnly) }
		s.propose(t, author, put(pool.KindName, "winter", fmt.Sprintf("pool: undone, freeze: {start: %q, end: %q}", day(3), day(5))), because, history.Applied)
		v.get("/pools/undone").is(ok, "Release the roll", "no voluntary disruption in undone")
		s.kubectl(t, "undone", fixture.Budgets("{nodes: 10%}"))
		v.get("/pools/undone").is(ok, "no longer paused", "Freeze winter does not protect undone").lacks("Release the roll", "no voluntary disruption").
			follow("Pause the roll").apply()
		s.has(t, "undone", held, budgets...)
	})
}
