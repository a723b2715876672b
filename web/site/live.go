package site

import (
	"bytes"
	"context"
	"math"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/cache"
)

// shareFor, with views.LiveEvery, keeps a change within a second of the screen.
const shareFor = 200 * time.Millisecond

// A live page is brisk: it goes out without a result that takes long, and gets it with a later poll. The rest is patient.
type Patience time.Duration

const (
	Brisk   = Patience(10 * time.Millisecond)
	Patient = Patience(math.MaxInt64)
)

// manyPods make a cluster large.
const manyPods = 5000

// Latest works a result out afresh, unless the cluster is so large that a page cannot wait for that.
func Latest[K comparable, V any](cache *cache.Cache[K, V], cluster *snapshot.Snapshot, key K, wait Patience, compute func() V) (_ V, ok bool) {
	if cluster.Total.Pods < manyPods {
		return compute(), true
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(wait))
	defer cancel()
	return cache.Latest(ctx, key, compute)
}

type fragmentKey struct {
	role      auth.Role
	url, zone string
}

type fragment struct {
	status int
	html   []byte
	err    error
}

const captureKey = "fragment"

// shareLive renders a page's live part once for all the viewers who have it open. An editor's may be their own.
func (s *Site) shareLive(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request, actor := c.Request(), VisitorOf(c).Actor
		if request.Method != http.MethodGet || request.Header.Get("HX-Trigger") != views.LiveFragment || actor.CanEdit() {
			return next(c)
		}
		f := s.fragments.Within(shareFor, fragmentKey{actor.Role, request.URL.RequestURI(), ReadersZone(c).String()}, func() (f fragment) {
			// Others wait for it, so it goes on when this reader leaves.
			c.SetRequest(request.WithContext(context.WithoutCancel(request.Context())))
			c.Set(captureKey, &f)
			f.err = next(c)
			c.Set(captureKey, nil)
			return f
		})
		switch {
		case f.err != nil || c.Response().Committed:
			return f.err
		case f.status == 0: // It answered with something else than a page.
			return next(c)
		default:
			return c.HTMLBlob(f.status, f.html)
		}
	}
}

// send writes a page, or leaves it to shareLive.
func send(c echo.Context, status int, html *bytes.Buffer) error {
	html = rebased(c, html)
	if f, ok := c.Get(captureKey).(*fragment); ok {
		f.status, f.html = status, html.Bytes()
		return nil
	}
	return c.HTMLBlob(status, html.Bytes())
}
