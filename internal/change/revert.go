package change

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Revertible says why a change cannot be reverted. It is nil if it can.
func (v View) Revertible(id int64) error {
	c, err := v.service.History.Change(v.ctx, id)
	if err == nil {
		_, err = v.service.undo(v.ctx, c, Proposal{})
	}
	return err
}

func mustHaveBeenMade(c history.Change) error {
	switch {
	case c.Status == history.External && len(c.Targets[0].Changes) == 0:
		return fault.New(fault.Conflict, "No edit caused change %d. To stop it, pause its rollout.", c.ID)
	case c.Status == history.External:
		return fault.New(fault.Conflict, "Change %d was made outside Berth. Undo it there, or set the field through Berth.", c.ID)
	case slices.ContainsFunc(c.Targets, func(t history.Target) bool { return t.Awaited() && t.PullRequest.State == history.PullMerged }):
		return fault.New(fault.Conflict, "Change %d has been merged, and has not reached the cluster yet. Revert it once it has, or revert the merge in Git.", c.ID)
	case c.CausedBy != 0 && slices.ContainsFunc(c.Documents, func(e plan.Edit) bool { return e.Ends }):
		return fault.New(fault.Conflict, "Berth made change %d when the temporary change %d expired. To get those values back, edit the document.", c.ID, c.CausedBy)
	case c.CausedBy != 0 && c.Reverts == 0:
		return fault.New(fault.Conflict, "Berth made change %d as a result of change %d. Revert that one, or edit the document.", c.ID, c.CausedBy)
	case c.Unsettled() && !c.Recorded():
		return fault.New(fault.Conflict, "Change %d is still being applied. Wait for its outcome.", c.ID)
	case c.Status == history.Waiting || c.Status == history.Rejected:
		return fault.New(fault.Conflict, "Change %d has not been made, so there is nothing to revert.", c.ID)
	case c.Status == history.Failed:
		return fault.New(fault.Conflict, "Change %d failed and changed nothing, so there is nothing to revert.", c.ID)
	default:
		return nil
	}
}

// undo returns the edits that take a change out of its documents, and leave what others have done to them since.
func (s *Service) undo(ctx context.Context, c history.Change, p Proposal) (edits []plan.Edit, _ error) {
	if err := mustHaveBeenMade(c); err != nil {
		return nil, err
	}
	nothingLeft := fault.New(fault.Conflict, "Nothing of change %d is left to revert.", c.ID)
	for _, made := range c.Documents {
		if made.Unrevised {
			nothingLeft = fault.New(fault.Conflict, "Change %d made no new revision of %s. To undo it, edit the document, or the clusters' labels.", c.ID, made.Ref)
			continue
		}
		if p.undoKind != "" && made.Kind != p.undoKind || p.KeepHolds && s.onlyHolds(made) {
			continue
		}
		if p.backTo != "" {
			held, err := s.store.Holdings(ctx, p.backTo)
			if err != nil {
				return nil, err
			}
			made.Previous = planner.RevisionOf(held, made.Ref).Spec
		}
		edit, err := s.inverse(ctx, c, made)
		if err != nil {
			return nil, err
		}
		if edit.Spec != edit.Previous || edit.Spec != tree.Absent && c.RevertedBy == 0 && reasserts(c, made.Ref) {
			edits = append(edits, edit)
			continue
		}
		latest, err := s.store.LatestRevision(ctx, made.Ref)
		if err != nil {
			return nil, err
		}
		if object := createdFor(c, made.Ref); object != "" && made.Spec == made.Previous {
			nothingLeft = fault.New(fault.Conflict,
				"Change %d created %s again from a document that it did not alter, and Berth deletes nothing. "+
					"To undo it, delete %[2]s yourself once nothing uses it.", c.ID, object)
		} else if latest.Change != c.ID {
			nothingLeft = fault.New(fault.Conflict,
				"Nothing of change %d is left to revert: change %d has made a later revision of %s without it.", c.ID, latest.Change, made.Ref)
		}
	}
	switch {
	case len(edits) > 0:
		return edits, nil
	case c.RevertedBy != 0:
		return nil, alreadyReverted(c)
	default:
		return nil, nothingLeft
	}
}

// createdFor names an object that the change created for a document, if any.
func createdFor(c history.Change, ref document.Ref) string {
	for _, t := range c.Targets {
		for _, step := range c.Steps[t.Cluster] {
			if step.Before == tree.Absent && slices.ContainsFunc(step.Ledger.Fields, func(r plan.Record) bool { return r.Owner == ref }) {
				return step.Ledger.Object.String()
			}
		}
	}
	return ""
}

func alreadyReverted(c history.Change) error {
	return fault.New(fault.Conflict, "Change %d has been reverted: change %d has made a later revision without it.", c.ID, c.RevertedBy)
}

// undone reports whether a change has a revert that has not been undone itself.
func (s *Service) undone(ctx context.Context, c history.Change) (undone bool, err error) {
	for c.RevertedBy != 0 && err == nil {
		undone = !undone
		c, err = s.History.Change(ctx, c.RevertedBy)
	}
	return undone, err
}

// reasserts reports whether the change set a field back to the value that its document had all along, which no edit of the document undoes.
func reasserts(c history.Change, ref document.Ref) bool {
	for _, step := range slices.Concat(slices.Collect(maps.Values(c.Steps))...) {
		for _, r := range step.Ledger.Fields {
			if _, displaces := step.Displaces(r.Field); displaces && r.Owner == ref && r.Displaced.Written.Alike(r.Written) {
				return true
			}
		}
	}
	return false
}

