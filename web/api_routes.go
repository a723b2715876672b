package web

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/live/inventory"
)

func (s *server) routeAPI(e *echo.Echo) {
	route := func(spec string, handler echo.HandlerFunc, guards ...echo.MiddlewareFunc) {
		method, path, _ := strings.Cut(spec, " ")
		e.Add(method, api.Prefix+path, handler, append([]echo.MiddlewareFunc{s.bearer}, guards...)...)
	}
	auditors, admins := only(auth.Actor.MustAudit), only(auth.Actor.MustAdminister)
	described := bytes.Replace(api.OpenAPI, []byte(`"url": "`+api.Prefix), []byte(`"url": "`+s.Access.BasePath+api.Prefix), 1)
	e.GET(api.Prefix+"/openapi.json", func(c echo.Context) error { return c.JSONBlob(http.StatusOK, described) })
	route("GET /me", reply(apiIdentity))

	route("GET /clusters", reply(s.apiClusters))
	route("GET /pools/:name", reply(s.apiPool))
	route("GET /pools/:name/nodes", reply(s.apiStandings))
	route("GET /autoscaler", reply(s.apiAutoscaler))
	route("GET /zones", reply(s.apiTallies))
	route("GET /zones/layout", reply(s.apiLayout))
	route("GET /runtime-classes", reply(s.apiRuntimeClasses))

	route("GET /search", replyLive(s, searchOf))
	route("GET /workloads", replyLive(s, listed(inventory.Workloads)))
	route("GET /workloads/:namespace/:kind/:name", replyLive(s, s.workloadOf))
	route("GET /pods", replyLive(s, listed(inventory.Pods)))
	route("GET /pending", replyLive(s, pendingOf))
	route("GET /nodes", replyLive(s, listed(inventory.Nodes)))
	route("GET /nodes/:name", replyLive(s, s.nodeOf))
	route("GET /node-map", replyLive(s, listed(inventory.MapNodes)))
	route("GET /removals", reply(s.removalsOf))

	route("GET /documents", reply(s.apiDocuments))
	route("GET /documents/export", s.apiBundle)
	route("POST /imports", s.apiImport)
	route("POST /plans", reply(s.apiPlan))
	route("POST /changes", s.apiApply, editorsOnly)
	route("GET /changes", reply(s.apiHistory))
	route("GET /changes/:id", reply(s.changeOf))
	for verb, act := range steerings {
		route("POST /changes/:id/"+verb, reply(s.apiSteer(act)), editorsOnly)
	}
	route("GET /inbox", reply(s.inboxOf))
	route("GET /object", reply(s.apiObject))

	route("GET /changes/export", s.exportChanges, auditors)
	route("GET /audit", reply(s.apiAudit), auditors)
	route("GET /audit/report", reply(s.apiReport), auditors)
	route("GET /audit/chain", s.exportChain, auditors)

	route("GET /users", reply(s.apiUsers), admins)
	route("POST /users", s.apiNewUser, admins)
	route("PATCH /users/:name", reply(s.apiEditUser), admins)
	route("POST /users/:name/password", reply(s.apiResetPassword), admins)
	route("GET /tokens", reply(s.apiTokens), admins)
	route("POST /tokens", s.apiNewToken, admins)
	route("DELETE /tokens/:id", s.apiRevokeToken, admins)
}

// reply makes a handler of what works a body out.
func reply[T any](body func(echo.Context) (T, error)) echo.HandlerFunc {
	return func(c echo.Context) error {
		value, err := body(c)
		if err != nil {
			return err
		}
		return c.JSON(http.StatusOK, value)
	}
}

const mostItems = 200

func limitOf(c echo.Context) (int, error) {
	limit, err := wholeNumber("limit", c.QueryParam("limit"))
	return int(min(cmp.Or(limit, mostItems), mostItems)), err
}

// paged picks by key and not by position, so that what comes and goes between two pages repeats or hides nothing else.
func paged[From, To any](c echo.Context, all []From, key func(From) string, convert func(From) To) (api.Page[To], error) {
	limit, err := limitOf(c)
	page, after := api.Page[To]{Items: []To{}}, c.QueryParam("after")
	rest := slices.DeleteFunc(slices.Clone(all), func(item From) bool { return key(item) <= after })
	slices.SortFunc(rest, func(a, b From) int { return strings.Compare(key(a), key(b)) })
	if len(rest) > limit {
		rest, page.Next = rest[:limit], key(rest[limit-1])
	}
	for _, item := range rest {
		page.Items = append(page.Items, convert(item))
	}
	return page, err
}
