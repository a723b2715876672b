// Package pools serves a cluster's overview, its pools and their overrides.
package pools

import (
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/pools"
	"github.com/berth-dev/berth/web/cache"
	"github.com/berth-dev/berth/web/editor"
	"github.com/berth-dev/berth/web/site"
)

type handlers struct {
	*editor.Editor
	simulated cache.Cache[[2]string, pool.Simulated] // by cluster and pool
}

// Routes adds its pages and its part of the API.
func Routes(e *editor.Editor) {
	s := &handlers{Editor: e}
	e.WithHolds = s.withHolds
	e.FormURLs[pool.KindName] = formURL
	s.Live("/", site.ClusterPage(s.Site, s.overview, pages.Overview))
	s.Live("/pools", site.ClusterPage(s.Site, s.list, pages.List))
	s.Live("/pools/:name", s.InCluster(s.pool))
	s.Form("/pools/:name/edit", site.Editors, s.InCluster(s.editPool))
	s.Form("/pools/:name/copy", site.Editors, s.InCluster(s.copyPool))
	s.Form("/new-pool", site.Editors, s.InCluster(s.newPool))
	s.Form("/freeze", site.Editors, s.InCluster(s.freeze))
	s.Form("/hold", site.Editors, site.With(poolsOf, s.hold))
	s.Form("/release", site.Editors, site.With(poolsOf, s.release))
	s.API("GET /pools/:name", site.Members, site.ReplyLive(s.Site, s.apiPool))
	s.API("GET /pools/:name/nodes", site.Members, site.ReplyLive(s.Site, s.apiStandings))
}

func formURL(edit plan.Edit, from string) string {
	spec, err := pool.Decode(edit.Spec)
	if err != nil || !spec.Edits() {
		return ""
	}
	return views.In(edit.Clusters[0], views.PoolPath(spec.Pool)+"/edit", "override", edit.Name, "from", from)
}
