// Package fleet serves the clusters side by side, and their settings.
package fleet

import (
	pages "github.com/berth-dev/berth/views/fleet"
	"github.com/berth-dev/berth/web/editor"
	"github.com/berth-dev/berth/web/site"
)

type handlers struct {
	*editor.Editor
}

// Routes adds its pages and its part of the API.
func Routes(e *editor.Editor) {
	s := &handlers{Editor: e}
	s.Live("/fleet", site.Page(s.Site, s.fleet, pages.Fleet))
	s.Live("/fleet/compare", s.compare)
	s.Form("/fleet/catch-up", site.Editors, s.InCluster(s.catchUp))
	s.Form("/settings", site.Editors, s.InCluster(s.settings)) // Only an admin may apply it.
	s.API("GET /clusters", site.Members, site.Reply(s.apiClusters))
}
