package planner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/visible"
	"github.com/berth-dev/berth/internal/words"
)

const (
	// nothing is how a message names a value that is not there.
	nothing = "nothing"
	// legible is the length up to which two values can be compared by eye.
	legible = 80
	// mostContrasts are named; the rest are counted.
	mostContrasts = 5
)

// contrast names the parts in which two values of a field differ: "instances[c].env[ROLE] was changed".
// It is empty if the values themselves say it as well. It never has a value in it, so it may be shown to anyone.
func contrast(field tree.Field, set, now tree.Value) string {
	was, is := describe(field, set), describe(field, now)
	alike := set.IsList() && now.IsList() || set.IsObject() && now.IsObject()
	if !alike || field.Flag.Name != "" || was != is && max(len(was), len(is)) <= legible {
		return ""
	}
	// Diff tells by a list's name how to pair its entries.
	pointer := field.String()
	if strings.HasSuffix(pointer, "]") {
		pointer = pointer[:strings.LastIndex(pointer, "[")]
	}
	under := tree.Member(pointer[strings.LastIndex(pointer, "/")+1:])
	var parts []string
	for _, d := range plan.Diff(under.Set("{}", set), under.Set("{}", now)) {
		rule := visible.Field(field).AtPointer(strings.TrimPrefix(d.Path, under.String()))
		name, verb := plan.Change{Path: d.Path, Named: d.Named, Entry: rule.Key(d.Entry, "")}.Field(), "changed"
		if d.Before == tree.Absent {
			verb = "added"
		} else if d.After == tree.Absent {
			verb = "removed"
		}
		if d.Entry == "" && d.Named == "" && set.IsList() {
			return "" // Entries without names can only be shown.
		}
		if was != is && strings.HasSuffix(plan.FieldName(field.String()), name) {
			return "" // The only part is the field itself.
		}
		parts = append(parts, name+" was "+verb)
	}
	if len(parts) > mostContrasts {
		parts = append(parts[:mostContrasts], fmt.Sprintf("%d more", len(parts)-mostContrasts))
	}
	return words.And(parts)
}

// outsideEdit is a sentence on what someone has made of a field that Berth set.
func (m *merger) outsideEdit(old plan.Record) string {
	now := old.Beneath(m.body)
	if parts := contrast(old.Field, old.Written, now); parts != "" {
		return m.name(old) + " was changed outside Berth: " + parts + "."
	}
	return m.name(old) + " was changed outside Berth, to " + describe(old.Field, now) + "."
}

// overwrite is a sentence on what a value does to an outside edit. Of a large one, it names only the parts that are lost.
func (m *merger) overwrite(old plan.Record, value tree.Value) string {
	spared, _ := tree.Merge(old.Written, old.Beneath(m.body), value)
	if parts := contrast(old.Field, value, spared); parts != "" {
		return m.name(old) + " was changed outside Berth: " + parts + ". This change overwrites that."
	}
	return m.outsideEdit(old) + " This change overwrites that."
}

// leftSo is a sentence on an outside edit that stays, in place of a value that would have come back.
func (m *merger) leftSo(old plan.Record, value tree.Value) string {
	instead := describe(old.Field, value)
	if value == tree.Absent || len(instead) > legible {
		return m.outsideEdit(old) + " It is left so."
	}
	return m.outsideEdit(old) + " It stays that way, and is not restored to " + instead + "."
}

// describe writes a value for a message. Messages are stored and shown to every role, so it leaves out what viewers may not see.
func describe(field tree.Field, value tree.Value) string {
	if value == tree.Absent {
		return nothing
	}
	value = visible.Field(field).Conceal(value)
	if occurrences, err := tree.As[[][]string](value); err == nil && field.Flag.Name != "" {
		return strings.Join(slices.Concat(occurrences...), " ")
	}
	return value.Text()
}
