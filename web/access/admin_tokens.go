package access

import (
	"cmp"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/access"
	"github.com/berth-dev/berth/web/site"
)

// tokens lists them. A POST revokes the one whose button was pressed.
func (s *handlers) tokens(c echo.Context) error {
	ctx, admin := c.Request().Context(), site.VisitorOf(c).Actor
	if c.Request().Method == http.MethodPost {
		if err := s.Accounts.RevokeToken(ctx, admin, site.Posted(c, "do")); err != nil {
			return err
		}
		return c.Redirect(http.StatusSeeOther, "/admin/tokens")
	}
	tokens, err := s.Accounts.Tokens(ctx, admin)
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, pages.Tokens(tokens, s.fleetLabels(c)))
}

func (s *handlers) newToken(c echo.Context) error {
	if showingSecret(c) {
		return s.Render(c, http.StatusOK, pages.NewToken(s.takeSecret(c)))
	}
	name := &views.Control{Name: "name", Label: "Name", Value: site.Posted(c, "name"), Autocomplete: "off", Help: "History shows this name for its changes."}
	role, scope := grantControls(c, auth.Grant{Role: auth.Viewer})
	expires := &views.Control{Name: "expires", Label: "Expires after", Value: cmp.Or(site.Posted(c, "expires"), "90d"), Options: []views.Option{
		{Value: "1d", Label: "1 day"}, {Value: "7d", Label: "7 days"}, {Value: "30d", Label: "30 days"},
		{Value: "90d", Label: "90 days"}, {Value: "365d", Label: "1 year"}, {Value: "never", Label: "Never"},
	}}
	form := views.SimpleForm{
		Title: "New API token", Intro: "It will belong to you: it counts as you in approvals, and never has more access than you.",
		Submit: "Create the token", Controls: []*views.Control{name, role, scope, expires},
	}
	lifetime, err := auth.ParseLifetime(expires.Value)
	expires.Errors = site.Messages(err)
	return s.serveSecretForm(c, form, name, func() (pages.Secret, error) {
		request := auth.TokenRequest{Name: name.Value, Role: auth.Role(role.Value), Scope: scope.Value, Lifetime: lifetime}
		token, err := s.Accounts.IssueToken(c.Request().Context(), site.VisitorOf(c).Actor, request)
		return pages.Secret{Name: name.Value, Value: token, Warning: s.fleetLabels(c).Warning(scope.Value)}, err
	})
}
