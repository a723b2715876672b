package web

import (
	"bytes"
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
)

// render writes a page, or only its live part when that is what asks.
func (s *server) render(c echo.Context, status int, page templ.Component) error {
	v := visitorOf(c)
	ctx := views.WithFrame(c.Request().Context(), views.Frame{
		Actor:    v.actor,
		CSRF:     v.csrf,
		Cluster:  s.clusterName(c),
		Clusters: s.clusterOptions(c),
		URL:      c.Request().URL,
		Posted:   c.Request().Method == http.MethodPost,
		Now:      s.Now().In(readersZone(c)),
	})
	// Into a buffer, so that a failure is an error page and not half of this one.
	var html bytes.Buffer
	var err error
	if c.Request().Header.Get("HX-Trigger") == views.LiveFragment {
		err = templ.RenderFragments(ctx, &html, page, views.LiveFragment)
	} else {
		err = page.Render(ctx, &html)
	}
	if err != nil {
		return err
	}
	return send(c, status, &html)
}

func fromHTMX(c echo.Context) bool { return c.Request().Header.Get("HX-Request") == "true" }

func (s *server) clusterName(c echo.Context) string {
	return cmp.Or(c.QueryParam("cluster"), s.view(c).Clusters()[0])
}

func (s *server) cluster(c echo.Context) (*snapshot.Snapshot, error) {
	return s.view(c).Snapshot(s.clusterName(c))
}

// view is what the visitor may read.
func (s *server) view(c echo.Context) change.View {
	return s.changes.As(c.Request().Context(), visitorOf(c).actor)
}

func posted(c echo.Context, name string) string {
	return strings.TrimSpace(c.Request().PostForm.Get(name))
}

// wholeNumber reads a parameter. An empty one is 0.
func wholeNumber(name, text string) (int64, error) {
	n, err := strconv.ParseInt(cmp.Or(text, "0"), 10, 64)
	if err != nil || n < 0 {
		return 0, fault.At(name, fault.New(fault.Invalid, "%s must be a whole number, not %q.", name, text))
	}
	return n, nil
}
