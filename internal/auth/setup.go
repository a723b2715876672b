package auth

import (
	"context"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/store"
)

// SetupLink returns the secret of a link that creates the first admin, and ends any earlier one.
// It is empty once there is an admin, and while local sign-in is off.
func (a Accounts) SetupLink(ctx context.Context) (secret string, err error) {
	err = a.Store.Update(ctx, func(tx store.Tx) error {
		if err := tx.RevokeAll(ctx, forSetup, "", ""); err != nil || a.SSOOnly {
			return err
		}
		if done, err := tx.HasRole(ctx, string(Admin)); err != nil || done {
			return err
		}
		secret, err = a.issue(ctx, tx, store.Credential{Purpose: forSetup}, linkLifetime)
		return err
	})
	return secret, err
}

// CheckSetup says why a setup link cannot be used.
func (a Accounts) CheckSetup(ctx context.Context, secret string) error {
	return a.checkSetup(ctx, a.Store.Reader, secret)
}

func (a Accounts) checkSetup(ctx context.Context, r store.Reader, secret string) error {
	if a.SSOOnly {
		return errLocalOff
	}
	if done, err := r.HasRole(ctx, string(Admin)); err != nil {
		return err
	} else if done {
		return fault.New(fault.Unauthenticated, "Berth has an admin already. Sign in instead.")
	}
	_, err := a.lookUp(ctx, r, forSetup, secret, "This link is no longer valid. Restart Berth, and it prints a new one.")
	return err
}

// Setup creates the first admin and returns a new session's secret.
func (a Accounts) Setup(ctx context.Context, secret, name, password string) (session string, err error) {
	user, err := a.newUser(name, password, Grant{Role: Admin})
	if err != nil {
		return "", err
	}
	err = a.Store.Update(ctx, func(tx store.Tx) error {
		if err := a.checkSetup(ctx, tx.Reader, secret); err != nil {
			return err
		}
		if err := tx.Revoke(ctx, digest(secret)); err != nil {
			return err
		}
		if err := a.addUser(ctx, tx, user, name); err != nil {
			return err
		}
		session, err = a.startSession(ctx, tx, name, byPassword)
		return err
	})
	return session, err
}
