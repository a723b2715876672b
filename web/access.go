package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/auth"
)

// routeAccess adds single sign-on, and the pages about accounts, tokens and their use.
func (s *server) routeAccess(e *echo.Echo) {
	e.Use(s.noteAddress)
	form := []string{http.MethodGet, http.MethodPost}
	e.GET("/sign-in/sso", s.beginSSO, s.browser)
	e.GET(CallbackPath, s.finishSSO, s.browser)
	e.Match(form, "/account", s.account, s.browser, signedIn)

	auditors := []echo.MiddlewareFunc{s.browser, signedIn, only(auth.Actor.MustAudit)}
	e.GET("/audit", s.audit, auditors...)
	e.GET("/audit/report", s.report, auditors...)
	e.GET("/audit/chain", s.exportChain, auditors...)
	e.GET("/changes/export", s.exportChanges, auditors...)

	admins := []echo.MiddlewareFunc{s.browser, signedIn, only(auth.Actor.MustAdminister)}
	e.GET("/admin", s.users, admins...)
	e.Match(form, "/admin/new-user", s.newUser, admins...)
	e.Match(form, "/admin/users/:name", s.editUser, admins...)
	e.Match(form, "/admin/tokens", s.tokens, admins...)
	e.Match(form, "/admin/new-token", s.newToken, admins...)
}

// only spares the others a form that they could not use. The accounts have the last word.
func only(must func(auth.Actor) error) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if err := must(visitorOf(c).actor); err != nil {
				return err
			}
			return next(c)
		}
	}
}

func (s *server) noteAddress(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		c.SetRequest(r.WithContext(auth.WithAddress(r.Context(), s.Access.clientAddress(r))))
		return next(c)
	}
}
