package document

import (
	"strings"

	"github.com/berth-dev/berth/internal/lists"
)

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
	texts := lists.Map(b.Documents, Document.YAML)
	return comments.String() + strings.Join(texts, "---\n")
}
