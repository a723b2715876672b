package auth

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/fault"
)

// GroupRule gives the members of an identity provider's group a role.
type GroupRule struct {
	Group string
	Grant
}

// A group may have = in it, as LDAP's do, and so may a selector. The role is what tells them apart.
var rulePattern = regexp.MustCompile(`^(.+?)=(viewer|auditor|editor|admin)(?::(.+))?$`)

// ParseGroupRule reads GROUP=ROLE or GROUP=editor:SELECTOR.
func ParseGroupRule(text string) (GroupRule, error) {
	parts := rulePattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return GroupRule{}, fault.New(fault.Invalid, "write GROUP=ROLE or GROUP=editor:SELECTOR, where ROLE is viewer, auditor, editor or admin")
	}
	rule := GroupRule{Group: parts[1], Grant: Grant{Role: Role(parts[2]), Scope: parts[3]}}
	return rule, rule.check()
}

// grantFor picks the highest role of those that match, and the fallback only if none does.
// A selector cannot say "or", so among editors' rules one without a scope wins, and otherwise the first.
func grantFor(rules []GroupRule, groups []string, fallback Role) (best Grant) {
	for _, rule := range rules {
		if slices.Contains(groups, rule.Group) && (rule.Role.rank() > best.Role.rank() || rule.Role == best.Role && rule.Scope == "") {
			best = rule.Grant
		}
	}
	best.Role = cmp.Or(best.Role, fallback)
	return best
}
