package importer_test

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/kind/importer"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/kind/settings"
	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

var structured = []string{"qovery.json", "arm.json", "kubeblocks.json", "flyte.json", "runtimeclass.yaml", "documents.yaml"}

// spellings are other ways to write the samples' values.
var spellings = map[string][]string{
	"10m": {"10 min", "10 Minutes", "10\u00a0m"}, "1h": {"1 hour", "1 h"}, "16Gi": {"16 GiB", "16gib", "16 Gi"}, "256": {"256 GiB"},
	"64": {"64 vCPU", "64 cores"}, "250m": {"250 m"}, "10%": {"10 %"}, "0.7": {"0,7", "70%", "70 %", "0,70"},
	"true": {"True", "yes"}, "false": {"FALSE", "no", "off"},
}

type person struct{ *rand.Rand }

func (p person) might() bool { return p.IntN(2) == 0 }

func (p person) spell(text string) string {
	if others := spellings[text]; others != nil && p.might() {
		return others[p.IntN(len(others))]
	}
	return text
}

// retype quotes, unquotes, pads and respells the scalars of a value.
func (p person) retype(value tree.Value) tree.Value {
	switch {
	case value.IsList():
		items := value.Items()
		for i, item := range items {
			items[i] = p.retype(item)
		}
		return tree.List(items)
	case value.IsObject():
		members := value.Members()
		for _, name := range slices.Sorted(maps.Keys(members)) {
			if name != "env" || !members[name].IsList() { // A variable's spaces are meant.
				members[name] = p.retype(members[name])
			}
		}
		return tree.Object(members)
	case value == tree.Absent:
		return value
	}
	text := p.spell(value.Text())
	if bare, err := tree.Parse([]byte(text)); err == nil && p.might() {
		return bare
	}
	return tree.Of(strings.Repeat(" ", p.IntN(2)) + text + strings.Repeat(" ", p.IntN(2)))
}

// write lays entries out as JSON or YAML, in a List or among empty documents.
func (p person) write(entries []tree.Value) string {
	if p.might() {
		entries = []tree.Value{tree.Object(map[string]tree.Value{"apiVersion": `"v1"`, "kind": `"List"`, "items": tree.List(entries)})}
	}
	var text strings.Builder
	for _, entry := range entries {
		text.WriteString("---\n")
		if p.might() {
			text.WriteString("# nothing here\n---\n")
		}
		if p.might() {
			text.WriteString(string(entry) + "\n")
		} else {
			text.WriteString(document.YAML(entry))
		}
	}
	return text.String()
}

// save adds what editors and shells do.
func (p person) save(t *testing.T, text string) string {
	if p.might() {
		text = "# note: ours, don't touch\n\n" + strings.ReplaceAll(text, "\n", "  # checked\n")
	}
	if p.might() {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	switch p.IntN(3) {
	case 0:
		return text
	case 1:
		return "\ufeff" + text
	default:
		text, err := unicode.UTF16(unicode.Endianness(p.might()), unicode.UseBOM).NewEncoder().String(text)
		sandboxtest.Check(t, err)
		return text
	}
}

// meaning is what the kinds make of an input, by the steps that the server takes.
func meaning(t *testing.T, text string) string {
	t.Helper()
	result := convert(t, importer.Options{}, text)
	for i, d := range result.Documents {
		switch spec := &result.Documents[i].Spec; d.Kind {
		case pool.KindName:
			*spec = decoded(t, pool.Decode, pool.Kind{}.Tidy(d.Spec))
		case zone.KindName:
			*spec = decoded(t, zone.Decode, zone.Kind{}.Tidy(d.Spec))
		case runtimeclass.KindName:
			*spec = decoded(t, runtimeclass.Decode, runtimeclass.Kind{}.Tidy(d.Spec))
		case settings.KindName:
			*spec = decoded(t, settings.Decode, settings.Kind{}.Tidy(d.Spec))
		case autoscaler.KindName:
			*spec = decoded(t, autoscaler.Decode, autoscaler.Kind{}.Tidy(d.Spec))
		}
	}
	return strings.ReplaceAll(string(tree.Of(result)), `"0.70"`, `"0.7"`)
}

func decoded[T any](t *testing.T, decode func(tree.Value) (T, error), value tree.Value) tree.Value {
	t.Helper()
	spec, err := decode(value)
	sandboxtest.Check(t, err)
	return tree.Of(spec)
}

func sameForEveryone(t *testing.T, clean string, vary func(person) string) {
	want := meaning(t, clean)
	for seed := range uint64(12) {
		p := person{rand.New(rand.NewPCG(seed, 0))}
		text := vary(p)
		if got := meaning(t, p.save(t, text)); got != want {
			t.Fatalf("seed %d:\n%s\ngot  %s\nwant %s", seed, text, got, want)
		}
	}
}

func TestVariantsGiveTheCleanFormsResult(t *testing.T) {
	for _, name := range structured {
		t.Run(name, func(t *testing.T) {
			entries, err := document.Split([]byte(sample(t, name)))
			sandboxtest.Check(t, err)
			sameForEveryone(t, sample(t, name), func(p person) string {
				var values []tree.Value
				for _, entry := range entries {
					value, err := entry.Value()
					sandboxtest.Check(t, err)
					values = append(values, p.retype(value))
				}
				return p.write(values)
			})
		})
	}
	t.Run("flags.txt", func(t *testing.T) {
		values := regexp.MustCompile(`10m|0\.7|false`)
		sameForEveryone(t, sample(t, "flags.txt"), func(p person) string {
			text := values.ReplaceAllStringFunc(sample(t, "flags.txt"), func(value string) string {
				quote := []string{"", `"`, "'"}[p.IntN(3)]
				return quote + p.spell(value) + quote
			})
			return strings.ReplaceAll(text, "\\\n", []string{"\\\n", "\n", "\t", "\n\n"}[p.IntN(4)])
		})
	})
}
