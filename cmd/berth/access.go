package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/web/site"
)

// clientSecretVariable has no flag, because anyone on the machine can read a process's arguments.
const clientSecretVariable = "BERTH_OIDC_CLIENT_SECRET"

// accessOptions are the flags of `berth serve` that say how people reach it, and who gets in.
type accessOptions struct {
	publicURL, basePath                                  string
	issuer, clientID, secretFile, nameClaim, groupsClaim string
	scopes, proxies                                      []string
	rules                                                groupRules
	defaultRole                                          *choice
	localSignIn                                          bool
}

func (o *accessOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.publicURL, "public-url", "", "the `URL` at which people reach Berth, for single sign-on and links")
	flags.StringVar(&o.basePath, "base-path", "", "the `path` under which a proxy serves Berth (default: that of --public-url)")
	flags.StringSliceVar(&o.proxies, "trusted-proxy", nil, "a `CIDR` whose X-Forwarded-For and X-Forwarded-Proto are trusted; repeat for more")
	flags.BoolVar(&o.localSignIn, "local-sign-in", true, "accept passwords and sign-in links; turn off with --local-sign-in=false")
	flags.StringVar(&o.issuer, "oidc-issuer", "", "the `URL` of the identity provider for single sign-on")
	flags.StringVar(&o.clientID, "oidc-client-id", "", "Berth's client `id` at the provider")
	flags.StringVar(&o.secretFile, "oidc-client-secret-file", "", "the `file` with the client secret (default: $"+clientSecretVariable+")")
	flags.Var(&o.rules, "oidc-group", "give a group a role, or GROUP=editor:SELECTOR for some clusters; repeat, or separate with ;")
	o.defaultRole = roleChoice()
	flags.Var(o.defaultRole, "oidc-default-role", "the role of someone in none of the groups (default: no access)")
	flags.StringVar(&o.groupsClaim, "oidc-groups-claim", "groups", "the ID token's `claim` that lists groups")
	flags.StringVar(&o.nameClaim, "oidc-name-claim", "preferred_username", "the ID token's `claim` that names a new account")
	flags.StringSliceVar(&o.scopes, "oidc-scope", nil, "a scope to ask for beside openid (default: profile, email, and groups if offered)")
}

func (o accessOptions) accounts(db *store.Store) auth.Accounts {
	return auth.Accounts{Store: db, Now: time.Now, SSOOnly: !o.localSignIn, Throttle: &auth.Throttle{}}
}

// resolve checks the flags against each other, and asks the provider nothing.
func (o accessOptions) resolve(log *slog.Logger) (access site.Access, err error) {
	access.PublicURL, access.BasePath, err = locate(o.publicURL, o.basePath)
	if err != nil {
		return access, err
	}
	for _, text := range o.proxies {
		text = strings.TrimSpace(text)
		proxies, err := netip.ParsePrefix(text)
		if address, notOne := netip.ParseAddr(text); notOne == nil {
			proxies, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return access, fmt.Errorf("--trusted-proxy %q is not an address or a range; write one such as 10.0.0.0/8", text)
		}
		access.TrustedProxies = append(access.TrustedProxies, proxies)
	}
	switch {
	case o.issuer != "":
		access.Provider, err = o.provider(access.PublicURL, log)
	case !o.localSignIn:
		err = errors.New("with --local-sign-in=false nobody could sign in; add --oidc-issuer")
	case o.clientID != "" || o.secretFile != "" || o.rules != nil || o.defaultRole.value != "":
		err = errors.New("the --oidc flags do nothing without a provider; add --oidc-issuer")
	}
	return access, err
}

func (o accessOptions) provider(publicURL string, log *slog.Logger) (*auth.Provider, error) {
	switch {
	case !safeIssuer(o.issuer):
		return nil, fmt.Errorf("--oidc-issuer %q must be an https URL; plain http is taken only on loopback", o.issuer)
	case o.clientID == "":
		return nil, errors.New("single sign-on needs Berth's id at the provider; add --oidc-client-id")
	case publicURL == "":
		return nil, errors.New("the provider has to send people back to Berth; add --public-url")
	case o.rules == nil && o.defaultRole.value == "":
		return nil, errors.New("single sign-on would let nobody in; add --oidc-group GROUP=ROLE, or --oidc-default-role")
	}
	secret := os.Getenv(clientSecretVariable)
	if o.secretFile != "" {
		content, err := os.ReadFile(o.secretFile)
		if err != nil {
			return nil, fmt.Errorf("read --oidc-client-secret-file: %w", err)
		}
		secret = string(content)
	}
	return &auth.Provider{
		Issuer: o.issuer, ClientID: o.clientID, ClientSecret: strings.TrimSpace(secret), RedirectURL: publicURL + site.CallbackPath,
		Scopes: o.scopes, NameClaim: o.nameClaim, GroupsClaim: o.groupsClaim, Rules: o.rules, DefaultRole: auth.Role(o.defaultRole.value), Log: log,
	}, nil
}

// safeIssuer refuses one whose keys could be swapped on the way.
func safeIssuer(issuer string) bool {
	u, err := url.Parse(issuer)
	if err != nil || u.Host == "" {
		return false
	}
	address, _ := netip.ParseAddr(u.Hostname()) // A name is not loopback.
	return u.Scheme == "https" || u.Scheme == "http" && (u.Hostname() == "localhost" || address.IsLoopback())
}

// groupRules is a flag. It splits at semicolons, because both groups and selectors have commas.
type groupRules []auth.GroupRule

func (r *groupRules) String() string { return "" }
func (r *groupRules) Type() string   { return "GROUP=ROLE" }

func (r *groupRules) Set(value string) error {
	rules, err := lists.TryMap(strings.Split(strings.TrimRight(value, "; \n"), ";"), auth.ParseGroupRule)
	*r = append(*r, rules...)
	return err
}
