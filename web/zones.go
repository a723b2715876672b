package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	zoneviews "github.com/berth-dev/berth/views/zones"
)

func (s *server) zones(c echo.Context) error {
	cluster, err := s.cluster(c)
	if err != nil {
		return err
	}
	page := zoneviews.ZonesPage{Cluster: cluster, Zones: zone.Enabled(cluster), Filter: strings.TrimSpace(c.QueryParam("q"))}
	var tallies []*zone.Tally
	tallies, page.Counted = latest(&s.derived.tallies, cluster, cluster.Cluster, brisk, func() []*zone.Tally { return zone.Survey(cluster) })
	for _, tally := range tallies {
		switch {
		case page.Filter != "" && !strings.Contains(strings.ToLower(tally.String()), strings.ToLower(page.Filter)):
		case tally.Workload == "":
			page.Databases = append(page.Databases, tally)
		default:
			page.Workloads = append(page.Workloads, tally)
		}
	}
	return s.render(c, http.StatusOK, zoneviews.Zones(page))
}

func (s *server) layout(c echo.Context) error {
	cluster, err := s.cluster(c)
	if err != nil {
		return err
	}
	page := zoneviews.LayoutPage{Cluster: cluster, Subject: subjectOf(c)}
	if !cluster.Health.Loaded() {
		return s.render(c, http.StatusOK, zoneviews.Layout(page))
	}
	page.Report, page.Documents, err = s.inspect(c, cluster, page.Subject)
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, zoneviews.Layout(page))
}

func subjectOf(c echo.Context) plan.Subject {
	return plan.Subject{
		Namespace: c.QueryParam("namespace"), Workload: c.QueryParam("workload"),
		Database: c.QueryParam("database"), Component: c.QueryParam("component"), Sharding: c.QueryParam("sharding"),
	}
}

// inspect also returns the documents that the cluster has on the subject.
func (s *server) inspect(c echo.Context, cluster *snapshot.Snapshot, subject plan.Subject) (zone.Report, []document.Revision, error) {
	holdings, err := s.view(c).Holdings(cluster.Cluster)
	if err != nil {
		return zone.Report{}, nil, err
	}
	report, err := zone.Inspect(cluster, subject, holdings.Ledgers[zone.Ref(subject)])
	return report, slices.DeleteFunc(holdings.OfKind(zone.KindName), func(r document.Revision) bool {
		spec, err := zone.Decode(r.Spec)
		return err != nil || spec.Subject != subject
	}), err
}
