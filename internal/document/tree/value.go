// Package tree reads, edits and compares JSON without knowing its schema.
// Clusters run other versions than Berth was built with, so what is written never passes through a Go type.
package tree

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth-dev/berth/internal/lists"
)

// Value is JSON in one canonical spelling, so that == compares meaning.
type Value string

// Absent is the value of a field that is not there. It is written as null.
const Absent Value = ""

// Parse makes a Value of JSON text.
func Parse(text []byte) (Value, error) {
	if json.Valid(text) && canonical(text) && string(text) != "null" {
		return Value(text), nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var generic any
	if err := decoder.Decode(&generic); err != nil {
		return Absent, err
	}
	if rest := bytes.TrimSpace(text[decoder.InputOffset():]); len(rest) > 0 {
		return Absent, fmt.Errorf("unexpected %.20q after the value", rest)
	}
	if generic == nil {
		return Absent, nil
	}
	canonical, err := json.Marshal(generic)
	return Value(canonical), err
}

// Of makes a Value of a Go value. It panics on a type that JSON cannot hold, which is a bug in the caller.
func Of[T any](v T) Value {
	switch v := any(v).(type) {
	case string:
		if verbatim(v) {
			return Value(`"` + v + `"`)
		}
		if utf8.ValidString(v) { // Then what json.Marshal writes is canonical already.
			text, _ := json.Marshal(v)
			return Value(text)
		}
	case []Value:
		if v != nil {
			return List(v)
		}
	case map[string]Value:
		if v != nil {
			return Object(v)
		}
	}
	text, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("tree: encode %T: %v", v, err))
	}
	value, _ := Parse(text) // json.Marshal wrote it.
	return value
}

// List is Of for items that are Values already. It does not parse them again.
func List(items []Value) Value {
	parts := lists.Map(items, func(item Value) string { return cmp.Or(string(item), "null") })
	return Value("[" + strings.Join(parts, ",") + "]")
}

// Object is List for members.
func Object(members map[string]Value) Value {
	parts := make([]string, 0, len(members))
	for _, name := range slices.Sorted(maps.Keys(members)) {
		parts = append(parts, string(Of(name))+":"+cmp.Or(string(members[name]), "null"))
	}
	return Value("{" + strings.Join(parts, ",") + "}")
}

// WithoutNulls drops the members that are null, at any depth. Kubernetes reads them as absent.
func WithoutNulls(v Value) Value {
	switch {
	case !strings.Contains(string(v), "null"):
		return v
	case v.IsList():
		return List(lists.Map(v.Items(), WithoutNulls))
	case v.IsObject():
		members := v.Members()
		for name, member := range members {
			members[name] = WithoutNulls(member)
			if member == Absent {
				delete(members, name)
			}
		}
		return Object(members)
	default:
		return v
	}
}

// As decodes a Value. Absent gives the zero T.
func As[T any](v Value) (T, error) {
	var out T
	if v == Absent {
		return out, nil
	}
	err := json.Unmarshal([]byte(v), &out)
	return out, err
}

// MarshalJSON writes the value itself, not a string that holds it.
func (v Value) MarshalJSON() ([]byte, error) {
	if v == Absent {
		return []byte("null"), nil
	}
	return []byte(v), nil
}

// UnmarshalJSON is Parse.
func (v *Value) UnmarshalJSON(text []byte) (err error) {
	*v, err = Parse(text)
	return err
}

// IsObject reports whether the value is a JSON object.
func (v Value) IsObject() bool { return strings.HasPrefix(string(v), "{") }

// IsList reports whether the value is a JSON array.
func (v Value) IsList() bool { return strings.HasPrefix(string(v), "[") }

// Members returns an object's members, and an empty map for anything else.
func (v Value) Members() map[string]Value { return maps.Collect(v.All()) }

// Items returns a list's items, and nil for anything else.
func (v Value) Items() []Value {
	if !v.IsList() {
		return nil
	}
	return slices.AppendSeq([]Value{}, v.parts())
}

// At follows a path of member names.
func (v Value) At(path ...string) Value {
	if len(path) == 0 {
		return v
	}
	for name, member := range v.All() {
		if name == path[0] {
			return member.At(path[1:]...)
		}
	}
	return Absent
}

// Text writes the value for people: {nodes: 0, reasons: [Drifted]}. The number 32 and the string "32" read alike.
func (v Value) Text() string {
	switch {
	case v.IsObject():
		var parts []string
		for name, member := range v.All() {
			parts = append(parts, name+": "+member.Text())
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case v.IsList():
		return "[" + strings.Join(lists.Map(v.Items(), Value.Text), ", ") + "]"
	case strings.HasPrefix(string(v), `"`):
		return v.unquoted()
	default:
		return string(v)
	}
}

// Alike is == except that it takes the number 32 for the string "32", as Kubernetes' quantities do.
func (v Value) Alike(other Value) bool {
	return v == other || `"`+v+`"` == other && v != Absent || v == `"`+other+`"` && other != Absent
}

// Without returns a list's items less one occurrence of each of remove, and whether all of those were there.
func Without(items, remove []Value) (rest []Value, foundAll bool) {
	unmet := make(map[Value]int, len(remove))
	for _, item := range remove {
		unmet[item]++
	}
	// From the end, where Berth appends: an equal item further up is someone else's.
	rest = slices.Clone(items)
	first := len(rest)
	for _, item := range slices.Backward(items) {
		if unmet[item] > 0 {
			unmet[item]--
			continue
		}
		first--
		rest[first] = item
	}
	return rest[first:], first == len(remove)
}
