package auth

import (
	"context"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/store"
)

// SignInLink returns the secret of a link that signs a user in, once.
func (a Accounts) SignInLink(ctx context.Context, name string) (secret string, err error) {
	err = a.Store.Update(ctx, func(tx store.Tx) error {
		user, err := existing(ctx, tx.Reader, name)
		if err != nil {
			return err
		}
		if !grantOf(user).usable() {
			return fault.New(fault.Conflict, "%s has no access (%s). Ask an admin, or if none can sign in, use `berth user recover`.", user.Name, grantOf(user))
		}
		secret, err = a.issue(ctx, tx, store.Credential{Purpose: forSignIn, Name: user.Name}, linkLifetime)
		if err != nil {
			return err
		}
		return a.record(ctx, tx, LinkIssued, CommandLine.Name, Facts{Name: user.Name, Method: byLink})
	})
	return secret, err
}

// Recover makes an account an enabled admin, and returns the secret of a link that signs it in even while local sign-in is off.
func (a Accounts) Recover(ctx context.Context, name string) (secret string, err error) {
	err = a.Store.Update(ctx, func(tx store.Tx) error {
		user, err := existing(ctx, tx.Reader, name)
		if err != nil {
			return err
		}
		if err := a.regrant(ctx, tx, UserRecovered, CommandLine.Name, user, activeAdmin); err != nil {
			return err
		}
		secret, err = a.issue(ctx, tx, store.Credential{Purpose: forRecovery, Name: user.Name}, recoveryLifetime)
		if err != nil {
			return err
		}
		return a.record(ctx, tx, LinkIssued, CommandLine.Name, Facts{Name: user.Name, Method: byRecovery})
	})
	return secret, err
}

// Redeem uses up a link of SignInLink or Recover, and returns a new session's secret.
func (a Accounts) Redeem(ctx context.Context, secret string) (session string, err error) {
	err = a.Store.Update(ctx, func(tx store.Tx) error {
		method := byRecovery
		link, err := tx.Credential(ctx, forRecovery, digest(secret), a.Now())
		if err == nil && link.Digest == "" {
			if a.SSOOnly {
				return errLocalOff
			}
			method = byLink
			link, err = a.lookUp(ctx, tx.Reader, forSignIn, secret,
				"This link has been used or has expired. Sign in with your password, or make another with `berth user link`.")
		}
		if err != nil {
			return err
		}
		if err := tx.Revoke(ctx, link.Digest); err != nil {
			return err
		}
		session, err = a.startSession(ctx, tx, link.Name, method)
		return err
	})
	if fault.CodeOf(err) == fault.Unauthenticated {
		err = a.refuse(ctx, SignInFailed, Facts{Method: byLink}, err)
	}
	return session, err
}
