package live

import (
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/live/timeline"
	"github.com/berth-dev/berth/internal/live/workload"
	"github.com/berth-dev/berth/internal/snapshot"
	pages "github.com/berth-dev/berth/views/live"
	"github.com/berth-dev/berth/web/site"
)

func (s *handlers) workloadOf(c echo.Context, cluster *snapshot.Snapshot) (workload.Report, error) {
	return s.report(c, cluster, s.currentPending)
}

func (s *handlers) report(c echo.Context, cluster *snapshot.Snapshot, explain explainer) (workload.Report, error) {
	before, err := site.WholeNumber("before", c.QueryParam("before"))
	if err != nil {
		return workload.Report{}, err
	}
	ref := snapshot.WorkloadRef{Namespace: c.Param("namespace"), Kind: c.Param("kind"), Name: c.Param("name")}
	if name, err := url.PathUnescape(ref.Name); err == nil { // An owner of another kind may be named anything.
		ref.Name = name
	}
	reporter := workload.Reporter{
		Changes: s.View(c), Removals: s.Removals, Costs: s.RecentCost(cluster), ZoneLosses: s.ZoneLosses(c, cluster), Pending: explain,
	}
	return reporter.Report(c.Request().Context(), cluster, ref, before)
}

func (s *handlers) workloadPage(c echo.Context, cluster *snapshot.Snapshot) (page pages.WorkloadPage, err error) {
	q, err := listQuery(c)
	if err != nil {
		return page, err
	}
	page.Report, err = s.report(c, cluster, s.RecentPending)
	if err != nil {
		return page, err
	}
	page.Chart, err = s.RecentChart(c, cluster, timeline.Query{Scope: timeline.Scope{Workload: page.WorkloadRef}})
	if err != nil {
		return page, err
	}
	page.Prices = s.RecentCost(cluster).Prices
	page.List, err = page.Footprint.List(cluster, q)
	return page, err
}
