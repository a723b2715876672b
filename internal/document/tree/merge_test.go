package tree_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

func TestMerge(t *testing.T) {
	for name, test := range map[string]struct{ base, ours, theirs, want, conflicts string }{
		"different members":      {"{a: 1, b: 1}", "{a: 2, b: 1}", "{a: 1}", "{a: 2}", ""},
		"the same edit":          {"{a: 1}", "{a: 2}", `{a: "2"}`, "{a: 2}", ""},
		"one member":             {"{a: {b: 1}}", "{a: {b: 2}}", "{a: {b: 3}}", "{a: {b: 2}}", "a.b"},
		"an edit and a removal":  {"{a: 1, b: 1}", "{b: 1}", "{a: 3, b: 1}", "{b: 1}", "a"},
		"choices":                {"{values: [a, b]}", "{values: [a, b, c]}", "{values: [a, d]}", "{values: [a, c, d]}", ""},
		"no choice would remain": {"{values: [a, b]}", "{values: [a]}", "{values: [b]}", "{values: [a]}", "values"},
		"any choice or another":  {"{values: [a]}", "{}", "{values: [a, b]}", "{}", "values"},
		"a requirement's values": {
			"{l: [{key: k, operator: In, values: [a]}]}", "{l: [{key: k, operator: In, values: [a, b]}]}", "{l: [{key: k, operator: In, values: [a, c]}]}",
			"{l: [{key: k, operator: In, values: [a, b, c]}]}", "",
		},
		"a requirement's operator": {
			"{l: [{key: k, operator: In, values: [a]}]}", "{l: [{key: k, operator: In, values: [a, b]}]}", "{l: [{key: k, operator: NotIn, values: [a]}]}",
			"{l: [{key: k, operator: In, values: [a, b]}]}", "l.k",
		},
		"budgets": {
			"{l: [{nodes: 1}]}", "{l: [{nodes: 2}]}", "{l: [{nodes: 1}, {nodes: 0, reasons: [Empty]}]}", "{l: [{nodes: 2}, {nodes: 0, reasons: [Empty]}]}", "",
		},
		"one budget":                  {"{l: [{nodes: 1}]}", "{l: [{nodes: 2}]}", "{l: [{nodes: 3}]}", "{l: [{nodes: 2}]}", "l"},
		"an effect against a removal": {"{l: [{key: k, effect: A}]}", "{l: [{key: k, effect: B}]}", "{l: []}", "{l: [{key: k, effect: B}]}", "l.k"},
		"two effects": {
			"{l: [{key: k, effect: A}]}", "{l: [{key: k, effect: B}]}", "{l: [{key: k, effect: C}]}", "{l: [{key: k, effect: B}]}", "l.k.effect",
		},
		"two effects are added": {
			"{l: []}", "{l: [{key: k, effect: B}]}", "{l: [{key: k, effect: C}]}", "{l: [{key: k, effect: B}, {key: k, effect: C}]}", "",
		},
		"a window's length": {
			"{l: [{schedule: s, duration: 1h}]}", "{l: [{schedule: s, duration: 2h}]}", "{l: [{schedule: s, duration: 3h}]}",
			"{l: [{schedule: s, duration: 2h}]}", "l.s.duration",
		},
		"a freeze is whole": {
			"{freeze: {start: 1, end: 5}}", "{freeze: {start: 4, end: 5}}", "{freeze: {start: 1, end: 2}}", "{freeze: {start: 4, end: 5}}", "freeze",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, conflicts := tree.Merge(fixture.YAML(test.base), fixture.YAML(test.ours), fixture.YAML(test.theirs))
			var places []string
			for _, c := range conflicts {
				places = append(places, c.Place())
			}
			if got != fixture.YAML(test.want) || strings.Join(places, " ") != test.conflicts {
				t.Errorf("got %s, with conflicts at %q", got, places)
			}
		})
	}
}

func TestADocumentThatLeavesAListOutDoesNotEmptyIt(t *testing.T) {
	_, conflicts := tree.MergeSparse(fixture.YAML("{budgets: [{nodes: 1}]}"), "{}", fixture.YAML("{budgets: [{nodes: 1}, {nodes: 0, reasons: [Empty]}]}"))
	if len(conflicts) != 1 {
		t.Errorf("got %+v", conflicts)
	}
}

func TestAMergeWithoutConflictsHasBothSidesEdits(t *testing.T) {
	type entry struct {
		Key   string `json:"key"`
		Value int    `json:"value"`
	}
	keys := []string{"a", "b", "c", "d"}
	state := rapid.MapOf(rapid.SampledFrom(keys), rapid.IntRange(1, 3))
	asList := func(values map[string]int) tree.Value {
		entries := []entry{}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			entries = append(entries, entry{key, values[key]})
		}
		return tree.Member("taints").Set("{}", tree.Of(entries))
	}
	rapid.Check(t, func(t *rapid.T) {
		base, ours, theirs := state.Draw(t, "base"), state.Draw(t, "ours"), state.Draw(t, "theirs")
		want, clashes := map[string]int{}, 0
		for _, key := range keys {
			want[key] = ours[key]
			if ours[key] == base[key] {
				want[key] = theirs[key]
			} else if theirs[key] != base[key] && theirs[key] != ours[key] {
				clashes++
			}
		}
		maps.DeleteFunc(want, func(_ string, value int) bool { return value == 0 })
		got, conflicts := tree.Merge(asList(base), asList(ours), asList(theirs))
		if len(tree.Diff(got, asList(want))) > 0 || len(conflicts) != clashes {
			t.Fatalf("got %s with %d conflicts; want %s with %d", got, len(conflicts), asList(want), clashes)
		}
	})
}
