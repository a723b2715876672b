package access

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/access"
	"github.com/berth-dev/berth/web/site"
)

func (s *handlers) account(c echo.Context) error {
	ctx, v := c.Request().Context(), site.VisitorOf(c)
	user, err := s.Accounts.User(ctx, v.Actor, v.Actor.Name)
	if err != nil {
		return err
	}
	present := &views.Control{Name: "present", Label: "Current password", Type: "password", Autocomplete: "current-password"}
	next := &views.Control{
		Name: "password", Label: "New password", Type: "password", Autocomplete: "new-password",
		Help: fmt.Sprintf("At least %d characters.", auth.MinPassword),
	}
	again := &views.Control{Name: "again", Label: "Repeat it", Type: "password", Autocomplete: "new-password"}
	page := pages.AccountPage{User: user, Fleet: s.fleetLabels(c), Changed: c.QueryParam("changed") != ""}
	if user.Issuer == "" && !s.Accounts.SSOOnly {
		page.Controls = []*views.Control{present, next, again}
	}
	if c.Request().Method == http.MethodGet {
		return s.Render(c, http.StatusOK, pages.Account(page))
	}
	if page.Controls == nil {
		return fault.New(fault.Conflict, "Berth takes no password for this account. Change yours at the identity provider.")
	}

	form := c.Request().PostForm
	next.Errors = site.Messages(auth.CheckPassword(form.Get("password")))
	if form.Get("again") != form.Get("password") {
		again.Errors = []string{"The passwords differ. Type the new password twice."}
	}
	if next.Errors == nil && again.Errors == nil {
		switch err := s.Accounts.ChangePassword(ctx, v.Session, form.Get("present"), form.Get("password")); {
		case err == nil:
			return c.Redirect(http.StatusSeeOther, "/account?changed=1")
		case errors.Is(err, auth.ErrThrottled):
			present.Errors = site.Messages(err)
		case fault.CodeOf(err) == fault.Unauthenticated:
			present.Errors = []string{"That is not your current password. If you have lost it, ask an admin to reset it."}
		default:
			return err
		}
	}
	page.Changed = false
	views.FocusFirstError(page.Controls...)
	return s.Render(c, http.StatusUnprocessableEntity, pages.Account(page))
}
