package site

import (
	"bytes"
	"cmp"
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
)

// Render writes a page, or only its live part when that is what asks.
func (s *Site) Render(c echo.Context, status int, page templ.Component) error {
	v := VisitorOf(c)
	ctx := views.WithFrame(c.Request().Context(), views.Frame{
		Actor:    v.Actor,
		CSRF:     v.CSRF,
		Cluster:  s.ClusterName(c),
		Clusters: s.ClusterOptions(c),
		URL:      c.Request().URL,
		Local:    s.Access.LocalPort != "",
		Posted:   c.Request().Method == http.MethodPost,
		Now:      s.Now().In(ReadersZone(c)),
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

func FromHTMX(c echo.Context) bool { return c.Request().Header.Get("HX-Request") == "true" }

func (s *Site) ClusterName(c echo.Context) string {
	return cmp.Or(c.QueryParam("cluster"), s.View(c).Clusters()[0])
}

func (s *Site) Cluster(c echo.Context) (*snapshot.Snapshot, error) {
	return s.View(c).Snapshot(s.ClusterName(c))
}

// InCluster makes a handler of one that is about the cluster which the request names.
func (s *Site) InCluster(handler func(echo.Context, *snapshot.Snapshot) error) echo.HandlerFunc {
	return With(s.Cluster, handler)
}

// View is what the visitor may read.
func (s *Site) View(c echo.Context) change.View {
	return s.changes.As(c.Request().Context(), VisitorOf(c).Actor)
}

func (s *Site) ClusterOptions(c echo.Context) []views.Option {
	return lists.Map(s.View(c).Snapshots(), func(cluster *snapshot.Snapshot) views.Option {
		return views.Option{Value: cluster.Cluster, Label: cluster.Title()}
	})
}

func (s *Site) Title(c echo.Context, name string) string {
	if cluster, err := s.View(c).Snapshot(name); err == nil {
		return cluster.Title()
	}
	return name
}

// Page makes a handler of what works a page's content out, and what renders that.
func Page[T any](s *Site, content func(echo.Context) (T, error), page func(T) templ.Component) echo.HandlerFunc {
	return With(content, func(c echo.Context, value T) error { return s.Render(c, http.StatusOK, page(value)) })
}

// ClusterPage is Page for the cluster which the request names.
func ClusterPage[T any](s *Site, content func(echo.Context, *snapshot.Snapshot) (T, error), page func(T) templ.Component) echo.HandlerFunc {
	return s.InCluster(func(c echo.Context, cluster *snapshot.Snapshot) error {
		return Page(s, func(c echo.Context) (T, error) { return content(c, cluster) }, page)(c)
	})
}

// FilteredPage is ClusterPage for a page with a form of filters, in which one that is refused comes back.
// The page is then rendered with whatever content has returned.
func FilteredPage[T any](
	s *Site, content func(echo.Context, *snapshot.Snapshot) (T, error), page func(*snapshot.Snapshot, T) templ.Component,
) echo.HandlerFunc {
	return s.InCluster(func(c echo.Context, cluster *snapshot.Snapshot) error {
		value, err := content(c, cluster)
		switch {
		case err == nil:
			return s.Render(c, http.StatusOK, page(cluster, value))
		case fault.CodeOf(err) == fault.Invalid:
			return s.Render(c, Statuses[fault.Invalid], views.Refused(err, page(cluster, value)))
		default:
			return err
		}
	})
}

// With makes a handler of one that is about something which has to be found first.
func With[T any](find func(echo.Context) (T, error), handler func(echo.Context, T) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		found, err := find(c)
		if err != nil {
			return err
		}
		return handler(c, found)
	}
}
