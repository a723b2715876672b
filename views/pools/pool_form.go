package pools

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/views"
)

// PoolForm edits a pool.
type PoolForm struct {
	Pool string
	// Labels are by setting.
	Labels map[string]string
	// Suggested is what the link to the form had typed in.
	Suggested []string
	Sections  []Section
}

// Section is a card of the form.
type Section struct {
	Title, Intro string
	// Contents, if set, lists what the section holds, and folds it unless it is Open.
	Contents string
	Open     bool
	Fields   []Field
	Pickers  []Picker
	Ranges   []Range
	Lists    []views.List
}

// Fields implements views.FormPage.
func (f PoolForm) Fields() views.FieldSet {
	all := views.FieldSet{Labels: f.Labels}
	for _, section := range f.Sections {
		all = all.With(section.Inputs())
	}
	return all
}

// Inputs are in the order in which they are shown.
func (s Section) Inputs() views.FieldSet {
	inputs := views.FieldSet{Lists: s.Lists}
	for _, p := range s.Pickers {
		inputs.Controls = append(inputs.Controls, p.Control, &p.Other)
	}
	for _, r := range s.Ranges {
		inputs.Controls = append(inputs.Controls, r.Control, &r.To)
	}
	for _, field := range s.Fields {
		inputs.Controls = append(inputs.Controls, field.Control)
	}
	return inputs
}

// Origins has those of all its settings.
func (s Section) Origins() (all []views.Provenance) {
	for _, p := range s.Pickers {
		all = append(all, p.Provenance)
	}
	for _, r := range s.Ranges {
		all = append(all, r.Provenance)
	}
	for _, field := range s.Fields {
		all = append(all, field.Provenance)
	}
	for _, l := range s.Lists {
		all = append(all, l.Notes...)
		for _, row := range l.Rows {
			all = append(all, row.Provenance)
		}
	}
	return all
}

// summary tells of the overrides in a section while that is closed.
func (s Section) summary() string {
	set := lists.Filter(s.Origins(), func(p views.Provenance) bool { return p.Resettable || p.Origin.Override.Name != "" })
	if len(set) == 0 {
		return s.Contents
	}
	return s.Contents + " · " + strconv.Itoa(len(set)) + " overridden"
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

// mostChips is how many choices a picker shows without folding.
const mostChips = 24

// split has the choices to show, and of a long list, those that are not ticked.
func (p Picker) split() (shown, folded views.Control) {
	shown, folded = *p.Control, *p.Control
	folded.Options, folded.Focus = nil, false
	if len(p.Options) <= mostChips {
		return shown, folded
	}
	shown.Options = nil
	for _, option := range p.Options {
		if slices.Contains(p.Checked, option.Value) {
			shown.Options = append(shown.Options, option)
		} else {
			folded.Options = append(folded.Options, option)
		}
	}
	return shown, folded
}

// Range is a requirement as a lower bound, which is its Field, and an upper one.
type Range struct {
	Field
	Key, To views.Control
}

// dollars keeps the four decimals that the smallest instances differ by.
func dollars(price float64) string { return "$" + strconv.FormatFloat(price, 'f', 4, 64) }

// age is empty for a time after the page's own, as a file can be that is newer than its snapshot.
func age(ctx context.Context, t time.Time) string {
	if t.After(views.FrameOf(ctx).Now) {
		return ""
	}
	return " (" + views.Age(ctx, t) + " ago)"
}
