package auth

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/store"
)

// Grant is the access that an account or token has been given. Without a role, it is none.
type Grant struct {
	Role     Role   `json:"role,omitempty"`
	Scope    string `json:"scope,omitempty"`
	Disabled bool   `json:"disabled,omitempty"`
}

func grantOf(u store.User) Grant {
	return Grant{Role: Role(u.Role), Scope: u.Scope, Disabled: u.Disabled}
}

func (g Grant) usable() bool { return g.Role != "" && !g.Disabled }

// String reads like "editor where env=dev, disabled".
func (g Grant) String() string {
	text := cmp.Or(string(g.Role), "no role")
	if g.Scope != "" {
		text += " where " + g.Scope
	}
	if g.Disabled {
		text += ", disabled"
	}
	return text
}

// CheckRole says what is wrong with a role.
func CheckRole(role Role) error {
	if role.rank() < 0 {
		return fault.New(fault.Invalid, "%q is not a role. Use viewer, auditor, editor or admin.", role)
	}
	return nil
}

const maxScope = 500

// CheckScope says what is wrong with limiting a role to the clusters that a selector matches.
func CheckScope(role Role, scope string) error {
	if scope == "" {
		return nil
	}
	if role != Editor {
		return fault.New(fault.Invalid, "Only an editor can be limited to some clusters. Choose that role, or leave the clusters empty.")
	}
	if len(scope) > maxScope {
		return fault.New(fault.Invalid, "The selector is too long. Use at most %d characters.", maxScope)
	}
	if selector, err := labels.Parse(scope); err != nil || selector.Empty() {
		return fault.New(fault.Invalid, "%q is not a label selector. Write one such as env=dev or env in (dev,staging),team=data.", scope)
	}
	return nil
}

// ScopeAs is the scope to save with a new role. An editor's present selector goes with that role; a new one is left for CheckScope to judge.
func (g Grant) ScopeAs(role Role, scope string) string {
	if role != Editor && scope == g.Scope {
		return ""
	}
	return scope
}

func (g Grant) check() error {
	return cmp.Or(CheckRole(g.Role), CheckScope(g.Role, g.Scope))
}

// selects fails closed on a selector that cannot be read.
func selects(scope string, clusterLabels map[string]string) bool {
	selector, err := labels.Parse(scope)
	return err == nil && selector.Matches(labels.Set(clusterLabels))
}

// within is what a token may do that its owner may do too.
func (g Grant) within(owner Grant) Grant {
	switch {
	case !owner.usable():
		return Grant{}
	case owner.Role == Admin:
		return g
	case g.Role == Admin:
		return owner
	case g.Role != owner.Role: // An editor cannot audit and an auditor cannot edit, so they share only looking.
		return Grant{Role: Viewer}
	}
	scopes := slices.DeleteFunc([]string{g.Scope, owner.Scope}, func(scope string) bool { return scope == "" })
	return Grant{Role: g.Role, Scope: strings.Join(slices.Compact(scopes), ",")}
}
