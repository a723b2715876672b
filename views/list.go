package views

import "github.com/berth-dev/berth/internal/kind/pool"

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
