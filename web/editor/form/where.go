package form

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
	"github.com/berth-dev/berth/views"
)

// Where is the part of every editor that says which clusters a document is for, as typed.
type Where struct {
	By string
	// Expires is the end of this edit, in the reader's time zone. Without one, Lifetime says what it has to do with the document's.
	Expires, Lifetime    string
	Clusters             []string
	Affinity, Toleration []Selector
}

// Selector has its values separated by commas.
type Selector struct{ Key, Operator, Values string }

// The choices for Where.By.
const (
	byName       = "clusters"
	byAssignment = "assignment"
)

// The choices for Where.Lifetime.
const (
	editLasts    = "lasts"
	editEnds     = "ends"
	allOfItLasts = "keep"
)

const localTime = "2006-01-02T15:04"

// WhereOf shows a target's clusters. An edit lasts unless the person says otherwise, so its end is left out.
func WhereOf(target document.Target) Where {
	w := Where{By: byName, Clusters: target.Clusters}
	if target.Assignment == nil {
		return w
	}
	rows := func(selectors document.Selectors) []Selector {
		return lists.Map(selectors.Selectors, func(s document.Selector) Selector { return Selector{s.Key, s.Op(), strings.Join(s.Values(), ", ")} })
	}
	w.By, w.Affinity, w.Toleration = byAssignment, rows(target.Assignment.Affinity), rows(target.Assignment.Toleration)
	return w
}

// EditRows carries out a row button's action.
func (w *Where) EditRows(a RowAction) {
	EditRows(a, "affinity", &w.Affinity, Selector{Operator: document.Equals})
	EditRows(a, "toleration", &w.Toleration, Selector{Operator: document.Equals})
}

// Target reads the form. It is of no use if there are mistakes.
func (w Where) Target(now time.Time) (target document.Target, mistakes plan.Findings) {
	switch end, err := time.ParseInLocation(localTime, w.Expires, now.Location()); {
	case w.Expires == "":
	case err != nil || !end.After(now):
		mistakes.Invalid("where.expires", "Give a time in the future, such as %s, or leave it empty.", now.AddDate(0, 0, 1).Format(localTime))
	default:
		target.Expires = end.Format(time.RFC3339)
	}
	if w.By != byAssignment {
		if len(w.Clusters) == 0 {
			mistakes.Invalid("where.clusters", "Choose at least one cluster.")
		}
		target.Clusters = slices.Sorted(slices.Values(w.Clusters))
		return target, mistakes
	}
	read := func(list string, rows []Selector, operators []string) (all document.Selectors) {
		for i, row := range rows {
			s := document.Selector{Key: row.Key, Operator: document.Scalar(row.Operator), Value: lists.As[document.Scalar](Split(row.Values))}
			// A blank row is a mistake too: without it, the assignment would select every cluster.
			if err := s.Validate(operators); err != nil {
				mistakes.Invalid(fmt.Sprintf("where.%s.%d.key", list, i), "%s", words.Sentence(err.Error()))
			}
			all.Selectors = append(all.Selectors, s)
		}
		return all
	}
	target.Assignment = &document.Assignment{
		Affinity: read("affinity", w.Affinity, document.Operators), Toleration: read("toleration", w.Toleration, document.TolerationOperators),
	}
	return target, mistakes
}

// End returns the document's end after the edit, given the one typed and the one it has, and whether the edit outlasts that.
func (w Where) End(typed, present string) (end string, lasts bool) {
	switch {
	case typed != "":
		return typed, false
	case w.Lifetime == allOfItLasts:
		return "", true
	default:
		return present, w.Lifetime != editEnds
	}
}

// Split reads a list that is typed with commas or spaces.
func Split(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

// View lays the form out. clusters are those to choose from, and end is the document's.
func (w Where) View(clusters []views.Option, end time.Time, errs plan.Findings, grown string) *views.Where {
	list := func(l views.List, rows []Selector, operators []string) views.List {
		for i, row := range rows {
			at := fmt.Sprintf("where.%s.%d.", l.Name, i)
			l.Rows = append(l.Rows, views.Row{Controls: []*views.Control{
				{Name: at + "key", Label: words.Capital(l.Noun) + "'s key", Value: row.Key, Errors: errs.About(at + "key"), Focus: grown == l.Name && i == len(rows)-1},
				{Name: at + "operator", Label: "Operator", Value: row.Operator, Options: views.Options(operators...)},
				{Name: at + "values", Label: "Values, with commas", Value: row.Values, Long: true},
			}})
		}
		return l
	}
	for _, name := range w.Clusters { // One that Berth no longer serves stays in view, to be taken out.
		if !slices.ContainsFunc(clusters, func(o views.Option) bool { return o.Value == name }) {
			clusters = append(clusters, views.Option{Value: name, Help: "no longer connected"})
		}
	}
	return &views.Where{
		Sole: len(clusters) == 1 && w.By != byAssignment && len(w.Clusters) == 1,
		Expires: views.Control{
			Name: "where.expires", Label: "Until", Unit: "your time", Type: "datetime-local", Value: w.Expires, Errors: errs.About("where.expires"),
			Help: "Until this time, your edit takes precedence over other documents.",
		},
		End: end,
		Lifetime: views.Control{
			Name: "where.lifetime", Label: "If Until is empty", Type: "radio", Checked: []string{cmp.Or(w.Lifetime, editLasts)}, Options: []views.Option{
				{Value: editLasts, Label: "This edit is permanent"}, {Value: editEnds, Label: "This edit ends at the same time"},
				{Value: allOfItLasts, Label: "Make all edits permanent"},
			},
		},
		By: views.Control{Name: "where.by", Label: "Applies to", Type: "radio", Checked: []string{cmp.Or(w.By, byName)}, Options: []views.Option{
			{Value: byName, Label: "Clusters by name"}, {Value: byAssignment, Label: "Clusters by their labels"},
		}},
		Clusters: views.Control{
			Name: "where.clusters", Label: "Clusters", Type: "checkbox", Options: clusters, Checked: w.Clusters, Errors: errs.About("where.clusters"),
		},
		Lists: []views.List{
			list(views.List{Name: "affinity", Title: "Affinity", Noun: "selector", Help: "Every selector must match. With none, every cluster matches."},
				w.Affinity, document.Operators),
			list(views.List{Name: "toleration", Title: "Tolerations", Noun: "toleration", Help: "A cluster matches only if each of its taints is tolerated."},
				w.Toleration, document.TolerationOperators),
		},
	}
}
