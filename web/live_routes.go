// Package live serves the pages about what runs where.
package web

import (
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/live/removal"
	liveviews "github.com/berth-dev/berth/views/live"
)

type liveArea struct {
	*server
	Removals removal.Log
}

// liveRoutes adds its pages and its part of the API.
func liveRoutes(base *server, removals removal.Log) {
	s := &liveArea{server: base, Removals: removals}
	s.Live("/search", show(s, s.searchPage, liveviews.Search))
	s.Live("/workloads", show(s, listed(inventory.Workloads), liveviews.Workloads))
	s.Live("/workloads/:namespace/:kind/:name", show(s, s.workloadPage, liveviews.Workload))
	s.Live("/pods", show(s, listed(inventory.Pods), liveviews.Pods))
	s.Live("/pending", show(s, pendingOf, liveviews.Pending))
	s.Live("/nodes", show(s, listed(nodesPage), liveviews.Nodes))
	s.Live("/nodes/:name", show(s, s.nodePage, liveviews.Node))
	s.Live("/removals", s.removals)

	s.API("GET /search", Members, replyLive(s, searchOf))
	s.API("GET /workloads", Members, replyLive(s, listed(inventory.Workloads)))
	s.API("GET /workloads/:namespace/:kind/:name", Members, replyLive(s, s.workloadOf))
	s.API("GET /pods", Members, replyLive(s, listed(inventory.Pods)))
	s.API("GET /pending", Members, replyLive(s, pendingOf))
	s.API("GET /nodes", Members, replyLive(s, listed(inventory.Nodes)))
	s.API("GET /nodes/:name", Members, replyLive(s, s.nodeOf))
	s.API("GET /node-map", Members, replyLive(s, listed(inventory.MapNodes)))
	s.API("GET /removals", Members, reply(s.removalsOf))
}
