package change

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// staleness says why a change that has waited cannot go ahead on a fresh plan. It is empty if it can.
func (c Change) staleness(d draft, now time.Time) string {
	if why := c.Outlived(now); why != "" {
		return why
	}
	for _, fresh := range d.Targets {
		if why := c.departure(fresh, d.steps[fresh.Cluster]); why != "" {
			return "The plan for " + fresh.Cluster + " is stale. " + why
		}
	}
	return ""
}

// Outlived says that the change is temporary and that its time has passed. It is empty otherwise.
func (c Change) Outlived(now time.Time) string {
	for _, edit := range c.Documents {
		if !edit.Unrevised && !edit.Until().IsZero() && !now.Before(edit.Until()) {
			return "It was to last until " + words.UTC(edit.Until()) + ", which has passed."
		}
	}
	return ""
}

// departure says how a fresh plan goes beyond the recorded one.
func (c Change) departure(fresh plan.Target, steps []step) string {
	old, errs := c.target(fresh.Cluster), fresh.Findings.Unpassed(c.Typed)
	switch {
	case len(errs) > 0:
		return errs[0].Message
	case fresh.Export != old.Export:
		return "The cluster's mode has changed."
	case !sameSteps(c.steps[fresh.Cluster], steps) || !slices.Equal(old.Impact.VolumesDeleted, fresh.Impact.VolumesDeleted):
		return "What it changes has been edited since."
	case fresh.Gates.Approval && !old.Gates.Approval:
		return "The cluster has come to require approval."
	default:
		return strings.Join(fresh.Beyond(plan.ExtentOf(old.Target)), " ")
	}
}

// closeOverdue lapses the requests, and cancels the waves, of temporary changes whose time has passed.
func (s *Service) closeOverdue(ctx context.Context) error {
	open, err := readOpen(ctx, s.store.Reader)
	for _, c := range open {
		if c.Outlived(s.now()) == "" || c.Approval != Requested && !c.Stage.Open() {
			continue
		}
		err = errors.Join(err, s.decide(ctx, c.ID, func(c Change) ([]event, error) {
			switch {
			case c.Approval == Requested:
				return []event{c.decision(auth.Berth, Lapsed, c.Outlived(s.now()))}, nil
			case c.Stage.Open():
				return []event{staged{Stage: Cancelled, Why: c.Outlived(s.now())}.note(c.ID, auth.Berth)}, nil
			default:
				return nil, nil
			}
		}))
	}
	return err
}

// redraft plans a recorded change afresh in some of its clusters.
func (s *Service) redraft(ctx context.Context, c Change, clusters []string) (_ draft, err error) {
	var reverted Change
	if c.Reverts != 0 {
		reverted, err = s.Change(ctx, c.Reverts)
		if err != nil {
			return draft{}, err
		}
	}
	var parts []*clusterPlan
	for _, cluster := range s.supposed(c.Documents) {
		if !slices.Contains(clusters, cluster.Cluster) {
			continue
		}
		t, err := s.newClusterPlan(ctx, cluster, c.Documents)
		if err != nil {
			return draft{}, err
		}
		t.drift, t.reverted = c.drift, reverted
		t.target.Export = c.target(cluster.Cluster).Export || cluster.Settings.Mode == snapshot.Export
		for _, edit := range c.Documents {
			if why := objections(edit.Spec, cluster); appliesTo(edit, cluster.Cluster) && len(why) > 0 && c.drift == nil {
				t.target.Findings.Add(plan.Warning, "no-longer-matches", "%s no longer matches %s: %s.", cluster.Cluster, edit.Ref, words.And(why))
			}
		}
		parts = append(parts, t)
	}
	if len(parts) < len(clusters) {
		return draft{}, fault.New(fault.Conflict, "Berth no longer serves all of %s. Start it with their contexts, or cancel change %d.", words.And(clusters), c.ID)
	}
	d, err := planAll(ctx, c.Documents, parts)
	d.basis = c
	return d, err
}
