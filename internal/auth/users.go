package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/store"
)

// User is an account, without its secret.
type User struct {
	Name string `json:"name"`
	Grant
	// Issuer is the identity provider, which decides the role. It is empty for a local account.
	Issuer string `json:"issuer,omitempty"`
	// Warning is a Fleet's, about its scope.
	Warning string `json:"warning,omitempty"`
}

func userOf(u store.User) User { return User{Name: u.Name, Grant: grantOf(u), Issuer: u.Issuer} }

// NewPassword makes one to hand to a person.
func NewPassword() string { return strings.ToLower(rand.Text()) }

// Users lists the accounts, for an admin.
func (a Accounts) Users(ctx context.Context, by Actor) (users []User, err error) {
	if err := by.MustAdminister(); err != nil {
		return nil, err
	}
	stored, err := a.Store.Users(ctx)
	for _, u := range stored {
		users = append(users, userOf(u))
	}
	return users, err
}

// User returns an account, for an admin or for its holder.
func (a Accounts) User(ctx context.Context, by Actor, name string) (User, error) {
	if err := by.MustAdminister(); err != nil && (by.Via != Browser || by.Name != name) {
		return User{}, err
	}
	user, err := existing(ctx, a.Store.Reader, name)
	return userOf(user), err
}

func existing(ctx context.Context, r store.Reader, name string) (store.User, error) {
	user, err := r.User(ctx, name)
	if err == nil && user.Name == "" {
		err = fault.New(fault.NotFound, "There is no account named %q. Check the name, or make it with `berth user create`.", name)
	}
	return user, err
}

// AddUser adds a local account, for an admin.
func (a Accounts) AddUser(ctx context.Context, by Actor, name, password string, grant Grant) error {
	if err := by.MustAdminister(); err != nil {
		return err
	}
	user, err := a.newUser(name, password, grant)
	if err != nil {
		return err
	}
	if err := a.Store.Update(ctx, func(tx store.Tx) error { return a.addUser(ctx, tx, user, by.Name) }); err != nil {
		return err
	}
	a.Throttle.pardon(name, a.Now()) // They may have tried to sign in before they had an account.
	return nil
}

func (a Accounts) newUser(name, password string, grant Grant) (store.User, error) {
	if err := cmp.Or(CheckName(name), CheckPassword(password), grant.check()); err != nil {
		return store.User{}, err
	}
	return store.User{Name: name, Role: string(grant.Role), Scope: grant.Scope, Password: a.hashPassword(password)}, nil
}

func (a Accounts) addUser(ctx context.Context, tx store.Tx, user store.User, by string) error {
	if taken, err := tx.User(ctx, user.Name); err != nil {
		return err
	} else if taken.Name != "" {
		return fault.New(fault.Conflict, "There is already an account named %s. Choose another name.", taken.Name)
	}
	if err := tx.AddUser(ctx, user); err != nil {
		return fmt.Errorf("add user %s: %w", user.Name, err)
	}
	return a.record(ctx, tx, UserCreated, by, Facts{Name: user.Name, After: grantOf(user), Issuer: user.Issuer, Subject: user.Subject})
}

// SetRole changes a local account's role and scope, for an admin.
func (a Accounts) SetRole(ctx context.Context, by Actor, name string, role Role, scope string) error {
	return a.administer(ctx, by, name, func(user store.User) (Grant, error) {
		if user.Issuer != "" {
			return Grant{}, fault.New(fault.Conflict, "%s gets a role from groups at each sign-in. Change those at the identity provider.", user.Name)
		}
		grant := Grant{Role: role, Scope: grantOf(user).ScopeAs(role, scope), Disabled: user.Disabled}
		return grant, grant.check()
	})
}

// SetDisabled disables or enables an account, and its tokens with it, for an admin.
func (a Accounts) SetDisabled(ctx context.Context, by Actor, name string, disabled bool) error {
	return a.administer(ctx, by, name, func(user store.User) (Grant, error) {
		return Grant{Role: Role(user.Role), Scope: user.Scope, Disabled: disabled}, nil
	})
}

