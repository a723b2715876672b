package web_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/sandbox/memory"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/views"
)

var (
	modelSteps = flag.Int("steps", 200, "how many random steps TestModel takes")
	modelSeed  = flag.Uint64("seed", 1, "what chooses them")
	modelReal  = flag.Bool("real", false, "take them on a real API server")
)

const modelPool = "model"

// model is two editors, kubectl and an unreliable network at work on one pool.
type model struct {
	*clocked
	*judge
	rand    *rand.Rand
	editors [2]*desk
	counter int
	// mishap befalls the next write, and delayed is one that is still on its way.
	mishap  string
	delayed func()
	done    map[string]int
}

// desk is what an editor has open. Either page may be many steps old.
type desk struct {
	*visitor
	form   *page
	shown  facts
	review *review
}

func TestModel(t *testing.T) {
	t.Parallel()
	const perRound = 200 // Each round has a cluster and a database of its own, so that reading history back stays quick.
	start, done := memory.Start, map[string]int{}
	if *modelReal {
		start = Start
	}
	for round := 0; round*perRound < *modelSteps && !t.Failed(); round++ {
		t.Run(fmt.Sprint("round ", round), func(t *testing.T) {
			m := newModel(t, start(t), rand.New(rand.NewPCG(*modelSeed, uint64(round))), done)
			for range min(perRound, *modelSteps-round*perRound) {
				m.step()
				m.pass(time.Second)
				m.checkHistory()
				if t.Failed() {
					t.FailNow()
				}
			}
			_, err := m.changes.Store.Verify(t.Context())
			Check(t, err)
		})
	}
	t.Log(done)
	for _, needed := range []string{"wrote edit", "wrote revert", "wrote expiry", "approved", "refused as stale", "warned", "late write", "recreate"} {
		if done[needed] == 0 && !t.Failed() {
			t.Errorf("no step was %q, so the run shows too little", needed)
		}
	}
}

func newModel(t *testing.T, box Box, r *rand.Rand, done map[string]int) *model {
	m := &model{clocked: newClocked(t, box), rand: r, done: done}
	m.addPool(t, modelPool, `spec: {weight: 100, limits: {cpu: "1000"}}`, fixture.Requirements(fixture.In(zoneKey, "a", "b")))
	m.judge, m.onWrite = newJudge(m.clocked, done), m.write
	for i := range m.editors {
		m.editors[i] = &desk{visitor: m.as(t, auth.Editor)}
	}
	m.pass(time.Second)
	return m
}

func (m *model) step() {
	d := m.editors[m.rand.IntN(2)]
	type choice struct {
		name   string
		weight int
		do     func()
	}
	choices := []choice{
		{"work", 58, func() { m.work(d) }},
		{"decide", 12, func() { m.decide(d) }},
		{"kubectl", 7, m.editOutside},
		{"recreate", 4, func() { m.recreate(m.t, modelPool) }},
		{"a node joins", 2, func() {
			m.addNode(m.t, fixture.Node{Name: fmt.Sprint("node-", m.next()), Pool: modelPool, Zone: m.zone()})
		}},
		{"time passes", 6, func() { m.pass(time.Duration(1+m.rand.IntN(10)) * time.Minute) }},
		{"restart", 3, m.restart},
		{"mishap", 4, func() { m.mishap = []string{"lost answer", "lost write", "late write", "late write"}[m.rand.IntN(4)] }},
		{"rules", 3, func() {
			m.configure(m.t, fmt.Sprintf("requireApproval: %t, displayName: n%d", m.rand.IntN(3) == 0, m.next()))
		}},
	}
	if m.delayed != nil && m.rand.IntN(3) == 0 {
		m.t.Log("the delayed write arrives")
		m.delayed()
		m.delayed = nil
		m.awaitPool(m.t, modelPool)
		return
	}
	n := m.rand.IntN(99)
	for _, c := range choices {
		n -= c.weight
		if n < 0 {
			m.done[c.name]++
			c.do()
			m.t.Logf("%s; the pool has %v", c.name, m.live())
			return
		}
	}
}

func (m *model) next() int {
	m.counter++
	return m.counter
}

// zone is never a, which stays, so that the pool always has one.
func (m *model) zone() string { return []string{"b", "c", "d"}[m.rand.IntN(3)] }

// someEdit changes a fact or two.
func (m *model) someEdit(from facts) facts {
	wants := facts{}
	toggle := func(fact string) { wants[fact] = map[string]string{"": present}[from[fact]] }
	for range 1 + m.rand.IntN(2) {
		switch m.rand.IntN(4) {
		case 0:
			wants["cpu"] = fmt.Sprint(1000 + m.next())
		case 1:
			wants["weight"] = fmt.Sprint(1 + m.next()%99)
		case 2:
			toggle("zone " + m.zone())
		default:
			toggle(fmt.Sprintf("budget %dh", 1+m.rand.IntN(3)))
		}
	}
	return wants
}

