package site

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Reply makes a handler of what works a body out.
func Reply[T any](body func(echo.Context) (T, error)) echo.HandlerFunc {
	return With(body, func(c echo.Context, value T) error { return c.JSON(http.StatusOK, value) })
}

// ReplyLive is Reply for a question about a cluster. It keeps a script from taking an old or half-read state for the present.
// A page shows the state's age instead.
func ReplyLive[T any](s *Site, body func(echo.Context, *snapshot.Snapshot) (T, error)) echo.HandlerFunc {
	return Reply(func(c echo.Context) (none T, _ error) {
		cluster, err := s.LiveCluster(c)
		if err != nil {
			return none, err
		}
		return body(c, cluster)
	})
}

// LiveCluster is Cluster for the API, which refuses one that is not live.
func (s *Site) LiveCluster(c echo.Context) (*snapshot.Snapshot, error) {
	cluster, err := s.Cluster(c)
	if err == nil && cluster.Health.State != snapshot.Live {
		return nil, fault.New(fault.Unavailable, "%s is %s. Try again once GET /clusters has it as live. %s",
			cluster.Cluster, cluster.Health.State, cluster.Health.Problem)
	}
	return cluster, err
}

const mostItems = 200

func LimitOf(c echo.Context) (int, error) {
	limit, err := WholeNumber("limit", c.QueryParam("limit"))
	return int(min(cmp.Or(limit, mostItems), mostItems)), err
}

// Paged picks by key and not by position, so that what comes and goes between two pages repeats or hides nothing else.
func Paged[From, To any](c echo.Context, all []From, key func(From) string, convert func(From) To) (api.Page[To], error) {
	limit, err := LimitOf(c)
	page, after := api.Page[To]{}, c.QueryParam("after")
	rest := slices.DeleteFunc(slices.Clone(all), func(item From) bool { return key(item) <= after })
	slices.SortFunc(rest, func(a, b From) int { return strings.Compare(key(a), key(b)) })
	if len(rest) > limit {
		rest, page.Next = rest[:limit], key(rest[limit-1])
	}
	page.Items = lists.Map(rest, convert)
	return page, err
}
