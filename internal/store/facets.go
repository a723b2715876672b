package store

import (
	"context"
	"errors"
	"math"
	"strings"
	"time"
)

// Facet is one thing that a change can be found by.
type Facet struct{ Name, Value string }

// AddFacets makes a change findable by them.
func (t Tx) AddFacets(ctx context.Context, change int64, facets ...Facet) (err error) {
	for _, f := range facets {
		err = errors.Join(err, t.exec(ctx, `INSERT OR IGNORE INTO facets VALUES (?, ?, ?)`, f.Name, f.Value, change))
	}
	return err
}

// RemoveFacet undoes that.
func (t Tx) RemoveFacet(ctx context.Context, change int64, f Facet) error {
	return t.exec(ctx, `DELETE FROM facets WHERE facet = ? AND value = ? AND change = ?`, f.Name, f.Value, change)
}

// ChangesWith returns up to limit changes from first to last that have all the facets, newest first.
// The first facet is the one that is walked, so it should be the rarest.
func (r Reader) ChangesWith(ctx context.Context, facets []Facet, first, last int64, limit int) ([]int64, error) {
	args := []any{first, last}
	for _, f := range facets {
		args = append(args, f.Name, f.Value)
	}
	const also = ` AND EXISTS (SELECT 1 FROM facets WHERE facet = ? AND value = ? AND change = f.change)`
	return all(ctx, r, column[int64], `SELECT change FROM facets f WHERE change BETWEEN ? AND ? AND facet = ? AND value = ?`+
		strings.Repeat(also, len(facets)-1)+` ORDER BY change DESC LIMIT ?`, append(args, limit)...)
}

// FirstChangeFrom returns the first change with an event of a type at or after a time, or math.MaxInt64.
func (r Reader) FirstChangeFrom(ctx context.Context, eventType string, t time.Time) (int64, error) {
	id, err := one(ctx, r, column[int64], `SELECT change FROM events WHERE type = ? AND time >= ? ORDER BY time LIMIT 1`, eventType, second(t))
	if id == 0 {
		id = math.MaxInt64
	}
	return id, err
}
