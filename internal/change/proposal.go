package change

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/tree"
)

// Proposal is a change that someone would like to make.
type Proposal struct {
	// Put replaces the documents of these names.
	Put []document.Document
	// Remove takes documents away, and restores what they replaced.
	Remove []document.Ref
	// Revert gives back, to each document of a change, the revision it had before.
	Revert int64
	// CatchUp closes the pending differences of Cluster.
	CatchUp bool
	// Mend deals with a document's drift in Cluster.
	Mend *Mend
	// End gives a temporary document its last lasting revision back, or removes it.
	End document.Ref
	// Resume goes on with a paused or halted change, on a fresh plan. It stands alone, or with Skip.
	Resume int64

	// Manifests can be planned, and not applied.
	Manifests Manifests

	// Export hands the change over, in every cluster, and writes nothing.
	Export bool
	// Cluster, if set, is the only one to touch, and the one for documents that name none.
	Cluster string
	// Skip leaves clusters out. What they miss becomes a pending difference.
	Skip []string

	renewal *renewal
	// undoKind narrows a Revert that Berth makes by itself to the documents of one kind.
	undoKind string
	// endOf is the change that set the expiry which Berth is acting on.
	endOf int64
}

func (p Proposal) puts(ref document.Ref) bool {
	return slices.ContainsFunc(p.Put, func(d document.Document) bool { return d.Ref() == ref })
}

// cause is the change that Berth makes this one for, or 0.
func (p Proposal) cause() int64 {
	switch {
	case p.renewal != nil:
		return p.renewal.of.Change
	case p.undoKind != "":
		return p.Revert
	default:
		return p.endOf
	}
}

// renewal brings what a document adds to one cluster up to date. It makes no new revision.
type renewal struct {
	cluster string
	of      store.Revision
}

// edits resolves a proposal against the documents as they are now.
func (s *Service) edits(ctx context.Context, p Proposal) ([]plan.Edit, error) {
	switch {
	case p.renewal != nil:
		return []plan.Edit{unrevised(p.renewal.of)}, s.stillDue(ctx, *p.renewal)
	case p.CatchUp:
		return s.catchUp(ctx, p.Cluster)
	case p.Mend != nil:
		return s.mend(ctx, p.Cluster, *p.Mend)
	case p.End != document.Ref{}:
		edit, _, err := s.ending(ctx, p.End)
		return []plan.Edit{edit}, err
	}
	var edits []plan.Edit
	if p.Revert != 0 {
		reverted, err := s.Change(ctx, p.Revert)
		if err != nil {
			return nil, err
		}
		if p.undoKind != "" {
			reverted.Documents = slices.DeleteFunc(reverted.Documents, func(e plan.Edit) bool { return e.Kind != p.undoKind })
		}
		if edits, err = s.undo(ctx, reverted); err != nil {
			return nil, err
		}
	}
	add := func(ref document.Ref, spec tree.Value) error {
		if _, err := s.kind(ref.Kind); err != nil {
			return err
		}
		if slices.ContainsFunc(edits, func(e plan.Edit) bool { return e.Ref == ref }) {
			return fault.New(fault.Invalid, "%s is given twice. Keep one, or rename the other.", ref)
		}
		latest, err := s.store.LatestRevision(ctx, ref)
		edits = append(edits, plan.Edit{Ref: ref, Revision: latest.Number + 1, Spec: spec, Previous: latest.Spec})
		return err
	}
	for i, d := range p.Put {
		spec, err := s.addressed(d, p.Cluster)
		if err == nil {
			err = add(d.Ref(), spec)
		}
		if err != nil {
			return nil, fault.At(fmt.Sprintf("documents[%d]", i), err)
		}
	}
	for _, ref := range p.Remove {
		if err := add(ref, tree.Absent); err != nil {
			return nil, err
		}
	}
	return edits, nil
}

// catchUp gives a cluster the latest revision of each document that it differs on. It makes no new ones.
func (s *Service) catchUp(ctx context.Context, name string) (edits []plan.Edit, err error) {
	cluster, err := s.Snapshot(name)
	if err != nil {
		return nil, err
	}
	pending, err := s.Pending(ctx, cluster)
	for _, difference := range pending {
		latest, err := s.store.LatestRevision(ctx, difference.Document)
		if err != nil {
			return nil, err
		}
		edits = append(edits, unrevised(latest))
	}
	return edits, err
}

// Revertible says why a change cannot be reverted. It is nil if it can.
func (s *Service) Revertible(ctx context.Context, id int64) error {
	c, err := s.Change(ctx, id)
	if err == nil {
		_, err = s.undo(ctx, c)
	}
	return err
}

func (s *Service) undo(ctx context.Context, c Change) ([]plan.Edit, error) {
	switch {
	case c.CausedBy != 0 && c.Reverts == 0:
		return nil, fault.New(fault.Conflict, "Berth made change %d because change %d called for it. Revert that one, or edit the document.", c.ID, c.CausedBy)
	case c.unsettled():
		return nil, fault.New(fault.Conflict, "Change %d is still being applied. Wait for its outcome.", c.ID)
	case c.Status == External:
		return nil, fault.New(fault.Conflict, "Change %d was made outside Berth. Undo it there, or set the field through Berth.", c.ID)
	case c.Status == Waiting || c.Status == Rejected:
		return nil, fault.New(fault.Conflict, "Change %d has not been made, so there is nothing to revert.", c.ID)
	case c.Status == Failed:
		return nil, fault.New(fault.Conflict, "Change %d failed and changed nothing, so there is nothing to revert.", c.ID)
	}
	var (
		edits     []plan.Edit
		overtaken error
	)
	for _, edit := range c.Documents {
		latest, err := s.store.LatestRevision(ctx, edit.Ref)
		if err != nil {
			return nil, err
		}
		if edit.Unrevised {
			overtaken = fault.New(fault.Conflict,
				"Change %d made no new revision of %s. To undo it, edit the document, or the clusters' labels.", c.ID, edit.Ref)
			continue
		}
		if latest.Number == edit.Revision {
			edits = append(edits, plan.Edit{Ref: edit.Ref, Revision: latest.Number + 1, Spec: edit.Previous, Previous: latest.Spec})
			continue
		}
		overtaken = fault.New(fault.Conflict,
			"Change %d cannot be reverted: change %d has made a later revision of %s. Revert the latest change, or edit the document.",
			c.ID, latest.Change, edit.Ref)
		// One that is back as it was, such as a hold since released, stands in no one's way.
		if latest.Spec != edit.Previous {
			return nil, overtaken
		}
	}
	if len(edits) == 0 {
		return nil, overtaken
	}
	return edits, nil
}
