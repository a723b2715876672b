package pools

import (
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/web/pools/poolform"
	"github.com/berth-dev/berth/web/site"
)

func Summary(cluster *snapshot.Snapshot, p *snapshot.Pool) api.Pool {
	t := cluster.TotalsOf(p.Name)
	return api.Pool{Name: p.Name, Owner: gitops.OwnerOf(p), Nodes: t.Nodes, Pods: t.Pods, Spot: t.Spot, Drifted: t.Drifted, Zones: t.Zones}
}

func poolOf(c echo.Context, cluster *snapshot.Snapshot) (*snapshot.Pool, error) {
	if p := cluster.Pool(c.Param("name")); p != nil {
		return p, nil
	}
	return nil, fault.New(fault.NotFound, "%s has no pool %q. GET /clusters lists those that it has.", cluster.Cluster, c.Param("name"))
}

func (s *handlers) apiPool(c echo.Context, cluster *snapshot.Snapshot) (api.PoolDetail, error) {
	p, err := poolOf(c, cluster)
	if err != nil {
		return api.PoolDetail{}, err
	}
	overrides, err := overridesIn(s.View(c), cluster.Cluster)
	spec := s.View(c).Object(snapshot.PoolKind, plan.Content(p.Body)).At("spec")
	detail := api.PoolDetail{Pool: Summary(cluster, p), Spec: spec, Findings: pool.Check(cluster, p, s.Now()), Cost: s.Cost(cluster).Pool(p.Name)}
	for _, row := range (poolform.Form{Cluster: cluster, Live: pool.NewLive(cluster, p, overrides.ledgers)}).Settings() {
		detail.Settings = append(detail.Settings,
			api.Setting{Name: string(row.Setting), Value: row.Value, Document: row.Origin.Override, Overwritten: row.Origin.Overwritten})
	}
	return detail, err
}

func (s *handlers) apiStandings(c echo.Context, cluster *snapshot.Snapshot) (api.Page[api.Standing], error) {
	p, err := poolOf(c, cluster)
	if err != nil {
		return api.Page[api.Standing]{}, err
	}
	return site.Paged(c, pool.Standings(cluster, p, s.Now()), func(s pool.Standing) string { return s.Node.Name }, func(s pool.Standing) api.Standing {
		standing := api.Standing{Node: s.Node.Name, Phase: string(s.Phase), Why: s.Why, Until: s.Until}
		if s.Node.Claim != nil {
			standing.Drifted = s.Node.Claim.Drifted
		}
		return standing
	})
}
