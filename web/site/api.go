package site

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
)

// Reply makes a handler of what works a body out.
func Reply[T any](body func(echo.Context) (T, error)) echo.HandlerFunc {
	return func(c echo.Context) error {
		value, err := body(c)
		if err != nil {
			return err
		}
		return c.JSON(http.StatusOK, value)
	}
}

const mostItems = 200

func LimitOf(c echo.Context) (int, error) {
	limit, err := WholeNumber("limit", c.QueryParam("limit"))
	return int(min(cmp.Or(limit, mostItems), mostItems)), err
}

// Paged picks by key and not by position, so that what comes and goes between two pages repeats or hides nothing else.
func Paged[From, To any](c echo.Context, all []From, key func(From) string, convert func(From) To) (api.Page[To], error) {
	limit, err := LimitOf(c)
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
