// Package pools serves a cluster's overview, its pools and their overrides.
package web

import (
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/cache"
)

type poolsArea struct {
	*Editor
	stuckPods cache.Cache[string, map[pool.PodName]simulate.Verdict]
}

// poolsRoutes adds its pages and its part of the API.
func poolsRoutes(e *Editor) {
	s := &poolsArea{Editor: e}
	e.WithHolds = s.withHolds
	e.FormURLs = append(e.FormURLs, poolsURL)
	s.Live("/", s.overview)
	s.Live("/pools/:name", s.pool)
	s.Form("/pools/:name/edit", Editors, s.editPool)
	s.Form("/new-pool", Editors, s.newPool)
	s.Form("/freeze", Editors, s.freeze)
	s.Form("/hold", Editors, s.hold)
	s.Form("/release", Editors, s.release)
	s.API("GET /pools/:name", Members, reply(s.apiPool))
	s.API("GET /pools/:name/nodes", Members, reply(s.apiStandings))
}

func poolsURL(edit plan.Edit, from string) string {
	spec, err := pool.Decode(edit.Spec)
	if edit.Kind != pool.KindName || err != nil || !spec.Edits() {
		return ""
	}
	return views.In(edit.Clusters[0], views.PoolPath(spec.Pool)+"/edit", "override", edit.Name, "from", from)
}
