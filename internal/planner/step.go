package planner

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
)

// Step is the write to one object. History keeps it, to settle an interrupted change by.
type Step struct {
	Ledger plan.Ledger `json:"ledger"` // as it will be
	Before tree.Value  `json:"before"` // content
	After  tree.Value  `json:"after"`

	// Live is the object as it was read, Desired what is sent, and Operation the handle of a write that goes on.
	Live      tree.Value `json:"-"`
	Desired   tree.Value `json:"-"`
	Operation string     `json:"-"`
}

// Resulted notes what only the written object can tell.
func (s Step) Resulted(body tree.Value) Step {
	s.Ledger.UID, s.Operation = plan.UID(body), plan.Operation(body)
	return s
}

// Writes is false if only the ledger changes.
func (s Step) Writes() bool { return s.Before != s.After }

// Displaces reports whether the step took a field over from an outside edit. Its record then has that edit as its base.
func (s Step) Displaces(field tree.Field) (plan.Record, bool) {
	r := s.Ledger.Record(field)
	return r, r.Displaced != nil && r.Beneath(s.Before).Alike(r.Base) && r.Intact(s.After)
}

// Landed reports whether live has had the step's write, even if someone has changed a part of that since.
func (s Step) Landed(live tree.Value) bool {
	// Whoever makes an object again is credited with all of it.
	recreated := s.Ledger.UID != "" && s.Ledger.UID != plan.UID(live)
	copied := slices.ContainsFunc(plan.Changes(s.Ledger.Object, s.Before, s.After), func(c plan.Change) bool { return plan.ByOthers(live, c) })
	return s.ByBerth(live) || s.Shows(live, s.After) && (recreated || !copied)
}

// ByBerth reports whether live has some value of the step's that no one else is credited with. A write is made whole or not at all.
func (s Step) ByBerth(live tree.Value) bool {
	differing := plan.Changes(s.Ledger.Object, s.After, live)
	return live != tree.Absent && slices.ContainsFunc(plan.Changes(s.Ledger.Object, s.Before, s.After), func(c plan.Change) bool {
		differs := slices.ContainsFunc(differing, c.SamePlace)
		// No one is credited with a removal, so one counts only where the write has nothing else.
		return !differs && (c.After != nil || len(differing) == 0) && !plan.ByOthers(live, c)
	})
}

// Shows reports whether live agrees with content.
func (s Step) Shows(live, content tree.Value) bool {
	if live == tree.Absent || content == tree.Absent {
		return live == content
	}
	return s.Agrees(live, content)
}

// Agrees compares only the fields that the step changes.
func (s Step) Agrees(live, content tree.Value) bool {
	changed := plan.Diff(s.Before, s.After)
	return !slices.ContainsFunc(plan.Diff(content, plan.Content(live)), func(d tree.Difference) bool {
		return !Respelt(d) && slices.ContainsFunc(changed, func(c tree.Difference) bool { return c.Path == d.Path && c.Entry == d.Entry })
	})
}

// Respelt holds for 1024Gi and 1Ti, and for 720h and 43200m. In a label those would be different values.
func Respelt(d tree.Difference) bool {
	if strings.Contains(d.Path, "/metadata/") || strings.Contains(d.Path, "/nodeSelector/") {
		return false
	}
	was, wasErr := time.ParseDuration(d.Before.Text())
	if now, err := time.ParseDuration(d.After.Text()); wasErr == nil && err == nil {
		return was == now
	}
	old, oldErr := resource.ParseQuantity(d.Before.Text())
	next, err := resource.ParseQuantity(d.After.Text())
	return oldErr == nil && err == nil && old.Equal(next)
}
