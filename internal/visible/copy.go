package visible

import (
	"reflect"

	"github.com/berth-dev/berth/internal/document/tree"
)

// Copy returns a deep copy in which every text has passed Text and every tree.Value is Hidden, so that a field which
// is added later is covered unasked. The caller puts back the trees that it has a Rule for. Unexported fields stay.
func Copy[T any](value T) T {
	filter(reflect.ValueOf(&value).Elem())
	return value
}

// filter changes v itself, and copies whatever v shares before it changes that.
func filter(v reflect.Value) {
	if v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[tree.Value]() {
			v.SetString(string(tree.Of(Hidden)))
		} else {
			v.SetString(Text(v.String()))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			field := v.Field(i)
			// An embedded struct's fields are exported even if its type is not.
			if field.CanSet() || field.Kind() == reflect.Struct && v.Type().Field(i).Anonymous {
				filter(field)
			}
		}
	case reflect.Pointer:
		v.Set(filtered(v.Elem()).Addr())
	case reflect.Interface:
		v.Set(filtered(v.Elem()))
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			filter(v.Index(i))
		}
	case reflect.Map:
		copied := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			copied.SetMapIndex(key, filtered(value))
		}
		v.Set(copied)
	}
}

func filtered(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	filter(copied)
	return copied
}
