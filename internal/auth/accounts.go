package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/tree"
)

// Accounts manages users, sessions, API tokens and one-time links.
type Accounts struct {
	Store *store.Store
	Now   func() time.Time
}

// The purposes of credentials. One is never accepted for another.
const (
	forSession = "session"
	forToken   = "token"
	forSignIn  = "sign-in"
	forSetup   = "setup"
)

// commandLine is the actor in history of whoever ran a command on the data directory.
const commandLine = "(command line)"

var namePattern = regexp.MustCompile(`^[\pL\pN][\pL\pN._@+-]{0,63}$`)

// CheckName says what is wrong with a new user's or token's name.
func CheckName(name string) error {
	if strings.EqualFold(name, Berth.Name) {
		return fault.New(fault.Invalid, "Berth records its own changes as %q. Choose another name.", name)
	}
	if !namePattern.MatchString(name) {
		return fault.New(fault.Invalid, "%q is not a valid name. Use up to 64 letters, digits and . _ @ + -, without spaces.", name)
	}
	return nil
}

// CreateUser adds a local account.
func (a Accounts) CreateUser(ctx context.Context, name, password string, role Role) error {
	user, err := newUser(name, password, role)
	if err != nil {
		return err
	}
	return a.Store.Update(ctx, func(tx store.Tx) error { return a.addUser(ctx, tx, user, commandLine) })
}

func newUser(name, password string, role Role) (store.User, error) {
	if err := CheckName(name); err != nil {
		return store.User{}, err
	}
	if err := CheckPassword(password); err != nil {
		return store.User{}, err
	}
	return store.User{Name: name, Role: string(role), Password: hashPassword(password)}, nil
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
	return a.record(ctx, tx, "user.created", by, user.Name, Role(user.Role))
}

// CreateToken returns a new API token. Only its digest is kept.
func (a Accounts) CreateToken(ctx context.Context, name string, role Role) (token string, err error) {
	if err := CheckName(name); err != nil {
		return "", err
	}
	err = a.Store.Update(ctx, func(tx store.Tx) error {
		if token, err = a.issue(ctx, tx, store.Credential{Purpose: forToken, Name: name, Role: string(role)}, 0); err != nil {
			return err
		}
		return a.record(ctx, tx, "token.created", commandLine, name, role)
	})
	return token, err
}

// RevokeTokens ends every API token with the name.
func (a Accounts) RevokeTokens(ctx context.Context, name string) error {
	return a.Store.Update(ctx, func(tx store.Tx) error {
		if revoked, err := tx.RevokeAll(ctx, forToken, name); err != nil {
			return err
		} else if revoked == 0 {
			return fault.New(fault.NotFound, "There is no token named %q.", name)
		}
		return a.record(ctx, tx, "token.revoked", commandLine, name, "")
	})
}

// ByToken returns the actor behind an API token.
func (a Accounts) ByToken(ctx context.Context, token string) (Actor, error) {
	credential, err := a.lookUp(ctx, a.Store.Reader, forToken, token,
		"The token is missing, unknown or revoked. Make one with `berth token create`, and send it as a bearer token.")
	return Actor{Name: credential.Name, Role: Role(credential.Role), Via: Token}, err
}

func (a Accounts) record(ctx context.Context, tx store.Tx, event, by, name string, role Role) error {
	body := struct {
		Name string `json:"name"`
		Role Role   `json:"role,omitempty"`
	}{name, role}
	return tx.Append(ctx, a.Now(), store.Event{Type: event, Actor: by, Body: tree.Of(body)})
}

// issue stores a new credential and returns its secret. A lifetime of 0 never ends.
func (a Accounts) issue(ctx context.Context, tx store.Tx, c store.Credential, lifetime time.Duration) (string, error) {
	secret := rand.Text()
	if c.Purpose == forToken {
		secret = "berth_" + secret // so that secret scanners can know it
	}
	if c.Digest = digest(secret); lifetime > 0 {
		c.Expires = a.Now().Add(lifetime).Unix()
	}
	return secret, tx.AddCredential(ctx, c, a.Now())
}

func (a Accounts) lookUp(ctx context.Context, r store.Reader, purpose, secret, refusal string) (store.Credential, error) {
	credential, err := r.Credential(ctx, purpose, digest(secret), a.Now())
	if err == nil && credential.Digest == "" {
		err = fault.New(fault.Unauthenticated, "%s", refusal)
	}
	return credential, err
}

// digest needs no salt or stretching: the secrets are 130 random bits.
func digest(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }
