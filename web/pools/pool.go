package pools

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/live/timeline"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	pages "github.com/berth-dev/berth/views/pools"
	"github.com/berth-dev/berth/web/pools/poolform"
	"github.com/berth-dev/berth/web/site"
)

const nodesPerPage = 50

func (s *handlers) pool(c echo.Context, cluster *snapshot.Snapshot) error {
	name, now := c.Param("name"), s.Now()
	p := cluster.Pool(name)
	if p == nil {
		status := http.StatusNotFound
		if site.FromHTMX(c) || cluster.Health.State != snapshot.Live {
			status = http.StatusOK // The pool has just gone and this takes its place, or it may well exist.
		}
		return s.Render(c, status, pages.MissingPool(cluster, name))
	}
	overrides, err := overridesIn(s.View(c), cluster.Cluster)
	underWay, underWayErr := s.View(c).UnderWay(cluster.Cluster)
	number, numberErr := site.WholeNumber("page", c.QueryParam("page"))
	chart, chartErr := s.RecentChart(c, cluster, timeline.Query{Scope: timeline.Scope{Pool: name}})
	if err := cmp.Or(err, underWayErr, numberErr, chartErr); err != nil {
		return err
	}

	form := poolform.Form{Cluster: cluster, Live: pool.NewLive(cluster, p, overrides.ledgers)}
	page := pages.PoolPage{
		Cluster:     cluster,
		Pool:        p,
		Costs:       s.RecentCost(cluster),
		Chart:       chart,
		Findings:    pool.Check(cluster, p, now),
		Settings:    append(form.Settings(), windowRows(overrides.of(name), name)...),
		Choice:      form.Choice(form.Effective()),
		Calendar:    pool.Calendar(cluster, p, now),
		Overrides:   overrides.of(name),
		UnderWay:    slices.DeleteFunc(underWay, func(c history.Change) bool { return !rolls(c, name) }),
		OnlyDrifted: c.QueryParam("show") == "drifted",
	}
	nodes := cluster.NodesOf(name)
	if page.OnlyDrifted {
		nodes = slices.DeleteFunc(nodes, func(n *snapshot.Node) bool { return !n.Drifted() })
	}
	slices.SortStableFunc(nodes, func(a, b *snapshot.Node) int { return cmp.Compare(a.Zone(), b.Zone()) })
	paging, from, to := inventory.Paginate(len(nodes), int(number), nodesPerPage)
	// Without it, a node that cannot go would seem to be waiting for its turn.
	simulated, _ := site.Latest(&s.simulated, cluster, [2]string{cluster.Cluster, name}, site.Patient, func() pool.Simulated {
		return pool.Simulate(cluster, p, cluster.NodesOf(name), now)
	})
	page.Paging, page.Nodes = paging, pool.Explain(cluster, p, nodes[from:to], simulated, now)
	return s.Render(c, http.StatusOK, pages.Pool(page))
}

// windowRows come from the overrides, since the pool itself has only the budgets that a window becomes.
func windowRows(overrides []pages.Override, name string) (rows []pages.SettingRow) {
	for _, o := range overrides {
		if o.Pool.Window != nil {
			rows = append(rows, pages.SettingRow{
				Setting: pool.ConsolidationWindow, Label: "Consolidation window",
				Value:  pool.ConsolidationWindow.Describe(o.Pool.Value(pool.ConsolidationWindow)),
				Origin: pool.Origin{Override: o.Ref, Overwritten: slices.Contains(o.Lacking, name)},
			})
		}
	}
	return rows
}

// rolls reports whether a change is still replacing nodes of a pool.
func rolls(c history.Change, pool string) bool {
	return slices.ContainsFunc(c.Targets[0].Rollout.Nodes, func(n plan.NodeProgress) bool {
		return n.Pool == pool && n.State != plan.Gone && n.State != plan.Kept
	})
}
