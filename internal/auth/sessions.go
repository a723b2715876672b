package auth

import (
	"context"
	"time"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/store"
)

// Lifetimes.
const (
	SessionLifetime  = 12 * time.Hour
	linkLifetime     = 24 * time.Hour
	recoveryLifetime = time.Hour
)

// Method is how someone signed in.
type Method string

const (
	byPassword Method = "password"
	byLink     Method = "link"
	byRecovery Method = "recovery link"
	bySSO      Method = "single sign-on"
)

var (
	errLocalOff      = fault.New(fault.Unauthenticated, "Local sign-in is turned off. Use single sign-on; a locked-out admin has `berth user recover`.")
	errWrongPassword = fault.New(fault.Unauthenticated, "The name or the password is wrong.")
	errDisabled      = fault.New(fault.Unauthenticated, "This account is disabled. Ask an admin to enable it.")
)

// SignIn checks a password and returns a new session's secret.
func (a Accounts) SignIn(ctx context.Context, name, password string) (session string, err error) {
	user, err := a.authenticate(ctx, name, password)
	if err != nil {
		return "", err
	}
	err = a.Store.Update(ctx, func(tx store.Tx) error {
		// Hashing takes long enough for the account to have been reset or disabled meanwhile.
		if now, err := tx.User(ctx, user.Name); err != nil {
			return err
		} else if now.Password != user.Password || now.Disabled {
			return errWrongPassword
		}
		session, err = a.startSession(ctx, tx, user.Name, byPassword)
		return err
	})
	return session, err
}

// authenticate records a refusal under the account's name, and never under what was typed, which may be a password.
func (a Accounts) authenticate(ctx context.Context, name, password string) (store.User, error) {
	if a.SSOOnly {
		return store.User{}, errLocalOff
	}
	user, err := a.Store.User(ctx, name)
	if err != nil {
		return user, err
	}
	facts := Facts{Name: user.Name, Method: byPassword}
	switch {
	case !a.Throttle.take(name, addressOf(ctx), a.Now()):
		return user, a.refuse(ctx, SignInThrottled, facts, ErrThrottled)
	case !a.passwordMatches(user.Password, password):
		return user, a.refuse(ctx, SignInFailed, facts, errWrongPassword)
	case user.Disabled:
		return user, a.refuse(ctx, SignInFailed, facts, errDisabled)
	}
	a.Throttle.giveBack(name, addressOf(ctx))
	return user, nil
}

func (a Accounts) startSession(ctx context.Context, tx store.Tx, name string, method Method) (string, error) {
	if err := a.record(ctx, tx, SignedIn, name, Facts{Name: name, Method: method}); err != nil {
		return "", err
	}
	return a.issue(ctx, tx, store.Credential{Purpose: forSession, Name: name, Method: string(method)}, SessionLifetime)
}

// endSessions also ends the links that would start one. keep is the digest of a session to spare.
func endSessions(ctx context.Context, tx store.Tx, name, keep string) error {
	for _, purpose := range []string{forSession, forSignIn, forRecovery} {
		if err := tx.RevokeAll(ctx, purpose, name, keep); err != nil {
			return err
		}
	}
	return nil
}

// SignOut ends a session, for every copy of its cookie.
func (a Accounts) SignOut(ctx context.Context, session string) error {
	return a.Store.Update(ctx, func(tx store.Tx) error { return tx.Revoke(ctx, digest(session)) })
}

// BySession returns the actor behind a session, with the access that the account has now.
func (a Accounts) BySession(ctx context.Context, session string) (Actor, error) {
	const refusal = "Sign in to continue."
	credential, err := a.lookUp(ctx, a.Store.Reader, forSession, session, refusal)
	if err != nil {
		return Actor{}, err
	}
	user, err := a.Store.User(ctx, credential.Name)
	if err != nil {
		return Actor{}, err
	}
	if method := Method(credential.Method); !grantOf(user).usable() || a.SSOOnly && method != bySSO && method != byRecovery {
		return Actor{}, fault.New(fault.Unauthenticated, refusal)
	}
	return Actor{Name: user.Name, Role: Role(user.Role), Scope: user.Scope, Via: Browser}, nil
}
