package planner

import (
	"context"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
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

// DriftsOf lists the fields of a ledger that an object no longer has. change is the latest to the object.
func DriftsOf(cluster string, ledger plan.Ledger, content tree.Value, change int64) (all []Drift) {
	for _, r := range ledger.Fields {
		drift := Drift{Cluster: cluster, Document: r.Owner, Object: ledger.Object.String(), Change: change}
		if content == tree.Absent {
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
		if r.Undone(content) && (!r.Retires || r.Written != tree.Absent) {
			add(r.Owner, r.Written, r.Beneath(content), r.Stands(content))
		}
		for _, addition := range r.Added {
			if !r.Keeps(addition, content) {
				// Schema 4 marked the record, and not the addition.
				add(addition.By, tree.Of(addition.Items), r.Field.Get(content), addition.Accepted || r.Accepted && !r.Owned())
			}
		}
	}
	return all
}

// ResolveDrift is what to do about a document's drift in one cluster.
type ResolveDrift struct {
	Document document.Ref `json:"document"`
	// Accept lets the outside values stand, until the document asks for others. Otherwise its own are written again.
	Accept bool `json:"accept,omitempty"`
}

// Unrevised is the edit that applies a revision as it is.
func Unrevised(r document.Revision) plan.Edit {
	return plan.Edit{Ref: r.Ref, Revision: r.Number, Spec: r.Spec, Previous: r.Spec, Unrevised: true}
}

// accept marks the edited document's drifted fields, and writes nothing.
func (t *clusterPlan) accept(ctx context.Context) error {
	for _, ref := range SortedRefs(t.holdings.Ledgers) {
		ledger := t.holdings.Ledgers[ref]
		if !ledger.Involves(t.edits[0].Ref) {
			continue
		}
		live, err := t.source.Read(ctx, ref)
		if err != nil {
			return err
		}
		content := plan.Content(live)
		for _, d := range DriftsOf(t.target.Cluster, ledger, content, 0) {
			if d.Document == t.edits[0].Ref && !d.Accepted {
				t.target.Accepts = append(t.target.Accepts, d.acceptance())
			}
		}
		ledger = ledger.Accepting(t.edits[0].Ref, live)
		t.steps = append(t.steps, Step{Ledger: ledger, Before: content, After: content, Live: live})
	}
	return nil
}
