package costs

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/snapshot"
	pages "github.com/berth-dev/berth/views/live"
	"github.com/berth-dev/berth/web/site"
)

type lister[T any] func(*cost.Report, inventory.Query) (inventory.List[T], error)

func (list lister[T]) asked(c echo.Context, report *cost.Report) (inventory.List[T], error) {
	q, err := inventory.ParseQuery(c.QueryParams())
	if err != nil {
		return inventory.List[T]{}, err
	}
	return list(report, q)
}

// addList adds a list as a page, and at the same path in the API.
func addList[T any](s *handlers, path string, list lister[T], page func(pages.CostList[T]) templ.Component) {
	s.Live(path, site.FilteredPage(s.Site, func(c echo.Context, cluster *snapshot.Snapshot) (pages.CostList[T], error) {
		report := s.RecentCost(cluster)
		listed, err := list.asked(c, report)
		return pages.CostList[T]{Cluster: cluster, Summary: report.Summary, List: listed}, err
	}, func(_ *snapshot.Snapshot, list pages.CostList[T]) templ.Component { return page(list) }))
	s.API("GET "+path, site.Members, site.ReplyLive(s.Site, func(c echo.Context, cluster *snapshot.Snapshot) (inventory.List[T], error) {
		return list.asked(c, s.Cost(cluster))
	}))
}
