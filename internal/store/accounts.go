package store

import (
	"context"
	"crypto/rand"
)

// User is an account: a local one with a password, or an identity provider's, with an issuer and a subject.
type User struct {
	Name, Role, Password, Scope string
	Disabled                    bool
	Issuer, Subject             string
}

const userColumns = "name, role, password, scope, disabled, issuer, subject"

func (u *User) columns() []any {
	return []any{&u.Name, &u.Role, &u.Password, &u.Scope, &u.Disabled, &u.Issuer, &u.Subject}
}

// User has an empty name if there is no such account. Names ignore case.
func (r Reader) User(ctx context.Context, name string) (User, error) {
	return one(ctx, r, (*User).columns, `SELECT `+userColumns+` FROM users WHERE name = ?`, name)
}

// UserOf has an empty name if that identity has never been let in.
func (r Reader) UserOf(ctx context.Context, issuer, subject string) (User, error) {
	return one(ctx, r, (*User).columns, `SELECT `+userColumns+` FROM users WHERE issuer = ? AND subject = ? AND issuer != ''`, issuer, subject)
}

// Users lists them by name.
func (r Reader) Users(ctx context.Context) ([]User, error) {
	return all(ctx, r, (*User).columns, `SELECT `+userColumns+` FROM users ORDER BY name`)
}

// HasRole reports whether any account has the role.
func (r Reader) HasRole(ctx context.Context, role string) (bool, error) {
	return one(ctx, r, column[bool], `SELECT EXISTS (SELECT 1 FROM users WHERE role = ?)`, role)
}

// AddUser fails if the name is taken.
func (t Tx) AddUser(ctx context.Context, u User) error {
	return t.exec(ctx, `INSERT INTO users (`+userColumns+`) VALUES (?, ?, ?, ?, ?, ?, ?)`,
		u.Name, u.Role, u.Password, u.Scope, u.Disabled, u.Issuer, u.Subject)
}

// UpdateUser saves everything but who the account is.
func (t Tx) UpdateUser(ctx context.Context, u User) error {
	return t.exec(ctx, `UPDATE users SET role = ?, password = ?, scope = ?, disabled = ? WHERE name = ?`,
		u.Role, u.Password, u.Scope, u.Disabled, u.Name)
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
