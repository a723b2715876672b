// Package yamledit changes values in YAML or JSON text, and leaves every other byte as it is. An encoder would write the whole file anew.
package yamledit

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
)

var (
	errShared   = errors.New("a value that changes is shared through a YAML anchor; write it out where it is used")
	errLayout   = errors.New("the YAML has a layout that Berth cannot preserve")
	errBreaks   = errors.New("it has line breaks other than LF or CRLF; save it with those")
	errEncoding = errors.New("it is saved as UTF-16; save it as UTF-8")
)

const byteOrderMark = "\ufeff"

// Set returns a file in which one of the entries that document.Split finds reads as another object. Its errors are clauses.
func Set(file []byte, entry int, to tree.Value) ([]byte, error) {
	if bytes.IndexByte(file, 0) >= 0 {
		return nil, errEncoding
	}
	text, marked := strings.CutPrefix(string(file), byteOrderMark)
	if strings.ContainsAny(strings.ReplaceAll(text, "\r\n", ""), "\r\u0085\u2028\u2029") {
		return nil, errBreaks
	}
	nodes, want, err := read(text)
	if err != nil {
		return nil, err
	}
	have := slices.Clone(want)
	want[entry] = to
	// A pass does one sort of edit in each collection, so that none overlap. Reading the result again also proves it.
	const mostPasses = 30
	for pass := 0; have[entry] != to; pass++ {
		e := editor{source: newSource(text)}
		e.style = styleOf(e.source, nodes[entry])
		e.change(nodes[entry], have[entry], to)
		if e.shared || len(e.splices) == 0 {
			return nil, errShared
		}
		text = e.result()
		nodes, have, err = read(text)
		if err != nil || len(have) != len(want) || pass == mostPasses {
			return nil, errLayout
		}
	}
	if !slices.Equal(have, want) {
		return nil, errLayout
	}
	if marked {
		text = byteOrderMark + text
	}
	return []byte(text), nil
}

func read(text string) ([]*yaml.Node, []tree.Value, error) {
	entries, err := document.Split([]byte(text))
	objects, objectErr := lists.TryMap(entries, document.Entry.Object)
	return lists.Map(entries, document.Entry.Node), objects, cmp.Or(err, objectErr)
}

// editor is one pass.
type editor struct {
	source
	style
	splices []splice
	// shared is set if a value with an anchor would have to change.
	shared bool
}

type splice struct {
	span
	text string
}

func (e *editor) put(start, end int, text string) {
	e.splices = append(e.splices, splice{span{start, end}, text})
}

