package store

import (
	"context"

	"github.com/berth-dev/berth/internal/document/tree"
)

// Letter is an announcement that has yet to be delivered.
type Letter struct {
	ID       int64
	Body     tree.Value
	Attempts int
	Due      int64 // Unix milliseconds
}

// Post adds one, in the transaction that records what it announces.
func (t Tx) Post(ctx context.Context, body tree.Value) error {
	return t.exec(ctx, `INSERT INTO outbox (body) VALUES (?)`, body)
}

// DueLetter returns the oldest that is due. Its ID is 0 if none is.
func (r Reader) DueLetter(ctx context.Context, now int64) (Letter, error) {
	return one(ctx, r, func(l *Letter) []any { return []any{&l.ID, &l.Body, &l.Attempts, &l.Due} },
		`SELECT id, body, attempts, due FROM outbox WHERE due <= ? ORDER BY id LIMIT 1`, now)
}

// Postpone saves a letter's attempts and its next time.
func (t Tx) Postpone(ctx context.Context, l Letter) error {
	return t.exec(ctx, `UPDATE outbox SET attempts = ?, due = ? WHERE id = ?`, l.Attempts, l.Due, l.ID)
}

// Discard removes a letter.
func (t Tx) Discard(ctx context.Context, id int64) error {
	return t.exec(ctx, `DELETE FROM outbox WHERE id = ?`, id)
}
