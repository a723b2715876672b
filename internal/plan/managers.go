package plan

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/document/tree"
)

// FieldManager is the name that Berth writes under.
const FieldManager = "berth"

// Managers names the others that the API server credits with some fields of an object. It credits no one with a removal.
func Managers(body tree.Value, changes []Change) (names []string) {
	entries := body.At("metadata", "managedFields").Items()
	slices.SortStableFunc(entries, func(a, b tree.Value) int { return strings.Compare(b.At("time").Text(), a.At("time").Text()) })
	for _, change := range changes {
		i := slices.IndexFunc(entries, func(entry tree.Value) bool { return covers(entry.At("fieldsV1"), change.Path) })
		if i < 0 && change.After != nil { // A map may be managed whole.
			i = slices.IndexFunc(entries, func(entry tree.Value) bool { return coversWhole(entry.At("fieldsV1"), change.Path) })
		}
		if i < 0 {
			continue
		}
		if name := entries[i].At("manager").Text(); name != FieldManager && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// LastWrite is when one of some field managers last wrote to an object. It is zero if the object does not tell.
func LastWrite(body tree.Value, managers []string) (last time.Time) {
	for _, entry := range body.At("metadata", "managedFields").Items() {
		at, _ := time.Parse(time.RFC3339, entry.At("time").Text()) // zero without one
		if slices.Contains(managers, entry.At("manager").Text()) && entry.At("subresource").Text() != "status" && at.After(last) {
			last = at
		}
	}
	return last
}

// ByOthers reports whether the API server credits someone else with a field, and Berth with no part of it.
func ByOthers(body tree.Value, change Change) bool {
	ours := slices.ContainsFunc(body.At("metadata", "managedFields").Items(), func(entry tree.Value) bool {
		return entry.At("manager").Text() == FieldManager && covers(entry.At("fieldsV1"), change.Path)
	})
	return !ours && len(Managers(body, []Change{change})) > 0
}

// covers follows a JSON pointer through a set of managed fields. That knows list entries by their keys, so any entry will do.
func covers(fields tree.Value, pointer string) bool {
	if fields == tree.Absent || pointer == "" {
		return fields != tree.Absent
	}
	name, rest, deeper := strings.Cut(pointer[1:], "/")
	if deeper {
		rest = "/" + rest
	}
	if _, err := strconv.Atoi(name); err != nil {
		return covers(fields.At("f:"+tree.PointerName(name)), rest)
	}
	for key, entry := range fields.Members() {
		if key != "." && covers(entry, rest) {
			return true
		}
	}
	return fields == "{}" // a list that is managed whole
}

// coversWhole reports whether a JSON pointer leads into something of which the set names no part.
func coversWhole(fields tree.Value, pointer string) bool {
	for name := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		fields = fields.At("f:" + tree.PointerName(name))
		if fields == "{}" {
			return true
		}
	}
	return false
}
