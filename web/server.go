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
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/metrics"
	"github.com/berth-dev/berth/internal/removal"
	"github.com/berth-dev/berth/static"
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
	Config
	cookies *sessions.CookieStore
	derived derived
}

// New returns the handler for everything that Berth serves.
func New(config Config) *echo.Echo {
	s := &server{Config: config, cookies: newCookieStore(config.CookieKeys, config.Access.BasePath)}
	e := echo.New()
	e.HTTPErrorHandler = s.handleError
	mountAt(e, config.Access.BasePath)
	e.Use(s.logRequests, middleware.RecoverWithConfig(middleware.RecoverConfig{
		LogErrorFunc: func(c echo.Context, err error, stack []byte) error {
			s.Log.Error("panic", "request", requestID(c), "error", err, "stack", string(stack))
			return err
		},
	}), secureHeaders, limitBody(document.MaxBytes))

	e.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.GET("/readyz", s.readyz)
	e.GET(static.Prefix+"*", serveStatic)

	s.routeAPI(e)

	// A GET of a form's URL shows it, and changes nothing.
	form := []string{http.MethodGet, http.MethodPost}
	anyone := []echo.MiddlewareFunc{s.browser}
	e.Match(form, "/sign-in", s.signIn, anyone...)
	e.GET("/sign-in/link", s.redeemLink, anyone...)
	e.Match(form, "/setup", s.setup, anyone...)
	e.POST("/sign-out", s.signOut, anyone...)
	s.routeAccess(e)
	s.routeDocuments(e)
	s.routeInventory(e)

	readers := []echo.MiddlewareFunc{s.browser, signedIn, s.shareLive}
	e.GET("/", s.overview, readers...)
	e.GET("/pools/:name", s.pool, readers...)
	e.GET("/autoscaler", s.autoscaler, readers...)
	e.GET("/zones", s.zones, readers...)
	e.GET("/zones/layout", s.layout, readers...)
	e.GET("/runtime-classes", s.runtimeClasses, readers...)
	e.GET("/fleet", s.fleet, readers...)
	e.GET("/fleet/compare", s.compare, readers...)
	e.Match(form, "/preview", s.planManifests, readers...)
	e.GET("/inbox", s.inbox, readers...)
	e.GET("/changes", s.history, readers...)
	e.GET("/changes/object", s.object, readers...)
	e.GET("/changes/:id", s.change, readers...)

	editors := []echo.MiddlewareFunc{s.browser, signedIn, editorsOnly}
	e.Match(form, "/pools/:name/edit", s.editPool, editors...)
	e.Match(form, "/autoscaler/edit", s.editProfile, editors...)
	e.Match(form, "/runtime-classes/edit", s.editRuntimeClass, editors...)
	e.Match(form, "/settings", s.settings, editors...) // and only an admin may apply it
	e.Match(form, "/zones/edit", s.editZones, editors...)
	e.Match(form, "/new-pool", s.newPool, editors...)
	e.Match(form, "/freeze", s.freeze, editors...)
	e.Match(form, "/hold", s.hold, editors...)
	e.Match(form, "/release", s.release, editors...)
	e.Match(form, "/documents/:kind/:name/remove", s.remove, editors...)
	e.Match(form, "/fleet/catch-up", s.catchUp, editors...)
	e.Match(form, "/documents/:kind/:name/reapply", s.mend(false), editors...)
	e.Match(form, "/documents/:kind/:name/accept", s.mend(true), editors...)
	e.Match(form, "/documents/:kind/:name/end", s.end, editors...)
	e.Match(form, "/changes/:id/again", s.again, editors...)
	e.Match(form, "/changes/:id/revert", s.revert, editors...)
	e.Match(form, "/changes/:id/resume", s.resume, editors...)
	for verb, act := range steerings {
		e.POST("/changes/:id/"+verb, s.steer(act), editors...)
	}
	return e
}

func (s *server) readyz(c echo.Context) error {
	select {
	case <-s.Stopping:
		return c.String(http.StatusServiceUnavailable, "stopping\n")
	default:
	}
	if !s.Changes.Ready() {
		return c.String(http.StatusServiceUnavailable, "loading\n")
	}
	return c.String(http.StatusOK, "ok\n")
}

func serveStatic(c echo.Context) error {
	c.Response().Header().Set(echo.HeaderCacheControl, "public, max-age=31536000, immutable")
	return echo.StaticFileHandler(c.Param("*"), static.Files)(c)
}

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func secureHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		header := c.Response().Header()
		header.Set(echo.HeaderContentSecurityPolicy, contentSecurityPolicy)
		header.Set(echo.HeaderXContentTypeOptions, "nosniff")
		header.Set(echo.HeaderReferrerPolicy, "same-origin")
		header.Set(echo.HeaderCacheControl, "no-store")
		header.Set(echo.HeaderVary, "HX-Request")
		return next(c)
	}
}

func limitBody(bytes int64) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			c.Request().Body = http.MaxBytesReader(c.Response(), c.Request().Body, bytes)
			return next(c)
		}
	}
}
