package live

import (
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/snapshot"
	pages "github.com/berth-dev/berth/views/live"
	"github.com/berth-dev/berth/web/site"
)

// question is what a request asks of a cluster. A page and the API share it.
type question[T any] func(echo.Context, *snapshot.Snapshot) (T, error)

// show makes a page of an answer. What is not found is waited for, since it may be loading, or have just been made.
func show[T any](s *handlers, ask question[T], page func(*snapshot.Snapshot, T) templ.Component) echo.HandlerFunc {
	return s.InCluster(func(c echo.Context, cluster *snapshot.Snapshot) error {
		switch answer, err := ask(c, cluster); {
		case err == nil:
			return s.Render(c, http.StatusOK, page(cluster, answer))
		case fault.CodeOf(err) != fault.NotFound:
			return err
		case site.FromHTMX(c), cluster.Health.State != snapshot.Live: // Only a live cluster tells that it does not exist.
			return s.Render(c, http.StatusOK, pages.Missing(cluster, err.Error()))
		default:
			return s.Render(c, http.StatusNotFound, pages.Missing(cluster, err.Error()))
		}
	})
}

func listed[T any](list func(*snapshot.Snapshot, inventory.Query) (T, error)) question[T] {
	return func(c echo.Context, cluster *snapshot.Snapshot) (none T, _ error) {
		q, err := listQuery(c)
		if err != nil {
			return none, err
		}
		return list(cluster, q)
	}
}

func listQuery(c echo.Context) (inventory.Query, error) { return inventory.ParseQuery(c.QueryParams()) }

func (s *handlers) pendingOf(c echo.Context, cluster *snapshot.Snapshot) (pending.Report, error) {
	q, err := pending.ParseQuery(c.QueryParams())
	if err != nil {
		return pending.Report{}, err
	}
	return pending.Explain(cluster, q, s.Now()), nil
}

func (s *handlers) pendingPage(c echo.Context, cluster *snapshot.Snapshot) (pending.Report, error) {
	q, err := pending.ParseQuery(c.QueryParams())
	if err != nil {
		return pending.Report{}, err
	}
	return s.RecentPending(cluster, q), nil
}
