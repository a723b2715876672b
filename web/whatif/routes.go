// Package whatif serves scenarios, and the fleet's readiness for an upgrade.
package whatif

import (
	"github.com/berth-dev/berth/web/site"
)

type handlers struct{ *site.Site }

// Routes adds its pages and its part of the API. A scenario goes to POST /plans.
func Routes(base *site.Site) {
	s := &handlers{base}
	s.Form("/what-if", site.Members, s.InCluster(s.page))
	s.Get("/upgrade", site.Members, s.upgrade)
	s.API("GET /upgrade", site.Members, site.ReplyLive(base, s.apiUpgrade))
}
