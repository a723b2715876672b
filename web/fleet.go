package web

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/views"
	fleetviews "github.com/berth-dev/berth/views/fleet"
)

func (s *fleetArea) fleet(c echo.Context) error {
	clusters := s.view(c).Snapshots()
	pending, err := s.view(c).Pending(clusters...)
	if err != nil {
		return err
	}
	page := fleetviews.FleetPage{}
	page.Open, err = s.view(c).Open()
	if err != nil {
		return err
	}
	for _, cluster := range clusters {
		member := fleetviews.Member{Snapshot: cluster}
		member.Differences = slices.DeleteFunc(slices.Clone(pending), func(d planner.Difference) bool { return d.Cluster != cluster.Cluster })
		member.UnderWay, err = s.view(c).UnderWay(cluster.Cluster)
		if err != nil {
			return err
		}
		member.Drifts, err = s.view(c).Drifts(cluster.Cluster)
		if err != nil {
			return err
		}
		page.Members = append(page.Members, member)
	}
	return s.render(c, http.StatusOK, fleetviews.Fleet(page))
}

func (s *fleetArea) catchUp(c echo.Context) error {
	cluster, err := s.cluster(c)
	if err != nil {
		return err
	}
	return s.review(c, review{
		title:    "Bring " + cluster.Title() + " up to date",
		proposal: change.Proposal{CatchUp: true, Cluster: cluster.Cluster},
		back:     views.In(cluster.Cluster, "/fleet"),
	})
}
