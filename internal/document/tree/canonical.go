package tree

import "bytes"

// canonical reports whether valid JSON is spelled as Parse would spell it, as all that history stores is. In doubt it says no.
func canonical(text []byte) bool {
	var names [][]byte // the latest of each object that is open, or nil
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case ' ', '\t', '\r', '\n':
			return false
		case '{':
			names = append(names, nil)
		case '}':
			names = names[:len(names)-1]
		case '"':
			start := i + 1
			i = endOfPlain(text, start)
			if i < 0 {
				return false
			}
			if i+1 == len(text) || text[i+1] != ':' {
				continue
			}
			name, last := text[start:i], &names[len(names)-1]
			if bytes.IndexByte(name, '\\') >= 0 || *last != nil && bytes.Compare(*last, name) >= 0 {
				return false
			}
			*last = name
		}
	}
	return true
}

// endOfPlain finds a string's closing quote, or returns -1 at anything that json.Marshal might spell otherwise.
func endOfPlain(text []byte, i int) int {
	for ; text[i] != '"'; i++ {
		switch c := text[i]; {
		case c > '~', c == '<', c == '>', c == '&':
			return -1
		case c != '\\':
		case text[i+1] == '"', text[i+1] == '\\', text[i+1] == 'n':
			i++
		default:
			return -1
		}
	}
	return i
}
