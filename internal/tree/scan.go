package tree

import (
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
				for i++; i < len(v) && v[i] != '"'; i++ {
					if v[i] == '\\' {
						i++
					}
				}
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

func (v Value) members() iter.Seq2[string, Value] {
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

// unquoted is for a value that is a string.
func (v Value) unquoted() (text string) {
	if len(v) >= 2 && !strings.Contains(string(v), `\`) {
		return string(v[1 : len(v)-1])
	}
	_ = json.Unmarshal([]byte(v), &text) // A Value is valid JSON.
	return text
}

// verbatim reports whether JSON writes a text as it is.
func verbatim(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\<>&`, r) })
}
