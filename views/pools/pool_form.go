package pools

import "github.com/berth-dev/berth/views"

// PoolForm edits a pool.
type PoolForm struct {
	views.Editor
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
	Lists        []views.List
}

// Field is a single setting.
type Field struct {
	*views.Control
	views.Provenance
}

// Picker is a requirement as a row of checkboxes, with an input for values that are not offered.
type Picker struct {
	Field
	Key, Other views.Control
}
