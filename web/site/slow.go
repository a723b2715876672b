package site

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"
	"github.com/sourcegraph/conc/panics"
	"k8s.io/utils/lru"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/views"
)

// Work is a part of a page that takes too long to hold the rest up.
type Work func(ctx context.Context, progress func(share float64)) (templ.Component, error)

// slowPart begins when the page first asks for it, and is cancelled when that stops asking.
type slowPart struct {
	views.Slow
	owner   string
	begin   func()
	cancel  context.CancelFunc
	unasked *time.Timer
	percent atomic.Int32

	done   chan struct{}
	result templ.Component
	err    error
}

const (
	// mostSlowParts bounds the snapshots that are held on to.
	mostSlowParts = 128
	// pollFor is how long a request waits for a part, and so how often the page shows progress.
	pollFor = 400 * time.Millisecond
	// Without scripts, someone has to follow a link first.
	beginWithin, askAgainWithin = 2 * time.Minute, 5 * time.Second
)

func newSlowParts() *lru.Cache {
	return lru.NewWithEvictionFunc(mostSlowParts, func(_ lru.Key, part any) { part.(*slowPart).cancel() })
}

// Later returns what stands in a page until some work is done. title is a noun, such as "The forecast".
func (s *Site) Later(c echo.Context, title string, work Work) templ.Component {
	ctx, cancel := context.WithCancel(context.Background())
	p := &slowPart{Slow: views.Slow{ID: rand.Text(), Title: title}, owner: VisitorOf(c).Actor.Name, cancel: cancel, done: make(chan struct{})}
	p.unasked = time.AfterFunc(beginWithin, func() { s.slowParts.Remove(p.ID) })
	p.begin = sync.OnceFunc(func() { go p.run(ctx, work) })
	s.slowParts.Add(p.ID, p)
	return views.Working(p.Slow)
}

func (p *slowPart) run(ctx context.Context, work Work) {
	defer close(p.done)
	if failure := panics.Try(func() { p.result, p.err = work(ctx, func(share float64) { p.percent.Store(int32(100 * share)) }) }); failure != nil {
		p.err = failure.AsError()
	}
}

// Abandon cancels the part that a posted form was still waiting for, if any.
func (s *Site) Abandon(c echo.Context) {
	if p := s.slowPart(c, Posted(c, views.SlowField)); p != nil {
		s.slowParts.Remove(p.ID)
	}
}

func (s *Site) slowPart(c echo.Context, id string) *slowPart {
	if p, found := s.slowParts.Get(id); found && p.(*slowPart).owner == VisitorOf(c).Actor.Name {
		return p.(*slowPart)
	}
	return nil
}

// working answers htmx with progress or the result. A browser without scripts waits, and gets a page.
func (s *Site) working(c echo.Context) error {
	p := s.slowPart(c, c.Param("id"))
	if p == nil {
		return s.giveUp(c, fault.New(fault.NotFound, "This result has expired. Reload the page, or change the form."))
	}
	p.unasked.Stop()
	defer p.unasked.Reset(askAgainWithin)
	p.begin()
	var poll <-chan time.Time
	if FromHTMX(c) {
		poll = time.After(pollFor)
	}
	select {
	case <-c.Request().Context().Done():
		return c.Request().Context().Err()
	case <-poll:
		return s.Render(c, http.StatusOK, views.Working(views.Slow{ID: p.ID, Title: p.Title, Percent: int(p.percent.Load())}))
	case <-p.done:
	}
	switch {
	case p.err != nil:
		return s.giveUp(c, p.err)
	case FromHTMX(c):
		return s.Render(c, http.StatusOK, p.result)
	default:
		return s.Render(c, http.StatusOK, views.Worked(p.Title, p.result))
	}
}

// giveUp puts the reason in the part's place, since htmx would leave its progress there for ever.
func (s *Site) giveUp(c echo.Context, err error) error {
	if !FromHTMX(c) {
		return err
	}
	_, refusal := s.Explain(c, err)
	return s.Render(c, http.StatusOK, views.TextNotice(views.Warning, "No result.", refusal.Message))
}

// Turns bounds how many do some costly work at once.
type Turns chan struct{}

// Take waits for one, and returns what gives it back.
func (t Turns) Take(ctx context.Context) (leave func(), _ error) {
	select {
	case t <- struct{}{}:
		return func() { <-t }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
