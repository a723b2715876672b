package planner

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/visible"
	"github.com/berth-dev/berth/internal/words"
)

const codeConflict = "edit-conflict"

// warnOfConflicts says whose edit each conflict overwrites. It comes after the objects have been read.
func (t *clusterPlan) warnOfConflicts(ctx context.Context) error {
	for _, edit := range t.edits {
		if !edit.AppliesTo(t.target.Cluster) && !t.holdings.Has(edit.Ref) {
			continue
		}
		for _, conflict := range t.conflicts[edit.Ref] {
			who, err := t.authorOf(ctx, edit.Ref, conflict)
			if err != nil {
				return err
			}
			t.target.Findings.Add(plan.Warning, codeConflict, "Since you opened this, %s has changed %s from %s to %s. This change replaces that with %s.",
				who, conflict.Place(), describeIn(edit.Kind, conflict, conflict.Base), describeIn(edit.Kind, conflict, conflict.Theirs),
				describeIn(edit.Kind, conflict, conflict.Ours)).Setting = conflict.Place()
		}
	}
	return nil
}

func describeIn(kind string, conflict tree.Conflict, value tree.Value) string {
	switch {
	case value == tree.Absent:
		return nothing
	case visible.Document(kind).At(conflict.Path...).Whole():
		return value.Text()
	default:
		return visible.Quote(value.Text())
	}
}

// authorOf names who has made the other side of a conflict: in the cluster, or else in the document that sets the field there.
func (t *clusterPlan) authorOf(ctx context.Context, ref document.Ref, conflict tree.Conflict) (string, error) {
	for _, step := range t.steps {
		object := step.Ledger.Object
		for _, fieldEdit := range slices.Concat(t.fieldEdits[object], t.held[object]) {
			if fieldEdit.by != ref || fieldEdit.Adds || !conflict.Within(fieldEdit.Setting) {
				continue
			}
			record := t.holdings.Ledgers[object].Record(fieldEdit.Field)
			managers := plan.Managers(step.Live, []plan.Change{{Path: tree.Pointer(fieldEdit.Field.Path...), After: new("")}})
			switch {
			case record.Intact(step.Live):
				return t.setterOf(ctx, record.Owner, conflict)
			case len(managers) > 0:
				return words.And(managers) + ", outside Berth,", nil
			case record.Owned():
				return "someone outside Berth", nil
			}
		}
	}
	return t.setterOf(ctx, ref, conflict)
}

func (p *Planner) setterOf(ctx context.Context, ref document.Ref, conflict tree.Conflict) (string, error) {
	id, err := p.ChangeThatSet(ctx, ref, conflict)
	if err != nil || id == 0 {
		return "someone outside Berth", err
	}
	c, err := p.Records.Recall(ctx, id)
	return fmt.Sprintf("%s, in change %d,", c.Actor, id), err
}

// ChangeThatSet returns the earliest change that gave a document what it has at a conflict's place, after it last had the conflict's base there.
// A later one with the same value may be no more than a revert of something else.
func (p *Planner) ChangeThatSet(ctx context.Context, ref document.Ref, conflict tree.Conflict) (id int64, err error) {
	revisions, err := p.Records.Revisions(ctx, ref)
	for i, r := range revisions {
		value, before := conflict.In(r.Spec), tree.Absent
		if i+1 < len(revisions) {
			before = conflict.In(revisions[i+1].Spec)
		}
		if value.Alike(conflict.In(revisions[0].Spec)) && !value.Alike(before) {
			id = r.Change
		}
		if id != 0 && before.Alike(conflict.Base) {
			break
		}
	}
	return id, err
}

// warnOfEditsSince names the edits that repeating or reverting a change would overwrite, and that came after it.
// left picks the content that the change's author knew.
func (t *clusterPlan) warnOfEditsSince(earlier Past, left func(Step) tree.Value) {
	named := slices.Contains(t.target.Findings.Codes(), codeConflict)
	for now, then := range t.stepsAfter(earlier) {
		ref := now.Ledger.Object
		present, next := t.own(now)
		spared, _ := tree.Merge(then.Ledger.WithoutAdditions(left(then)), present, next)
		for _, lost := range plan.Changes(ref, next, spared) {
			managers := plan.Managers(now.Live, []plan.Change{lost})
			// A conflict within the document has its own warning.
			if !t.drifted(now, lost) && (len(managers) > 0 || !named) {
				t.target.Findings.Add(plan.Warning, codeConflict, "Since change %d, %s has changed %s of %s. This change overwrites that.",
					earlier.ID, cmp.Or(words.And(managers), "another change"), lost.Concealed().Field(), ref)
			}
		}
	}
}

// warnOfEditsBefore names what a revert writes although the change did not: its document only caught up with the cluster there.
func (t *clusterPlan) warnOfEditsBefore(reverted Past) {
	for now, then := range t.stepsAfter(reverted) {
		ref := now.Ledger.Object
		if then.Before == tree.Absent {
			continue
		}
		present, next := t.own(now)
		left := then.Ledger.WithoutAdditions(then.After)
		undone, _ := tree.Merge(left, then.Ledger.WithoutAdditions(then.Before), present)
		beyond, _ := tree.Merge(present, undone, next)
		since := plan.Changes(ref, left, present)
		for _, lost := range plan.Changes(ref, beyond, undone) {
			if !t.drifted(now, lost) && !slices.ContainsFunc(since, lost.SamePlace) {
				t.target.Findings.Add(plan.Warning, codeConflict, "%s of %s had its present value before change %d. This change overwrites that.",
					lost.Concealed().Field(), ref, reverted.ID)
			}
		}
	}
}

// stepsAfter pairs each write with an earlier change's step for the same object.
func (t *clusterPlan) stepsAfter(earlier Past) iter.Seq2[Step, Step] {
	return func(yield func(now, then Step) bool) {
		for _, now := range t.steps {
			then := earlier.step(t.target.Cluster, now.Ledger.Object)
			if then.Ledger.Object == now.Ledger.Object && now.Writes() && !yield(now, then) {
				return
			}
		}
	}
}

// own returns an object before and after a step, without the holds and freezes on it.
func (t *clusterPlan) own(s Step) (present, next tree.Value) {
	return t.holdings.Ledgers[s.Ledger.Object].WithoutAdditions(s.Before), s.Ledger.WithoutAdditions(s.After)
}

// drifted reports whether a line is of a field with drift, which has its own warning.
func (t *clusterPlan) drifted(s Step, line plan.Change) bool {
	return slices.ContainsFunc(t.holdings.Ledgers[s.Ledger.Object].Fields, func(r plan.Record) bool {
		return r.Undone(s.Live) && strings.HasPrefix(line.Pointer(), r.Field.String())
	})
}
