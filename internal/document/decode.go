package document

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/tree"
	"github.com/berth-dev/berth/internal/words"
)

// Decode fills a T from value, which sits at path in its document. Unlike encoding/json it
// is strict about names and case, and reports every mistake with its path and the fix.
func Decode[T any](value tree.Value, path string) (T, error) {
	if mistakes := check(value, reflect.TypeFor[T](), path); len(mistakes) > 0 {
		var zero T
		return zero, fault.InFields(mistakes...)
	}
	return tree.As[T](value)
}

func check(value tree.Value, t reflect.Type, path string) (mistakes []fault.Field) {
	if t = pointee(t); value == tree.Absent || t == reflect.TypeFor[tree.Value]() {
		return nil
	}
	if want := mismatch(value, t); want != "" {
		return []fault.Field{{Path: path, Message: fmt.Sprintf("%s must be %s, not %.60s", cmp.Or(path, "a document"), want, value)}}
	}
	for i, item := range value.Items() {
		mistakes = append(mistakes, checkPresent(item, t.Elem(), fmt.Sprintf("%s[%d]", path, i))...)
	}
	members := value.Members()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		at := strings.TrimPrefix(path+"."+name, ".")
		if t.Kind() == reflect.Map {
			mistakes = append(mistakes, checkPresent(members[name], t.Elem(), at)...)
		} else if fields := jsonFields(t); fields[name] != nil {
			mistakes = append(mistakes, check(members[name], fields[name], at)...)
		} else {
			mistakes = append(mistakes, UnknownField(at, name, slices.Sorted(maps.Keys(fields))))
		}
	}
	return mistakes
}

// checkPresent refuses null where encoding/json would quietly read it as an empty value.
func checkPresent(value tree.Value, t reflect.Type, path string) []fault.Field {
	if value == tree.Absent {
		return []fault.Field{{Path: path, Message: path + " has no value; give it one or leave it out"}}
	}
	return check(value, t, path)
}

// mismatch says what a value of type t looks like, if value does not.
func mismatch(value tree.Value, t reflect.Type) string {
	var ok bool
	var want string
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[Scalar]():
		ok, want = !value.IsObject() && !value.IsList(), "a single value"
	case kind == reflect.Struct, kind == reflect.Map:
		ok, want = value.IsObject(), "a mapping of names to values"
	case kind == reflect.Slice:
		ok, want = value.IsList(), "a list, such as [a, b]"
	case kind == reflect.Bool:
		ok, want = value == "true" || value == "false", "true or false"
	case kind == reflect.String:
		ok, want = strings.HasPrefix(string(value), `"`), "text (put it in quotes)"
	default:
		_, err := tree.As[int32](value)
		ok, want = err == nil, "a whole number"
	}
	if ok {
		return ""
	}
	return want
}

func jsonFields(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields[name] = field.Type
		}
	}
	return fields
}

// UnknownField says which of the known names was meant.
func UnknownField(path, name string, known []string) fault.Field {
	if nearest := words.Nearest(name, known); nearest != "" {
		return fault.Field{Path: path, Message: fmt.Sprintf("unknown field %s; did you mean %s?", path, nearest)}
	}
	return fault.Field{Path: path, Message: fmt.Sprintf("unknown field %s; use %s", path, words.Or(known))}
}
