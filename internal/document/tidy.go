package document

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/document/spelling"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/words"
)

// Respell returns the clean form of the text at a path, in which a list's items all have the list's: budgets.nodes.
type Respell func(path, text string) string

// Trim is the Respell for text that has no units.
func Trim(_, text string) string { return strings.TrimSpace(text) }

// Tidy gives a value the form that Decode wants for a T: "10" where a number belongs becomes 10, 10 where
// text belongs becomes "10", and text is respelt. What is clean stays as it is, and so does what cannot be mended.
func Tidy[T any](value tree.Value, respell Respell) tree.Value {
	return respell.tidy(value, reflect.TypeFor[T](), "")
}

func (respell Respell) tidy(value tree.Value, t reflect.Type, path string) tree.Value {
	t = pointee(t)
	switch {
	case value == tree.Absent || t == reflect.TypeFor[tree.Value]():
		return value
	case value.IsList() && t.Kind() == reflect.Slice:
		return tree.List(lists.Map(value.Items(), func(item tree.Value) tree.Value { return respell.tidy(item, t.Elem(), path) }))
	case value.IsObject() && (t.Kind() == reflect.Struct || t.Kind() == reflect.Map):
		return respell.tidyMembers(value.Members(), t, path)
	case value.IsList() || value.IsObject():
		return value
	case t.Kind() == reflect.String:
		if text := respell(path, value.Text()); text != value.Text() || t != reflect.TypeFor[Scalar]() {
			return tree.Of(text)
		}
		return value
	}
	text := strings.TrimSuffix(spelling.Switch(value.Text()), ".0") // as programs that have only floats write a count
	if bare, err := tree.Parse([]byte(text)); err == nil && bare != tree.Absent && !bare.IsList() && !bare.IsObject() {
		return bare
	}
	return value
}

func (respell Respell) tidyMembers(members map[string]tree.Value, t reflect.Type, path string) tree.Value {
	for _, written := range slices.Sorted(maps.Keys(members)) {
		name, member := strings.TrimSpace(written), members[written]
		if _, taken := members[name]; taken {
			name = written
		}
		if field := memberType(t, name); field != nil {
			delete(members, written)
			members[name] = respell.tidy(member, field, Join(path, name))
		}
	}
	return tree.Object(members)
}

// Stray is a field that a type has no place for.
type Stray struct {
	Path string
	// Nearest is the name that it may be a misspelling of.
	Nearest string
}

// Prune takes the fields that a T lacks out of a value at a path, and returns those that held something.
func Prune[T any](value tree.Value, path string) (tree.Value, []Stray) {
	var strays []Stray
	return prune(value, reflect.TypeFor[T](), path, &strays), strays
}

func prune(value tree.Value, t reflect.Type, path string, strays *[]Stray) tree.Value {
	t = pointee(t)
	switch {
	case value.IsList() && t.Kind() == reflect.Slice:
		items := value.Items()
		for i, item := range items {
			items[i] = prune(item, t.Elem(), fmt.Sprintf("%s[%d]", path, i), strays)
		}
		return tree.List(items)
	case value.IsObject() && t.Kind() == reflect.Struct:
		members, fields := value.Members(), jsonFields(t)
		for _, name := range slices.Sorted(maps.Keys(members)) {
			if fields[name] != nil {
				members[name] = prune(members[name], fields[name], Join(path, name), strays)
				continue
			}
			if members[name] != tree.Absent {
				*strays = append(*strays, Stray{Path: Join(path, name), Nearest: words.Nearest(name, slices.Sorted(maps.Keys(fields)))})
			}
			delete(members, name)
		}
		return tree.Object(members)
	default:
		return value
	}
}

// Join returns the path of a member.
func Join(path, name string) string {
	if path == "" || name == "" {
		return cmp.Or(path, name)
	}
	return path + "." + name
}

func pointee(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

func memberType(t reflect.Type, name string) reflect.Type {
	if t.Kind() == reflect.Map {
		return t.Elem()
	}
	return jsonFields(t)[name]
}
