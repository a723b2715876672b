package document

import "strings"

// Bundle is documents to keep in one file, with what their reader should know.
type Bundle struct {
	Documents []Document `json:"documents"`
	Notes     []string   `json:"notes,omitempty"`
}

// YAML writes the documents as `berth apply` reads them, under the notes as comments.
func (b Bundle) YAML() string {
	var comments strings.Builder
	for _, note := range b.Notes {
		comments.WriteString("# " + strings.Join(strings.Fields(note), " ") + "\n")
	}
	texts := make([]string, len(b.Documents))
	for i, d := range b.Documents {
		texts[i] = d.YAML()
	}
	return comments.String() + strings.Join(texts, "---\n")
}
