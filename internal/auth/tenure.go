package auth

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/lists"
)

// Tenure is a stretch of time in which an account or a token had one role and scope.
type Tenure struct {
	Name string `json:"name"`
	// Via is Browser for an account, and Token for a token.
	Via   Via    `json:"via"`
	Owner string `json:"owner,omitempty"`
	Role  Role   `json:"role"`
	Scope string `json:"scope,omitempty"`
	// From and To are its own, not cut to the period asked for. To is zero while it lasts.
	From time.Time `json:"from"`
	To   time.Time `json:"to,omitzero"`
}

// RoleHolders returns the tenures that overlap a period, oldest first, from history alone. A token's are
// what its owner's access left of its own. It checks no role: the caller must, with MustAudit.
func (a Accounts) RoleHolders(ctx context.Context, from, to time.Time) ([]Tenure, error) {
	entries, err := a.entries(ctx, AuditFilter{Category: AccessChanges})
	if err != nil {
		return nil, err
	}
	r := replay{users: map[string]*holder{}}
	for _, e := range slices.Backward(entries) {
		r.expire(e.Time)
		r.apply(e)
	}
	r.expire(a.Now())

	return lists.Pick(r.tenures, func(t *Tenure) (Tenure, bool) { return *t, t.From.Before(to) && (t.To.IsZero() || t.To.After(from)) }), nil
}

// holder is an account or a token, part-way through a replay.
type holder struct {
	Entry // that made it
	via   Via
	given Grant
	open  *Tenure
}

type replay struct {
	users   map[string]*holder
	tokens  []*holder
	tenures []*Tenure
}

func (r *replay) apply(e Entry) {
	switch e.Type {
	case UserCreated, UserChanged, UserRecovered:
		user := cmp.Or(r.users[e.Name], &holder{Entry: e, via: Browser})
		r.users[e.Name], user.given = user, e.After
		r.settle(user, e.Time)
		for _, token := range r.tokens {
			r.settle(token, e.Time)
		}
	case TokenCreated:
		token := &holder{Entry: e, via: Token, given: e.After}
		r.tokens = append(r.tokens, token)
		r.settle(token, e.Time)
	case TokenRevoked:
		for _, token := range r.tokens {
			if token.Token == e.Token {
				token.given = Grant{}
				r.settle(token, e.Time)
			}
		}
	}
}

// expire ends the tokens whose time has come, and forgets those and the revoked.
func (r *replay) expire(now time.Time) {
	r.tokens = slices.DeleteFunc(r.tokens, func(token *holder) bool {
		if !token.Expires.IsZero() && !token.Expires.After(now) {
			token.given = Grant{}
			r.settle(token, token.Expires)
		}
		return !token.given.usable()
	})
}

// settle ends a holder's tenure and begins the next, if its access is no longer the same.
func (r *replay) settle(h *holder, at time.Time) {
	grant := h.given
	if owner := r.users[h.Owner]; owner != nil && grant.usable() {
		grant = grant.within(owner.given)
	}
	if h.open != nil {
		if grant == (Grant{Role: h.open.Role, Scope: h.open.Scope}) {
			return
		}
		h.open.To, h.open = at, nil
	}
	if grant.usable() {
		h.open = &Tenure{Name: h.Name, Via: h.via, Owner: h.Owner, Role: grant.Role, Scope: grant.Scope, From: at}
		r.tenures = append(r.tenures, h.open)
	}
}
