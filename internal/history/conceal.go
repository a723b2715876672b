package history

import (
	"slices"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/visible"
)

// Concealed returns the change as a viewer may see it.
func (c Change) Concealed() Change {
	planned, created := c.Plan().Concealed(), map[string][]string{}
	for _, t := range c.Targets {
		created[t.Cluster] = c.CreatedIn(t.Cluster)
	}
	// The plans are most of a change, so they are not copied twice.
	c.Targets = slices.Clone(c.Targets)
	for i := range c.Targets {
		c.Targets[i].Target, c.Targets[i].Reassessed = plan.Target{}, nil
	}
	c.Steps, c.unresumed = nil, nil
	seen := visible.Copy(c)
	seen.Documents, seen.created = planned.Edits, created
	for i := range seen.Targets {
		seen.Targets[i].Target = planned.Targets[i]
	}
	return seen
}

// HasField reports whether it has the object and the field of a filter.
func (c Change) HasField(f Filter) bool {
	has := c.facets()
	return !slices.ContainsFunc(Filter{Object: f.Object, Field: f.Field}.facets(), func(wanted store.Facet) bool { return !slices.Contains(has, wanted) })
}
