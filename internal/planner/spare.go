package planner

import (
	"slices"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
)

// spare decides whether a field gets, in place of a field edit's value, one that was set outside Berth.
func (m *merger) spare(old plan.Record, fieldEdit ownedEdit, base, value tree.Value) (_ plan.Record, stays tree.Value, spared bool) {
	current, edit := old.Beneath(m.body), m.edits.Of(fieldEdit.by)
	if kept, stays, undone := m.undoDisplacement(old, fieldEdit, value); undone {
		return kept, stays, true
	}
	if old.Displaced != nil && old.Intact(m.body) {
		return m.reinstate(old, fieldEdit, value)
	}
	switch {
	case !old.Owned() || old.Intact(m.body) || m.insists(fieldEdit) || value.Alike(current):
		return old, current, false
	case fieldEdit.by == old.Owner && !m.asserts(fieldEdit) && m.askedBefore(fieldEdit, base, value):
		return old, current, true
	case fieldEdit.by == old.Owner && old.Stands(m.body) && value.Alike(old.Written):
		stays, wanted := describe(old.Field, current), "to "+describe(old.Field, value)
		if parts := contrast(old.Field, value, current); parts != "" {
			stays, wanted = "as it is ("+parts+")", "back"
		}
		m.findings.Add(plan.Info, "accepted-edit", "%s stays %s, since that outside edit was accepted. To set it %s anyway, use Apply again on the cluster's page.",
			m.name(old), stays, wanted).Setting = fieldEdit.Setting
		return old, current, true
	case (edit.Ends || m.edits.Of(old.Owner).Ends) && fieldEdit.Rebase == nil:
		// The temporary value has been replaced already, by an edit that was meant to last.
		if !old.Stands(m.body) {
			m.findings.Add(plan.Warning, "outside-edit", "%s", m.leftSo(old, value))
		}
		old.Owner, old.Written, old.Displaced = fieldEdit.by, value, nil
		return old, current, true
	default:
		return old, current, false
	}
}

// insists reports whether the person has asked for this very value, whatever the field has now.
func (m *merger) insists(fieldEdit ownedEdit) bool {
	return m.insisting || slices.Contains(m.edits.Of(fieldEdit.by).Insists, fieldEdit.Setting)
}

// asserts reports whether a field edit is to be written even if it is as it was. That is so for all of a document that is applied whole.
func (m *merger) asserts(fieldEdit ownedEdit) bool {
	return m.insists(fieldEdit) || m.edits.Has(fieldEdit.by) && !m.edits.Of(fieldEdit.by).Amends
}

// askedBefore reports whether the revision that the cluster has would give the field the same value.
func (m *merger) askedBefore(fieldEdit ownedEdit, base, value tree.Value) bool {
	return slices.ContainsFunc(m.held, func(held ownedEdit) bool {
		if held.by != fieldEdit.by || held.Adds || !held.Field.Is(fieldEdit.Field) {
			return false
		}
		was, err := m.evaluate(held, base, new(plan.Findings))
		return err == nil && was.Alike(value)
	})
}

// buildsOn reports whether a typed value keeps what was changed outside Berth, as a list does that only gets another entry.
func (m *merger) buildsOn(old plan.Record, fieldEdit ownedEdit, value tree.Value) bool {
	return m.edits.Of(fieldEdit.by).Amends && m.insists(fieldEdit) && tree.Keeps(old.Written, value, old.Beneath(m.body))
}
