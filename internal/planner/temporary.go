package planner

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/visible"
	"github.com/berth-dev/berth/internal/words"
)

// life tells the lasting part of a temporary document from the rest.
type life struct {
	// Base is its last revision without an end, and lasting that with the lasting edits made since. Either may be Absent.
	Base, Lasting tree.Value
	// Passing are the changes that have made its temporary edits, oldest first.
	Passing []Past
	// kept are the places where the latest edit makes a temporary value last, since the two cannot be told apart.
	kept []tree.Conflict
}

// LifeOf reads a document's revisions up to an edit, which need not have been made yet, and may revert a change.
func (p *Planner) LifeOf(ctx context.Context, edit plan.Edit, reverts int64) (l life, err error) {
	kind, err := p.kind(edit.Kind)
	if err != nil {
		return life{}, err
	}
	revisions, err := p.Records.Revisions(ctx, edit.Ref)
	if err != nil {
		return life{}, err
	}
	var since []Past // the latest first
	if !edit.Unrevised {
		since = append(since, Past{Reverts: reverts, Documents: []plan.Edit{edit}})
	}
	for _, r := range revisions {
		if r.Number > edit.Revision || r.Number == edit.Revision && !edit.Unrevised {
			continue
		}
		if document.Expires.Get(r.Spec) == tree.Absent {
			l.Base = r.Spec
			break
		}
		c, err := p.Records.Recall(ctx, r.Change)
		if err != nil {
			return life{}, err
		}
		since = append(since, c)
	}
	l.Lasting = l.Base
	for _, c := range slices.Backward(withoutReverted(since)) {
		e := c.Documents.Of(edit.Ref)
		if !e.Lasts {
			l.Passing = append(l.Passing, c)
			continue
		}
		var kept []tree.Conflict
		l.Lasting, kept = mergeSpecs(kind, e.Previous, e.Spec, l.Lasting)
		if e.Revision == edit.Revision {
			l.kept = kept
		}
	}
	return l, nil
}

// withoutReverted leaves out each revert together with what it undoes. The latest change comes first.
func withoutReverted(changes []Past) (left []Past) {
	undone := map[int64]bool{}
	for _, c := range changes {
		switch {
		case undone[c.ID]:
		case c.Reverts != 0 && slices.ContainsFunc(changes, func(earlier Past) bool { return earlier.ID == c.Reverts }):
			undone[c.Reverts] = true
		default:
			left = append(left, c)
		}
	}
	return left
}

// foreseeEndings works out the edits that will end the temporary ones, and warns where an edit moves what ends when.
func (t *clusterPlan) foreseeEndings(ctx context.Context) error {
	for _, edit := range t.edits {
		if document.Expires.Get(edit.Spec) == tree.Absent || t.renewing || !edit.AppliesTo(t.target.Cluster) {
			continue
		}
		l, err := t.LifeOf(ctx, edit, t.reverted.ID)
		if err != nil {
			return err
		}
		ending := plan.Edit{Ref: edit.Ref, Spec: l.Lasting, Previous: edit.Spec, Amends: true, Ends: true}
		if len(Objections(l.Lasting, t.before)) == 0 {
			ending.Clusters = []string{t.target.Cluster}
		}
		t.endings = append(t.endings, ending)

		was, will := document.TargetOf(edit.Previous).End(), document.TargetOf(edit.Spec).End()
		if edit.Amends && !was.IsZero() && !was.Equal(will) {
			t.target.Findings.Add(plan.Warning, "end-moves", "%s has one end for all its temporary edits. This moves it from %s to %s.",
				edit.Ref, words.UTC(was), words.UTC(will))
		}
		for _, kept := range l.kept {
			if kept.Base != tree.Absent && (kept.Ours.IsList() || kept.Ours.IsObject()) {
				t.target.Findings.Add(plan.Warning, "made-lasting", "%s has a temporary edit, which was to end on %s. This change makes it permanent.",
					kept.Place(), words.UTC(will)).Setting = kept.Place()
			}
		}
	}
	return nil
}

// foreseeReturns says what each field of an object goes back to, by merging the endings as Berth will when their time has come.
func (t *clusterPlan) foreseeReturns(ledger plan.Ledger, body tree.Value) {
	for _, ending := range t.endings {
		if !ledger.Involves(ending.Ref) {
			continue
		}
		edits, ref := []plan.Edit{ending}, ledger.Object
		m := merger{ledger: ledger, body: body, edits: edits, held: t.fieldEdits[ref], findings: new(plan.Findings)}
		others := slices.DeleteFunc(slices.Concat(t.fieldEdits[ref], t.bystanders[ref]), func(c ownedEdit) bool { return c.by == ending.Ref || c.Adds })
		m.merge(slices.Concat(t.wantedBy(ending)[ref], others))
		t.noteReturns(t.edits.Of(ending.Ref), plan.Changes(ref, body, m.body))
	}
}

func (t *clusterPlan) noteReturns(edit plan.Edit, lines []plan.Change) {
	for _, line := range lines {
		show := func(value *string) string {
			if line.Sensitive {
				return visible.Quote(*value)
			}
			return *value
		}
		// A line about an entry without a key is of the whole list.
		unkeyed := line.Entry == "" && strings.HasPrefix(*cmp.Or(line.Before, line.After), "{")
		var fate string
		switch {
		case unkeyed && line.After == nil:
			fate = "loses " + show(line.Before) + " again"
		case unkeyed && line.Before == nil:
			fate = "gets " + show(line.After) + " back"
		case line.After == nil:
			fate = "is removed again"
		default:
			fate = "goes back to " + show(line.After)
		}
		t.target.Findings.Add(plan.Info, plan.CodeTemporary, "On %s, %s of %s %s.",
			words.UTC(document.TargetOf(edit.Spec).End()), line.Concealed().Field(), line.Object, fate,
		).Brief = "At this time " + line.Concealed().Title() + " " + fate + "."
	}
}
