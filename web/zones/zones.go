package zones

import (
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	pages "github.com/berth-dev/berth/views/zones"
	"github.com/berth-dev/berth/web/site"
)

func (s *handlers) zones(c echo.Context, cluster *snapshot.Snapshot) error {
	page := pages.ZonesPage{Cluster: cluster, Zones: zone.Enabled(cluster), Filter: strings.TrimSpace(c.QueryParam("q"))}
	page.Losses = s.ZoneLosses(c, cluster)
	var tallies []*zone.Tally
	tallies, page.Counted = site.Latest(&s.tallies, cluster, cluster.Cluster, site.Brisk, func() []*zone.Tally { return zone.Survey(cluster) })
	for _, tally := range tallies {
		switch {
		case page.Filter != "" && !strings.Contains(strings.ToLower(tally.String()), strings.ToLower(page.Filter)):
		case tally.Workload == "":
			page.Databases = append(page.Databases, tally)
		default:
			page.Workloads = append(page.Workloads, tally)
		}
	}
	return s.Render(c, http.StatusOK, pages.Zones(page))
}

func (s *handlers) layout(c echo.Context, cluster *snapshot.Snapshot) (page pages.LayoutPage, err error) {
	page = pages.LayoutPage{Cluster: cluster, Subject: subjectOf(c)}
	if cluster.Health.Loaded() {
		page.Report, page.Documents, err = s.inspect(c, cluster, page.Subject)
		page.Losses = s.ZoneLosses(c, cluster).Of(page.Report.Workloads...)
	}
	return page, err
}

func subjectOf(c echo.Context) plan.Subject {
	return plan.Subject{
		Namespace: c.QueryParam("namespace"), Workload: c.QueryParam("workload"),
		Database: c.QueryParam("database"), Component: c.QueryParam("component"), Sharding: c.QueryParam("sharding"),
	}
}

// inspect also returns the documents that the cluster has on the subject.
func (s *handlers) inspect(c echo.Context, cluster *snapshot.Snapshot, subject plan.Subject) (zone.Report, []document.Revision, error) {
	holdings, err := s.View(c).Holdings(cluster.Cluster)
	if err != nil {
		return zone.Report{}, nil, err
	}
	report, err := zone.Inspect(cluster, subject, holdings.Ledgers[zone.Ref(subject)])
	return report, slices.DeleteFunc(holdings.OfKind(zone.KindName), func(r document.Revision) bool {
		spec, err := zone.Decode(r.Spec)
		return err != nil || spec.Subject != subject
	}), err
}

func (s *handlers) apiTallies(c echo.Context, cluster *snapshot.Snapshot) (api.Page[api.Tally], error) {
	return site.Paged(c, zone.Survey(cluster), (*zone.Tally).String, func(t *zone.Tally) api.Tally {
		return api.Tally{Subject: t.Subject, Zones: t.ByZone, Pending: t.Pending}
	})
}

func (s *handlers) apiLayout(c echo.Context, cluster *snapshot.Snapshot) (api.Layout, error) {
	report, _, err := s.inspect(c, cluster, subjectOf(c))
	return api.Layout{Layout: report.Layout, Owner: zone.OwnerOf(cluster, subjectOf(c)), Findings: report.Findings}, err
}
