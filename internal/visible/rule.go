// Package visible is the allow-list: what viewers, logs, webhooks and pull-request comments may have of a cluster's values.
//
// The names of fields, and the keys of maps, are always visible. A value is visible only if table.go lists its field.
// Text that Berth did not write is marked with Quote where it comes in, and taken out by Text where it goes out.
package visible

import (
	"maps"
	"slices"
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
	// annotations is set for a map of which the harmless ones are visible.
	annotations bool
}

const (
	// commandLine ends the path of a list that is judged word by word.
	commandLine = "[--]"
	// harmless ends the path of annotations that are judged by their keys.
	harmless = "{}"
)

var (
	objectRules   = compile(identity, objects)
	documentRules = compile(nil, documents)
	anyObject     = ruleOf(slices.Collect(maps.Values(objects))...)
	everything    = &Rule{whole: true}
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

func compile(common []string, tables ...map[string][]string) map[string]*Rule {
	rules := map[string]*Rule{}
	for _, table := range tables {
		for kind, paths := range table {
			if rules[kind] == nil {
				rules[kind] = ruleOf(common)
			}
			rules[kind].allow(paths)
		}
	}
	return rules
}

func ruleOf(lists ...[]string) *Rule {
	rule := &Rule{}
	rule.allow(slices.Concat(lists...))
	return rule
}

func (r *Rule) allow(paths []string) {
	for _, path := range paths {
		path, isCommandLine := strings.CutSuffix(path, commandLine)
		path, isAnnotations := strings.CutSuffix(path, harmless)
		end := r
		for _, step := range strings.FieldsFunc(path, func(c rune) bool { return c == '.' }) {
			end = end.grow(step)
		}
		end.words, end.annotations = isCommandLine, isAnnotations
		end.whole = !isCommandLine && !isAnnotations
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

func (r *Rule) member(name string) *Rule {
	switch {
	case r == nil || r.whole:
		return r
	case r.annotations && harmlessAnnotation.MatchString(name):
		return everything
	default:
		return r.members[name]
	}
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
