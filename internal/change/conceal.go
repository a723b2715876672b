package change

import (
	"slices"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/visible"
)

func (c Change) concealed() Change {
	planned := c.Plan().Concealed()
	// The plans are most of a change, so they are not copied twice.
	c.Targets = slices.Clone(c.Targets)
	for i := range c.Targets {
		c.Targets[i].Target = plan.Target{}
	}
	seen := visible.Copy(c)
	seen.Documents = planned.Edits
	seen.steps, seen.unresumed = nil, nil
	for i := range seen.Targets {
		seen.Targets[i].Target = planned.Targets[i]
	}
	return seen
}

func (c Change) hasField(f Filter) bool {
	has := c.facets()
	return !slices.ContainsFunc(Filter{Object: f.Object, Field: f.Field}.facets(), func(wanted store.Facet) bool { return !slices.Contains(has, wanted) })
}
