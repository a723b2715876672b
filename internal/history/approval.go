package history

import (
	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/store"
)

// Approval is where a change stands with its second editor. It is empty if it needs none.
type Approval string

// The states.
const (
	Requested Approval = "requested"
	Approved  Approval = "approved"
	Refused   Approval = "rejected"
	Withdrawn Approval = "withdrawn"
	Lapsed    Approval = "lapsed" // the plan is no longer the one that was asked for, or its time has passed
)

// Glass is the record of going past an approval or a freeze, or of loosening a cluster's rules.
type Glass struct {
	By         string `json:"by"`
	Reason     string `json:"reason"`
	ReviewedBy string `json:"reviewedBy,omitempty"`
}

// Own reports whether an actor had a hand in asking for a change, and so cannot be its second pair of eyes.
func (c Change) Own(actor auth.Actor) bool { return c.author.is(actor) || c.requester.is(actor) }

// Closing is what becomes of a request that an actor ends.
func (c Change) Closing(actor auth.Actor) Approval {
	switch {
	case actor.Via == auth.Berth.Via:
		return Lapsed
	case c.Own(actor) || actor.Via == "": // Whoever cancelled it used not to be recorded in full.
		return Withdrawn
	default:
		return Refused
	}
}

// Decision returns the event that ends its request for approval.
func (c Change) Decision(actor auth.Actor, to Approval, why string) store.Event {
	body := Decided{Approval: to, Why: why, Owner: actor.Owner, Resumption: c.unresumed != nil}
	return NewEvent(c.ID, actor.Name, body)
}

// Clearance is how a change gets past its gates.
type Clearance struct {
	Ticket string `json:"ticket,omitempty"`
	// Glass is the reason for breaking it.
	Glass string `json:"glass,omitempty"`
	// Waits is set if a second editor has to approve.
	Waits bool `json:"waits,omitempty"`
	// Requester has what is needed to tell that an approver is someone else.
	Requester requester `json:"requester,omitzero"`
}

type requester struct {
	Name  string   `json:"name"`
	Via   auth.Via `json:"via"`
	Owner string   `json:"owner,omitempty"`
}

// RequesterOf is what history keeps of an actor.
func RequesterOf(actor auth.Actor) requester { return requester{actor.Name, actor.Via, actor.Owner} }

func (r requester) actor() auth.Actor { return auth.Actor{Name: r.Name, Via: r.Via, Owner: r.Owner} }

func (r requester) is(actor auth.Actor) bool { return r.Name != "" && actor.SamePerson(r.actor()) }
