package auth

import (
	"context"
	"time"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/store"
)

// Lifetimes.
const (
	SessionLifetime = 12 * time.Hour
	linkLifetime    = 24 * time.Hour
)

// SignIn checks a password and returns a new session's secret.
func (a Accounts) SignIn(ctx context.Context, name, password string) (session string, err error) {
	user, err := a.Store.User(ctx, name)
	if err != nil {
		return "", err
	}
	if !passwordMatches(user.Password, password) {
		return "", fault.New(fault.Unauthenticated, "The name or the password is wrong.")
	}
	err = a.Store.Update(ctx, func(tx store.Tx) error {
		session, err = a.startSession(ctx, tx, user.Name)
		return err
	})
	return session, err
}

func (a Accounts) startSession(ctx context.Context, tx store.Tx, name string) (string, error) {
	if err := a.record(ctx, tx, "user.signed-in", name, name, ""); err != nil {
		return "", err
	}
	return a.issue(ctx, tx, store.Credential{Purpose: forSession, Name: name}, SessionLifetime)
}

// SignOut ends a session, for every copy of its cookie.
func (a Accounts) SignOut(ctx context.Context, session string) error {
	return a.Store.Update(ctx, func(tx store.Tx) error { return tx.Revoke(ctx, digest(session)) })
}

// BySession returns the actor behind a session, with the role that the account has now.
func (a Accounts) BySession(ctx context.Context, session string) (Actor, error) {
	const refusal = "Sign in to continue."
	credential, err := a.lookUp(ctx, a.Store.Reader, forSession, session, refusal)
	if err != nil {
		return Actor{}, err
	}
	user, err := a.Store.User(ctx, credential.Name)
	if err == nil && user.Name == "" {
		err = fault.New(fault.Unauthenticated, refusal)
	}
	return Actor{Name: user.Name, Role: Role(user.Role), Via: Browser}, err
}

// SignInLink returns the secret of a link that signs a user in, once.
func (a Accounts) SignInLink(ctx context.Context, name string) (secret string, err error) {
	err = a.Store.Update(ctx, func(tx store.Tx) error {
		user, err := tx.User(ctx, name)
		if err != nil {
			return err
		}
		if user.Name == "" {
			return fault.New(fault.NotFound, "There is no account named %q. Make it with `berth user create`.", name)
		}
		if secret, err = a.issue(ctx, tx, store.Credential{Purpose: forSignIn, Name: user.Name}, linkLifetime); err != nil {
			return err
		}
		return a.record(ctx, tx, "user.link-issued", commandLine, user.Name, "")
	})
	return secret, err
}

// Redeem uses up a sign-in link and returns a new session's secret.
func (a Accounts) Redeem(ctx context.Context, secret string) (session string, err error) {
	err = a.Store.Update(ctx, func(tx store.Tx) error {
		link, err := a.lookUp(ctx, tx.Reader, forSignIn, secret,
			"This link has been used or has expired. Sign in with your password, or make another with `berth user link`.")
		if err != nil {
			return err
		}
		if err := tx.Revoke(ctx, link.Digest); err != nil {
			return err
		}
		session, err = a.startSession(ctx, tx, link.Name)
		return err
	})
	return session, err
}

// SetupLink returns the secret of a link that creates the first admin, and ends any earlier one.
// It is empty once there is an admin.
func (a Accounts) SetupLink(ctx context.Context) (secret string, err error) {
	err = a.Store.Update(ctx, func(tx store.Tx) error {
		if _, err := tx.RevokeAll(ctx, forSetup, ""); err != nil {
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
	user, err := newUser(name, password, Admin)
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
		session, err = a.startSession(ctx, tx, name)
		return err
	})
	return session, err
}
