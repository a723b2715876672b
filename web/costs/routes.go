// Package costs serves what the clusters cost now.
package costs

import (
	"github.com/berth-dev/berth/internal/live/inventory"
	pages "github.com/berth-dev/berth/views/live"
	"github.com/berth-dev/berth/web/site"
)

type handlers struct {
	*site.Site
}

// Routes adds its pages and its part of the API.
func Routes(base *site.Site) {
	s := &handlers{Site: base}
	s.Live("/cost", site.ClusterPage(base, s.summaryPage, pages.Cost))
	s.API("GET /cost", site.Members, site.ReplyLive(base, s.summary))
	s.API("GET /fleet/cost", site.Members, site.Reply(s.fleet))

	addList(s, "/cost/pools", inventory.GroupCosts, pages.GroupCosts)
	addList(s, "/cost/namespaces", inventory.NamespaceCosts, pages.NamespaceCosts)
	addList(s, "/cost/workloads", inventory.WorkloadCosts, pages.WorkloadCosts)

	s.Get("/cost/export", site.Members, s.InCluster(s.exportCluster))
	s.API("GET /cost/export", site.Members, site.With(s.LiveCluster, s.exportCluster))
	s.Get("/fleet/cost/export", site.Members, s.exportFleet)
	s.API("GET /fleet/cost/export", site.Members, s.exportFleet)
}
