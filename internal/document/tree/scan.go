package tree

import (
	"cmp"
	"encoding/json"
	"iter"
	"strings"
)

// parts yields what is between the commas and colons of an object or a list. A part of canonical
// JSON is canonical, so the parts are slices of the text, and nothing is parsed or copied.
func (v Value) parts() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for i, start, depth := 1, 1, 0; i < len(v); i++ {
			switch c := v[i]; {
			case c == '"':
				i = v.endOfString(i)
			case c == '{' || c == '[':
				depth++
			case depth > 0:
				if c == '}' || c == ']' {
					depth--
				}
			case c == ',' || c == ':' || c == '}' || c == ']':
				part := v[start:i]
				if part == "null" {
					part = Absent
				}
				if i == start || !yield(part) {
					return
				}
				start = i + 1
			}
		}
	}
}

// All yields an object's members in order, and nothing for anything else.
func (v Value) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if !v.IsObject() {
			return
		}
		var name Value
		for part := range v.parts() {
			if name == Absent {
				name = part
				continue
			}
			if !yield(name.unquoted(), part) {
				return
			}
			name = Absent
		}
	}
}

// cut returns an object's member, and the text of those that sort before and after it.
func (v Value) cut(name string) (before string, member Value, after string) {
	if !v.IsObject() {
		return "", Absent, ""
	}
	text, start := string(v[1:len(v)-1]), 0
	var key Value
	for part := range v.parts() {
		if key == Absent {
			key = part
			continue
		}
		end := start + len(key) + len(":") + len(cmp.Or(part, "null"))
		switch strings.Compare(key.unquoted(), name) {
		case 0:
			return before, part, strings.TrimPrefix(text[end:], ",")
		case 1:
			return before, Absent, text[start:]
		}
		before, start, key = text[:end], end+len(","), Absent
	}
	return before, Absent, ""
}

// Count is how many values there are at every depth, this one included. It builds none of them.
func (v Value) Count() int {
	count := min(len(v), 1)
	for i := 0; i < len(v); i++ {
		switch v[i] {
		case '"':
			i = v.endOfString(i)
		case ',':
			count++
		case '{', '[':
			if v[i+1] != '}' && v[i+1] != ']' {
				count++
			}
		}
	}
	return count
}

// endOfString returns the index of the quote that closes the one at start.
func (v Value) endOfString(start int) int {
	i := start + 1
	for ; i < len(v) && v[i] != '"'; i++ {
		if v[i] == '\\' {
			i++
		}
	}
	return i
}

// unquoted is for a value that is a string.
func (v Value) unquoted() string {
	if len(v) >= 2 && !strings.Contains(string(v), `\`) {
		return string(v[1 : len(v)-1])
	}
	var text string                      // Declared here, since it goes on the heap.
	_ = json.Unmarshal([]byte(v), &text) // A Value is valid JSON.
	return text
}

// verbatim reports whether JSON writes a text as it is.
func verbatim(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\<>&`, r) })
}
