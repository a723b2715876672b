package access

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/access"
	"github.com/berth-dev/berth/web/site"
)

func (s *handlers) users(c echo.Context) error {
	users, err := s.Accounts.Users(c.Request().Context(), site.VisitorOf(c).Actor)
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, pages.Users(users, s.fleetLabels(c), !s.Accounts.SSOOnly))
}

func (s *handlers) fleetLabels(c echo.Context) auth.Fleet {
	return lists.Map(s.View(c).Snapshots(), func(cluster *snapshot.Snapshot) map[string]string { return cluster.Settings.LabelSet() })
}

// grantControls show a grant, or on a POST what was sent and what is wrong with it.
func grantControls(c echo.Context, shown auth.Grant) (role, scope *views.Control) {
	role = &views.Control{Name: "role", Label: "Role", Value: string(shown.Role), Options: views.Options(auth.Roles...),
		Help: "Viewers look and plan. Auditors also see the audit trail. Editors change clusters. Admins do everything."}
	scope = &views.Control{Name: "scope", Label: "Clusters", Unit: "label selector", Value: shown.Scope,
		Help: "Limits an editor's changes to the clusters with these labels, such as env in (dev,staging). Empty means all. No other role has one."}
	if c.Request().Method == http.MethodPost {
		role.Value = site.Posted(c, "role")
		scope.Value = shown.ScopeAs(auth.Role(role.Value), site.Posted(c, "scope"))
		role.Errors, scope.Errors = site.Messages(auth.CheckRole(auth.Role(role.Value))), site.Messages(auth.CheckScope(auth.Role(role.Value), scope.Value))
	}
	return role, scope
}

func faultless(controls ...*views.Control) bool {
	return !slices.ContainsFunc(controls, func(c *views.Control) bool { return c.Errors != nil })
}

func (s *handlers) mayAddUsers() error {
	if s.Accounts.SSOOnly {
		return fault.New(fault.Conflict, "Local sign-in is turned off. Add the person to a group at the identity provider instead.")
	}
	return nil
}

func (s *handlers) newUser(c echo.Context) error {
	if err := s.mayAddUsers(); err != nil {
		return err
	}
	if showingSecret(c) {
		return s.Render(c, http.StatusOK, pages.NewPassword(s.takeSecret(c)))
	}
	name := &views.Control{Name: "name", Label: "Name", Value: site.Posted(c, "name"), Autocomplete: "off", Help: "History shows this name. It is permanent."}
	role, scope := grantControls(c, auth.Grant{Role: auth.Viewer})
	form := views.SimpleForm{
		Title: "New user", Intro: "Berth makes a password, and shows it once.", Submit: "Create the account",
		Controls: []*views.Control{name, role, scope},
	}
	return s.serveSecretForm(c, form, name, func() (pages.Secret, error) {
		secret := pages.Secret{Name: name.Value, Value: auth.NewPassword(), Warning: s.fleetLabels(c).Warning(scope.Value)}
		grant := auth.Grant{Role: auth.Role(role.Value), Scope: scope.Value}
		return secret, s.Accounts.AddUser(c.Request().Context(), site.VisitorOf(c).Actor, secret.Name, secret.Value, grant)
	})
}

func (s *handlers) editUser(c echo.Context) error {
	ctx, admin, name := c.Request().Context(), site.VisitorOf(c).Actor, userName(c)
	user, err := s.Accounts.User(ctx, admin, name)
	if err != nil {
		return err
	}
	if showingSecret(c) {
		return s.Render(c, http.StatusOK, pages.NewPassword(s.takeSecret(c)))
	}
	role, scope := grantControls(c, user.Grant)
	page := pages.UserPage{User: user, Fleet: s.fleetLabels(c), Controls: []*views.Control{role, scope}, FormKey: formKey(c)}
	if c.Request().Method == http.MethodGet {
		return s.Render(c, http.StatusOK, pages.User(page))
	}

	switch do := site.Posted(c, "do"); do {
	case "disable", "enable":
		err = s.Accounts.SetDisabled(ctx, admin, name, do == "disable")
	case "reset":
		err = s.resetPassword(c, user)
		if err == nil {
			return nil
		}
	default:
		if !faultless(role, scope) {
			views.FocusFirstError(role, scope)
			return s.Render(c, http.StatusUnprocessableEntity, pages.User(page))
		}
		err = s.Accounts.SetRole(ctx, admin, name, auth.Role(role.Value), scope.Value)
	}
	if fault.CodeOf(err) == fault.Conflict {
		page.Errors = site.Messages(err)
		return s.Render(c, http.StatusConflict, pages.User(page))
	} else if err != nil {
		return err
	}
	if user.Name == admin.Name && auth.Role(role.Value) != auth.Admin { // They can no longer see the list.
		return c.Redirect(http.StatusSeeOther, "/account")
	}
	return c.Redirect(http.StatusSeeOther, "/admin")
}

func (s *handlers) resetPassword(c echo.Context, user auth.User) error {
	admin := site.VisitorOf(c).Actor
	reset := func() (pages.Secret, error) {
		password, err := s.Accounts.ResetPassword(c.Request().Context(), admin, user.Name)
		return pages.Secret{Name: user.Name, Value: password}, err
	}
	if user.Name != admin.Name {
		return s.makeSecret(c, reset)
	}
	// This signs them out, so they could neither follow a redirect nor send the form again.
	secret, err := reset()
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, pages.NewPassword(secret))
}
