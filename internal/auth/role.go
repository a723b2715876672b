// Package auth knows who someone is and what they may do.
package auth

import (
	"github.com/berth-dev/berth/internal/fault"
)

// Role is what an account or token may do. Every role may look and plan.
type Role string

// The roles.
const (
	Viewer  Role = "viewer"
	Auditor Role = "auditor"
	Editor  Role = "editor"
	Admin   Role = "admin"
)

// Roles lists them.
var Roles = []Role{Viewer, Auditor, Editor, Admin}

// Via says how an actor reached Berth.
type Via string

// The ways in.
const (
	Browser   Via = "browser"
	Token     Via = "token"
	Scheduler Via = "scheduler"
)

// Actor is whoever is behind a request.
type Actor struct {
	Name string
	Role Role
	Via  Via
}

// Berth is the actor of the changes that Berth makes by itself.
var Berth = Actor{Name: "berth", Role: Editor, Via: Scheduler}

// CanEdit reports whether the actor may change clusters.
func (a Actor) CanEdit() bool { return a.Role == Editor || a.Role == Admin }

// SeesSensitive reports whether the actor is shown the values of environment variables.
func (a Actor) SeesSensitive() bool { return a.CanEdit() || a.Role == Auditor }

// MustEdit is CanEdit as a refusal.
func (a Actor) MustEdit() error {
	if a.CanEdit() {
		return nil
	}
	return fault.New(fault.Forbidden, "%s has the role %s, which cannot make changes. Ask an admin for the editor role.", a.Name, a.Role)
}
