package live

import (
	"net/http"
	"net/url"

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

// parsed makes a question of what takes a request's query.
func parsed[Query, T any](parse func(url.Values) (Query, error), answer func(*snapshot.Snapshot, Query) (T, error)) question[T] {
	return func(c echo.Context, cluster *snapshot.Snapshot) (none T, _ error) {
		q, err := parse(c.QueryParams())
		if err != nil {
			return none, err
		}
		return answer(cluster, q)
	}
}

func listed[T any](list func(*snapshot.Snapshot, inventory.Query) (T, error)) question[T] {
	return parsed(inventory.ParseQuery, list)
}

func listQuery(c echo.Context) (inventory.Query, error) { return inventory.ParseQuery(c.QueryParams()) }

// explainer says why pods are Pending.
type explainer func(*snapshot.Snapshot, pending.Query) pending.Report

func explained(explain explainer) question[pending.Report] {
	return parsed(pending.ParseQuery, func(cluster *snapshot.Snapshot, q pending.Query) (pending.Report, error) {
		return explain(cluster, q), nil
	})
}

func (s *handlers) currentPending(cluster *snapshot.Snapshot, q pending.Query) pending.Report {
	return pending.Explain(cluster, q, s.Now())
}
