// Package live serves the pages about what runs where.
package live

import (
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/live/removal"
	pages "github.com/berth-dev/berth/views/live"
	"github.com/berth-dev/berth/web/cache"
	"github.com/berth-dev/berth/web/site"
)

type handlers struct {
	*site.Site
	Removals  removal.Log
	simulated cache.Cache[[2]string, pool.Simulated] // by cluster and node
}

// Routes adds its pages and its part of the API.
func Routes(base *site.Site, removals removal.Log) {
	s := &handlers{Site: base, Removals: removals}
	s.Live("/search", show(s, s.searchPage, pages.Search))
	s.Live("/workloads", site.FilteredPage(base, listed(inventory.Workloads), pages.Workloads))
	s.Live("/workloads/:namespace/:kind/:name", show(s, s.workloadPage, pages.Workload))
	s.Live("/pods", site.FilteredPage(base, listed(inventory.Pods), pages.Pods))
	s.Live("/pending", site.FilteredPage(base, explained(s.RecentPending), pages.Pending))
	s.Live("/nodes", site.FilteredPage(base, listed(nodesPage), pages.Nodes))
	s.Live("/nodes/:name", show(s, s.nodePage, pages.Node))
	s.Live("/removals", site.FilteredPage(base, s.removalsOf, pages.Removals))

	s.API("GET /search", site.Members, site.ReplyLive(base, s.searchOf))
	s.API("GET /workloads", site.Members, site.ReplyLive(base, listed(inventory.Workloads)))
	s.API("GET /workloads/:namespace/:kind/:name", site.Members, site.ReplyLive(base, s.workloadOf))
	s.API("GET /pods", site.Members, site.ReplyLive(base, listed(inventory.Pods)))
	s.API("GET /pending", site.Members, site.ReplyLive(base, explained(s.currentPending)))
	s.API("GET /nodes", site.Members, site.ReplyLive(base, listed(inventory.Nodes)))
	s.API("GET /nodes/:name", site.Members, site.ReplyLive(base, s.nodeOf))
	s.API("GET /node-map", site.Members, site.ReplyLive(base, listed(inventory.MapNodes)))
	s.API("GET /removals", site.Members, site.Reply(s.apiRemovals))
}
