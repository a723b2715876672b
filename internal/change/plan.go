package change

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/sourcegraph/conc"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
)

// draft is a plan with the writes that would carry it out.
type draft struct {
	plan.Plan
	steps  map[string][]step // by cluster
	digest string
	// basis is the change that it goes on with or reverts, as that stood.
	basis Change
	// rules are a resumption's gates, by cluster, with those that the change has passed already.
	rules map[string]plan.Gates
}

// note adds findings to a cluster's part, if it has one.
func (d *draft) note(cluster string, findings plan.Findings) {
	if i := slices.Index(d.Clusters(), cluster); i >= 0 {
		d.Targets[i].Findings = append(d.Targets[i].Findings, findings...)
		d.Targets[i].Findings.Sort()
		d.Fingerprint = plan.Fingerprint(d.digest, d.Targets)
	}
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

func sameSteps(a, b []step) bool { return tree.Of(a) == tree.Of(b) }

// Plan says what a proposal would do, and changes nothing. Every role may plan.
func (s *Service) Plan(ctx context.Context, p Proposal) (plan.Plan, error) {
	d, err := s.draft(ctx, p)
	return d.Plan, err
}

func (s *Service) draft(ctx context.Context, p Proposal) (draft, error) {
	switch {
	case p.Resume != 0:
		return s.draftResumption(ctx, p)
	case p.Revert != 0:
		return s.draftRevert(ctx, p)
	default:
		return s.draftEdits(ctx, p, Change{})
	}
}

func (s *Service) draftEdits(ctx context.Context, p Proposal, reverted Change) (draft, error) {
	if err := s.aim(&p); err != nil {
		return draft{}, err
	}
	if p.Cluster != "" {
		if _, err := s.backend(p.Cluster); err != nil {
			return draft{}, err
		}
	}
	revisions, err := s.revisions(ctx, p, reverted)
	if err != nil {
		return draft{}, err
	}
	var edits []plan.Edit
	conflicts := map[document.Ref][]tree.Conflict{}
	for _, r := range revisions {
		edits, conflicts[r.Ref] = append(edits, r.Edit), r.conflicts
	}
	clusters := s.supposed(edits)
	for i, edit := range edits {
		edits[i] = resolve(edit, clusters)
	}
	if err := p.checkSpread(edits); err != nil {
		return draft{}, err
	}
	if p.renewal != nil || p.Drift != nil { // It stays in force until someone takes it off, whatever the labels say by now.
		edits[0].Clusters = []string{p.Cluster}
	}
	if unmatched := p.unmatched(edits); len(unmatched) > 0 {
		return newDraft(edits, unmatched), nil
	}

	var parts []*clusterPlan
	for _, cluster := range clusters {
		t, err := s.newClusterPlan(ctx, cluster, edits)
		if err != nil {
			return draft{}, err
		}
		t.target.Export, err = s.handsOver(ctx, p, cluster)
		if err != nil {
			return draft{}, err
		}
		if p.Cluster == cluster.Cluster {
			t.manifests = p.Manifests
		}
		t.renewing, t.drift, t.conflicts = p.renewal != nil, p.Drift, conflicts
		t.reverted, t.repeats = reverted, p.repeats
		if p.covers(t) && reverted.target(cluster.Cluster).Status != Applying {
			parts = append(parts, t)
		}
	}
	if err := p.checkFound(edits, parts); err != nil {
		return draft{}, err
	}
	d, err := planAll(ctx, edits, parts)
	d.basis = reverted
	return d, err
}

// covers reports whether the proposal has a part in a cluster.
func (p Proposal) covers(t *clusterPlan) bool {
	name := t.target.Cluster
	concerns := func(e plan.Edit) bool {
		return appliesTo(e, name) || t.holdings.Has(e.Ref) && t.before.Settings.Mode != snapshot.Observe
	}
	switch {
	case t.manifests.given():
		return true
	case slices.Contains(p.Skip, name), p.Cluster != "" && p.Cluster != name && !slices.ContainsFunc(t.edits, t.configures):
		return false
	case p.Revert != 0 && len(p.Put)+len(p.Amend) == 0: // A cluster that the change never reached must not hold its revert up.
		return len(t.target.Adopts)+len(t.target.Drops) > 0 || len(t.reverted.target(name).Written) > 0
	default:
		return slices.ContainsFunc(t.edits, concerns)
	}
}

// unmatched refuses a new assignment that selects nothing, cluster by cluster.
func (p Proposal) unmatched(edits []plan.Edit) (refusals []*clusterPlan) {
	for _, edit := range edits {
		if !p.puts(edit.Ref) || len(edit.Clusters) > 0 && (p.Cluster == "" || appliesTo(edit, p.Cluster)) {
			continue
		}
		for _, mismatch := range edit.Unmatched {
			if p.Cluster == "" || p.Cluster == mismatch.Cluster {
				t := &clusterPlan{target: plan.Target{Cluster: mismatch.Cluster}}
				t.target.Findings.Add(plan.Error, "no-match", "There is no cluster to apply %s to. %s does not match: %s.",
					edit.Ref, mismatch.Cluster, mismatch.Why).Setting = "assignment"
				refusals = append(refusals, t)
			}
		}
	}
	return refusals
}

func (p Proposal) checkFound(edits []plan.Edit, parts []*clusterPlan) error {
	for _, edit := range edits {
		held := slices.ContainsFunc(parts, func(t *clusterPlan) bool { return t.holdings.Has(edit.Ref) })
		if slices.Contains(p.Remove, edit.Ref) && edit.Previous == tree.Absent && !held {
			return fault.New(fault.NotFound, "There is no document %s. Check its kind and name.", edit.Ref)
		}
	}
	if len(edits) > 0 && len(parts) == 0 && (p.Cluster != "" || len(p.Skip) > 0) {
		return fault.New(fault.Conflict, "%s is in none of the clusters chosen. Choose others.", edits[0].Ref)
	}
	return nil
}

// planAll plans the clusters side by side, so that a slow one costs its own time only once.
func planAll(ctx context.Context, edits []plan.Edit, parts []*clusterPlan) (draft, error) {
	var planning conc.WaitGroup // It hands a panic to the request, where sync's would end the server.
	errs := make([]error, len(parts))
	for i, t := range parts {
		planning.Go(func() { errs[i] = t.plan(ctx) })
	}
	planning.Wait()
	return newDraft(edits, parts), errors.Join(errs...)
}

func newDraft(edits []plan.Edit, parts []*clusterPlan) draft {
	d := draft{Plan: plan.Plan{Edits: edits, Targets: []plan.Target{}}, steps: map[string][]step{}}
	digest := sha256.New()
	fmt.Fprintln(digest, tree.Of(edits))
	for _, t := range parts {
		d.Targets, d.steps[t.target.Cluster] = append(d.Targets, t.target), t.steps
		// A ledger's records name every contributing document and what it asks, so they stand for those.
		fmt.Fprintln(digest, t.target.Cluster, tree.Of(t.steps), t.target.Export, t.target.Impact.VolumesDeleted)
	}
	d.digest = fmt.Sprintf("%x", digest.Sum(nil)[:16])
	d.Summary, d.Fingerprint = d.Summarize(), plan.Fingerprint(d.digest, d.Targets)
	return d
}
