package auth

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/store"
)

// identityProvider is the actor in history of what follows from someone's groups.
const identityProvider = "(identity provider)"

var errNoGroup = fault.New(fault.Unauthenticated, "None of your groups has access to Berth. Ask an admin which group to join.")

// SignInWith finishes an attempt with the provider's answer, and returns a new session's secret.
// The account is that of the issuer and subject, made if need be, and takes the role that its groups give it now.
func (a Accounts) SignInWith(ctx context.Context, p *Provider, attempt Attempt, answer url.Values) (session string, err error) {
	who, err := p.identify(ctx, attempt, answer, a.Now())
	if err != nil {
		return "", a.refuse(ctx, SignInFailed, Facts{Method: bySSO}, err)
	}
	if who.groupsUnknown {
		return "", a.refuseWithoutGroups(ctx, who)
	}
	var user store.User
	// A refusal is not this transaction's error: the loss of a role has to be committed.
	err = a.Store.Update(ctx, func(tx store.Tx) error {
		user, err = a.accountOf(ctx, tx, who)
		if err == nil && grantOf(user).usable() {
			session, err = a.startSession(ctx, tx, user.Name, bySSO)
		}
		return err
	})
	if err != nil || session != "" {
		return session, err
	}
	refusal := errNoGroup
	if user.Disabled {
		refusal = errDisabled
	}
	return "", a.refuse(ctx, SignInFailed, Facts{Name: user.Name, Method: bySSO, Issuer: who.issuer, Subject: who.subject}, refusal)
}

// refuseWithoutGroups leaves the account as it is. To let them in would keep a role that they may have lost at the provider.
func (a Accounts) refuseWithoutGroups(ctx context.Context, who identity) error {
	user, err := a.Store.UserOf(ctx, who.issuer, who.subject)
	if err != nil {
		return err
	}
	return a.refuse(ctx, SignInFailed, Facts{Name: user.Name, Method: bySSO, Issuer: who.issuer, Subject: who.subject}, errGroupsLeftOut)
}

// accountOf makes no account for someone without access.
func (a Accounts) accountOf(ctx context.Context, tx store.Tx, who identity) (store.User, error) {
	user, err := tx.UserOf(ctx, who.issuer, who.subject)
	switch {
	case err != nil || user.Name == "" && !who.grant.usable():
		return user, err
	case user.Name == "":
		user = store.User{Role: string(who.grant.Role), Scope: who.grant.Scope, Issuer: who.issuer, Subject: who.subject}
		user.Name, err = a.freeName(ctx, tx, who)
		if err != nil {
			return user, err
		}
		return user, a.addUser(ctx, tx, user, identityProvider)
	}
	who.grant.Disabled = user.Disabled
	if err := a.regrant(ctx, tx, UserChanged, identityProvider, user, who.grant); err != nil {
		return user, err
	}
	return tx.User(ctx, user.Name)
}

// freeName adds a suffix to a name that an account or a token has, because people can often choose their own at the provider.
func (a Accounts) freeName(ctx context.Context, tx store.Tx, who identity) (string, error) {
	users, err := tx.Users(ctx)
	tokens, tokensErr := tx.Credentials(ctx, forToken, a.Now())
	if err := cmp.Or(err, tokensErr); err != nil {
		return "", err
	}
	taken := func(name string) bool {
		return name == "" || slices.ContainsFunc(users, func(u store.User) bool { return strings.EqualFold(u.Name, name) }) ||
			slices.ContainsFunc(tokens, func(c store.Credential) bool { return strings.EqualFold(c.Name, name) })
	}
	name := who.name
	for try := 0; taken(name); try++ {
		name = fmt.Sprintf("%.57s-%.6s", cmp.Or(who.name, "user"), digest(fmt.Sprintln(try, who.issuer, who.subject)))
	}
	return name, nil
}
