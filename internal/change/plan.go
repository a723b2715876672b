package change

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/tree"
)

// draft is a plan with the writes that would carry it out.
type draft struct {
	plan.Plan
	steps map[string][]step // by cluster
}

// step is the write to one object. What is exported goes into history, to settle an interrupted change by.
type step struct {
	Ledger plan.Ledger `json:"ledger"` // as it will be
	Before tree.Value  `json:"before"` // content
	After  tree.Value  `json:"after"`

	live, desired tree.Value
	operation     string
}

// resulted notes what only the written object can tell.
func (s step) resulted(body tree.Value) step {
	s.Ledger.UID, s.operation = plan.UID(body), plan.Operation(body)
	return s
}

func (s step) writes() bool { return s.Before != s.After }

// Plan says what a proposal would do, and changes nothing. Every role may plan.
func (s *Service) Plan(ctx context.Context, p Proposal) (plan.Plan, error) {
	d, err := s.draft(ctx, p)
	return d.Plan, err
}

func (s *Service) draft(ctx context.Context, p Proposal) (draft, error) {
	edits, err := s.edits(ctx, p)
	if err != nil {
		return draft{}, err
	}
	d := draft{Plan: plan.Plan{Edits: edits, Targets: []plan.Target{}}, steps: map[string][]step{}}
	fingerprint, held := sha256.New(), map[document.Ref]bool{}
	fmt.Fprintln(fingerprint, tree.Of(edits))
	for _, backend := range s.config.Backends {
		name := backend.Name()
		holdings, err := s.Holdings(ctx, name)
		if err != nil {
			return draft{}, err
		}
		concerned := false
		for _, edit := range edits {
			held[edit.Ref] = held[edit.Ref] || holdings.has(edit.Ref)
			concerned = concerned || holdings.has(edit.Ref) || appliesTo(edit, name)
		}
		if !concerned || p.renewal != nil && p.renewal.cluster != name {
			continue
		}
		t := targeter{Service: s, backend: backend, holdings: holdings, edits: edits, renewing: p.renewal != nil}
		if err := t.plan(ctx); err != nil {
			return draft{}, err
		}
		d.Targets, d.steps[name] = append(d.Targets, t.target), t.steps
		// A ledger's records name every contributing document and what it asks, so they stand for those.
		fmt.Fprintln(fingerprint, t.target.Impact.VolumesDeleted)
		for _, step := range t.steps {
			fmt.Fprintln(fingerprint, name, tree.Of(step))
		}
	}
	for _, ref := range p.Remove {
		if i := slices.IndexFunc(edits, func(e plan.Edit) bool { return e.Ref == ref }); edits[i].Previous == tree.Absent && !held[ref] {
			return draft{}, fault.New(fault.NotFound, "There is no document %s. Check its kind and name.", ref)
		}
	}
	if len(edits) > 0 && len(d.Targets) == 0 {
		return draft{}, fault.New(fault.Conflict, "%s is in no cluster that Berth serves now. Start Berth with its context.", edits[0].Ref)
	}
	d.Summary, d.Fingerprint = d.Summarize(), fmt.Sprintf("%x", fingerprint.Sum(nil)[:16])
	return d, nil
}

func appliesTo(edit plan.Edit, cluster string) bool {
	return slices.Contains(document.New(edit.Ref, edit.Spec).Clusters(), cluster)
}
