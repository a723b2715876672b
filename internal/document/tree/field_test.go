package tree_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/berth-dev/berth/internal/document/tree"
)

var names = rapid.SampledFrom([]string{"", "a", "a b", "ab", "<", "=", `"`, "é", "null"})

func TestSettingAMemberKeepsTheOneSpelling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SampledFrom([]tree.Value{tree.Absent, `1`, `""`, `"a,b:c"`, `[1,{}]`, `{"a":null}`})
		members, name, value := rapid.MapOf(names, values).Draw(t, "members"), names.Draw(t, "name"), values.Draw(t, "value")
		got := tree.Member(name).Set(tree.Object(members), value)
		switch value {
		case members[name]:
		case tree.Absent:
			delete(members, name)
		default:
			members[name] = value
		}
		if want := tree.Object(members); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestAFieldIsAnotherOfTheSameName(t *testing.T) {
	entry := tree.Member("a").Entries("key", "k")
	flagged := entry
	flagged.Flag.Name = "v"
	fields := []tree.Field{
		tree.Member("a"), tree.Member("a", "b"), tree.Member("a/b"), entry, flagged, entry.Inside("b"), entry.Entries("effect", "e"),
		tree.Member("a").Entries("key", "k", "alias"), tree.Member("a").Entries("key", "other"), {Path: []string{"a"}, Required: true},
	}
	for _, a := range fields {
		for _, b := range fields {
			if a.Is(b) != (a.String() == b.String()) {
				t.Errorf("%s and %s: %v", a, b, a.Is(b))
			}
		}
	}
}