func (s *Service) inverse(ctx context.Context, c history.Change, made plan.Edit) (plan.Edit, error) {
	r, err := s.Planner.Merge(ctx, planner.Amendment{Ref: made.Ref, From: made.Spec, To: made.Previous, Lasts: made.Until().IsZero() && !made.Ends})
	if err != nil {
		return plan.Edit{}, err
	}
	// A revert that brings an earlier end back brings back what was to end then.
	r.Lasts = r.Lasts && document.Expires.Get(made.Spec) == document.Expires.Get(made.Previous)
	if len(r.Conflicts) > 0 {
		undone, err := s.undone(ctx, c)
		if err != nil || undone {
			return plan.Edit{}, cmp.Or(err, alreadyReverted(c))
		}
		later, err := s.Planner.ChangeThatSet(ctx, made.Ref, r.Conflicts[0])
		return plan.Edit{}, cmp.Or(err, fault.New(fault.Conflict,
			"Change %d cannot be reverted: change %d has made a later revision of %s, which changes %s again. Revert that one first, or edit the document.",
			c.ID, later, made.Ref, r.Conflicts[0].Place()))
	}
	end := document.TargetOf(r.Spec).End()
	if document.Expires.Get(r.Spec) != document.Expires.Get(r.Previous) && !end.IsZero() && !end.After(s.now()) {
		return plan.Edit{}, fault.New(fault.Conflict, "Change %d cannot be reverted: before it, %s was to end on %s, which has passed. Edit the document instead.",
			c.ID, made.Ref, words.UTC(end))
	}
	return r.Edit, nil
}

func (s *Service) onlyHolds(edit plan.Edit) bool {
	return slices.ContainsFunc(s.Planner.Snapshots(), func(cluster *snapshot.Snapshot) bool {
		desired, _ := s.Planner.Want(edit.Ref, edit.Spec, cluster, s.now()) // An unknown kind holds nothing.
		return edit.AppliesTo(cluster.Cluster) && desired.Holds != nil
	})
}

// hold is a document that has paused a change's roll since.
type hold struct {
	document.Ref
	cluster string
	// own is set if it holds nothing else.
	own bool
	// direct is set if it was written to the cluster, and the revert goes through Git, which does not have it.
	direct bool
}

// draftRevert also releases the holds that were put on the change's roll, unless they keep other nodes back too.
func (s *Service) draftRevert(ctx context.Context, p Proposal) (draft, error) {
	c, err := s.History.Change(ctx, p.Revert)
	if err != nil {
		return draft{}, err
	}
	holds, err := s.holdsOn(ctx, c, p)
	if err != nil {
		return draft{}, err
	}
	releasing := p
	for _, h := range holds {
		if h.own && !h.direct && !slices.Contains(releasing.Remove, h.Ref) {
			releasing.Remove = append(slices.Clip(releasing.Remove), h.Ref)
		}
	}
	d, err := s.draftEdits(ctx, releasing, c)
	released := !slices.ContainsFunc(d.Targets, func(t plan.Target) bool { return len(t.Impact.NodesReleased) > 0 })
	if err == nil && !released && len(releasing.Remove) > len(p.Remove) {
		d, err = s.draftEdits(ctx, p, c)
	}
	if err != nil || len(d.Targets) == 0 {
		return d, err
	}
	for _, h := range holds {
		var f plan.Findings
		switch {
		case h.direct:
			f.Add(plan.Warning, "hold-stays", "%s is not in Git, so it stays. Release it on the pool's page once this revert has arrived.", h.Ref)
		case h.own && released:
			f.Add(plan.Info, "hold-released", "%s paused the rollout of change %d. It is removed too.", h.Ref, c.ID)
		default:
			f.Add(plan.Warning, "hold-stays", "%s also holds other drifted nodes, so it stays. Release it on the pool's page.", h.Ref)
		}
		d.Note(h.cluster, f)
	}
	for _, cluster := range c.Undecided() {
		var f plan.Findings
		f.Add(plan.Warning, "not-settled",
			"Berth does not know yet whether change %d was written to %s. If it was, it stays there, and the fleet page shows the difference.", c.ID, cluster)
		d.Note(d.Targets[0].Cluster, f)
	}
	return d, nil
}

func (s *Service) holdsOn(ctx context.Context, c history.Change, p Proposal) (holds []hold, _ error) {
	given := planner.Request{Put: p.Put, Amend: p.Amend}
	for _, cluster := range s.Planner.Snapshots() {
		rolled := c.In(cluster.Cluster).Impact.RolledPools()
		if len(rolled) == 0 || p.KeepHolds || p.undoKind != "" || slices.Contains(p.Skip, cluster.Cluster) {
			continue
		}
		held, err := s.store.Holdings(ctx, cluster.Cluster)
		if err != nil {
			return nil, err
		}
		for _, r := range held {
			desired, _ := s.Planner.Want(r.Ref, r.Spec, cluster, s.now()) // An unknown kind holds nothing.
			if r.Change <= c.ID || c.HasEdit(r.Ref) || given.Puts(r.Ref) || desired.Holds == nil || !slices.ContainsFunc(rolled, desired.Holds) {
				continue
			}
			others := slices.ContainsFunc(cluster.PoolNames(), func(pool string) bool { return desired.Holds(pool) && !slices.Contains(rolled, pool) })
			h := hold{Ref: r.Ref, cluster: cluster.Cluster, own: !others && len(document.TargetOf(r.Spec).Clusters) == 1}
			inGit, err := s.exportedIn(ctx, r.Change)
			if err != nil {
				return nil, err
			}
			exports := p.Export || c.In(h.cluster).Export || cluster.Settings.Mode == snapshot.Export
			h.direct = exports && !slices.Contains(inGit, h.cluster)
			holds = append(holds, h)
		}
	}
	return holds, nil
}
