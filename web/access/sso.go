package access

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/site"
)

const (
	attemptCookie = "berth_sso"
	maxNext       = 1000 // so that the cookie fits in a browser
)

// departure is what the browser keeps while it is at the provider.
type departure struct {
	Attempt auth.Attempt
	Next    string
}

var errNoSSO = fault.New(fault.NotFound, "Single sign-on is not set up. Sign in with a password, or start Berth with --oidc-issuer.")

// beginSSO is reached by a link. The CSP's form-action would stop a form at the redirect to the provider.
func (s *handlers) beginSSO(c echo.Context) error {
	if s.Access.Provider == nil {
		return errNoSSO
	}
	attempt, address, err := s.Access.Provider.Begin(c.Request().Context(), s.Now())
	if err != nil {
		return err
	}
	d := departure{Attempt: attempt}
	if next := c.QueryParam("next"); len(tree.Of(next)) <= maxNext {
		d.Next = next
	}
	if _, err := s.swapDeparture(c, tree.Of(d), int(auth.AttemptLifetime.Seconds())); err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, address)
}

func (s *handlers) finishSSO(c echo.Context) error {
	if s.Access.Provider == nil {
		return errNoSSO
	}
	kept, err := s.swapDeparture(c, tree.Absent, -1)
	if err != nil {
		return err
	}
	d, err := tree.As[departure](kept)
	if err != nil {
		return err
	}
	session, err := s.Accounts.SignInWith(c.Request().Context(), s.Access.Provider, d.Attempt, c.QueryParams())
	if fault.CodeOf(err) == fault.Unauthenticated {
		return s.Render(c, http.StatusUnauthorized, views.Problem("Could not sign you in", err.Error()))
	} else if err != nil {
		return err
	}
	return s.swapSession(c, session, d.Next)
}

// swapDeparture sets the cookie, and returns what it held.
func (s *handlers) swapDeparture(c echo.Context, next tree.Value, seconds int) (tree.Value, error) {
	cookie := s.Cookie(c, attemptCookie)
	kept, _ := cookie.Values["departure"].(string)
	cookie.Values["departure"] = string(next)
	cookie.Options.Path, cookie.Options.MaxAge = s.Access.BasePath+site.CallbackPath, seconds
	return tree.Value(kept), cookie.Save(c.Request(), c.Response())
}
