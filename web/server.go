// Package web serves Berth's pages and its JSON API.
package web

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/gorilla/sessions"
	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/static"
	"github.com/berth-dev/berth/web/metrics"
)

// Config is what the server is made of.
type Config struct {
	Changes  *change.Service
	Removals removal.Log
	Accounts auth.Accounts
	Access   Access
	// CookieKeys sign and encrypt the cookie. Each is 32 bytes.
	CookieKeys [2][]byte
	Now        func() time.Time
	Log        *slog.Logger
	// Metrics may be nil.
	Metrics *metrics.Metrics
	// Stopping is closed when the server is about to shut down.
	Stopping <-chan struct{}
}

type server struct {
	changes  *change.Service
	Removals removal.Log
	Accounts auth.Accounts
	Access   Access
	Now      func() time.Time
	Log      *slog.Logger
	metrics  *metrics.Metrics
	cookies  *sessions.CookieStore
	derived  derived
	secrets  secrets
	gates    gates
}

// New returns the handler for everything that Berth serves.
func New(config Config) *echo.Echo {
	s := &server{
		changes: config.Changes, Removals: config.Removals, Accounts: config.Accounts, Access: config.Access, Now: config.Now, Log: config.Log,
		metrics: config.Metrics, cookies: newCookieStore(config.CookieKeys, config.Access.BasePath), gates: newGates(),
	}
	e := echo.New()
	e.HTTPErrorHandler = s.handleError
	e.Pre(concealQuotations)
	mountAt(e, config.Access.BasePath)
	e.Use(s.logRequests, middleware.RecoverWithConfig(middleware.RecoverConfig{
		LogErrorFunc: func(c echo.Context, err error, stack []byte) error {
			s.Log.Error("panic", "request", requestID(c), "error", err, "stack", string(stack))
			return err
		},
	}), secureHeaders)

	e.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.GET("/readyz", config.readyz)
	e.GET(static.Prefix+"*", serveStatic)

	s.routeAPI(e)
	s.routePages(e)
	return e
}

func (config Config) readyz(c echo.Context) error {
	select {
	case <-config.Stopping:
		return c.String(http.StatusServiceUnavailable, "stopping\n")
	default:
	}
	if config.Accounts.Store.Full() {
		return c.String(http.StatusServiceUnavailable, "the data directory's disk is full\n")
	}
	if !config.Changes.Ready() {
		return c.String(http.StatusServiceUnavailable, "loading\n")
	}
	return c.String(http.StatusOK, "ok\n")
}

func serveStatic(c echo.Context) error {
	c.Response().Header().Set(echo.HeaderCacheControl, "public, max-age=31536000, immutable")
	return echo.StaticFileHandler(c.Param("*"), static.Files)(c)
}