func (a Accounts) administer(ctx context.Context, by Actor, name string, decide func(store.User) (Grant, error)) error {
	if err := by.MustAdminister(); err != nil {
		return err
	}
	return a.Store.Update(ctx, func(tx store.Tx) error {
		user, err := existing(ctx, tx.Reader, name)
		if err != nil {
			return err
		}
		grant, err := decide(user)
		if err != nil {
			return err
		}
		if grant != activeAdmin && grantOf(user) == activeAdmin {
			if err := a.keepAnAdmin(ctx, tx, user); err != nil {
				return err
			}
		}
		return a.regrant(ctx, tx, UserChanged, by.Name, user, grant)
	})
}

var activeAdmin = Grant{Role: Admin}

// keepAnAdmin refuses unless some other admin can still sign in.
func (a Accounts) keepAnAdmin(ctx context.Context, tx store.Tx, leaving store.User) error {
	users, err := tx.Users(ctx)
	if err != nil || slices.ContainsFunc(users, func(u store.User) bool {
		return u.Name != leaving.Name && grantOf(u) == activeAdmin && (u.Issuer != "" || !a.SSOOnly)
	}) {
		return err
	}
	return fault.New(fault.Conflict, "%s is the last enabled admin. Make another admin first.", leaving.Name)
}

// regrant saves and records a grant, if it is a different one.
func (a Accounts) regrant(ctx context.Context, tx store.Tx, event EventType, by string, user store.User, grant Grant) error {
	before := grantOf(user)
	if grant == before {
		return nil
	}
	user.Role, user.Scope, user.Disabled = string(grant.Role), grant.Scope, grant.Disabled
	if err := tx.UpdateUser(ctx, user); err != nil {
		return fmt.Errorf("update user %s: %w", user.Name, err)
	}
	if !grant.usable() { // Or enabling the account would bring its old cookies back.
		if err := endSessions(ctx, tx, user.Name, ""); err != nil {
			return err
		}
	}
	return a.record(ctx, tx, event, by, Facts{Name: user.Name, Before: before, After: grant})
}

// ResetPassword gives a local account a new password, signs it out and lifts its sign-in lock, for an admin.
func (a Accounts) ResetPassword(ctx context.Context, by Actor, name string) (password string, err error) {
	if err := by.MustAdminister(); err != nil {
		return "", err
	}
	password = NewPassword()
	if err := a.setPassword(ctx, PasswordReset, by.Name, name, password, ""); err != nil {
		return "", err
	}
	a.Throttle.pardon(name, a.Now())
	return password, nil
}

// ChangePassword changes the password of whoever has the session, and ends their other sessions.
// A wrong present password is Unauthenticated, and counts as a guess.
func (a Accounts) ChangePassword(ctx context.Context, session, present, next string) error {
	actor, err := a.BySession(ctx, session)
	if err != nil {
		return err
	}
	if err := CheckPassword(next); err != nil {
		return err
	}
	if _, err := a.authenticate(ctx, actor.Name, present); err != nil {
		return err
	}
	return a.setPassword(ctx, PasswordChanged, actor.Name, actor.Name, next, digest(session))
}

func (a Accounts) setPassword(ctx context.Context, event EventType, by, name, password, keepSession string) error {
	hash := a.hashPassword(password)
	return a.Store.Update(ctx, func(tx store.Tx) error {
		user, err := existing(ctx, tx.Reader, name)
		if err != nil {
			return err
		}
		if user.Issuer != "" {
			return fault.New(fault.Conflict, "%s has no password in Berth. Change it at the identity provider.", user.Name)
		}
		user.Password = hash
		if err := tx.UpdateUser(ctx, user); err != nil {
			return fmt.Errorf("update user %s: %w", user.Name, err)
		}
		if err := endSessions(ctx, tx, user.Name, keepSession); err != nil {
			return err
		}
		return a.record(ctx, tx, event, by, Facts{Name: user.Name})
	})
}
