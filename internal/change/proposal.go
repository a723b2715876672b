package change

import (
	"context"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/tree"
	"github.com/berth-dev/berth/internal/words"
)

// Proposal is a change that someone would like to make.
type Proposal struct {
	// Put replaces the documents of these names.
	Put []document.Document
	// Remove takes documents away, and restores what they replaced.
	Remove []document.Ref
	// Revert gives back, to each document of a change, the revision it had before.
	Revert int64
	// Cluster is for documents that name none.
	Cluster string

	renewal *renewal
	// undoKind narrows a Revert that Berth makes by itself to the documents of one kind.
	undoKind string
}

// renewal brings what a document adds to one cluster up to date. It makes no new revision.
type renewal struct {
	cluster string
	of      store.Revision
}

// edits resolves a proposal against the documents as they are now.
func (s *Service) edits(ctx context.Context, p Proposal) ([]plan.Edit, error) {
	if p.renewal != nil {
		of := p.renewal.of
		return []plan.Edit{{Ref: of.Ref, Revision: of.Number, Spec: of.Spec, Previous: of.Spec}}, s.stillDue(ctx, *p.renewal)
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
	for _, d := range p.Put {
		spec, err := s.addressed(d, p.Cluster)
		if err != nil {
			return nil, err
		}
		if err := add(d.Ref(), spec); err != nil {
			return nil, err
		}
	}
	for _, ref := range p.Remove {
		if err := add(ref, tree.Absent); err != nil {
			return nil, err
		}
	}
	return edits, nil
}

// addressed returns a document's spec with its clusters filled in and checked.
func (s *Service) addressed(d document.Document, fallback string) (tree.Value, error) {
	if err := d.Validate(); err != nil {
		return tree.Absent, err
	}
	kind, err := s.kind(d.Kind)
	if err != nil {
		return tree.Absent, err
	}
	// First, so that a misspelt `clusters` is reported as such.
	if err := kind.Check(d.Spec); err != nil {
		return tree.Absent, fault.New(fault.Invalid, "%s: %v", d.Ref(), err)
	}
	named := d.Clusters()
	if kind.Setting() {
		named, fallback = []string{d.Metadata.Name}, ""
	} else if err := document.CheckName(d.Metadata.Name); err != nil {
		return tree.Absent, err
	}
	switch {
	case len(named) > 0 && fallback != "" && !slices.Equal(named, []string{fallback}):
		return tree.Absent, fault.New(fault.Invalid,
			"%s is for %s, not for %s alone. Leave the cluster option out, or change spec.clusters.", d.Ref(), words.And(named), fallback)
	case len(named) > 0:
	case fallback != "":
		named = []string{fallback}
	case len(s.Clusters()) == 1:
		named = s.Clusters()
	default:
		return tree.Absent, fault.New(fault.Invalid, "%s names no cluster. Set spec.clusters to any of %s.",
			d.Ref(), words.And(s.Clusters()))
	}
	for _, name := range named {
		if _, err := s.backend(name); err != nil {
			return tree.Absent, fault.New(fault.Invalid, "%s: %v", d.Ref(), err)
		}
	}
	return document.ClustersField.Set(d.Spec, tree.Of(named)), nil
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
		return nil, fault.New(fault.Conflict, "Berth made change %d to keep change %d in force. Revert that one.", c.ID, c.CausedBy)
	case c.Status == Applying:
		return nil, fault.New(fault.Conflict, "Change %d is still being applied. Wait for its outcome.", c.ID)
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
