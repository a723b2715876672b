package change

import (
	"context"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
)

// Drift is a field that no longer has what a document gave it. Berth never sets it back unasked.
type Drift struct {
	Cluster  string       `json:"cluster"`
	Document document.Ref `json:"document"`
	Object   string       `json:"object"`
	Field    string       `json:"field"`
	// Set and Now have no sensitive values in them.
	Set string `json:"set"`
	Now string `json:"now"`
	// Parts names what differs, where Set and Now are too long to compare or differ only in what is hidden.
	Parts string `json:"parts,omitempty"`
	// Deleted is set if the whole object has gone. There is then no Field.
	Deleted bool `json:"deleted,omitempty"`
	// Accepted is set once someone has let this very value stand.
	Accepted bool `json:"accepted,omitempty"`
	// Change is the latest to the object.
	Change int64 `json:"change,omitempty"`
}

func (d Drift) acceptance() string {
	if d.Deleted {
		return d.Object + " stays deleted"
	}
	if d.Parts != "" {
		return d.Field + " of " + d.Object + " stays as it is: " + d.Parts
	}
	return d.Field + " of " + d.Object + " stays " + d.Now + ", not " + d.Set
}

// Drifts lists a cluster's.
func (s *Service) Drifts(ctx context.Context, cluster string) (all []Drift, err error) {
	ledgers, err := s.store.Ledgers(ctx, cluster)
	if err != nil || len(ledgers) == 0 {
		return nil, err
	}
	baselines, err := s.store.Baselines(ctx, cluster)
	for _, ref := range sortedRefs(ledgers) {
		// What has only just arrived through Git has no baseline yet.
		if baselines[ref].Content != tree.Absent || !s.mayHave(cluster, ref) {
			all = append(all, drifts(cluster, ledgers[ref], baselines[ref])...)
		}
	}
	return all, err
}

func (s *Service) mayHave(name string, ref plan.ObjectRef) bool {
	cluster, err := s.Snapshot(name)
	if err != nil || !cluster.Health.Loaded() {
		return true
	}
	return s.watched(cluster)[ref] != tree.Absent || isWorkload(ref) && cluster.Workload(ref.Kind, ref.Namespace, ref.Name) != nil
}

func drifts(cluster string, ledger plan.Ledger, live store.Baseline) (all []Drift) {
	for _, r := range ledger.Fields {
		drift := Drift{Cluster: cluster, Document: r.Owner, Object: ledger.Object.String(), Change: live.Change}
		if live.Content == tree.Absent {
			drift.Deleted, drift.Set, drift.Now = true, "the whole object", nothing
			if r.Owned() && !slices.Contains(all, drift) {
				all = append(all, drift)
			}
			continue
		}
		add := func(by document.Ref, set, now tree.Value, accepted bool) {
			drift.Document, drift.Field, drift.Accepted = by, plan.FieldName(r.Field.String()), accepted
			drift.Set, drift.Now, drift.Parts = describe(r.Field, set), describe(r.Field, now), contrast(r.Field, set, now)
			all = append(all, drift)
		}
		// A created object's field that is listed only to be set when it retires has no value of Berth's to undo.
		if r.Undone(live.Content) && (!r.Retires || r.Written != tree.Absent) {
			add(r.Owner, r.Written, r.Beneath(live.Content), r.Stands(live.Content))
		}
		for _, addition := range r.Added {
			if !r.Keeps(addition, live.Content) {
				// Schema 4 marked the record, and not the addition.
				add(addition.By, tree.Of(addition.Items), r.Field.Get(live.Content), addition.Accepted || r.Accepted && !r.Owned())
			}
		}
	}
	return all
}

// ResolveDrift is what to do about a document's drift in Proposal.Cluster.
type ResolveDrift struct {
	Document document.Ref `json:"document"`
	// Accept lets the outside values stand, until the document asks for others. Otherwise its own are written again.
	Accept bool `json:"accept,omitempty"`
}

func (s *Service) driftEdits(ctx context.Context, cluster string, m ResolveDrift) ([]plan.Edit, error) {
	held, err := s.store.Holdings(ctx, cluster)
	revision := revisionOf(held, m.Document)
	if err == nil && revision.Spec == tree.Absent {
		err = fault.New(fault.NotFound, "%s does not have the document %s. Name the cluster that has.", cluster, m.Document)
	}
	return []plan.Edit{unrevised(revision)}, err
}

// unrevised is the edit that applies a revision as it is.
func unrevised(r store.Revision) plan.Edit {
	return plan.Edit{Ref: r.Ref, Revision: r.Number, Spec: r.Spec, Previous: r.Spec, Unrevised: true}
}

// accept marks the edited document's drifted fields, and writes nothing.
func (t *clusterPlan) accept(ctx context.Context) error {
	for _, ref := range sortedRefs(t.holdings.Ledgers) {
		ledger := t.holdings.Ledgers[ref]
		if !ledger.Involves(t.edits[0].Ref) {
			continue
		}
		live, err := t.backend.Read(ctx, ref)
		if err != nil {
			return err
		}
		content := plan.Content(live)
		for _, d := range drifts(t.target.Cluster, ledger, store.Baseline{Content: content}) {
			if d.Document == t.edits[0].Ref && !d.Accepted {
				t.target.Accepts = append(t.target.Accepts, d.acceptance())
			}
		}
		ledger = ledger.Accepting(t.edits[0].Ref, live)
		t.steps = append(t.steps, step{Ledger: ledger, Before: content, After: content, live: live})
	}
	return nil
}
