package fleet

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/fleet"
	"github.com/berth-dev/berth/web/editor"
)

func (s *handlers) fleet(c echo.Context) error {
	clusters := s.View(c).Snapshots()
	pending, err := s.View(c).Pending(clusters...)
	if err != nil {
		return err
	}
	page := pages.FleetPage{}
	page.Open, err = s.View(c).Open()
	if err != nil {
		return err
	}
	for _, cluster := range clusters {
		member := pages.Member{Snapshot: cluster}
		member.Differences = lists.Filter(pending, func(d planner.Difference) bool { return d.Cluster == cluster.Cluster })
		member.UnderWay, err = s.View(c).UnderWay(cluster.Cluster)
		if err != nil {
			return err
		}
		member.Drifts, err = s.View(c).Drifts(cluster.Cluster)
		if err != nil {
			return err
		}
		page.Members = append(page.Members, member)
	}
	return s.Render(c, http.StatusOK, pages.Fleet(page))
}

func (s *handlers) catchUp(c echo.Context, cluster *snapshot.Snapshot) error {
	return s.Review(c, editor.Review{
		Title:    "Bring " + cluster.Title() + " up to date",
		Proposal: change.Proposal{CatchUp: true, Cluster: cluster.Cluster},
		Back:     views.In(cluster.Cluster, "/fleet"),
	})
}
