package access

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/access"
	"github.com/berth-dev/berth/web/site"
)

const auditPageSize = 50

func (s *handlers) audit(c echo.Context) (err error) {
	ctx, actor, zone := c.Request().Context(), site.VisitorOf(c).Actor, site.ReadersZone(c)
	person := &views.Control{Name: "person", Label: "Person or token", Value: strings.TrimSpace(c.QueryParam("person"))}
	category := &views.Control{Name: "type", Label: "Type", Value: c.QueryParam("type"), Options: []views.Option{
		{Label: "Everything"}, {Value: string(auth.SignIns), Label: "Sign-ins"},
		{Value: string(auth.Denials), Label: "Denials"}, {Value: string(auth.AccessChanges), Label: "Access changes"},
	}}
	from := &views.Control{Name: "from", Label: "First day", Type: "date", Value: c.QueryParam("from")}
	to := &views.Control{Name: "to", Label: "Last day", Type: "date", Value: c.QueryParam("to")}
	page := pages.AuditPage{Filters: []*views.Control{person, category, from, to}}
	page.Chain, err = s.Accounts.Chain(ctx, actor, c.QueryParam("verify") != "")
	if err != nil {
		return err
	}

	filter := auth.AuditFilter{Person: person.Value, Category: auth.Category(category.Value), Limit: auditPageSize + 1}
	filter.From, filter.To, err = site.Period(from, to, zone)
	page.Invalid = err != nil
	if page.Invalid {
		return s.Render(c, http.StatusUnprocessableEntity, pages.Audit(page))
	}
	filter.Before, err = site.WholeNumber("before", c.QueryParam("before"))
	if err != nil {
		return err
	}
	page.Entries, err = s.Accounts.Audit(ctx, actor, filter)
	if err != nil {
		return err
	}
	if len(page.Entries) > auditPageSize {
		page.Entries = page.Entries[:auditPageSize]
		page.Next = page.Entries[auditPageSize-1].Seq
	}
	return s.Render(c, http.StatusOK, pages.Audit(page))
}
