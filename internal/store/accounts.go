package store

import (
	"context"
	"crypto/rand"
	"time"
)

// User is a local account.
type User struct{ Name, Role, Password string }

// User has an empty name if there is no such account. Names ignore case.
func (r Reader) User(ctx context.Context, name string) (User, error) {
	return one(ctx, r, func(u *User) []any { return []any{&u.Name, &u.Role, &u.Password} },
		`SELECT name, role, password FROM users WHERE name = ?`, name)
}

// HasRole reports whether any account has the role.
func (r Reader) HasRole(ctx context.Context, role string) (bool, error) {
	return one(ctx, r, column[bool], `SELECT EXISTS (SELECT 1 FROM users WHERE role = ?)`, role)
}

// AddUser fails if the name is taken.
func (t Tx) AddUser(ctx context.Context, u User) error {
	return t.exec(ctx, `INSERT INTO users VALUES (?, ?, ?)`, u.Name, u.Role, u.Password)
}

// Credential is a session, an API token or a one-time link.
type Credential struct {
	Digest, Purpose, Name, Role string
	Expires                     int64 // Unix seconds; 0 for never
}

// Credential has an empty digest if there is none, or it has expired.
func (r Reader) Credential(ctx context.Context, purpose, digest string, now time.Time) (Credential, error) {
	return one(ctx, r, func(c *Credential) []any { return []any{&c.Digest, &c.Purpose, &c.Name, &c.Role, &c.Expires} },
		`SELECT digest, purpose, name, role, expires FROM credentials
		WHERE digest = ? AND purpose = ? AND (expires = 0 OR expires > ?)`, digest, purpose, now.Unix())
}

// AddCredential also clears away those that have expired.
func (t Tx) AddCredential(ctx context.Context, c Credential, now time.Time) error {
	if err := t.exec(ctx, `DELETE FROM credentials WHERE expires BETWEEN 1 AND ?`, now.Unix()); err != nil {
		return err
	}
	return t.exec(ctx, `INSERT INTO credentials VALUES (?, ?, ?, ?, ?)`, c.Digest, c.Purpose, c.Name, c.Role, c.Expires)
}

// Revoke removes a credential.
func (t Tx) Revoke(ctx context.Context, digest string) error {
	return t.exec(ctx, `DELETE FROM credentials WHERE digest = ?`, digest)
}

// RevokeAll removes the credentials that a name has for a purpose, and counts them.
func (t Tx) RevokeAll(ctx context.Context, purpose, name string) (int, error) {
	digests, err := all(ctx, t.Reader, column[string],
		`DELETE FROM credentials WHERE purpose = ? AND name = ? RETURNING digest`, purpose, name)
	return len(digests), err
}

// Secret returns 32 random bytes, made at the first call with that name.
func (s *Store) Secret(ctx context.Context, name string) (secret []byte, err error) {
	err = s.Update(ctx, func(t Tx) error {
		fresh := make([]byte, 32)
		rand.Read(fresh)
		if err := t.exec(ctx, `INSERT INTO secrets VALUES (?, ?) ON CONFLICT DO NOTHING`, name, fresh); err != nil {
			return err
		}
		secret, err = one(ctx, t.Reader, column[[]byte], `SELECT value FROM secrets WHERE name = ?`, name)
		return err
	})
	return secret, err
}
