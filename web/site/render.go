package site

import (
	"bytes"
	"cmp"
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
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
	return func(c echo.Context) error {
		cluster, err := s.Cluster(c)
		if err != nil {
			return err
		}
		return handler(c, cluster)
	}
}

// View is what the visitor may read.
func (s *Site) View(c echo.Context) change.View {
	return s.changes.As(c.Request().Context(), VisitorOf(c).Actor)
}

func (s *Site) ClusterOptions(c echo.Context) (options []views.Option) {
	for _, cluster := range s.View(c).Snapshots() {
		options = append(options, views.Option{Value: cluster.Cluster, Label: cluster.Title()})
	}
	return options
}

func (s *Site) Title(c echo.Context, name string) string {
	if cluster, err := s.View(c).Snapshot(name); err == nil {
		return cluster.Title()
	}
	return name
}
