package live

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/snapshot"
	pages "github.com/berth-dev/berth/views/live"
	"github.com/berth-dev/berth/web/site"
)

func nodesPage(cluster *snapshot.Snapshot, q inventory.Query) (page pages.NodesPage, err error) {
	page.Prices = catalogue.PricesOf(cluster).Source
	page.List, err = inventory.Nodes(cluster, q)
	if err == nil {
		page.Map, err = inventory.MapNodes(cluster, q)
	}
	return page, err
}

func (s *handlers) nodeOf(c echo.Context, cluster *snapshot.Snapshot) (api.NodeDetail, error) {
	name := c.Param("name")
	history, err := s.Removals.History(c.Request().Context(), removal.Query{Cluster: cluster.Cluster, Node: name})
	detail, node := api.NodeDetail{Removals: history.Removals}, cluster.Node(name)
	switch {
	case err != nil, node == nil && len(detail.Removals) > 0:
		return detail, err
	case node == nil:
		return detail, fault.New(fault.NotFound, "There is no node %s in %s, and no record of its removal.", name, cluster.Cluster)
	}
	prices := catalogue.PricesOf(cluster)
	detail.Node, detail.Labels, detail.Events = new(inventory.NodeRow(prices, node)), node.Labels, pool.CurrentEvents(cluster, node, s.Now())
	detail.Idle = cost.OfNode(cluster, prices, node).Idle
	for _, taint := range node.Taints {
		detail.Taints = append(detail.Taints, taint.ToString())
	}
	if p := cluster.Pool(node.Pool); p != nil && node.Claim != nil {
		alone, now := []*snapshot.Node{node}, s.Now()
		simulated, _ := site.Latest(&s.simulated, cluster, [2]string{cluster.Cluster, name}, site.Patient, func() pool.Simulated {
			return pool.Simulate(cluster, p, alone, now)
		})
		standing := pool.Explain(cluster, p, alone, simulated, now)[0]
		detail.Standing = api.Standing{Node: name, Phase: string(standing.Phase), Why: standing.Why, Until: standing.Until, Drifted: node.Claim.Drifted}
		detail.Expires = node.Claim.Expires
	}
	return detail, nil
}

func (s *handlers) nodePage(c echo.Context, cluster *snapshot.Snapshot) (page pages.NodePage, err error) {
	q, err := listQuery(c)
	if err != nil {
		return page, err
	}
	page.NodeDetail, err = s.nodeOf(c, cluster)
	if err != nil {
		return page, err
	}
	page.Name, q.Node = c.Param("name"), c.Param("name")
	page.Prices = catalogue.PricesOf(cluster).Source
	page.List, err = inventory.Pods(cluster, q)
	return page, err
}

func (s *handlers) removalsOf(c echo.Context, cluster *snapshot.Snapshot) (removal.History, error) {
	q, queryErr := listQuery(c)
	before, beforeErr := site.WholeNumber("before", c.QueryParam("before"))
	if err := cmp.Or(queryErr, beforeErr); err != nil {
		return removal.History{}, err
	}
	return s.Removals.History(c.Request().Context(), removal.Query{
		Cluster: cluster.Cluster, Node: q.Node, Pool: q.Pool, Cause: removal.Cause(c.QueryParam("cause")), Workload: cluster.Resolve(q.Workload), Before: before,
	})
}

// apiRemovals answers for a cluster that is not live too: the records are Berth's own, and their gaps say what is missing.
func (s *handlers) apiRemovals(c echo.Context) (removal.History, error) {
	cluster, err := s.Cluster(c)
	if err != nil {
		return removal.History{}, err
	}
	return s.removalsOf(c, cluster)
}
