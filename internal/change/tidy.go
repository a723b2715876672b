package change

import (
	"slices"

	"github.com/berth-dev/berth/internal/tree"
)

// tidier is a plan.Kind that takes values as people write them.
type tidier interface {
	Tidy(spec tree.Value) tree.Value
}

// Tidied returns a proposal with its documents in their clean form, which is the one that is checked and kept.
func (s *Service) Tidied(p Proposal) Proposal {
	p.Put = slices.Clone(p.Put)
	for i, d := range p.Put {
		kind, _ := s.kind(d.Kind) // Planning reports an unknown one.
		if kind, ok := kind.(tidier); ok {
			p.Put[i].Spec = kind.Tidy(d.Spec)
		}
	}
	return p
}
