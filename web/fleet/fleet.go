package fleet

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/fleet"
	"github.com/berth-dev/berth/web/editor"
)

func (s *handlers) fleet(c echo.Context) (pages.FleetPage, error) {
	open, err := s.View(c).Open()
	members, membersErr := lists.TryMap(s.View(c).Snapshots(), func(cluster *snapshot.Snapshot) (pages.Member, error) {
		outstanding, err := s.View(c).Outstanding(cluster)
		return pages.Member{Snapshot: cluster, Outstanding: outstanding, Costs: s.RecentCost(cluster)}, err
	})
	total := cost.FleetOf(lists.Map(members, func(m pages.Member) *cost.Report { return m.Costs }))
	return pages.FleetPage{Members: members, Open: open, Cost: total}, cmp.Or(err, membersErr)
}

func (s *handlers) catchUp(c echo.Context, cluster *snapshot.Snapshot) error {
	return s.Review(c, editor.Review{
		Title:    "Bring " + cluster.Title() + " up to date",
		Proposal: change.Proposal{CatchUp: true, Cluster: cluster.Cluster},
		Back:     views.In(cluster.Cluster, "/fleet"),
	})
}
