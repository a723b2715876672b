package change

import (
	"context"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
)

// Again returns the proposal that a request which came to nothing was made from, as it applies now.
func (v View) Again(id int64) (Proposal, error) {
	if err := v.actor.MustEdit(); err != nil {
		return Proposal{}, err
	}
	s, ctx := v.service, v.ctx
	c, err := s.History.Change(ctx, id)
	switch {
	case err != nil:
		return Proposal{}, err
	case c.Status != history.Rejected && c.Status != history.Failed:
		return Proposal{}, fault.New(fault.Conflict, "Change %d is %s. Only a change that was never applied can be proposed again.", c.ID, c.Status)
	case c.Outlived(s.now()) != "":
		return Proposal{}, fault.New(fault.Conflict, "Change %d cannot be proposed again. %s Make a new change, with a later end.", c.ID, c.Outlived(s.now()))
	}
	p := Proposal{Export: c.Plan().HandsOver(), Revert: c.Reverts, repeats: c.Past()}
	switch first := c.Documents[0]; {
	case c.Drift != nil:
		p.Drift, p.Cluster = c.Drift, c.Targets[0].Cluster
		return p, nil
	case first.Unrevised:
		p.CatchUp, p.Cluster = true, c.Targets[0].Cluster
		return p, nil
	case first.Ends:
		p.End = first.Ref
	}
	if err := s.mustBeRepeatable(ctx, c); err != nil {
		return Proposal{}, err
	}
	for _, cluster := range s.Planner.Snapshots() {
		concerned := func(e plan.Edit) bool {
			return e.AppliesTo(cluster.Cluster) || len(planner.Objections(e.Previous, cluster)) == 0
		}
		if c.Reverts == 0 && c.In(cluster.Cluster).Cluster == "" && slices.ContainsFunc(c.Documents, concerned) {
			p.Skip = append(p.Skip, cluster.Cluster)
		}
	}
	for _, edit := range c.Documents {
		// Beside what follows from the revert or the ending itself, those may have added holds.
		added := edit.Previous == tree.Absent && s.onlyHolds(edit)
		if (c.Reverts != 0 || p.End != document.Ref{}) && !added {
			continue
		}
		p.KeepHolds = c.Reverts != 0
		latest, err := s.store.LatestRevision(ctx, edit.Ref)
		switch {
		case err != nil:
			return Proposal{}, err
		case !edit.Amends && edit.Spec != tree.Absent && latest.Spec == edit.Previous:
			p.Put = append(p.Put, document.New(edit.Ref, edit.Spec))
		default:
			p.Amend = append(p.Amend, planner.Amendment{Ref: edit.Ref, From: edit.Previous, To: edit.Spec, Insists: edit.Insists, Lasts: edit.Until().IsZero()})
		}
	}
	return p, nil
}

// mustBeRepeatable refuses an edit that was typed over an outside value, once the document's own has moved on. Its revision does not tell what was meant.
func (s *Service) mustBeRepeatable(ctx context.Context, c history.Change) error {
	for _, t := range c.Targets {
		ledgers, err := s.store.Ledgers(ctx, t.Cluster)
		if err != nil {
			return err
		}
		for _, step := range c.Steps[t.Cluster] {
			for _, r := range step.Ledger.Fields {
				_, displaces := step.Displaces(r.Field)
				now := ledgers[step.Ledger.Object].Record(r.Field)
				if displaces && len(c.Edit(r.Owner).Insists) > 0 && !now.Written.Alike(r.Displaced.Written) {
					return fault.New(fault.Conflict, "Change %d cannot be proposed again: %s of %s has been changed since, both outside Berth and in it. "+
						"Make the edit again in the form.", c.ID, plan.FieldName(r.Field.String()), step.Ledger.Object)
				}
			}
		}
	}
	return nil
}
