package store

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/berth-dev/berth/internal/document/tree"
)

// AccessQuery selects events that belong to no change. Zero values select everything, except that Types must be given.
type AccessQuery struct {
	Types []string
	// Person is the actor, or the name or owner in the body.
	Person string
	// From is included and To is not. Both count in whole seconds.
	From, To time.Time
	// Before is a sequence number.
	Before int64
	Limit  int
}

// second sorts before every recorded time within that second, and after every earlier one.
func second(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05") }

// AccessEvents returns the newest first.
func (r Reader) AccessEvents(ctx context.Context, q AccessQuery) ([]Event, error) {
	to := "A" // after every digit
	if !q.To.IsZero() {
		to = second(q.To)
	}
	before, limit := cmp.Or(q.Before, math.MaxInt64), cmp.Or(q.Limit, -1)
	// A body that was tampered with must not keep the page from saying so.
	return all(ctx, r, (*Event).columns, `SELECT `+eventColumns+` FROM events
		WHERE change = 0 AND seq < ?1 AND type IN (SELECT value FROM json_each(?2)) AND time >= ?3 AND time < ?4
		AND (?5 = '' OR ?5 COLLATE NOCASE IN (actor, iif(json_valid(body), body ->> 'name', ''), iif(json_valid(body), body ->> 'owner', '')))
		ORDER BY seq DESC LIMIT ?6`, before, tree.Of(q.Types), second(q.From), to, q.Person, limit)
}

// RecentBodies returns the bodies of an actor's events of one type about one name.
func (r Reader) RecentBodies(ctx context.Context, eventType, actor, name string, since time.Time) ([]tree.Value, error) {
	return all(ctx, r, column[tree.Value], `SELECT body FROM events
		WHERE type = ? AND time >= ? AND actor = ? AND iif(json_valid(body), body ->> 'name', '') = ?`, eventType, second(since), actor, name)
}

// Head is the last event, unchecked. Its Seq is 0 while there is none.
func (r Reader) Head(ctx context.Context) (Event, error) {
	return one(ctx, r, (*Event).columns, `SELECT `+eventColumns+` FROM events ORDER BY seq DESC LIMIT 1`)
}
