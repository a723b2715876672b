package site

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
)

// Audience says who may use a route.
type Audience = echo.MiddlewareFunc

// The audiences. Members are all who are signed in.
var (
	Anyone   Audience = func(next echo.HandlerFunc) echo.HandlerFunc { return next }
	Members  Audience = only(func(auth.Actor) error { return nil })
	Auditors Audience = only(auth.Actor.MustAudit)
	Editors  Audience = func(next echo.HandlerFunc) echo.HandlerFunc { return only(auth.Actor.MustEdit)(keptForBack(next)) }
	Admins   Audience = only(auth.Actor.MustAdminister)
)

// Get adds a page.
func (s *Site) Get(path string, audience Audience, handler echo.HandlerFunc) {
	s.echo.GET(path, handler, s.browser, audience)
}

// Live adds a page that refreshes itself, for every role.
func (s *Site) Live(path string, handler echo.HandlerFunc) {
	s.echo.GET(path, handler, s.browser, Members, s.shareLive)
}

// Post adds what a button does.
func (s *Site) Post(path string, audience Audience, handler echo.HandlerFunc) {
	s.echo.POST(path, handler, s.browser, audience)
}

// Form adds a page that posts back to itself. A GET of it changes nothing.
func (s *Site) Form(path string, audience Audience, handler echo.HandlerFunc) {
	s.Get(path, audience, handler)
	s.Post(path, audience, handler)
}

// API adds a route such as "GET /pools/:name".
func (s *Site) API(route string, audience Audience, handler echo.HandlerFunc) {
	method, path, _ := strings.Cut(route, " ")
	s.echo.Add(method, api.Prefix+path, handler, s.bearer, audience)
}

// only spares the others a form that they could not use. The accounts and the change service have the last word.
func only(must func(auth.Actor) error) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if VisitorOf(c).Actor.Name == "" {
				return errSignedOut
			}
			if err := must(VisitorOf(c).Actor); err != nil {
				return err
			}
			return next(c)
		}
	}
}

var errSignedOut = fault.New(fault.Unauthenticated,
	"You have been signed out. Sign in again in another tab, then come back and send this once more; nothing you typed is lost.")

// keptForBack lets the browser keep a form. With no-store, Back from the review page would find it emptied.
func keptForBack(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if c.Request().Method == http.MethodGet {
			c.Response().Header().Set(echo.HeaderCacheControl, "private, no-cache")
		}
		return next(c)
	}
}
