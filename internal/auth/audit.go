package auth

import (
	"context"
	"time"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/store"
)

// Category groups types of event for a reader.
type Category string

// The categories.
const (
	SignIns       Category = "sign-ins"
	Denials       Category = "denials"
	AccessChanges Category = "changes"
)

var categories = map[Category][]EventType{
	SignIns: {SignedIn, SignInFailed, SignInThrottled},
	Denials: {Denied, SignInFailed, SignInThrottled},
	AccessChanges: {
		UserCreated, UserChanged, UserRecovered, PasswordChanged, PasswordReset, LinkIssued, TokenCreated, TokenRevoked, DatabaseRestored,
	},
}

// AuditFilter selects entries. Its zero value selects them all.
type AuditFilter struct {
	// Person did it, had it done to them, or owns the token.
	Person   string
	Category Category
	// From is included and To is not.
	From, To time.Time
	// Before is a sequence number.
	Before int64
	Limit  int
}

// Entry is a sign-in, a denial or a change of access.
type Entry struct {
	Seq   int64     `json:"seq"`
	Time  time.Time `json:"time"`
	Type  EventType `json:"type"`
	Actor string    `json:"actor"`
	Facts
}

// Audit returns entries, the newest first, for an auditor or an admin.
func (a Accounts) Audit(ctx context.Context, by Actor, f AuditFilter) ([]Entry, error) {
	if err := by.MustAudit(); err != nil {
		return nil, err
	}
	return a.entries(ctx, f)
}

func (a Accounts) entries(ctx context.Context, f AuditFilter) (entries []Entry, err error) {
	query := store.AccessQuery{Person: f.Person, From: f.From, To: f.To, Before: f.Before, Limit: f.Limit}
	for category, types := range categories {
		if f.Category == "" || f.Category == category {
			query.Types = append(query.Types, lists.Strings(types)...)
		}
	}
	if query.Types == nil {
		return nil, fault.New(fault.Invalid, "%q is not a type of entry. Use %s, %s or %s.", f.Category, SignIns, Denials, AccessChanges)
	}
	events, err := a.Store.AccessEvents(ctx, query)
	for _, e := range events {
		entries = append(entries, Entry{Seq: e.Seq, Time: e.Time(), Type: EventType(e.Type), Actor: e.Actor, Facts: factsOf(e)})
	}
	return entries, err
}

func factsOf(e store.Event) Facts {
	facts, err := tree.As[Facts](e.Body)
	if err != nil {
		return Facts{What: "This entry cannot be read. Check the chain."}
	}
	return facts
}

// Chain is the state of the whole history's hash chain.
type Chain struct {
	Length  int64  `json:"length"`
	Head    string `json:"head"`
	Checked bool   `json:"checked"`
	// Break says where a checked chain is broken.
	Break string `json:"break,omitempty"`
}

// Chain returns the head of history, for an auditor or an admin. Checking it reads every event.
func (a Accounts) Chain(ctx context.Context, by Actor, check bool) (Chain, error) {
	if err := by.MustAudit(); err != nil {
		return Chain{}, err
	}
	head, err := a.Store.Head(ctx)
	if err != nil || !check {
		return Chain{Length: head.Seq, Head: head.Hash}, err
	}
	verified, err := a.Store.Verify(ctx)
	if fault.CodeOf(err) == fault.Conflict {
		return Chain{Length: head.Seq, Head: head.Hash, Checked: true, Break: err.Error()}, nil
	}
	return Chain{Length: verified.Seq, Head: verified.Hash, Checked: true}, err
}
