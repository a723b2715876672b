package runtimeclass

import (
	"strings"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/spelling"
	"github.com/berth-dev/berth/internal/document/tree"
)

// Tidy gives a spec's values their clean form.
func (Kind) Tidy(spec tree.Value) tree.Value { return document.Tidy[Spec](spec, respell) }

// respell serves manifests too, of which v1alpha1 has its fields under spec.
func respell(path, text string) string {
	if resource, ok := strings.CutPrefix(strings.TrimPrefix(path, "spec."), overheadPrefix); ok {
		return spelling.Quantity(resource, text)
	}
	return strings.TrimSpace(text)
}
