// Package web serves Berth's pages and its JSON API.
package web

import (
	"bytes"
	"log/slog"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/static"
	"github.com/berth-dev/berth/web/access"
	"github.com/berth-dev/berth/web/changes"
	"github.com/berth-dev/berth/web/costs"
	"github.com/berth-dev/berth/web/documents"
	"github.com/berth-dev/berth/web/editor"
	"github.com/berth-dev/berth/web/fleet"
	"github.com/berth-dev/berth/web/live"
	"github.com/berth-dev/berth/web/metrics"
	"github.com/berth-dev/berth/web/pools"
	"github.com/berth-dev/berth/web/profiles"
	"github.com/berth-dev/berth/web/runtimes"
	"github.com/berth-dev/berth/web/savings"
	"github.com/berth-dev/berth/web/site"
	"github.com/berth-dev/berth/web/timeline"
	"github.com/berth-dev/berth/web/whatif"
	"github.com/berth-dev/berth/web/zones"
)

// Config is what the server is made of.
type Config struct {
	Changes  *change.Service
	Removals removal.Log
	Accounts auth.Accounts
	Access   site.Access
	// CookieKeys sign and encrypt the cookie. Each is 32 bytes.
	CookieKeys [2][]byte
	Now        func() time.Time
	Log        *slog.Logger
	// Metrics may be nil.
	Metrics *metrics.Metrics
	// Stopping is closed when the server is about to shut down.
	Stopping <-chan struct{}
}

// New returns the handler for everything that Berth serves.
func New(config Config) *echo.Echo {
	e := echo.New()
	options := site.Options{Accounts: config.Accounts, Access: config.Access, Now: config.Now, Log: config.Log}
	s := site.New(e, options, config.Changes, config.CookieKeys, config.Metrics)

	described := bytes.Replace(api.OpenAPI, []byte(`"url": "`+api.Prefix), []byte(`"url": "`+config.Access.BasePath+api.Prefix), 1)
	e.GET(api.Prefix+"/openapi.json", func(c echo.Context) error { return c.JSONBlob(http.StatusOK, described) })
	e.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.GET("/readyz", config.readyz)
	e.GET(static.Prefix+"*", serveStatic)

	forms := &editor.Editor{Site: s, FormURLs: map[string]func(plan.Edit, string) string{}}
	access.Routes(s)
	live.Routes(s, config.Removals)
	timeline.Routes(s)
	costs.Routes(s)
	savings.Routes(s)
	whatif.Routes(s)
	for _, add := range []func(*editor.Editor){pools.Routes, profiles.Routes, zones.Routes, runtimes.Routes, fleet.Routes, documents.Routes, changes.Routes} {
		add(forms)
	}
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
