package importer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
)

// part is a value, and where it is in its entry.
type part struct {
	value tree.Value
	path  string
}

func (p part) at(name string) string { return document.Join(p.path, name) }

type match struct {
	part
	format
}

// maxDepth is enough for a resource in an ARM template or a Pulumi export. Each level costs a pass over the input.
const maxDepth = 8

// searcher finds the formats in an entry, since people bring them inside whole API replies and programs.
type searcher struct {
	ctx   context.Context
	err   error
	found []match
	// others are the first fields around them, and unlisted counts the rest.
	others   []string
	unlisted int
}

// search reports whether a part has any.
func (s *searcher) search(p part, name string, depth int) bool {
	s.err = cmp.Or(s.err, s.ctx.Err())
	if depth > maxDepth || s.err != nil || !p.value.IsObject() && !p.value.IsList() {
		return false
	}
	members := object(p.value.Members())
	for _, f := range formats {
		if len(members) > 0 && f.is(name, members) {
			s.found = append(s.found, match{p, f})
			s.err = document.CheckCount(len(s.found))
			return true
		}
	}
	found, others, unlisted := len(s.found), len(s.others), s.unlisted
	for i, item := range p.value.Items() {
		s.descend(part{item, fmt.Sprintf("%s[%d]", p.path, i)}, name, depth)
	}
	for member, value := range p.value.All() {
		s.descend(part{value, p.at(member)}, member, depth)
	}
	if len(s.found) == found { // The part is then named as a whole.
		s.others, s.unlisted = s.others[:others], unlisted
	}
	return len(s.found) > found
}

func (s *searcher) descend(child part, name string, depth int) {
	switch {
	case s.search(child, name, depth+1) || child.value == tree.Absent:
	case len(s.others) < maxListed:
		s.others = append(s.others, child.path)
	default:
		s.unlisted++
	}
}

// object is an object's members, parsed once for all the formats.
type object map[string]tree.Value

// has reports whether an object has any of the members.
func has(members object, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return members[name] != tree.Absent })
}

// named compares names across camelCase and snake_case.
func named(name, camel string) bool {
	return strings.EqualFold(strings.ReplaceAll(name, "_", ""), camel)
}

// read decodes a part, and lists the fields that a T has no place for.
func read[T any](c *conversion, p part) (T, error) {
	value, strays := document.Prune[T](document.Tidy[T](p.value, respell), p.path)
	for _, stray := range strays {
		c.omitUnknown(stray.Path, stray.Nearest)
	}
	return document.Decode[T](value, p.path)
}

// respell leaves free text alone.
func respell(path, text string) string {
	if strings.HasSuffix(path, "env.value") || strings.Contains(path, "annotations.") {
		return text
	}
	return strings.TrimSpace(text)
}

func (c *conversion) omitUnknown(path, nearest string) {
	if nearest != "" {
		path += " (did you mean " + nearest + "?)"
	}
	c.omit("Berth has no such setting", path)
}

// mistakes collects what is wrong with an entry, so that it is all reported at once.
type mistakes []fault.Field

func (m *mistakes) add(path, format string, args ...any) {
	mistake := fault.Field{Path: path, Message: strings.TrimPrefix(path+": ", ": ") + fmt.Sprintf(format, args...)}
	if len(*m) <= document.MaxMistakes && !slices.Contains(*m, mistake) {
		*m = append(*m, mistake)
	}
}

func (m mistakes) err() error {
	if len(m) == 0 {
		return nil
	}
	return document.Refuse(m)
}
