// Package zones serves the spread of replicas over zones, and zone templates.
package web

import (
	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/internal/plan"
	zoneviews "github.com/berth-dev/berth/views/zones"
	"github.com/berth-dev/berth/web/cache"
)

type zonesArea struct {
	*Editor
	tallies cache.Cache[string, []*zone.Tally]
}

// zonesRoutes adds its pages and its part of the API.
func zonesRoutes(e *Editor) {
	s := &zonesArea{Editor: e}
	e.FormURLs = append(e.FormURLs, zonesURL)
	s.Live("/zones", s.zones)
	s.Live("/zones/layout", s.layout)
	s.Form("/zones/edit", Editors, s.editZones)
	s.API("GET /zones", Members, reply(s.apiTallies))
	s.API("GET /zones/layout", Members, reply(s.apiLayout))
}

func zonesURL(edit plan.Edit, from string) string {
	spec, err := zone.Decode(edit.Spec)
	if edit.Kind != zone.KindName || err != nil {
		return ""
	}
	return zoneviews.SubjectURL(edit.Clusters[0], "/zones/edit", spec.Subject, "document", edit.Name, "from", from)
}
