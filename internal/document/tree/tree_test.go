package tree_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

var y = fixture.YAML

func TestValuesHaveOneSpelling(t *testing.T) {
	a, _ := tree.Parse([]byte(`{ "b": 1.10, "a": ["\u0078"] }`))
	if want := tree.Value(`{"a":["x"],"b":1.10}`); a != want {
		t.Errorf("got %s, want %s", a, want)
	}
	if _, err := tree.Parse([]byte(`{} trailing`)); err == nil {
		t.Error("text after the value was accepted")
	}
	if !y(`32`).Alike(y(`"32"`)) || y(`32`).Alike(y(`"33"`)) || tree.Absent.Alike(y(`""`)) {
		t.Error("Alike must take 32 for \"32\", and nothing else for anything else")
	}
}

func TestSet(t *testing.T) {
	onKey := tree.Member("list").Entries("key", "k", "alias")
	required := onKey
	required.Required = true
	for _, tc := range []struct {
		name             string
		field            tree.Field
		root, value, out string
	}{
		{"makes parents", tree.Member("a", "b"), `{}`, `1`, `{a: {b: 1}}`},
		{"prunes emptied parents", tree.Member("a", "b"), `{a: {b: 1}, c: 2}`, `null`, `{c: 2}`},
		{"leaves an empty parent that it did not empty", tree.Member("a", "b"), `{a: {}}`, `null`, `{a: {}}`},
		{"replaces in place", onKey, `{list: [{key: k}, {key: z}]}`, `[{key: k, v: 1}]`, `{list: [{key: k, v: 1}, {key: z}]}`},
		{"replaces an alias", onKey, `{list: [{key: alias}]}`, `[{key: k}]`, `{list: [{key: k}]}`},
		{"replaces several with one", onKey, `{list: [{key: k, v: 1}, {key: z}, {key: k, v: 2}]}`, `[{key: k}]`, `{list: [{key: k}, {key: z}]}`},
		{"appends", onKey, `{list: [{key: z}]}`, `[{key: k}]`, `{list: [{key: z}, {key: k}]}`},
		{"drops an emptied list", onKey, `{list: [{key: k}]}`, `null`, `{}`},
		{"keeps a required list", required, `{list: [{key: k}]}`, `null`, `{list: []}`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := tc.field.Set(y(tc.root), y(tc.value)); got != y(tc.out) {
				t.Errorf("got %s, want %s", got, y(tc.out))
			}
		})
	}
}

func TestSetThenRestoreGivesTheSameTree(t *testing.T) {
	type entry struct {
		Key   string `json:"key"`
		Value int    `json:"value"`
	}
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.SampledFrom([]string{"a", "b", "c", "d"})
		var list []entry
		for _, key := range rapid.SliceOfDistinct(keys, rapid.ID).Draw(t, "keys") {
			list = append(list, entry{Key: key})
		}
		root := tree.Member("spec", "list").Set(`{"other":1}`, tree.Of(list))
		key := keys.Draw(t, "key")
		field := tree.Member("spec", "list").Entries("key", key)
		value := rapid.SampledFrom([]tree.Value{tree.Absent, tree.Of([]entry{{key, 1}}), tree.Of([]entry{{key, 1}, {key, 2}})}).Draw(t, "value")

		changed := field.Set(root, value)
		if got := field.Get(changed); got != value {
			t.Fatalf("set %s, got %s", value, got)
		}
		if got := field.SetAt(changed, field.Get(root), field.Position(root)); got != root {
			t.Fatalf("restored %s, want %s", got, root)
		}
	})
}

func TestDiff(t *testing.T) {
	before := y(`{labels: {a/b: x}, cpu: 32, order: [1, 2], taints: [{key: k, effect: E, value: old}], budgets: [{nodes: "1"}]}`)
	after := y(`{labels: {a/b: z}, cpu: "32", order: [2, 1], taints: [{key: k, effect: E, value: new}], budgets: [{nodes: "2"}], add: {on1: 1}}`)
	want := []tree.Difference{
		{Path: "/add/on1", After: `1`},
		{Path: "/budgets", Before: `{"nodes":"1"}`},
		{Path: "/budgets", After: `{"nodes":"2"}`},
		{Path: "/labels/a~1b", Before: `"x"`, After: `"z"`},
		{Path: "/taints", Entry: "k:E", Before: `{"value":"old"}`, After: `{"value":"new"}`},
	}
	if diff := cmp.Diff(want, tree.Diff(before, after)); diff != "" {
		t.Error(diff)
	}
}

func TestDiffShowsAnEntryWholeWhereOneSideHasOnlyKeys(t *testing.T) {
	bare, valued := y(`{key: k, effect: E}`), y(`{key: k, effect: E, value: v}`)
	for _, want := range []tree.Difference{{Entry: "k:E", Before: bare, After: valued}, {Entry: "k:E", Before: valued, After: bare}} {
		got := tree.Diff(tree.Of([]tree.Value{want.Before}), tree.Of([]tree.Value{want.After}))
		if diff := cmp.Diff([]tree.Difference{want}, got); diff != "" {
			t.Error(diff)
		}
	}
}

func FuzzScanningAgreesWithDecoding(f *testing.F) {
	for _, seed := range []string{`{}`, `[]`, `[null,[],{}]`, `{"a":{"b,\"]":["c\\",1]},"":null,"<é>":"x:y"}`, `"text"`} {
		f.Add(seed)
	}
	for _, seed := range []string{`{"b":1,"a":2}`, `{"":1,"":2}`, `{"a":{"z":1},"b":"\/\u0041"}`, `{"\n":1,"A":2}`, `"<"`, `[1, 2]`, `null`, "\"\xff\""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, err := tree.Parse([]byte(text))
		if err != nil {
			return
		}
		if respelled, _ := tree.Parse([]byte(" " + text)); respelled != value { // The space keeps it from being taken as it is.
			t.Fatalf("%s is not the canonical %s", value, respelled)
		}
		members, _ := tree.As[map[string]tree.Value](value)
		items, _ := tree.As[[]tree.Value](value)
		if !maps.Equal(value.Members(), members) || !slices.Equal(value.Items(), items) {
			t.Fatalf("%s has %v and %v", value, value.Members(), value.Items())
		}
		if value.IsObject() && tree.Object(members) != value || value.IsList() && tree.List(items) != value {
			t.Fatalf("%s is not put together as it was", value)
		}
	})
}
