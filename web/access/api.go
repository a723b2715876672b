package access

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"
	"k8s.io/utils/ptr"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/site"
)

func apiIdentity(c echo.Context) (api.Identity, error) {
	actor := site.VisitorOf(c).Actor
	return api.Identity{Name: actor.Name, Grant: auth.Grant{Role: actor.Role, Scope: actor.Scope}, Owner: actor.Owner}, nil
}

func queryPeriod(c echo.Context) (from, to time.Time, err error) {
	return site.Period(&views.Control{Name: "from", Value: c.QueryParam("from")}, &views.Control{Name: "to", Value: c.QueryParam("to")}, time.UTC)
}

func (s *handlers) apiAudit(c echo.Context) (page api.Page[auth.Entry], err error) {
	from, to, err := queryPeriod(c)
	limit, limitErr := site.LimitOf(c)
	before, beforeErr := site.WholeNumber("after", c.QueryParam("after"))
	err = cmp.Or(err, limitErr, beforeErr)
	if err != nil {
		return page, err
	}
	entries, err := s.Accounts.Audit(c.Request().Context(), site.VisitorOf(c).Actor, auth.AuditFilter{
		Person: c.QueryParam("person"), Category: auth.Category(c.QueryParam("type")), From: from, To: to, Before: before, Limit: limit + 1,
	})
	page.Items = append([]auth.Entry{}, entries[:min(limit, len(entries))]...)
	if len(entries) > limit {
		page.Next = strconv.FormatInt(entries[limit-1].Seq, 10)
	}
	return page, err
}

func (s *handlers) apiReport(c echo.Context) (report api.Report, err error) {
	from, to, err := queryPeriod(c)
	if err != nil {
		return report, err
	}
	return s.reportOn(c, from, cmp.Or(to, s.Now()))
}

func (s *handlers) reportOn(c echo.Context, from, to time.Time) (api.Report, error) {
	chain, err := s.Accounts.Chain(c.Request().Context(), site.VisitorOf(c).Actor, c.QueryParam("verify") != "")
	tenures, tenuresErr := s.Accounts.RoleHolders(c.Request().Context(), from, to)
	gaps, gapsErr := s.View(c).Gaps(from, to)
	return api.Report{Chain: chain, Tenures: tenures, Gaps: gaps}, cmp.Or(err, tenuresErr, gapsErr)
}

func (s *handlers) apiUsers(c echo.Context) (api.Page[auth.User], error) {
	users, err := s.Accounts.Users(c.Request().Context(), site.VisitorOf(c).Actor)
	if err != nil {
		return api.Page[auth.User]{}, err
	}
	clusters := s.fleetLabels(c)
	return site.Paged(c, users, func(u auth.User) string { return u.Name }, clusters.WarnOfUser)
}

func checkUser(r api.UserRequest) error {
	return cmp.Or(fault.At("name", auth.CheckName(r.Name)), fault.At("role", auth.CheckRole(r.Role)), fault.At("scope", auth.CheckScope(r.Role, r.Scope)))
}

func (s *handlers) apiNewUser(c echo.Context) error {
	request, err := site.DecodeBody[api.UserRequest](c)
	err = cmp.Or(err, s.mayAddUsers(), checkUser(request))
	if err != nil {
		return err
	}
	password := auth.NewPassword()
	grant := auth.Grant{Role: request.Role, Scope: request.Scope}
	if err := s.Accounts.AddUser(c.Request().Context(), site.VisitorOf(c).Actor, request.Name, password, grant); err != nil {
		return err
	}
	return c.JSON(http.StatusCreated, api.Secret{Name: request.Name, Secret: password, Warning: s.fleetLabels(c).Warning(request.Scope)})
}

func userName(c echo.Context) string {
	name, _ := url.PathUnescape(c.Param("name")) // A bad escape leaves a name that nobody has.
	return name
}

func (s *handlers) apiEditUser(c echo.Context) (auth.User, error) {
	ctx, admin, name := c.Request().Context(), site.VisitorOf(c).Actor, userName(c)
	patch, err := site.DecodeBody[api.UserPatch](c)
	user, userErr := s.Accounts.User(ctx, admin, name)
	err = cmp.Or(err, userErr)
	if err == nil && (patch.Role != "" || patch.Scope != nil) {
		err = s.Accounts.SetRole(ctx, admin, name, cmp.Or(patch.Role, user.Role), ptr.Deref(patch.Scope, user.Scope))
	}
	if err == nil && patch.Disabled != nil {
		err = s.Accounts.SetDisabled(ctx, admin, name, *patch.Disabled)
	}
	if err != nil {
		return user, err
	}
	user, err = s.Accounts.User(ctx, admin, name)
	return s.fleetLabels(c).WarnOfUser(user), err
}

func (s *handlers) apiResetPassword(c echo.Context) (api.Secret, error) {
	password, err := s.Accounts.ResetPassword(c.Request().Context(), site.VisitorOf(c).Actor, userName(c))
	return api.Secret{Name: userName(c), Secret: password}, err
}

func (s *handlers) apiTokens(c echo.Context) (api.Page[auth.APIToken], error) {
	tokens, err := s.Accounts.Tokens(c.Request().Context(), site.VisitorOf(c).Actor)
	if err != nil {
		return api.Page[auth.APIToken]{}, err
	}
	clusters := s.fleetLabels(c)
	return site.Paged(c, tokens, func(t auth.APIToken) string { return t.ID }, clusters.WarnOfToken)
}

func (s *handlers) apiNewToken(c echo.Context) error {
	request, err := site.DecodeBody[api.TokenRequest](c)
	lifetime, lifetimeErr := auth.ParseLifetime(cmp.Or(request.Expires, "90d"))
	err = cmp.Or(err, checkUser(request.UserRequest), fault.At("expires", lifetimeErr))
	if err != nil {
		return err
	}
	token, err := s.Accounts.IssueToken(c.Request().Context(), site.VisitorOf(c).Actor,
		auth.TokenRequest{Name: request.Name, Role: request.Role, Scope: request.Scope, Lifetime: lifetime})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusCreated, api.Secret{Name: request.Name, Secret: token, Warning: s.fleetLabels(c).Warning(request.Scope)})
}

func (s *handlers) apiRevokeToken(c echo.Context) error {
	if err := s.Accounts.RevokeToken(c.Request().Context(), site.VisitorOf(c).Actor, c.Param("id")); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}
