// Package fleet serves the clusters side by side, and their settings.
package web

type fleetArea struct {
	*Editor
}

// fleetRoutes adds its pages and its part of the API.
func fleetRoutes(e *Editor) {
	s := &fleetArea{Editor: e}
	s.Live("/fleet", s.fleet)
	s.Live("/fleet/compare", s.compare)
	s.Form("/fleet/catch-up", Editors, s.catchUp)
	s.Form("/settings", Editors, s.settings) // Only an admin may apply it.
	s.API("GET /clusters", Members, reply(s.apiClusters))
}
