// Package site is what every page and API route shares: sessions, roles, limits, errors and rendering.
package site

import (
	"log/slog"
	"time"

	"github.com/gorilla/sessions"
	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"k8s.io/utils/lru"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/live/timeline"
	"github.com/berth-dev/berth/internal/planner/whatif"
	"github.com/berth-dev/berth/web/cache"
	"github.com/berth-dev/berth/web/metrics"
)

// Options are what every handler may use.
type Options struct {
	Accounts auth.Accounts
	Access   Access
	Now      func() time.Time
	Log      *slog.Logger
}

// Site is what the areas add their routes to. It keeps the change service to itself, so that they read only through a View.
type Site struct {
	Options
	echo        *echo.Echo
	changes     *change.Service
	metrics     *metrics.Metrics
	cookies     *sessions.CookieStore
	fragments   cache.Cache[fragmentKey, fragment]
	costs       cost.Memo
	recentCosts cache.Cache[string, *cost.Report]      // by cluster
	zoneLosses  cache.Cache[string, whatif.ZoneLosses] // by cluster
	pending     cache.Cache[pendingKey, pending.Report]
	charts      TimelineCache[timeline.Chart]
	gates       gates
	slowParts   *lru.Cache // of *slowPart, by id
	// forecasts leaves the pages their share of the processor.
	forecasts Turns
}

// New gives e what every request passes. The keys sign and encrypt the cookie, and measured may be nil.
func New(e *echo.Echo, o Options, changes *change.Service, keys [2][]byte, measured *metrics.Metrics) *Site {
	s := &Site{Options: o, echo: e, changes: changes, metrics: measured, cookies: newCookieStore(keys, o.Access.BasePath), gates: newGates()}
	s.slowParts, s.forecasts = newSlowParts(), make(Turns, 2)
	e.HTTPErrorHandler = s.handleError
	e.Pre(concealQuotations)
	mountAt(e, o.Access.BasePath)
	e.Use(s.logRequests, middleware.RecoverWithConfig(middleware.RecoverConfig{
		LogErrorFunc: func(c echo.Context, err error, stack []byte) error {
			s.Log.Error("panic", "request", requestID(c), "error", err, "stack", string(stack))
			return err
		},
	}), secureHeaders, s.noteAddress)
	s.Get("/working/:id", Members, s.working)
	return s
}
