package web

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
	runtimeviews "github.com/berth-dev/berth/views/runtimes"
	"github.com/berth-dev/berth/web/poolform"
)

func (s *server) apiClusters(c echo.Context) (clusters []api.Cluster, err error) {
	for _, cluster := range s.view(c).Snapshots() {
		health := cluster.Health
		entry := api.Cluster{
			Name: cluster.Cluster, State: health.State, AsOf: health.Since, Problem: cmp.Or(health.Problem, health.NoKarpenter),
			Nodes: cluster.Total.Nodes, Pods: cluster.Total.Pods, Pending: len(cluster.Pending), Pools: []api.Pool{}, Settings: cluster.Settings,
		}
		entry.Differences, err = s.view(c).Pending(cluster)
		if err != nil {
			return nil, err
		}
		entry.Drifts, err = s.view(c).Drifts(cluster.Cluster)
		if err != nil {
			return nil, err
		}
		for _, p := range cluster.Pools {
			entry.Pools = append(entry.Pools, poolSummary(cluster, p))
		}
		clusters = append(clusters, entry)
	}
	return clusters, nil
}

func poolSummary(cluster *snapshot.Snapshot, p *snapshot.Pool) api.Pool {
	t := cluster.TotalsOf(p.Name)
	return api.Pool{Name: p.Name, Owner: gitops.OwnerOf(p), Nodes: t.Nodes, Pods: t.Pods, Spot: t.Spot, Drifted: t.Drifted, Zones: t.Zones}
}

// liveCluster keeps a script from taking an old or half-read state for the present. A page shows the state's age instead.
func (s *server) liveCluster(c echo.Context) (*snapshot.Snapshot, error) {
	cluster, err := s.cluster(c)
	if err == nil && cluster.Health.State != snapshot.Live {
		return nil, fault.New(fault.Unavailable, "%s is %s. Try again once GET /clusters has it as live. %s",
			cluster.Cluster, cluster.Health.State, cluster.Health.Problem)
	}
	return cluster, err
}

func (s *server) livePool(c echo.Context) (*snapshot.Snapshot, *snapshot.Pool, error) {
	cluster, err := s.liveCluster(c)
	if err != nil {
		return nil, nil, err
	}
	if p := cluster.Pool(c.Param("name")); p != nil {
		return cluster, p, nil
	}
	return nil, nil, fault.New(fault.NotFound, "%s has no pool %q. GET /clusters lists those that it has.", cluster.Cluster, c.Param("name"))
}

func (s *server) apiPool(c echo.Context) (api.PoolDetail, error) {
	cluster, p, err := s.livePool(c)
	if err != nil {
		return api.PoolDetail{}, err
	}
	overrides, err := s.overridesIn(c, cluster.Cluster)
	spec := s.view(c).Object(snapshot.PoolKind, plan.Content(p.Body)).At("spec")
	detail := api.PoolDetail{Pool: poolSummary(cluster, p), Spec: spec, Findings: pool.Check(cluster, p, s.Now())}
	for _, row := range (poolform.Form{Cluster: cluster, Live: pool.NewLive(cluster, p, overrides.ledgers)}).Settings() {
		detail.Settings = append(detail.Settings,
			api.Setting{Name: string(row.Setting), Value: row.Value, Document: row.Origin.Override, Overwritten: row.Origin.Overwritten})
	}
	return detail, err
}

func (s *server) apiStandings(c echo.Context) (api.Page[api.Standing], error) {
	cluster, p, err := s.livePool(c)
	if err != nil {
		return api.Page[api.Standing]{}, err
	}
	return paged(c, pool.Standings(cluster, p, s.Now()), func(s pool.Standing) string { return s.Node.Name }, func(s pool.Standing) api.Standing {
		standing := api.Standing{Node: s.Node.Name, Phase: string(s.Phase), Why: s.Why, Until: s.Until}
		if s.Node.Claim != nil {
			standing.Drifted = s.Node.Claim.Drifted
		}
		return standing
	})
}

