package views

import (
	"fmt"

	"github.com/berth-dev/berth/internal/kind/pool"
)

// Provenance says where a setting's value comes from, and offers to give it back.
type Provenance struct {
	Setting pool.Setting
	Now     string // the value in the cluster; empty to leave that unsaid
	Origin  pool.Origin
	// Resettable is set if the override being edited is the one that sets it.
	Resettable, Reset bool
	ResetTo           string
}

// List is a setting, or a group of them, edited as rows.
type List struct {
	Name, Title, Help string
	// Object and Field, if set, lead to its history.
	Object, Field string
	Noun          string // of one row; empty if rows cannot be added or removed
	Rows          []Row
	// Notes are on the list as a whole, or on entries that the override has removed.
	Notes []Provenance
}

// Row is one entry of a List. Its errors are on its first control.
type Row struct {
	Controls []*Control
	Provenance
}

// Add appends a row, and returns it. Its controls are named relative to it: "key" becomes "labels.0.key".
func (l *List) Add(errs []string, controls ...*Control) *Row {
	for _, control := range controls {
		control.Name = fmt.Sprintf("%s.%d.%s", l.Name, len(l.Rows), control.Name)
	}
	controls[0].Errors = errs
	l.Rows = append(l.Rows, Row{Controls: controls})
	return &l.Rows[len(l.Rows)-1]
}
