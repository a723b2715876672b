package document

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/words"
)

// Decode fills a T from value, which sits at path in its document. Unlike encoding/json it
// is strict about names and case, and reports every mistake with its path and the fix.
func Decode[T any](value tree.Value, path string) (T, error) {
	var found mistakes
	found.check(value, reflect.TypeFor[T](), path)
	if len(found) > 0 {
		var zero T
		return zero, Refuse(found)
	}
	return tree.As[T](value)
}

// Refuse is fault.InFields for the first mistakes, since an input may have one in every line.
func Refuse(fields []fault.Field) error {
	if len(fields) > MaxMistakes {
		more := fault.Field{Path: fields[MaxMistakes].Path, Message: fmt.Sprintf("there are more than %d mistakes; fix these first", MaxMistakes)}
		fields = append(fields[:MaxMistakes:MaxMistakes], more)
	}
	return fault.InFields(fields...)
}

type mistakes []fault.Field

func (m *mistakes) add(path, message string) {
	*m = append(*m, fault.Field{Path: path, Message: message})
}

func (m *mistakes) check(value tree.Value, t reflect.Type, path string) {
	t = pointee(t)
	if value == tree.Absent {
		return
	}
	if t == reflect.TypeFor[tree.Value]() {
		if err := SizeOf(value).Within(MaxObject, path, "shorten it, or leave it out"); err != nil {
			m.add(path, err.Error())
		}
		return
	}
	if want := mismatch(value, t); want != "" {
		m.add(path, fmt.Sprintf("%s must be %s, not %.60s", cmp.Or(path, "a document"), want, value))
		return
	}
	items := value.Items()
	if len(items) > MaxEntries {
		m.add(path, fmt.Sprintf("%s has more than %d entries; send fewer at a time", path, MaxEntries))
		return
	}
	for i, item := range items {
		if len(*m) > MaxMistakes {
			return
		}
		m.checkPresent(item, t.Elem(), fmt.Sprintf("%s[%d]", path, i))
	}
	for name, member := range value.All() {
		at, field := Join(path, name), memberType(t, name)
		switch {
		case len(*m) > MaxMistakes:
			return
		case t.Kind() == reflect.Map:
			m.checkPresent(member, field, at)
		case field != nil:
			m.check(member, field, at)
		default:
			*m = append(*m, UnknownField(at, name, slices.Sorted(maps.Keys(jsonFields(t)))))
		}
	}
}

// checkPresent refuses null where encoding/json would quietly read it as an empty value.
func (m *mistakes) checkPresent(value tree.Value, t reflect.Type, path string) {
	if value == tree.Absent {
		m.add(path, path+" has no value; give it one or leave it out")
	}
	m.check(value, t, path)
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
	case kind == reflect.Float64:
		_, err := tree.As[float64](value)
		ok, want = err == nil, "a number, without a unit"
	default:
		_, err := tree.As[int32](value)
		ok, want = err == nil, "a whole number"
	}
	if ok {
		return ""
	}
	return want
}

// fieldsByType saves reflecting on a type again for each member of each value.
var fieldsByType sync.Map

// jsonFields returns a map that is shared, and so only to be read.
func jsonFields(t reflect.Type) map[string]reflect.Type {
	if known, ok := fieldsByType.Load(t); ok {
		return known.(map[string]reflect.Type)
	}
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields[name] = field.Type
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

// UnknownField says which of the known names was meant.
func UnknownField(path, name string, known []string) fault.Field {
	if nearest := words.Nearest(name, known); nearest != "" {
		return fault.Field{Path: path, Message: fmt.Sprintf("unknown field %s; did you mean %s?", path, nearest)}
	}
	return fault.Field{Path: path, Message: fmt.Sprintf("unknown field %s; use %s", path, words.Or(known))}
}

// Shape gives a kind the check that its documents can be read as a Spec.
type Shape[Spec any] struct{}

// Check implements plan.Kind.
func (Shape[Spec]) Check(spec tree.Value) error {
	_, err := Decode[Spec](spec, "spec")
	return err
}

// Setting implements plan.Kind, for all but a kind that configures Berth itself.
func (Shape[Spec]) Setting() bool { return false }

// Tidy implements plan.Kind, for a kind whose values have one spelling.
func (Shape[Spec]) Tidy(spec tree.Value) tree.Value { return Tidy[Spec](spec, Trim) }