func (s *server) apiAutoscaler(c echo.Context) (api.Autoscaler, error) {
	cluster, err := s.liveCluster(c)
	if err != nil {
		return api.Autoscaler{}, err
	}
	page, err := s.autoscalerPage(c, cluster, patient)
	if err != nil || page.Missing != "" {
		return api.Autoscaler{}, cmp.Or(err, fault.New(fault.NotFound, "%s", words.Sentence(page.Missing)))
	}
	a := api.Autoscaler{
		Object: page.Target.Ref.String(), Owner: gitops.OwnerOfBody(page.Target.Body), Version: page.Target.Version.String(),
		Findings: page.Findings, ScaleDown: *page.ScaleDown, NoStatus: page.Status.Unknown,
	}
	for _, key := range page.Settings {
		setting := api.Setting{Name: key.Name, Value: key.Value, Default: key.Default, Overwritten: key.Overwritten, ReadOnly: key.ReadOnly}
		if key.Profile != "" {
			setting.Document = document.Ref{Kind: autoscaler.KindName, Name: key.Profile}
		}
		a.Settings = append(a.Settings, setting)
	}
	for _, g := range page.Status.Groups {
		a.Groups = append(a.Groups, api.NodeGroup{Name: g.Name, Min: g.Min, Size: g.Target, Max: g.Max, Health: g.Health})
	}
	for _, g := range page.Groups {
		a.Groups = append(a.Groups, api.NodeGroup{Name: g.Name, Min: g.Min, Size: g.Size, Max: g.Max})
	}
	return a, nil
}

func (s *server) apiTallies(c echo.Context) (api.Page[api.Tally], error) {
	cluster, err := s.liveCluster(c)
	if err != nil {
		return api.Page[api.Tally]{}, err
	}
	return paged(c, zone.Survey(cluster), (*zone.Tally).String, func(t *zone.Tally) api.Tally {
		return api.Tally{Subject: t.Subject, Zones: t.ByZone, Pending: t.Pending}
	})
}

func (s *server) apiLayout(c echo.Context) (api.Layout, error) {
	cluster, err := s.liveCluster(c)
	if err != nil {
		return api.Layout{}, err
	}
	report, _, err := s.inspect(c, cluster, subjectOf(c))
	return api.Layout{Layout: report.Layout, Owner: zone.OwnerOf(cluster, subjectOf(c)), Findings: report.Findings}, err
}

func (s *server) apiRuntimeClasses(c echo.Context) (api.Page[api.RuntimeClass], error) {
	cluster, err := s.liveCluster(c)
	if err != nil {
		return api.Page[api.RuntimeClass]{}, err
	}
	page, err := s.runtimePage(c, cluster)
	if err != nil || page.Unreadable != "" {
		return api.Page[api.RuntimeClass]{}, cmp.Or(err, fault.New(fault.Unavailable, "%s", page.Unreadable))
	}
	name := func(class runtimeviews.RuntimeClass) string { return class.Name }
	return paged(c, append(page.Classes, page.Missing...), name, func(class runtimeviews.RuntimeClass) api.RuntimeClass {
		entry := api.RuntimeClass{
			Name: class.Name, Class: class.Class, Missing: cluster.RuntimeClass(class.Name) == nil, Owner: class.Owner,
			Nodes: len(class.Reach.Nodes), Pools: class.Reach.Pools, MaybePools: class.Reach.MaybePools,
		}
		for _, user := range class.Users {
			entry.Users = append(entry.Users, user.Key())
		}
		return entry
	})
}

func (s *server) apiDocuments(c echo.Context) ([]document.Document, error) {
	cluster, err := s.cluster(c)
	if err != nil {
		return nil, err
	}
	holdings, err := s.view(c).Holdings(cluster.Cluster)
	documents := []document.Document{}
	for _, revision := range holdings.Documents {
		documents = append(documents, document.New(revision.Ref, revision.Spec))
	}
	return documents, err
}
