package change_test

import (
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

const nightly = `consolidationWindow: {days: [Mon, Tue, Wed, Thu, Fri, Sat, Sun], start: "01:00", duration: 4h, timeZone: America/New_York}`

var clocksGoForward = time.Date(2027, time.March, 14, 7, 0, 0, 0, time.UTC)

func (r *rig) budgets() tree.Value { return r.spec().At("disruption", "budgets") }

// awaitChange waits until Berth has made a change with this id.
func (r *rig) awaitChange(id int64) history.Change {
	r.t.Helper()
	Eventually(r.t, func() error {
		latest := r.history()[0]
		return Unless(latest.ID == id && latest.Status == history.Applied, "the latest change is %+v", latest)
	})
	return r.history()[0]
}

func TestScheduler(t *testing.T) {
	t.Parallel()

	run(t, "a window follows the clocks", func(t *testing.T, s server) {
		r := s.rig(t)
		r.at.Store(fixture.Now.Unix())
		c := r.apply(r.put("o", nightly+`, weight: 5`))
		r.has(r.budgets(), `[{nodes: 10%}, {nodes: "0", reasons: [Underutilized], schedule: "0 10 * * *", duration: 20h}]`)
		r.outside(`spec: {weight: 9}`)

		r.at.Store(clocksGoForward.Unix()) // while Berth is down
		Background(t, r.Run)
		renewal := r.awaitChange(3) // The outside edit is the second.
		r.has(tree.Of([]string{renewal.Actor, renewal.Reason}),
			`[berth, "The clocks changed in America/New_York; keeping the consolidation window at its local time."]`)
		r.has(tree.Of(renewal.CausedBy), "1")
		r.has(r.budgets(), `[{nodes: 10%}, {nodes: "0", reasons: [Underutilized], schedule: "0 9 * * *", duration: 20h}]`)
		r.has(r.spec().At("weight"), "9")

		r.refuse(editor, change.Proposal{Revert: renewal.ID}, yes, fault.Conflict, "Revert that one")
		r.apply(change.Proposal{Revert: c.ID})
		r.has(r.budgets(), `[{nodes: 10%}]`)
	})

	run(t, "a renewal is put down to the change that set the window", func(t *testing.T, s server) {
		r := s.rig(t)
		r.at.Store(fixture.Now.Unix())
		r.apply(r.put("o", `weight: 4`))
		r.apply(r.put("o", nightly+`, weight: 4`))
		r.apply(r.put("o", nightly+`, weight: 5`))
		r.at.Store(clocksGoForward.Unix())
		Background(t, r.Run)
		r.has(tree.Of(r.awaitChange(4).CausedBy), "2")
	})

	run(t, "what was undone outside is not fought over", func(t *testing.T, s server) {
		r := s.rig(t)
		r.at.Store(fixture.Now.Unix())
		r.apply(r.put("o", nightly))
		r.outside(fixture.Budgets(`{nodes: "3"}`))
		r.at.Store(clocksGoForward.Unix())
		Background(t, r.Run)
		r.warns(r.awaitChange(3).Plan(), "outside-edit", "not added again")
		r.has(r.budgets(), `[{nodes: "3"}]`)
	})

	run(t, "additions and a replaced list come apart again", func(t *testing.T, s server) {
		r := s.rig(t)
		r.apply(r.put("hold", `hold: true`))
		r.apply(r.put("hold-too", `hold: true`))
		r.apply(r.put("own", `budgets: [{nodes: 2}]`))
		const hold = `{nodes: "0", reasons: [Drifted]}`
		r.has(r.budgets(), `[{nodes: "2"}, `+hold+`, `+hold+`]`)
		r.apply(remove("hold"))
		r.apply(remove("own"))
		r.has(r.budgets(), `[{nodes: 10%}, `+hold+`]`)
		r.apply(remove("hold-too"))
		r.has(r.budgets(), `[{nodes: 10%}]`)
	})
}

func TestAFreezeCoversEveryPoolUntilItEnds(t *testing.T) {
	simulate(t, func(t *testing.T, s server) {
		r := s.rig(t)
		r.at.Store(fixture.Now.Unix())
		r.apply(change.Proposal{Put: []document.Document{override("winter", `{allPools: true, freeze: {start: "2027-01-20", end: "2027-01-21"}}`)}})
		const frozen = `[{nodes: 10%}, {nodes: "0", schedule: "0 0 20 1 *", duration: 48h}]`
		r.has(r.budgets(), frozen)

		Background(t, r.Run)
		var later fixture.Cluster
		later.Pool("later")
		r.Put(t, later.Manifest())
		r.awaitChange(2)
		r.has(r.Get(t, pool.Ref("later")).At("spec", "disruption", "budgets"), frozen)

		r.at.Store(time.Date(2027, time.January, 22, 0, 0, 0, 0, time.UTC).Unix())
		r.has(tree.Of(r.awaitChange(3).Reason), `"The freeze ended on Fri 22 Jan 2027 00:00 UTC."`)
		r.has(r.budgets(), `[{nodes: 10%}]`)
		r.has(r.Get(t, pool.Ref("later")).At("spec", "disruption", "budgets"), `[{nodes: 10%}]`)
	})
}
