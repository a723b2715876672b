package pools

import (
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/words"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/editor"
)

// addHolds gives each pool a hold, unless it has one. A hold is an override of its own,
// so that releasing it does not stand in the way of reverting the change that it holds.
func (s *handlers) addHolds(c echo.Context, proposal *change.Proposal, cluster string, pools []string) error {
	overrides, err := overridesIn(s.View(c), cluster)
	if err != nil {
		return err
	}
	for _, name := range pools {
		if overrides.hold(name) {
			continue
		}
		if undone := overrides.holds(name); len(undone) > 0 { // Another tool has taken its budget off.
			again := planner.Amendment{Ref: undone[0].Ref, From: undone[0].Spec, To: undone[0].Spec, Insists: []string{string(pool.Budgets)}}
			if !slices.ContainsFunc(proposal.Amend, func(a planner.Amendment) bool { return a.Ref == again.Ref }) {
				proposal.Amend = append(proposal.Amend, again)
			}
			continue
		}
		ref, err := s.FreeRef(c, overrideRef("hold-"+name), proposal.Put...)
		if err != nil {
			return err
		}
		proposal.Put = append(proposal.Put, document.New(ref, tree.Of(pool.Spec{Target: editor.TargetOf(cluster), Pool: name, Hold: true})))
	}
	return nil
}

// withHolds returns the proposal with a hold on every pool that it would roll.
func (s *handlers) withHolds(c echo.Context, proposal change.Proposal) (change.Proposal, error) {
	proposal.KeepHolds = true
	p, err := s.View(c).Plan(proposal)
	if err != nil {
		return proposal, err
	}
	for _, t := range p.Targets {
		if err := s.addHolds(c, &proposal, t.Cluster, t.Impact.RolledPools()); err != nil {
			return proposal, err
		}
	}
	return proposal, nil
}

func poolsOf(c echo.Context) ([]string, error) {
	if pools := c.QueryParams()["pool"]; len(pools) > 0 {
		return pools, nil
	}
	return nil, fault.New(fault.Invalid, "This address names no pool. Start from a pool's page.")
}

func (s *handlers) hold(c echo.Context, pools []string) error {
	cluster := s.ClusterName(c)
	r := editor.Review{Title: "Pause the rollout of " + words.And(pools), Back: views.In(cluster, views.PoolPath(pools[0]))}
	if err := s.addHolds(c, &r.Proposal, cluster, pools); err != nil {
		return err
	}
	return s.Review(c, r)
}

func (s *handlers) release(c echo.Context, pools []string) error {
	cluster := s.ClusterName(c)
	overrides, err := overridesIn(s.View(c), cluster)
	if err != nil {
		return err
	}
	r := editor.Review{Title: "Release the rollout of " + words.And(pools), Back: views.In(cluster, views.PoolPath(pools[0]))}
	for _, o := range overrides.holds(pools...) {
		o.Pool.Hold = false
		r.Proposal.Amend = append(r.Proposal.Amend, amendmentOf(o.Ref, o.Spec, o.Pool))
	}
	return s.Review(c, r)
}
