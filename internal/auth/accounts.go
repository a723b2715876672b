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
)

// Accounts manages users, sessions, API tokens and one-time links.
type Accounts struct {
	Store *store.Store
	Now   func() time.Time
	// SSOOnly turns off passwords, and every link but that of Recover.
	SSOOnly bool
	// Throttle limits guesses at passwords. Without one there is no limit.
	Throttle *Throttle
	// HashCost is for tests that sign in hundreds of times. A server leaves it zero, for the full cost.
	HashCost HashCost
}

// The purposes of credentials. One is never accepted for another.
const (
	forSession  = "session"
	forToken    = "token"
	forSignIn   = "sign-in"
	forSetup    = "setup"
	forRecovery = "recovery"
)

// CommandLine is whoever runs a command on the data directory, and so could do anything to it.
var CommandLine = Actor{Name: "(command line)", Role: Admin}

// anonymous is the actor in history of someone who did not get in.
const anonymous = "(anonymous)"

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

// issue stores a new credential and returns its secret. A lifetime of 0 never ends.
func (a Accounts) issue(ctx context.Context, tx store.Tx, c store.Credential, lifetime time.Duration) (string, error) {
	secret := rand.Text()
	if c.Purpose == forToken {
		secret = "berth_" + secret // so that secret scanners can know it
	}
	c.Digest = digest(secret)
	if lifetime > 0 {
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

// Restore puts a backup in the place of a data directory's database, and records that it did.
// Everyone is signed out, or sessions and links that were ended since the backup would work again.
func Restore(ctx context.Context, file, dir string, now time.Time) (store.Restored, error) {
	a := Accounts{Now: func() time.Time { return now }}
	return store.Restore(ctx, file, dir, now, func(tx store.Tx, head store.Event) error {
		if err := tx.RevokeAllBut(ctx, forToken); err != nil {
			return err
		}
		return a.record(ctx, tx, DatabaseRestored, CommandLine.Name, Facts{What: fmt.Sprintf("From a backup that ends at entry %d.", head.Seq)})
	})
}
