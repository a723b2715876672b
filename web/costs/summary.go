package costs

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/snapshot"
	pages "github.com/berth-dev/berth/views/live"
)

func (s *handlers) summaryPage(_ echo.Context, cluster *snapshot.Snapshot) (pages.CostPage, error) {
	report := s.RecentCost(cluster)
	groups, groupsErr := inventory.GroupCosts(report, inventory.Query{})
	namespaces, namespacesErr := inventory.NamespaceCosts(report, inventory.Query{})
	return pages.CostPage{Cluster: cluster, Summary: report.Summary, Groups: groups, Namespaces: namespaces}, cmp.Or(groupsErr, namespacesErr)
}

func (s *handlers) summary(_ echo.Context, cluster *snapshot.Snapshot) (cost.Summary, error) {
	return s.Cost(cluster).Summary, nil
}

func (s *handlers) fleet(c echo.Context) (cost.Fleet, error) {
	return cost.FleetOf(lists.Map(s.View(c).Snapshots(), s.Cost)), nil
}
