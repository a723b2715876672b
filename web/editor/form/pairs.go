package form

import (
	"maps"
	"slices"

	"github.com/berth-dev/berth/internal/document"
)

// Pair is a row with a key and a value.
type Pair struct{ Key, Value string }

// Pairs has a row for each entry, in the order of their keys.
func Pairs(entries map[string]document.Scalar) (rows []Pair) {
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		rows = append(rows, Pair{key, string(entries[key])})
	}
	return rows
}

// Entries reads such rows back. It leaves the blank ones out, and reports each that repeats a key.
func Entries(rows []Pair, repeated func(key string)) map[string]document.Scalar {
	entries := map[string]document.Scalar{}
	for _, row := range rows {
		if _, has := entries[row.Key]; has {
			repeated(row.Key)
		} else if row != (Pair{}) {
			entries[row.Key] = document.Scalar(row.Value)
		}
	}
	return entries
}