func (e *editor) result() string {
	slices.SortStableFunc(e.splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	at := 0
	for _, s := range e.splices {
		out.WriteString(e.text[at:max(at, s.start)] + s.text)
		at = max(at, s.end)
	}
	return out.String() + e.text[at:]
}

func (e *editor) change(node *yaml.Node, from, to tree.Value) {
	e.shared = e.shared || from != to && node.Anchor != "" && strings.Contains(e.text, "*"+node.Anchor)
	switch {
	case from == to:
	case node.Kind == yaml.MappingNode && len(node.Content) > 0 && to.IsObject() && to != "{}":
		e.changeMapping(node, from.Members(), to.Members())
	case node.Kind == yaml.SequenceNode && len(node.Content) > 0 && to.IsList() && to != "[]":
		e.changeSequence(node, from.Items(), to.Items())
	default:
		e.replace(node, to)
	}
}

func (e *editor) replace(node *yaml.Node, to tree.Value) {
	start, text := e.content(node), e.flow(to, node.Style)
	switch key := len(strings.TrimRight(e.text[:start], " \r\n")); {
	case len(node.Content) > 0 && !isFlow(node) && strings.HasSuffix(e.text[:key], ":") && !strings.Contains(e.text[e.lineStart(key):key], "#"):
		start, text = key, " "+text
	case node.Kind == yaml.SequenceNode && !isFlow(node): // Its dashes may be right beneath its key.
		text = strings.Repeat(" ", max(0, e.mapStep-e.listStep)) + text
	case start == e.end(node): // There was no value.
		text = " " + text
	}
	e.put(start, e.end(node), text)
}

func (e *editor) changeMapping(node *yaml.Node, from, to map[string]tree.Value) {
	before, own, going := len(e.splices), map[string]bool{}, map[int]bool{}
	for i := range len(node.Content) / 2 {
		name := node.Content[2*i].Value
		own[name] = true
		if value, stays := to[name]; stays {
			e.change(node.Content[2*i+1], from[name], value)
		} else if node.Content[2*i].ShortTag() != "!!merge" {
			going[i] = true
		}
	}
	// One that is merged in from elsewhere is overridden here.
	added := lists.Filter(ordered(to), func(name string) bool {
		old, had := from[name]
		return !own[name] && (!had || old != to[name])
	})
	switch parts := e.spans(node); {
	case len(e.splices) > before:
	case len(added) == 0:
		e.remove(node, parts, going)
	case isFlow(node):
		e.insertInFlow(parts, len(parts), lists.Map(added, func(name string) string { return e.flowMember(name, to[name]) }))
	default:
		e.insertLines(parts, len(parts), slices.Concat(lists.Map(added, func(name string) []string { return e.member(name, to[name]) })...))
	}
}

func (e *editor) changeSequence(node *yaml.Node, from, to []tree.Value) {
	before, going, coming, next := len(e.splices), map[int]bool{}, map[int][]tree.Value{}, 0
	for _, pair := range tree.Align(from, to) {
		switch {
		case pair.Before < 0:
			coming[next] = append(coming[next], to[pair.After])
		case pair.After < 0:
			going[pair.Before] = true
		default:
			e.change(node.Content[pair.Before], from[pair.Before], to[pair.After])
		}
		next = max(next, pair.Before+1)
	}
	if len(e.splices) > before {
		return
	}
	parts := e.spans(node)
	for place, items := range coming {
		like := node.Content[max(0, place-1)].Style
		if isFlow(node) {
			e.insertInFlow(parts, place, lists.Map(items, func(item tree.Value) string { return e.flow(item, like) }))
		} else {
			e.insertLines(parts, place, slices.Concat(lists.Map(items, func(item tree.Value) []string { return e.item(item, like) })...))
		}
	}
	if len(coming) == 0 {
		e.remove(node, parts, going)
	}
}

// insertLines puts them before the part at some place of a block collection, and above that part's comments.
func (e *editor) insertLines(parts []span, place int, lines []string) {
	separator := e.newline + e.margin(parts[0].start)
	if place == 0 {
		e.put(parts[0].start, parts[0].start, strings.Join(lines, separator)+separator)
		return
	}
	at := e.lineEnd(parts[place-1].end)
	e.put(at, at, separator+strings.Join(lines, separator))
}

func (e *editor) insertInFlow(parts []span, place int, texts []string) {
	neighbour, separator := parts[max(0, place-1)], " "
	if e.startsLine(neighbour.start) {
		separator = e.newline + e.margin(neighbour.start)
	}
	joined, lineEnd := strings.Join(texts, ","+separator), e.lineEnd(neighbour.end)
	switch {
	case place == 0:
		e.put(neighbour.start, neighbour.start, joined+","+separator)
	case !e.hasOwnLines(neighbour):
		e.put(neighbour.end, neighbour.end, ","+separator+joined)
	case e.past(comma, neighbour.end) > neighbour.end:
		e.put(lineEnd, lineEnd, separator+joined+",")
	default:
		e.put(neighbour.end, neighbour.end, ",")
		e.put(lineEnd, lineEnd, separator+joined)
	}
}

// remove takes some parts of a collection out, each with the comment on its line. At least one stays.
func (e *editor) remove(node *yaml.Node, parts []span, going map[int]bool) {
	lastKept := len(parts) - 1
	for going[lastKept] {
		lastKept--
	}
	for i, part := range parts {
		switch {
		case !going[i]:
		case e.hasOwnLines(part) && i < lastKept:
			e.put(e.lineStart(part.start), e.past(lineRest, part.end), "")
		case e.hasOwnLines(part): // With the break before it, so that a file that ends without one still does.
			e.put(e.lineEnd(e.lineStart(e.lineStart(part.start)-1)), e.lineEnd(part.end), "")
		case !isFlow(node): // It follows a dash.
			e.put(len(strings.TrimRight(e.text[:part.start], " ")), e.lineEnd(part.end), "")
		case i < lastKept:
			e.put(part.start, len(e.text)-len(strings.TrimLeft(e.text[e.past(comma, part.end):], " ")), "")
		default:
			e.put(parts[i-1].end, part.end, "")
		}
	}
	// JSON allows no comma after the last part.
	last := parts[len(parts)-1]
	if isFlow(node) && lastKept < len(parts)-1 && e.hasOwnLines(parts[lastKept+1]) && e.past(comma, last.end) == last.end {
		at := e.past(comma, parts[lastKept].end)
		e.put(at-1, at, "")
	}
}
