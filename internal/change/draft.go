package change

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/words"
)

// draft is a plan on its way to being recorded.
type draft struct {
	planner.Draft
	// basis is the change that it goes on with or reverts, as that stood.
	basis history.Change
	// rules are a resumption's gates, by cluster, with those that the change has passed already.
	rules map[string]plan.Gates
}

// Plan says what a proposal would do, and changes nothing. Every role may plan.
func (s *Service) Plan(ctx context.Context, p Proposal) (plan.Plan, error) {
	d, err := s.draft(ctx, p)
	if err == nil && p.Forecast {
		err = d.AddForecasts(ctx)
	}
	return d.Plan, err
}

func (s *Service) draft(ctx context.Context, p Proposal) (draft, error) {
	switch {
	case p.Resume != 0:
		return s.draftResumption(ctx, p)
	case p.Revert != 0:
		return s.draftRevert(ctx, p)
	default:
		return s.draftEdits(ctx, p, history.Change{})
	}
}

// draftEdits adds to a proposal what only history can tell. reverted is the change that it reverts, if any.
func (s *Service) draftEdits(ctx context.Context, p Proposal, reverted history.Change) (draft, error) {
	if _, err := s.Planner.Snapshot(p.Cluster); err != nil && p.Cluster != "" {
		return draft{}, err
	}
	edits, editsErr := s.impliedEdits(ctx, p, reverted)
	exported, exportedErr := s.exportedIn(ctx, p.Revert, p.causedBy, p.revisedBy)
	reserved, reservedErr := s.reserved(ctx)
	if err := cmp.Or(editsErr, exportedErr, reservedErr); err != nil {
		return draft{}, err
	}
	d, err := s.Planner.Draft(ctx, planner.Request{
		Put: p.Put, Amend: p.Amend, Remove: p.Remove, Manifests: p.Manifests, Export: p.Export, Cluster: p.Cluster, Skip: p.Skip, ForViewer: p.forViewer,
		Edits: edits, ExportIn: exported, Reserved: reserved, Renews: p.renewal != nil, Drift: p.Drift, Reverts: reverted.Past(), Repeats: p.repeats,
		WhatIf: p.WhatIf, Progress: p.Progress,
	})
	return draft{Draft: d, basis: reverted}, err
}

func (s *Service) impliedEdits(ctx context.Context, p Proposal, reverted history.Change) ([]plan.Edit, error) {
	switch {
	case p.renewal != nil:
		return []plan.Edit{planner.Unrevised(p.renewal.of)}, s.stillDue(ctx, *p.renewal)
	case p.CatchUp:
		return s.catchUp(ctx, p.Cluster)
	case p.Drift != nil:
		return s.driftEdits(ctx, p.Cluster, *p.Drift)
	case p.behind:
		return s.lateEnding(ctx, p.Cluster, p.End)
	case p.End != document.Ref{}:
		return s.ending(ctx, p.End)
	case p.Revert != 0:
		return s.undo(ctx, reverted, p)
	default:
		return nil, nil
	}
}

// exportedIn names the clusters in which some changes were exported. What follows from one, such as its revert or its expiry, has to go the same way.
func (s *Service) exportedIn(ctx context.Context, changes ...int64) (clusters []string, _ error) {
	for _, id := range slices.Compact(changes) {
		if id == 0 {
			continue
		}
		c, err := s.History.Change(ctx, id)
		if err != nil {
			return nil, err
		}
		clusters = append(clusters, lists.Pick(c.Targets, func(t history.Target) (string, bool) { return t.Cluster, t.Export })...)
	}
	return clusters, nil
}

// reserved lists the revisions that a change may still turn out to have taken, in a cluster that is no longer served.
func (s *Service) reserved(ctx context.Context) (edits []plan.Edit, _ error) {
	unsettled, err := history.ReadUnsettled(ctx, s.store.Reader)
	for _, c := range unsettled {
		if !slices.ContainsFunc(c.Undecided(), s.Planner.Serves) {
			edits = append(edits, c.Documents...)
		}
	}
	return edits, err
}

// redraft plans a recorded change afresh in some of its clusters.
func (s *Service) redraft(ctx context.Context, c history.Change, clusters []string) (_ draft, err error) {
	if slices.ContainsFunc(clusters, func(name string) bool { return !s.Planner.Serves(name) }) {
		return draft{}, fault.New(fault.Conflict, "Berth no longer serves all of %s. Start it with their contexts, or cancel change %d.", words.And(clusters), c.ID)
	}
	r := planner.Request{Edits: c.Documents, Drift: c.Drift}
	r.ExportIn, err = s.exportedIn(ctx, c.ID)
	if err == nil && c.Reverts != 0 {
		r.Reverts, err = s.History.Recall(ctx, c.Reverts)
	}
	if err != nil {
		return draft{}, err
	}
	d, err := s.Planner.Redraft(ctx, r, clusters)
	return draft{Draft: d, basis: c}, err
}

// catchUp gives a cluster the latest revision of each document that it differs on. It makes no new ones.
func (s *Service) catchUp(ctx context.Context, name string) ([]plan.Edit, error) {
	cluster, err := s.Planner.Snapshot(name)
	if err != nil {
		return nil, err
	}
	pending, err := s.History.Pending(ctx, cluster)
	latest, latestErr := lists.TryMap(pending, func(d planner.Difference) (document.Revision, error) { return s.store.LatestRevision(ctx, d.Document) })
	return lists.Map(latest, planner.Unrevised), cmp.Or(err, latestErr)
}
