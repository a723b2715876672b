package visible

import (
	"fmt"
	"strings"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
)

// Hidden stands in for a value that the reader may not see.
const Hidden = "(hidden)"

// Secret is one value that is not visible.
type Secret struct {
	Value tree.Value
	// StandIn is what a viewer is shown: Hidden, or for a flag, its name and Hidden.
	StandIn tree.Value
	// Others are what the other trees have in the same place, or Absent.
	Others []tree.Value
	// word is set in a command line.
	word bool
}

// Conceal returns a value as a viewer may see it. It keeps its shape.
func (r *Rule) Conceal(value tree.Value) tree.Value {
	return r.Replace(value, func(s Secret) tree.Value { return s.StandIn })
}

// Shows reports whether all of a value is visible.
func (r *Rule) Shows(value tree.Value) bool {
	shows := true
	r.Replace(value, func(s Secret) tree.Value {
		shows = false
		return s.Value
	})
	return shows
}

// Replace returns a value with something else for each text, number and switch in it that is not visible.
// It looks each of them up in the others, going only by what is visible.
func (r *Rule) Replace(value tree.Value, with func(Secret) tree.Value, others ...tree.Value) tree.Value {
	switch {
	case r.Whole() || value == tree.Absent:
		return value
	case value.IsObject():
		return r.replaceMembers(value, with, others)
	case value.IsList():
		return r.replaceEntries(value, with, others)
	default:
		return with(Secret{Value: value, StandIn: tree.Of(Hidden), Others: others})
	}
}

func (r *Rule) replaceMembers(object tree.Value, with func(Secret) tree.Value, others []tree.Value) tree.Value {
	members, theirs := object.Members(), make([]map[string]tree.Value, len(others))
	for i, other := range others {
		theirs[i] = other.Members()
	}
	for name, member := range members {
		members[name] = r.member(name).Replace(member, with, lookUp(theirs, name)...)
	}
	return tree.Object(members)
}

func (r *Rule) replaceEntries(list tree.Value, with func(Secret) tree.Value, others []tree.Value) tree.Value {
	theirs := make([]map[string]tree.Value, len(others))
	for i, other := range others {
		theirs[i] = map[string]tree.Value{}
		for _, e := range r.entriesOf(other) {
			theirs[i][e.place] = e.value
		}
	}
	replaced := []tree.Value{}
	for _, e := range r.entriesOf(list) {
		switch {
		case e.word == nil:
			replaced = append(replaced, r.Entry().Replace(e.value, with, lookUp(theirs, e.place)...))
		case e.word.hidden:
			replaced = append(replaced, with(Secret{Value: e.value, StandIn: tree.Of(e.word.text), Others: lookUp(theirs, e.place), word: true}))
		default:
			replaced = append(replaced, e.value)
		}
	}
	return tree.List(replaced)
}

func lookUp(all []map[string]tree.Value, key string) []tree.Value {
	found := make([]tree.Value, len(all))
	for i, values := range all {
		found[i] = values[key]
	}
	return found
}

type entry struct {
	value tree.Value
	// place is its visible name, if it has one, and how many entries before it have the same.
	place string
	// word is set in a command line.
	word *word
}

func (r *Rule) entriesOf(list tree.Value) []entry {
	items := list.Items()
	var words []word
	if r != nil && r.words {
		words = judgeWords(textsOf(items))
	}
	entries, seen := make([]entry, len(items)), map[string]int{}
	for i, item := range items {
		var name string
		if words != nil {
			entries[i].word = &words[i]
			name = words[i].of + " " + words[i].text
		} else if r.Entry().At("name").Whole() {
			name = item.At("name").Text()
		}
		entries[i].value = item
		entries[i].place = fmt.Sprint(name, " ", seen[name])
		seen[name]++
	}
	return entries
}

func textsOf(values []tree.Value) []string {
	return lists.Map(values, tree.Value.Text)
}

// Line conceals one side of a line in a diff of the field here. History has those only as text, which cannot be taken
// apart again, so a value that may have a hidden part is hidden whole.
func (r *Rule) Line(text string) string {
	switch {
	case r.Whole():
		return text
	case r == nil || !r.words:
		return Hidden
	case strings.HasPrefix(text, "--"):
		return CommandLine(strings.SplitN(text, " ", 2)) // A diff joins a flag and its value.
	default:
		return CommandLine([]string{text})
	}
}

// Key conceals what a diff calls an entry of the list here. line is one side of its line, as Line has left it.
func (r *Rule) Key(key, line string) string {
	switch {
	case key == "" || r.Whole():
		return key
	case r != nil && r.words && tree.FlagName(line) == key:
		return key
	case r.Entry().At("name").Whole() && !strings.Contains(key, ":"): // A colon joins the name to another member.
		return key
	default:
		return Hidden
	}
}
