package store

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"
)

// Facet is one thing that a change can be found by.
type Facet struct{ Name, Value string }

// AddFacet makes a change findable by it.
func (t Tx) AddFacet(ctx context.Context, change int64, f Facet) error {
	return t.exec(ctx, `INSERT OR IGNORE INTO facets VALUES (?, ?, ?)`, f.Name, f.Value, change)
}

// RemoveFacet undoes that.
func (t Tx) RemoveFacet(ctx context.Context, change int64, f Facet) error {
	return t.exec(ctx, `DELETE FROM facets WHERE facet = ? AND value = ? AND change = ?`, f.Name, f.Value, change)
}

const (
	// mostWalked bounds one search. Facets that are each common and seldom go together would have it walk all of history.
	mostWalked = 10_000
	// glance is how many of the newest changes are tried first: common facets fill a page from those, and are the dearest to weigh.
	glance = 500

	walkFacet = `SELECT change FROM facets f WHERE change BETWEEN ? AND ? AND facet = ? AND value = ?`
)

// ChangesWith returns up to limit changes from first to last that have all the facets, newest first.
// If it gave up before first, reached is the lowest that it has looked at.
func (r Reader) ChangesWith(ctx context.Context, facets []Facet, first, last int64, limit int) (ids []int64, reached int64, err error) {
	ids, err = r.walk(ctx, facets, max(first, last-glance), last, limit)
	if err != nil || len(ids) == limit {
		return ids, 0, err
	}
	// The rarest is the one to walk: it gets furthest.
	facets, reached = slices.Clone(facets), math.MaxInt64
	for i, f := range facets {
		end, err := one(ctx, r, column[int64], walkFacet+` ORDER BY change DESC LIMIT 1 OFFSET ?`, first, last, f.Name, f.Value, mostWalked)
		if err != nil {
			return nil, 0, err
		} else if end < reached {
			reached, facets[0], facets[i] = end, facets[i], facets[0]
		}
	}
	ids, err = r.walk(ctx, facets, max(first, reached), last, limit)
	return ids, reached, err
}

// walk goes down the first facet's changes, and looks the others up.
func (r Reader) walk(ctx context.Context, facets []Facet, first, last int64, limit int) ([]int64, error) {
	args := []any{first, last}
	for _, f := range facets {
		args = append(args, f.Name, f.Value)
	}
	const also = ` AND EXISTS (SELECT 1 FROM facets WHERE facet = ? AND value = ? AND change = f.change)`
	return all(ctx, r, column[int64], walkFacet+strings.Repeat(also, len(facets)-1)+` ORDER BY change DESC LIMIT ?`, append(args, limit)...)
}

// Faceted is a change with one value of a facet.
type Faceted struct {
	Change int64
	Value  string
}

// FacetsBetween returns the values of a facet from low up to, but not including, high.
func (r Reader) FacetsBetween(ctx context.Context, name, low, high string) ([]Faceted, error) {
	return all(ctx, r, func(f *Faceted) []any { return []any{&f.Change, &f.Value} },
		`SELECT change, value FROM facets WHERE facet = ? AND value >= ? AND value < ? ORDER BY value, change`, name, low, high)
}

// FirstChangeFrom returns the first change with an event of a type at or after a time, or math.MaxInt64.
func (r Reader) FirstChangeFrom(ctx context.Context, eventType string, t time.Time) (int64, error) {
	id, err := one(ctx, r, column[int64], `SELECT change FROM events WHERE type = ? AND time >= ? ORDER BY time LIMIT 1`, eventType, second(t))
	return cmp.Or(id, math.MaxInt64), err
}
