package planner

import (
	"slices"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
)

// release gives what a field is left with when no document sets it any more.
func (m *merger) release(old plan.Record, base tree.Value) tree.Value {
	asked := lists.Find(m.held, func(held ownedEdit) bool { return held.by == old.Owner && held.Field.Is(old.Field) })
	switch current := old.Beneath(m.body); {
	case asked.Unwinds && !old.EverAccepted():
		return m.unwind(old)
	case asked.With != nil && m.before.Record(*asked.With).EverAccepted() && !current.Alike(base):
		m.findings.Add(plan.Warning, "outside-edit", "%s stays %s. It goes back only together with %s, where an outside edit was accepted. "+
			"To change the two, use the form.", m.name(old), describe(old.Field, current), plan.FieldName(asked.With.String()))
		return current
	}
	m.explainRelease(old)
	if m.edits.Of(old.Owner).Ends && old.Displaced != nil && old.Displaced.Temporary && old.Intact(m.body) {
		return old.Displaced.Outside
	}
	return base
}

// unwind takes a document's entries out of a list, and warns if an outside edit goes with them.
func (m *merger) unwind(old plan.Record) tree.Value {
	value := old.Unwound(m.body)
	if (old.Undone(m.body) || old.Displaced != nil) && !value.Alike(old.Beneath(m.body)) {
		m.findings.Add(plan.Warning, "outside-edit", "%s was edited outside Berth. What %s made there is still removed, with any edit to it.",
			m.name(old), old.Owner)
	}
	return value
}

func (m *merger) explainRelease(old plan.Record) {
	switch {
	case old.Undone(m.body) && !old.Stands(m.body):
		m.findings.Add(plan.Warning, "outside-edit", "%s", m.leftSo(old, old.Base))
	case old.Retires && !slices.Contains(m.findings.Codes(), "not-deleted"):
		m.findings.Add(plan.Warning, "not-deleted",
			"Berth does not delete %s, which would take its nodes with it. It sets its limits to zero instead, so nothing new launches. "+
				"Delete it yourself once it is empty.", m.ledger.Object)
	}
}
