package live

import (
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/snapshot"
	pages "github.com/berth-dev/berth/views/live"
)

func (s *handlers) searchOf(c echo.Context, cluster *snapshot.Snapshot) (inventory.Results, error) {
	return inventory.SearchAll(cluster, s.View(c).Snapshots(), c.QueryParam("q")), nil
}

// searchPage falls back on the nodes that have gone, whose names live on in logs and alerts.
func (s *handlers) searchPage(c echo.Context, current *snapshot.Snapshot) (pages.SearchPage, error) {
	page := pages.SearchPage{Text: strings.TrimSpace(c.QueryParam("q"))}
	if page.Text == "" {
		return page, nil
	}
	for _, cluster := range inventory.CurrentFirst(current, s.View(c).Snapshots()) {
		matches := pages.ClusterMatches{Cluster: cluster, Found: inventory.Search(cluster, page.Text)}
		if matches.Total() == 0 {
			history, err := s.Removals.History(c.Request().Context(), removal.Query{Cluster: cluster.Cluster, Node: strings.ToLower(page.Text)})
			if err != nil {
				return page, err
			}
			matches.Gone = history.Removals
		}
		page.Clusters = append(page.Clusters, matches)
	}
	return page, nil
}
