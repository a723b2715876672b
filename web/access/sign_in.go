package access

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/access"
	"github.com/berth-dev/berth/web/site"
)

func (s *handlers) signIn(c echo.Context) error {
	if s.Access.LocalPort != "" {
		return s.Render(c, http.StatusUnauthorized, views.Problem("Not signed in", "The link that berth ui prints works once. Run it again for a new one."))
	}
	name := &views.Control{Name: "username", Label: "Name", Value: site.Posted(c, "username"), Autocomplete: "username"}
	password := &views.Control{Name: "password", Label: "Password", Type: "password", Autocomplete: "current-password"}
	sso, controls := s.Access.Provider != nil, []*views.Control{name, password}
	if s.Accounts.SSOOnly {
		controls = nil
	}
	if c.Request().Method == http.MethodGet {
		name.Focus = !sso
		return s.Render(c, http.StatusOK, pages.SignIn(sso, controls))
	}
	session, err := s.Accounts.SignIn(c.Request().Context(), name.Value, c.Request().PostForm.Get("password"))
	if fault.CodeOf(err) == fault.Unauthenticated {
		status := http.StatusUnauthorized
		if errors.Is(err, auth.ErrThrottled) {
			status = http.StatusTooManyRequests
		}
		password.Focus, password.Errors = true, []string{err.Error()}
		return s.Render(c, status, pages.SignIn(sso, controls))
	} else if err != nil {
		return err
	}
	return s.welcome(c, session)
}

func (s *handlers) redeemLink(c echo.Context) error {
	session, err := s.Accounts.Redeem(c.Request().Context(), c.QueryParam("token"))
	switch {
	case err == nil:
		return s.welcome(c, session)
	case fault.CodeOf(err) == fault.Unauthenticated && site.VisitorOf(c).Actor.Name != "":
		return c.Redirect(http.StatusSeeOther, "/")
	default:
		return s.refuseLink(c, err)
	}
}

func (s *handlers) refuseLink(c echo.Context, err error) error {
	if fault.CodeOf(err) != fault.Unauthenticated {
		return err
	}
	if s.Access.LocalPort != "" {
		return s.signIn(c)
	}
	return s.Render(c, http.StatusUnauthorized, views.Problem("This link does not work", err.Error()))
}

func (s *handlers) setup(c echo.Context) error {
	ctx, secret := c.Request().Context(), c.QueryParam("token")
	if err := s.Accounts.CheckSetup(ctx, secret); err != nil {
		return s.refuseLink(c, err)
	}
	name := &views.Control{Name: "username", Label: "Name", Value: site.Posted(c, "username"), Autocomplete: "username"}
	password := &views.Control{
		Name: "password", Label: "Password", Type: "password", Autocomplete: "new-password",
		Help: fmt.Sprintf("At least %d characters.", auth.MinPassword),
	}
	form := views.SimpleForm{
		Title: "Create the first admin", Submit: "Create the account", Controls: []*views.Control{name, password}, Narrow: true,
	}
	if c.Request().Method == http.MethodGet {
		name.Focus = true
		return s.Render(c, http.StatusOK, views.Form(form))
	}

	typed := c.Request().PostForm.Get("password")
	name.Errors, password.Errors = site.Messages(auth.CheckName(name.Value)), site.Messages(auth.CheckPassword(typed))
	if name.Errors == nil && password.Errors == nil {
		session, err := s.Accounts.Setup(ctx, secret, name.Value, typed)
		if err == nil {
			return s.welcome(c, session)
		} else if fault.CodeOf(err) != fault.Conflict {
			return s.refuseLink(c, err)
		}
		name.Errors = site.Messages(err)
	}
	views.FocusFirstError(name, password)
	return s.Render(c, http.StatusUnprocessableEntity, views.Form(form))
}

func (s *handlers) welcome(c echo.Context, session string) error {
	return s.swapSession(c, session, c.QueryParam("next"))
}

// swapSession swaps the visitor's session for another, or for none, and sends them on.
func (s *handlers) swapSession(c echo.Context, session, next string) error {
	v := site.VisitorOf(c)
	if err := s.Accounts.SignOut(c.Request().Context(), v.Session); err != nil {
		return err
	}
	if err := s.WriteCookie(c, site.Visitor{Session: session, CSRF: v.CSRF}); err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, localPath(next))
}

// localPath keeps a redirect on this site. Browsers read //host and /\host as other sites.
func localPath(next string) string {
	if _, err := url.ParseRequestURI(next); err != nil || next[0] != '/' || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}

func (s *handlers) signOut(c echo.Context) error {
	return s.swapSession(c, "", "/sign-in")
}
