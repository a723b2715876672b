package views

import "github.com/berth-dev/berth/internal/kind/pool"

// PoolForm edits a pool.
type PoolForm struct {
	Editor
	Pool, Override string
	// Suggested is what the link to the form had typed in.
	Suggested []string
	Sections  []Section
}

// Section is a card of the form.
type Section struct {
	Title, Intro string
	Fields       []Field
	Pickers      []Picker
	Lists        []List
}

// Provenance says where a setting's value comes from, and offers to give it back.
type Provenance struct {
	Setting pool.Setting
	Now     string // the value in the cluster; empty to leave that unsaid
	Origin  pool.Origin
	// Resettable is set if the override being edited is the one that sets it.
	Resettable, Reset bool
	ResetTo           string
}

// Field is a single setting.
type Field struct {
	*Control
	Provenance
}

// Picker is a requirement as a row of checkboxes, with an input for values that are not offered.
type Picker struct {
	Field
	Key, Other Control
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
