package zone

import (
	"strings"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
)

// Tidy gives a spec's values their clean form. Spaces in a variable or an annotation may be meant, and stay.
func (Kind) Tidy(spec tree.Value) tree.Value {
	return document.Tidy[Spec](spec, func(path, text string) string {
		if path == "templates.env.value" || strings.HasPrefix(path, "templates.annotations.") {
			return text
		}
		return strings.TrimSpace(text)
	})
}
