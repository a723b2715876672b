package pool

import (
	"strings"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/spelling"
	"github.com/berth-dev/berth/internal/document/tree"
)

// Tidy gives a spec's values their clean form.
func (Kind) Tidy(spec tree.Value) tree.Value { return document.Tidy[Spec](spec, respell) }

func respell(path, text string) string {
	if resource, ok := strings.CutPrefix(path, "limits."); ok {
		return spelling.Quantity(resource, text)
	}
	switch path {
	case "consolidateAfter", "expireAfter", "terminationGracePeriod", "budgets.duration", "consolidationWindow.duration":
		return spelling.Duration(text)
	case "disk.size":
		return spelling.Size(text)
	case "budgets.nodes":
		return spelling.Number(text)
	default:
		return strings.TrimSpace(text)
	}
}
