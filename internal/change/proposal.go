package change

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
)

// Proposal is a change that someone would like to make.
type Proposal struct {
	// Put replaces the documents of these names.
	Put []document.Document
	// Amend changes parts of documents.
	Amend []Amendment
	// Remove takes documents away, and restores what they replaced.
	Remove []document.Ref
	// Revert takes back what a change did to its documents. It also releases the holds on its roll, unless KeepHolds is set.
	Revert    int64
	KeepHolds bool
	// CatchUp closes the pending differences of Cluster.
	CatchUp bool
	// Drift deals with a document's drift in Cluster.
	Drift *ResolveDrift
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
	// causedBy is the change that set the end or the schedule which Berth is acting on, and revisedBy the last to edit that document.
	causedBy, revisedBy int64
	// behind has End apply, in Cluster, the revision that has ended the document elsewhere.
	behind bool
	// repeats is the request that this makes again.
	repeats *Change
}

func (p Proposal) puts(ref document.Ref) bool {
	return slices.ContainsFunc(p.Put, func(d document.Document) bool { return d.Ref() == ref }) ||
		slices.ContainsFunc(p.Amend, func(a Amendment) bool { return a.Ref == ref })
}

// cause is the change that Berth makes this one for, or 0.
func (p Proposal) cause() int64 {
	if p.undoKind != "" {
		return p.Revert
	}
	return p.causedBy
}

// renewal brings what a document adds to one cluster up to date. It makes no new revision.
type renewal struct {
	cluster string
	of      store.Revision
}

// revision is an edit, with the places where it overwrites what someone has done meanwhile.
type revision struct {
	plan.Edit
	conflicts []tree.Conflict
}

// revisions resolves a proposal against the documents as they are now. reverted is the change that it reverts, if any.
func (s *Service) revisions(ctx context.Context, p Proposal, reverted Change) (all []revision, err error) {
	var edits []plan.Edit
	switch {
	case p.renewal != nil:
		edits, err = []plan.Edit{unrevised(p.renewal.of)}, s.stillDue(ctx, *p.renewal)
	case p.CatchUp:
		edits, err = s.catchUp(ctx, p.Cluster)
	case p.Drift != nil:
		edits, err = s.driftEdits(ctx, p.Cluster, *p.Drift)
	case p.behind:
		edits, err = s.lateEnding(ctx, p.Cluster, p.End)
	case p.End != document.Ref{}:
		edits, err = s.ending(ctx, p.End)
	case p.Revert != 0:
		edits, err = s.undo(ctx, reverted, p)
	}
	if err != nil {
		return nil, err
	}
	for _, edit := range edits {
		all = append(all, revision{Edit: edit})
	}
	given, err := s.givenRevisions(ctx, p)
	if err != nil {
		return nil, err
	}
	all = append(all, given...)
	seen := map[document.Ref]bool{}
	for _, r := range all {
		if seen[r.Ref] {
			return nil, fault.New(fault.Invalid, "%s is given twice. Keep one, or rename the other.", r.Ref)
		}
		seen[r.Ref] = true
	}
	return all, s.skipReserved(ctx, all)
}

func (s *Service) givenRevisions(ctx context.Context, p Proposal) (all []revision, err error) {
	replace := func(ref document.Ref, spec tree.Value) error {
		if _, err := s.kind(ref.Kind); err != nil {
			return err
		}
		latest, err := s.store.LatestRevision(ctx, ref)
		all = append(all, revision{Edit: plan.Edit{Ref: ref, Revision: latest.Number + 1, Spec: spec, Previous: latest.Spec}})
		return err
	}
	for _, a := range p.Amend {
		r, err := s.amended(ctx, a)
		if err != nil {
			return nil, err
		}
		if r.Spec != tree.Absent || r.Previous != tree.Absent {
			all = append(all, r)
		}
	}
	for i, d := range p.Put {
		spec, err := s.addressed(d, p.Cluster)
		if err == nil {
			err = replace(d.Ref(), spec)
		}
		if err != nil {
			return nil, fault.At(fmt.Sprintf("documents[%d]", i), err)
		}
	}
	for _, ref := range p.Remove {
		if err := replace(ref, tree.Absent); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// skipReserved keeps clear of the numbers that a change may still turn out to have taken, in a cluster that is no longer served.
func (s *Service) skipReserved(ctx context.Context, revisions []revision) error {
	unsettled, err := readUnsettled(ctx, s.store.Reader)
	for _, c := range unsettled {
		if slices.ContainsFunc(c.undecided(), s.serves) {
			continue
		}
		for _, theirs := range c.Documents {
			if i := slices.IndexFunc(revisions, func(r revision) bool { return r.Ref == theirs.Ref && !r.Unrevised }); i >= 0 {
				revisions[i].Revision = max(revisions[i].Revision, theirs.Revision+1)
			}
		}
	}
	return err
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
