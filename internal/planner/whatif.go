package planner

import (
	"context"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/forecast"
	"github.com/berth-dev/berth/internal/planner/manifest"
	"github.com/berth-dev/berth/internal/planner/whatif"
	"github.com/berth-dev/berth/internal/snapshot"
)

// situate lets the scenario and the workloads' manifests bear on the cluster. It gives nil if there are none.
func (t *clusterPlan) situate() (*whatif.Situation, error) {
	if !t.scenario.Given() && !t.manifests.given() {
		return nil, nil
	}
	s, err := whatif.Suppose(t.before, t.after, t.scenario, t.revisions)
	if err != nil {
		return nil, err
	}
	t.after, t.target.Findings = s.Cluster(), append(t.target.Findings, s.Findings...)
	return s, nil
}

// answer takes as long as a forecast does, and leaves one.
func (t *clusterPlan) answer(ctx context.Context, s *whatif.Situation) error {
	if s == nil || !s.Eventful() || !t.target.Passable() {
		return nil
	}
	if why := forecast.Hindrance(t.before); why != "" {
		severity := plan.Warning
		if t.scenario.Given() {
			severity = plan.Error
		}
		t.target.Findings.Add(severity, whatif.CodeUnknown, "%s, so it is unknown whether the pods will find a place. %s", why, t.before.Health.Remedy())
		return nil
	}
	basis, err := t.Ask(t.before, t.after).Basis(ctx)
	if err != nil {
		return err
	}
	pools := lists.Pick(t.manifests.Next, func(m manifest.Manifest) (string, bool) {
		return m.Object.At("metadata", "name").Text(), m.Object.At("kind").Text() == "NodePool"
	})
	f, err := s.Answer(ctx, whatif.Basis{Basis: basis, Suppose: t.Suppose, InManifests: pools}, &t.target, t.progress)
	t.forecast = &f
	return err
}

// ZoneLosses says what the loss of each zone would do to each workload. It is nil where Berth does not see the pods.
func (p *Planner) ZoneLosses(ctx context.Context, cluster *snapshot.Snapshot) (whatif.ZoneLosses, error) {
	if forecast.Hindrance(cluster) != "" {
		return nil, nil
	}
	return whatif.LoseEachZone(ctx, forecast.Basis{Cluster: cluster, Kinds: p.Kinds, Now: p.timeOf(cluster)})
}