func (m *model) editOutside() {
	before := m.live()
	after := before.with(m.someEdit(before))
	m.kubectl(m.t, modelPool, after.patch())
	m.noteOutside(before, after)
}

// work takes an editor one page further.
func (m *model) work(d *desk) {
	switch {
	case d.review != nil:
		m.confirm(d)
	case d.form != nil:
		wants := m.someEdit(d.shown)
		d.shown.with(wants).typeInto(d.form.values)
		in := intent{kind: "edit", shown: d.shown, wants: wants, temporary: m.rand.IntN(4) == 0}
		if in.temporary {
			d.form.set("where.expires", m.in(time.Duration(2+m.rand.IntN(6))*time.Minute))
		}
		m.read(d, in, d.form.press("Review"))
		d.form = nil
	case m.rand.IntN(5) < 3:
		d.form, d.shown = d.get("/pools/"+modelPool+"/edit"), m.live()
	default:
		m.followLink(d)
	}
}

// followLink goes to a review that needs no form.
func (m *model) followLink(d *desk) {
	recent, _, err := m.Changes.History.Search(m.t.Context(), history.Filter{}, 0, 4)
	Check(m.t, err)
	recent = slices.DeleteFunc(recent, func(c history.Change) bool { return m.reviews[c.ID] == nil })
	if len(recent) == 0 || m.rand.IntN(5) == 0 {
		verb := []string{"reapply", "accept", "end"}[m.rand.IntN(3)]
		m.read(d, intent{kind: verb}, d.get("/documents/PoolOverride/"+modelPool+"/"+verb))
		return
	}
	c := recent[m.rand.IntN(len(recent))]
	if c.Status == history.Applied {
		m.read(d, intent{kind: "revert", reverts: c.ID}, d.get(views.ChangePath(c.ID)+"/revert"))
	} else {
		m.read(d, m.reviews[c.ID].acknowledged(), d.get(views.ChangePath(c.ID)+"/again"))
	}
}

func (m *model) read(d *desk, in intent, p *page) {
	if p.StatusCode == http.StatusInternalServerError {
		m.t.Fatal(p.text())
	}
	d.review = nil
	if p.doc.Find("#apply").Length() > 0 {
		d.review = &review{intent: in, page: p, live: m.live()}
		m.t.Logf("reviewing %+v: %s", in, d.review.findings())
	}
}

func (m *model) confirm(d *desk) {
	r := d.review
	m.confirming = r
	last := m.lastID()
	answer := r.page.confirm(strings.TrimSpace(r.page.doc.Find("#apply").Text()))
	m.confirming = nil
	if m.lastID() > last && m.latest().Status != history.External {
		m.reviews[m.lastID()] = r
		m.t.Logf("change %d is %s: %+v", m.lastID(), m.latest().Status, r.intent)
	}
	if strings.Contains(answer.text(), "Review the fresh plan") {
		m.done["refused as stale"]++
	}
	m.read(d, r.intent, answer)
}

func (m *model) decide(d *desk) {
	waiting, _, err := m.Changes.History.Search(m.t.Context(), history.Filter{Outcome: string(history.Waiting)}, 0, 5)
	Check(m.t, err)
	if len(waiting) == 0 {
		m.work(d)
		return
	}
	c := waiting[m.rand.IntN(len(waiting))]
	verb := []string{"/approve", "/approve", "/approve", "/reject"}[m.rand.IntN(4)]
	for _, editor := range m.editors { // One of them is the author, and is refused.
		path := views.ChangePath(c.ID)
		if answer := editor.send(http.MethodPost, path+verb, editor.get(path).values.Encode()); answer.StatusCode == http.StatusInternalServerError {
			m.t.Fatal(answer.text())
		}
	}
	m.done[string(m.reread(m.t, c).Approval)]++
}

func (m *model) write(live, desired tree.Value, write func() error) error {
	id := m.checkWrite(live, desired)
	land := func(err error) error {
		if err == nil {
			m.noteLanded(id, live, desired)
		}
		return err
	}
	mishap := m.mishap
	m.mishap = ""
	m.done[cmp.Or(mishap, "plain write")]++
	switch mishap {
	case "":
		return land(write())
	case "lost answer":
		_ = land(write()) // History has to find out.
	case "late write":
		m.delayed = func() { _ = land(m.deliver(desired)) } // It may have been called off by then.
	}
	return errTimeout
}
