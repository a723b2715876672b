package api

import (
	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/history"
)

// Identity is whom a token stands for.
type Identity struct {
	Name string `json:"name"`
	auth.Grant
	Owner string `json:"owner,omitempty"`
}

// UserRequest is the body of POST /users.
type UserRequest struct {
	Name string    `json:"name"`
	Role auth.Role `json:"role"`
	// Scope is a label selector of the clusters that an editor may change.
	Scope string `json:"scope,omitempty"`
}

// UserPatch is the body of PATCH /users/NAME. What it leaves out stays, except that only an editor keeps a scope.
type UserPatch struct {
	Role     auth.Role `json:"role,omitempty"`
	Scope    *string   `json:"scope,omitempty"`
	Disabled *bool     `json:"disabled,omitempty"`
}

// TokenRequest is the body of POST /tokens.
type TokenRequest struct {
	UserRequest
	// Expires is a length of time such as 90d, which is the default, or never.
	Expires string `json:"expires,omitempty"`
}

// Secret is a new password or token. It is shown this once.
type Secret struct {
	Name   string `json:"name"`
	Secret string `json:"secret"`
	// Warning is there if the selector that it was made with matches no cluster.
	Warning string `json:"warning,omitempty"`
}

// Report is a period as an auditor asks about it. GET /changes has its changes.
type Report struct {
	Chain   auth.Chain    `json:"chain"`
	Tenures []auth.Tenure `json:"roles,omitempty"`
	Gaps    []history.Gap `json:"gaps,omitempty"`
}

// Event is a line of GET /audit/chain. Its fields are exactly what its hash covers.
type Event struct {
	Seq    int64  `json:"seq"`
	Time   string `json:"time"`
	Type   string `json:"type"`
	Actor  string `json:"actor"`
	Change int64  `json:"change"`
	Key    string `json:"key"`
	Body   string `json:"body"`
	Hash   string `json:"hash"`
}
