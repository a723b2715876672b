package visible_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/kind/settings"
	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/internal/visible"
)

// A field that is missing from the table would be replaced by a stand-in in a viewer's plan.
func TestOnlyFreeTextOfADocumentIsHidden(t *testing.T) {
	got := hiddenFields(visible.Document(zone.KindName), reflect.TypeFor[zone.Spec](), "")
	if want := []string{".templates.env.value", ".templates.annotations"}; !slices.Equal(got, want) {
		t.Errorf("zone templates hide %q, want %q", got, want)
	}
	if got := hiddenFields(visible.Document(settings.KindName), reflect.TypeFor[settings.Spec](), ""); len(got) > 0 {
		t.Errorf("a cluster's settings hide %q", got)
	}
}

func hiddenFields(rule *visible.Rule, of reflect.Type, path string) (hidden []string) {
	switch {
	case rule.Whole():
		return nil
	case rule == nil:
		return []string{path}
	case of.Kind() == reflect.Pointer:
		return hiddenFields(rule, of.Elem(), path)
	case of.Kind() == reflect.Slice:
		return hiddenFields(rule.Entry(), of.Elem(), path)
	}
	for _, field := range reflect.VisibleFields(of) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" && name != "-" {
			hidden = append(hidden, hiddenFields(rule.At(name), field.Type, path+"."+name)...)
		}
	}
	return hidden
}
