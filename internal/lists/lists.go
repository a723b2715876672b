// Package lists has the operations on slices that the standard library lacks. None changes its argument.
package lists

import "slices"

// Map returns what convert makes of each item. The result is never nil.
func Map[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// TryMap is Map for a conversion that can fail. It stops at the first error.
func TryMap[From, To any](items []From, convert func(From) (To, error)) (_ []To, err error) {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i], err = convert(item)
		if err != nil {
			return nil, err
		}
	}
	return converted, nil
}

// Strings returns texts of a named type as plain ones.
func Strings[T ~string](texts []T) []string {
	return Map(texts, func(text T) string { return string(text) })
}

// As returns texts as those of a named type, or nil if there is none.
func As[To, From ~string](texts []From) []To {
	return append([]To(nil), Map(texts, func(text From) To { return To(text) })...)
}

// Filter returns the items to keep, in their order, or nil if there is none.
func Filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Pick is Map for only the items that convert says to keep. It returns nil if there is none.
func Pick[From, To any](items []From, convert func(From) (_ To, keep bool)) (kept []To) {
	for _, item := range items {
		if converted, keep := convert(item); keep {
			kept = append(kept, converted)
		}
	}
	return kept
}

// Find returns the first item that matches, or a zero one.
func Find[T any](items []T, matches func(T) bool) (none T) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return none
}

// GroupBy returns the items that have each key, in their order.
func GroupBy[T any, Key comparable](items []T, keyOf func(T) Key) map[Key][]T {
	groups := map[Key][]T{}
	for _, item := range items {
		key := keyOf(item)
		groups[key] = append(groups[key], item)
	}
	return groups
}

// Distinct returns each item once, where it first comes, or nil if there is none.
func Distinct[T comparable](items []T) []T { return DistinctBy(items, func(item T) T { return item }) }

// DistinctBy is Distinct for items that count as the same if their keys are.
func DistinctBy[T any, Key comparable](items []T, keyOf func(T) Key) []T {
	seen := map[Key]bool{}
	return Filter(items, func(item T) bool {
		key := keyOf(item)
		first := !seen[key]
		seen[key] = true
		return first
	})
}
