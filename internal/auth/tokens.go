package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/store"
)

// TokenRequest describes a new API token.
type TokenRequest struct {
	Name, Owner, Scope string
	Role               Role
	Lifetime           time.Duration // 0 never ends
}

// APIToken is a token, without its secret.
type APIToken struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Owner string `json:"owner,omitempty"`
	// Given is what it was made with, and Effective what its owner's access leaves of that.
	Given     Grant `json:"given"`
	Effective Grant `json:"effective"`
	// Expires and Used are zero for never.
	Expires time.Time `json:"expires,omitzero"`
	Used    time.Time `json:"used,omitzero"`
	// Warning is a Fleet's, about its effective scope.
	Warning string `json:"warning,omitempty"`
}

// ParseLifetime reads "90d", "12h" or "never".
func ParseLifetime(text string) (time.Duration, error) {
	const day, longest = 24 * time.Hour, 3650
	if text == "never" {
		return 0, nil
	}
	if days, err := strconv.Atoi(strings.TrimSuffix(text, "d")); err == nil && strings.HasSuffix(text, "d") && days > 0 && days <= longest {
		return time.Duration(days) * day, nil
	}
	if lifetime, err := time.ParseDuration(text); err == nil && lifetime >= time.Second && lifetime <= longest*day {
		return lifetime, nil
	}
	return 0, fault.New(fault.Invalid, "%q is not a lifetime. Write one such as 12h or 90d, up to %dd, or never.", text, longest)
}

// IssueToken returns a new API token, for an admin. Only its digest is kept.
// One made by a person belongs to that person, who has seen it, whatever the request says.
func (a Accounts) IssueToken(ctx context.Context, by Actor, r TokenRequest) (token string, err error) {
	grant := Grant{Role: r.Role, Scope: r.Scope}
	if err := cmp.Or(by.MustAdminister(), CheckName(r.Name), grant.check()); err != nil {
		return "", err
	}
	if by.Via == Token && by.Owner == "" { // What it made would count as someone else, and could approve its changes.
		return "", fault.New(fault.Forbidden, "A token without an owner cannot make tokens. Use one made with --owner, or `berth token create`.")
	} else if by != CommandLine {
		r.Owner = by.person()
	}
	id := make([]byte, 6)
	rand.Read(id)
	err = a.Store.Update(ctx, func(tx store.Tx) error {
		if r.Owner != "" {
			r.Owner, err = checkOwner(ctx, tx, r)
			if err != nil {
				return err
			}
		}
		c := store.Credential{Purpose: forToken, ID: hex.EncodeToString(id), Name: r.Name, Role: string(r.Role), Owner: r.Owner, Scope: r.Scope}
		if r.Lifetime > 0 {
			c.Expires = a.Now().Add(r.Lifetime).Unix()
		}
		token, err = a.issue(ctx, tx, c, 0)
		if err != nil {
			return err
		}
		return a.record(ctx, tx, TokenCreated, by.Name, Facts{Name: c.Name, Token: c.ID, Owner: c.Owner, After: grant, Expires: unix(c.Expires)})
	})
	return token, err
}

// checkOwner returns the owner's name as the account spells it.
func checkOwner(ctx context.Context, tx store.Tx, r TokenRequest) (string, error) {
	owner, err := existing(ctx, tx.Reader, r.Owner)
	if err != nil {
		return "", err
	}
	if (Grant{Role: r.Role}).within(grantOf(owner)).Role != r.Role {
		return "", fault.New(fault.Invalid, "A token cannot do more than its owner, and %s is %s. Choose a lower role.", owner.Name, grantOf(owner))
	}
	namesake, err := tx.User(ctx, r.Name)
	if err == nil && namesake.Name != "" && namesake.Name != owner.Name {
		err = fault.New(fault.Conflict, "History would show this token as %s, which is someone else's account. Choose another name.", namesake.Name)
	}
	return owner.Name, err
}

func unix(seconds int64) time.Time {
	if seconds == 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}

func givenTo(token store.Credential) Grant { return Grant{Role: Role(token.Role), Scope: token.Scope} }

func (a Accounts) effective(ctx context.Context, token store.Credential) (Grant, error) {
	if token.Owner == "" {
		return givenTo(token), nil
	}
	owner, err := a.Store.User(ctx, token.Owner)
	return givenTo(token).within(grantOf(owner)), err
}

// Tokens lists those that have not expired, for an admin.
func (a Accounts) Tokens(ctx context.Context, by Actor) (tokens []APIToken, err error) {
	if err := by.MustAdminister(); err != nil {
		return nil, err
	}
	stored, err := a.Store.Credentials(ctx, forToken, a.Now())
	for _, c := range stored {
		token := APIToken{ID: c.ID, Name: c.Name, Owner: c.Owner, Given: givenTo(c), Expires: unix(c.Expires), Used: unix(c.Used)}
		token.Effective, err = a.effective(ctx, c)
		if err != nil {
			return nil, err
		}
		tokens = append(tokens, token)
	}
	return tokens, err
}

// RevokeToken ends one API token, for an admin.
func (a Accounts) RevokeToken(ctx context.Context, by Actor, id string) error {
	return a.revoke(ctx, by, func(c store.Credential) bool { return c.ID == id },
		fault.New(fault.NotFound, "That token has been revoked or has expired already."))
}

// RevokeTokens ends every API token with the name, from the command line.
func (a Accounts) RevokeTokens(ctx context.Context, name string) error {
	return a.revoke(ctx, CommandLine, func(c store.Credential) bool { return c.Name == name },
		fault.New(fault.NotFound, "There is no token named %q.", name))
}

func (a Accounts) revoke(ctx context.Context, by Actor, chosen func(store.Credential) bool, ifNone error) error {
	if err := by.MustAdminister(); err != nil {
		return err
	}
	return a.Store.Update(ctx, func(tx store.Tx) error {
		tokens, err := tx.Credentials(ctx, forToken, a.Now())
		if err != nil {
			return err
		}
		tokens = lists.Filter(tokens, chosen)
		if len(tokens) == 0 {
			return ifNone
		}
		for _, c := range tokens {
			facts := Facts{Name: c.Name, Token: c.ID, Owner: c.Owner, Before: givenTo(c)}
			err = errors.Join(err, tx.Revoke(ctx, c.Digest), a.record(ctx, tx, TokenRevoked, by.Name, facts))
		}
		return err
	})
}

// ByToken returns the actor behind an API token, with no more access than its owner has now.
func (a Accounts) ByToken(ctx context.Context, token string) (Actor, error) {
	c, err := a.lookUp(ctx, a.Store.Reader, forToken, token,
		"The token is missing, expired, unknown or revoked. Make one with `berth token create`, and send it as a bearer token.")
	if err != nil {
		return Actor{}, err
	}
	grant, err := a.effective(ctx, c)
	if err != nil {
		return Actor{}, err
	}
	if !grant.usable() {
		return Actor{}, fault.New(fault.Unauthenticated, "The token belongs to %s, who no longer has access. Ask an admin for another.", c.Owner)
	}
	if a.Now().Sub(unix(c.Used)) >= time.Minute {
		// Only a hint for admins: a full disk must not stop scripts from reading.
		_ = a.Store.Update(ctx, func(tx store.Tx) error { return tx.MarkUsed(ctx, c.Digest, a.Now()) })
	}
	return Actor{Name: c.Name, Role: grant.Role, Via: Token, Owner: c.Owner, Scope: grant.Scope}, nil
}
