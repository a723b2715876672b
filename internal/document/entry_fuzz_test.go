package document_test

import (
	"testing"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
)

// An export relies on this: whatever has been read can be written, and reads back the same.
func FuzzEntry(f *testing.F) {
	f.Add("kind: List\nitems:\n- {a: &x [1, 2.50, no, 0644], <<: {b: *x}}\n---\nc: |\n  two\n  lines\n")
	f.Add(`{"<<": "<<", "a": ["true", "1.10", " b ", "~", "2027-01-04", "\ttab\n", "\u0085\u007f\u2028", "\n x"], "n": 1e400}`)
	f.Fuzz(func(t *testing.T, input string) {
		entries, err := document.Split([]byte(input))
		if fault.CodeOf(err) == fault.Internal {
			t.Fatalf("not an error for users: %v", err)
		}
		for _, entry := range entries {
			entry.Lines()
			if _, err := entry.Object(); fault.CodeOf(err) == fault.Internal {
				t.Fatalf("not an error for users: %v", err)
			}
			value, err := entry.Value()
			if err != nil {
				continue
			}
			value = tree.Object(map[string]tree.Value{"v": value})
			back, err := document.Split([]byte(document.YAML(value)))
			if err != nil || len(back) != 1 {
				t.Fatalf("%s cannot be read back: %v", value, err)
			}
			if got, err := back[0].Value(); err != nil || got != value {
				t.Errorf("%s came back as %s: %v", value, got, err)
			}
		}
	})
}
