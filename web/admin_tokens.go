package web

import (
	"cmp"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/views"
	accessviews "github.com/berth-dev/berth/views/access"
)

// tokens lists them. A POST revokes the one whose button was pressed.
func (s *accessArea) tokens(c echo.Context) error {
	ctx, admin := c.Request().Context(), visitorOf(c).actor
	if c.Request().Method == http.MethodPost {
		if err := s.Accounts.RevokeToken(ctx, admin, posted(c, "do")); err != nil {
			return err
		}
		return c.Redirect(http.StatusSeeOther, "/admin/tokens")
	}
	tokens, err := s.Accounts.Tokens(ctx, admin)
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, accessviews.Tokens(tokens, s.fleetLabels(c)))
}

func (s *accessArea) newToken(c echo.Context) error {
	if showingSecret(c) {
		return s.render(c, http.StatusOK, accessviews.NewToken(s.takeSecret(c)))
	}
	name := &views.Control{Name: "name", Label: "Name", Value: posted(c, "name"), Autocomplete: "off", Help: "History shows it for the token's changes."}
	role, scope := grantControls(c, auth.Grant{Role: auth.Viewer})
	expires := &views.Control{Name: "expires", Label: "Expires after", Value: cmp.Or(posted(c, "expires"), "90d"), Options: []views.Option{
		{Value: "1d", Label: "1 day"}, {Value: "7d", Label: "7 days"}, {Value: "30d", Label: "30 days"},
		{Value: "90d", Label: "90 days"}, {Value: "365d", Label: "1 year"}, {Value: "never", Label: "Never"},
	}}
	form := views.SimpleForm{
		Title: "New API token", Intro: "It will belong to you: it counts as you in approvals, and never has more access than you.",
		Submit: "Create the token", Controls: []*views.Control{name, role, scope, expires},
	}
	if c.Request().Method == http.MethodGet {
		name.Focus = true
		return s.render(c, http.StatusOK, accessviews.SecretForm(form, formKey(c)))
	}
	lifetime, err := auth.ParseLifetime(expires.Value)
	name.Errors, expires.Errors = messages(auth.CheckName(name.Value)), messages(err)
	if faultless(form.Controls...) {
		err := s.makeSecret(c, func() (accessviews.Secret, error) {
			request := auth.TokenRequest{Name: name.Value, Role: auth.Role(role.Value), Scope: scope.Value, Lifetime: lifetime}
			token, err := s.Accounts.IssueToken(c.Request().Context(), visitorOf(c).actor, request)
			return accessviews.Secret{Name: name.Value, Value: token, Warning: s.fleetLabels(c).Warning(scope.Value)}, err
		})
		if fault.CodeOf(err) != fault.Conflict {
			return err
		}
		name.Errors = messages(err)
	}
	views.FocusFirstError(form.Controls...)
	return s.render(c, http.StatusUnprocessableEntity, accessviews.SecretForm(form, formKey(c)))
}
