package web

import (
	"bytes"
	"cmp"
	"net/http"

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

// liveCluster keeps a script from taking an old or half-read state for the present. A page shows the state's age instead.
func (s *server) liveCluster(c echo.Context) (*snapshot.Snapshot, error) {
	cluster, err := s.cluster(c)
	if err == nil && cluster.Health.State != snapshot.Live {
		return nil, fault.New(fault.Unavailable, "%s is %s. Try again once GET /clusters has it as live. %s",
			cluster.Cluster, cluster.Health.State, cluster.Health.Problem)
	}
	return cluster, err
}

func (s *server) clusterOptions(c echo.Context) (options []views.Option) {
	for _, cluster := range s.view(c).Snapshots() {
		options = append(options, views.Option{Value: cluster.Cluster, Label: cluster.Title()})
	}
	return options
}

func (s *server) title(c echo.Context, name string) string {
	if cluster, err := s.view(c).Snapshot(name); err == nil {
		return cluster.Title()
	}
	return name
}
