// Package visible is the allow-list: what viewers, logs, webhooks and pull-request comments may have of a cluster's values.
//
// The names of fields, and the keys of maps, are always visible. A value is visible only if table.go lists its field.
// Text that Berth did not write is marked with Quote where it comes in, and taken out by Text where it goes out.
package visible

import (
	"strconv"
	"strings"

	"github.com/berth-dev/berth/internal/document/tree"
)

// Rule says what is visible at one place of an object or a document, and beneath it. The nil Rule hides everything.
type Rule struct {
	whole   bool
	members map[string]*Rule
	entries *Rule
	// words is set for a container's command and args.
	words bool
}

// commandLine ends the path of a list that is judged word by word.
const commandLine = "[--]"

var (
	objectRules   = compile(objects, identity)
	documentRules = compile(documents, nil)
	anyObject     = merged(objects)
)

// Object is the rule for the whole of an object. name is its kind, or Kind/name as a diff has it.
func Object(name string) *Rule {
	kind, _, _ := strings.Cut(name, "/")
	return objectRules[kind]
}

// Document is the rule for the spec of a document.
func Document(kind string) *Rule { return documentRules[kind] }

// Field is the rule for the value of a field that Berth sets, in whichever kind of object has it.
func Field(field tree.Field) *Rule {
	rule := anyObject.At(field.Path...)
	switch {
	case field.Flag.Name != "":
		return &Rule{entries: rule.Entry().At("args")}
	case len(field.Within) > 0:
		return rule.Entry().At(field.Within...)
	default:
		return rule
	}
}

func compile(table map[string][]string, common []string) map[string]*Rule {
	rules := map[string]*Rule{}
	for kind, paths := range table {
		rules[kind] = &Rule{}
		rules[kind].allow(common)
		rules[kind].allow(paths)
	}
	return rules
}

func merged(table map[string][]string) *Rule {
	all := &Rule{}
	for _, paths := range table {
		all.allow(paths)
	}
	return all
}

func (r *Rule) allow(paths []string) {
	for _, path := range paths {
		path, isCommandLine := strings.CutSuffix(path, commandLine)
		end := r
		for _, step := range strings.FieldsFunc(path, func(c rune) bool { return c == '.' }) {
			end = end.grow(step)
		}
		end.words = isCommandLine
		end.whole = !isCommandLine
	}
}

func (r *Rule) grow(step string) *Rule {
	name, isList := strings.CutSuffix(step, "[]")
	if r.members == nil {
		r.members = map[string]*Rule{}
	}
	if r.members[name] == nil {
		r.members[name] = &Rule{}
	}
	member := r.members[name]
	if !isList {
		return member
	}
	if member.entries == nil {
		member.entries = &Rule{}
	}
	return member.entries
}

// Whole reports whether anything that could be here is visible.
func (r *Rule) Whole() bool { return r != nil && r.whole }

// Entry is the rule for each entry of the list here.
func (r *Rule) Entry() *Rule {
	if r == nil || r.whole {
		return r
	}
	return r.entries
}

// At follows a path of member names and list indexes.
func (r *Rule) At(path ...string) *Rule {
	for _, name := range path {
		if r == nil || r.whole {
			break
		}
		if _, err := strconv.Atoi(name); err == nil {
			r = r.entries
		} else {
			r = r.members[name]
		}
	}
	return r
}

// AtPointer is At for a JSON pointer. No name on the list has a character that a pointer escapes.
func (r *Rule) AtPointer(pointer string) *Rule { return r.At(strings.Split(pointer, "/")[1:]...) }
