package auth

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/store"
)

// EventType says what happened to someone's access.
type EventType string

// The types. They are in the hashed history, so none is ever renamed.
const (
	SignedIn         EventType = "user.signed-in"
	SignInFailed     EventType = "user.sign-in-failed"
	SignInThrottled  EventType = "user.sign-in-throttled"
	Denied           EventType = "access.denied"
	UserCreated      EventType = "user.created"
	UserChanged      EventType = "user.changed"
	UserRecovered    EventType = "user.recovered"
	PasswordChanged  EventType = "user.password-changed"
	PasswordReset    EventType = "user.password-reset"
	LinkIssued       EventType = "user.link-issued"
	TokenCreated     EventType = "token.created"
	TokenRevoked     EventType = "token.revoked"
	DatabaseRestored EventType = "database.restored"
)

// Facts is an event's body. It never has a secret.
type Facts struct {
	// Name is the account or token that the event is about.
	Name   string `json:"name"`
	Before Grant  `json:"before,omitzero"`
	After  Grant  `json:"after,omitzero"`

	Token   string    `json:"token,omitempty"` // its id
	Owner   string    `json:"owner,omitempty"`
	Expires time.Time `json:"expires,omitzero"`

	Issuer  string `json:"issuer,omitempty"`
	Subject string `json:"subject,omitempty"`

	Method  Method     `json:"method,omitempty"`
	Via     Via        `json:"via,omitempty"`
	Address netip.Addr `json:"address,omitzero"`
	What    string     `json:"what,omitempty"`
	// Last says that the hour's allowance of such events is used up, so that more may have gone unrecorded.
	Last bool `json:"last,omitempty"`
}

func (a Accounts) record(ctx context.Context, tx store.Tx, event EventType, by string, facts Facts) error {
	facts.Address = addressOf(ctx)
	return tx.Append(ctx, a.Now(), store.Event{Type: string(event), Actor: by, Body: tree.Of(facts)})
}

// History is never pruned, so refusals, which anyone can cause, have an allowance for each type and name.
const (
	refusalsPerHour = 30
	maxWhat         = 400
)

// RecordDenial records that an actor was refused something. A repeat within the hour is left out.
func (a Accounts) RecordDenial(ctx context.Context, actor Actor, what string) error {
	return a.recordSparingly(ctx, Denied, actor.Name, Facts{Name: actor.Name, Owner: actor.Owner, Via: actor.Via, What: what})
}

// refuse records a sign-in's refusal, and returns it.
func (a Accounts) refuse(ctx context.Context, event EventType, facts Facts, refusal error) error {
	facts.What = refusal.Error()
	if err := a.recordSparingly(ctx, event, anonymous, facts); err != nil {
		return err
	}
	return refusal
}

func (a Accounts) recordSparingly(ctx context.Context, event EventType, by string, facts Facts) error {
	ctx = context.WithoutCancel(ctx) // Hanging up must not keep a client out of the record.
	facts.What, facts.Address = fmt.Sprintf("%.*s", maxWhat, facts.What), addressOf(ctx)
	wanted := func(r store.Reader) (bool, error) {
		recent, err := r.RecentBodies(ctx, string(event), by, facts.Name, a.Now().Add(-time.Hour))
		facts.Last = false
		repeat := event != SignInFailed && slices.Contains(recent, tree.Of(facts)) // Each wrong guess is news.
		facts.Last = len(recent) == refusalsPerHour-1
		return err == nil && !repeat && len(recent) < refusalsPerHour, err
	}
	// Asking a reader first keeps a flood away from the one writer.
	if ok, err := wanted(a.Store.Reader); !ok {
		return err
	}
	return a.Store.Update(ctx, func(tx store.Tx) error {
		if ok, err := wanted(tx.Reader); !ok {
			return err
		}
		return a.record(ctx, tx, event, by, facts)
	})
}
