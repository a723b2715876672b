package auth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
)

// Provider is an OpenID Connect identity provider. It is first asked at a sign-in, so Berth starts without it.
type Provider struct {
	Issuer, ClientID, ClientSecret, RedirectURL string
	// Scopes are asked for beside openid. Nil means profile, email, and groups if the provider offers that.
	Scopes                 []string
	NameClaim, GroupsClaim string
	Rules                  []GroupRule
	// DefaultRole is for those whom no rule matches. Without it they have no access.
	DefaultRole Role
	Log         *slog.Logger

	discovered atomic.Pointer[oidc.Provider]
}

// Attempt is a sign-in that is away at the provider. The browser keeps it, encrypted.
type Attempt struct {
	State, Nonce, Verifier string
	Started                time.Time
}

// AttemptLifetime is how long someone has to sign in at the provider.
const AttemptLifetime = 10 * time.Minute

var providerClient = &http.Client{Timeout: 10 * time.Second}

// Begin returns a new attempt, and the address to send the browser to.
func (p *Provider) Begin(ctx context.Context, now time.Time) (Attempt, string, error) {
	_, config, err := p.discover(oidc.ClientContext(ctx, providerClient))
	if err != nil {
		return Attempt{}, "", err
	}
	attempt := Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Started: now}
	return attempt, config.AuthCodeURL(attempt.State, oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier)), nil
}

func (p *Provider) discover(ctx context.Context) (provider *oidc.Provider, config oauth2.Config, err error) {
	provider = p.discovered.Load()
	if provider == nil {
		provider, err = oidc.NewProvider(ctx, p.Issuer)
		if err != nil {
			p.Log.Error("the identity provider cannot be used", "issuer", p.Issuer, "error", err)
			return nil, config, fault.New(fault.Unavailable, "Berth cannot reach the identity provider. Try again shortly; Berth's log says why.")
		}
		p.discovered.Store(provider)
	}
	scopes := p.Scopes
	if scopes == nil {
		var offered struct {
			Scopes []string `json:"scopes_supported"`
		}
		// Some providers send groups only for this scope, and others refuse a scope that they do not know.
		scopes = []string{"profile", "email"}
		if provider.Claims(&offered) == nil && slices.Contains(offered.Scopes, "groups") {
			scopes = append(scopes, "groups")
		}
	}
	return provider, oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, RedirectURL: p.RedirectURL,
		Endpoint: provider.Endpoint(), Scopes: append([]string{oidc.ScopeOpenID}, scopes...),
	}, nil
}

// identity is who the provider says that someone is, and what their groups give them.
type identity struct {
	issuer, subject, name string
	grant                 Grant
	// groupsUnknown is set if the provider left them out, so that grant is not to be believed.
	groupsUnknown bool
}

// identify checks the provider's answer against the attempt that this browser began.
func (p *Provider) identify(ctx context.Context, attempt Attempt, answer url.Values, now time.Time) (identity, error) {
	if !sameSecret(attempt.State, answer.Get("state")) || now.Sub(attempt.Started) > AttemptLifetime {
		return identity{}, fault.New(fault.Unauthenticated, "This sign-in took too long, or began in another tab or browser. Sign in again.")
	}
	if refusal := answer.Get("error"); refusal != "" {
		return identity{}, fault.New(fault.Unauthenticated, "The identity provider answered %.40q. Sign in again, or ask whoever runs it.", refusal)
	}
	ctx = oidc.ClientContext(ctx, providerClient)
	provider, config, err := p.discover(ctx)
	if err != nil {
		return identity{}, err
	}
	who, err := p.exchange(ctx, provider, config, attempt, answer.Get("code"))
	if err != nil {
		p.Log.Warn("single sign-on failed", "issuer", p.Issuer, "error", err)
		return identity{}, fault.New(fault.Unauthenticated, "The identity provider's answer could not be verified. Sign in again; Berth's log says why.")
	}
	return who, nil
}

func (p *Provider) exchange(ctx context.Context, provider *oidc.Provider, config oauth2.Config, attempt Attempt, code string) (identity, error) {
	tokens, err := config.Exchange(ctx, code, oauth2.VerifierOption(attempt.Verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // Its text may quote the client secret or the code.
		return identity{}, fmt.Errorf("exchange the code: %s, %.40q; check the client's id and secret", refusal.Response.Status, refusal.ErrorCode)
	} else if err != nil {
		return identity{}, fmt.Errorf("exchange the code: %w", err)
	}
	raw, _ := tokens.Extra("id_token").(string) // A missing one fails to verify.
	token, err := provider.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
	if err != nil {
		return identity{}, fmt.Errorf("verify the ID token: %w", err)
	}
	if !sameSecret(attempt.Nonce, token.Nonce) || token.Subject == "" {
		return identity{}, errors.New("the ID token has another sign-in's nonce, or no subject")
	}
	var claims tree.Value
	if err := token.Claims(&claims); err != nil {
		return identity{}, fmt.Errorf("read the ID token: %w", err)
	}
	who := identity{issuer: p.Issuer, subject: token.Subject, grant: grantFor(p.Rules, texts(claims.At(p.GroupsClaim)), p.DefaultRole)}
	who.groupsUnknown = len(p.Rules) > 0 && groupsLeftOut(claims, p.GroupsClaim)
	names := slices.Concat(texts(claims.At(p.NameClaim)), texts(claims.At("email")), []string{token.Subject})
	who.name = lists.Find(names, func(name string) bool { return CheckName(name) == nil })
	return who, nil
}

func sameSecret(want, got string) bool {
	return want != "" && subtle.ConstantTimeCompare([]byte(want), []byte(got)) == 1
}

// texts reads a claim that is a string or a list of them. Providers send a lone group either way.
func texts(claim tree.Value) []string {
	if text, err := tree.As[string](claim); err == nil && text != "" {
		return []string{text}
	}
	list, _ := tree.As[[]string](claim) // Anything else names nothing.
	return list
}
