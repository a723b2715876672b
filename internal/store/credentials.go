package store

import (
	"context"
	"time"
)

// Credential is a session, an API token or a one-time link.
type Credential struct {
	Digest, Purpose, Name string
	Expires               int64 // Unix seconds; 0 for never

	ID, Role, Owner, Scope string // of a token
	Used                   int64  // of a token, in Unix seconds; 0 for never
	Method                 string // of a session
}

const credentialColumns = "digest, purpose, name, expires, id, role, owner, scope, used, method"

func (c *Credential) columns() []any {
	return []any{&c.Digest, &c.Purpose, &c.Name, &c.Expires, &c.ID, &c.Role, &c.Owner, &c.Scope, &c.Used, &c.Method}
}

// Credential has an empty digest if there is none, or it has expired.
func (r Reader) Credential(ctx context.Context, purpose, digest string, now time.Time) (Credential, error) {
	return one(ctx, r, (*Credential).columns, `SELECT `+credentialColumns+` FROM credentials
		WHERE digest = ? AND purpose = ? AND (expires = 0 OR expires > ?)`, digest, purpose, now.Unix())
}

// Credentials lists, by name, those for a purpose that have not expired.
func (r Reader) Credentials(ctx context.Context, purpose string, now time.Time) ([]Credential, error) {
	return all(ctx, r, (*Credential).columns, `SELECT `+credentialColumns+` FROM credentials
		WHERE purpose = ? AND (expires = 0 OR expires > ?) ORDER BY name, rowid`, purpose, now.Unix())
}

// AddCredential also clears away those that have expired.
func (t Tx) AddCredential(ctx context.Context, c Credential, now time.Time) error {
	if err := t.exec(ctx, `DELETE FROM credentials WHERE expires BETWEEN 1 AND ?`, now.Unix()); err != nil {
		return err
	}
	return t.exec(ctx, `INSERT INTO credentials (`+credentialColumns+`) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		c.Digest, c.Purpose, c.Name, c.Expires, c.ID, c.Role, c.Owner, c.Scope, c.Used, c.Method)
}

// MarkUsed notes when a credential was last presented.
func (t Tx) MarkUsed(ctx context.Context, digest string, now time.Time) error {
	return t.exec(ctx, `UPDATE credentials SET used = ? WHERE digest = ?`, now.Unix(), digest)
}

// Revoke removes a credential.
func (t Tx) Revoke(ctx context.Context, digest string) error {
	return t.exec(ctx, `DELETE FROM credentials WHERE digest = ?`, digest)
}

// RevokeAll removes the credentials that a name has for a purpose, but for the one with the digest to keep.
func (t Tx) RevokeAll(ctx context.Context, purpose, name, keep string) error {
	return t.exec(ctx, `DELETE FROM credentials WHERE purpose = ? AND name = ? AND digest != ?`, purpose, name, keep)
}

// RevokeAllBut removes everyone's credentials for every other purpose.
func (t Tx) RevokeAllBut(ctx context.Context, purpose string) error {
	return t.exec(ctx, `DELETE FROM credentials WHERE purpose != ?`, purpose)
}
