package views

import (
	"cmp"
	"iter"
	"slices"
	"strconv"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
)

// FieldSet is the inputs of a form, or of one of its sections.
type FieldSet struct {
	Controls []*Control
	Lists    []List
	// Labels, by setting, are for errors that no input shows, as when a list has lost its last row.
	Labels map[string]string
}

// With returns both sets as one.
func (s FieldSet) With(other FieldSet) FieldSet {
	s.Controls, s.Lists = slices.Concat(s.Controls, other.Controls), slices.Concat(s.Lists, other.Lists)
	return s
}

// labelled yields every control. Those in a row go by the row's name: "Taint 2".
func (s FieldSet) labelled() iter.Seq2[string, *Control] {
	return func(yield func(string, *Control) bool) {
		for _, c := range s.Controls {
			if !yield(c.Label, c) {
				return
			}
		}
		for _, l := range s.Lists {
			for i, row := range l.Rows {
				label := l.Title
				if l.Noun != "" {
					label = words.Capital(l.Noun) + " " + strconv.Itoa(i+1)
				}
				for _, c := range row.Controls {
					if !yield(label, c) {
						return
					}
				}
			}
		}
	}
}

// LabelOf names the fields that show an error. It is empty for an error that is about none.
func (s FieldSet) LabelOf(f plan.Finding) string {
	var labels []string
	for label, c := range s.labelled() {
		if slices.Contains(c.Errors, f.Message) {
			labels = append(labels, label)
		}
	}
	return cmp.Or(words.And(lists.Distinct(labels)), s.Labels[f.Setting])
}

// Headlines says each error once, after the label of its field.
func (s FieldSet) Headlines(errs plan.Findings) []string { return Headlines(errs, s.LabelOf) }

// Headlines says each error once, after what labelOf calls it.
func Headlines(errs plan.Findings, labelOf func(plan.Finding) string) []string {
	return lists.Distinct(lists.Map(errs, func(f plan.Finding) string {
		if label := labelOf(f); label != "" {
			return label + ": " + f.Message
		}
		return f.Message
	}))
}

// SettingOf labels an error where there is no form, and so only the document to look at.
func SettingOf(f plan.Finding) string { return f.Setting }

// Failed reports whether a control has an error.
func (s FieldSet) Failed() bool {
	for _, c := range s.labelled() {
		if len(c.Errors) > 0 {
			return true
		}
	}
	return false
}

// Filled reports whether anything is typed or ticked, or a list has a row.
func (s FieldSet) Filled() bool {
	return slices.ContainsFunc(s.Controls, func(c *Control) bool { return c.Value != "" || len(c.Checked) > 0 }) ||
		slices.ContainsFunc(s.Lists, func(l List) bool { return len(l.Rows) > 0 })
}

// Differs reports whether two sets would send different values.
func (s FieldSet) Differs(other FieldSet) bool { return !slices.Equal(s.values(), other.values()) }

func (s FieldSet) values() (all []string) {
	for _, c := range s.labelled() {
		all = append(append(all, c.Name, c.Value), slices.Sorted(slices.Values(c.Checked))...)
	}
	return all
}
