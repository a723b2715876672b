package history

import (
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/store"
)

// The events of a change, and their bodies. These are stored: fields may be added, never renamed.
const (
	eventIntent      = "change.intended"
	eventStart       = "change.started"
	eventOutcome     = "change.written"
	eventArrival     = "change.arrived"
	eventPullRequest = "change.proposed"
	eventRollout     = "change.rolled-out"
	eventStage       = "change.staged"
	eventDecision    = "change.decided"
	eventComment     = "change.commented"
)

// Body is that of an event.
type Body interface{ eventType() string }

func (Intent) eventType() string    { return eventIntent }
func (Started) eventType() string   { return eventStart }
func (Written) eventType() string   { return eventOutcome }
func (Arrival) eventType() string   { return eventArrival }
func (RolledOut) eventType() string { return eventRollout }
func (Staged) eventType() string    { return eventStage }
func (Decided) eventType() string   { return eventDecision }
func (Commented) eventType() string { return eventComment }
func (Gap) eventType() string       { return eventGap }

// NewEvent returns an event of a change, to be recorded.
func NewEvent(change int64, actor string, body Body) store.Event {
	return store.Event{Type: body.eventType(), Actor: actor, Change: change, Body: tree.Of(body)}
}

// Intent is recorded before anything is written.
type Intent struct {
	Clearance
	Reason string   `json:"reason"`
	Via    auth.Via `json:"via"`
	// Edited is when an outside change was made, if the object tells.
	Edited time.Time `json:"edited,omitzero"`
	// Source is the tool behind an outside change.
	Source      gitops.Source             `json:"source,omitzero"`
	Reverts     int64                     `json:"reverts,omitempty"`
	CausedBy    int64                     `json:"causedBy,omitempty"`
	Typed       []string                  `json:"typed,omitempty"`
	Drift       *planner.ResolveDrift     `json:"mend,omitempty"`
	Request     string                    `json:"request,omitempty"`
	Waves       [][]string                `json:"waves,omitempty"`
	SoakSeconds int64                     `json:"soakSeconds,omitempty"`
	Plan        plan.Plan                 `json:"plan"`
	Steps       map[string][]planner.Step `json:"steps"`
}

// Started comes before any write to its clusters.
type Started struct {
	Clusters []string `json:"clusters"`
	// Impacts are as of now, by cluster, if the change has waited. They are no greater than its plan's, but may name other nodes.
	Impacts map[string]*plan.Impact `json:"impacts,omitempty"`
}

// Written is how the writes to one cluster went.
type Written struct {
	Cluster string   `json:"cluster"`
	Status  Status   `json:"status"`
	Written []string `json:"written,omitempty"`
	Error   string   `json:"error,omitempty"`
	// Unfenced is set if Berth has given up on a write without being able to call it off. Late is set if that was then made after all.
	Unfenced bool `json:"unfenced,omitempty"`
	Late     bool `json:"late,omitempty"`
	// Operation is kept so that polling resumes after a restart.
	Operation *Operation `json:"operation,omitempty"`
}

// Operation is a write that a backend has accepted and not finished.
type Operation struct {
	Object plan.ObjectRef `json:"object"`
	Handle string         `json:"handle"`
}

// Arrival ends the wait for an exported change: the cluster has it, or a later change has Superseded it.
type Arrival struct {
	Cluster    string       `json:"cluster"`
	Impact     *plan.Impact `json:"impact,omitempty"`
	Superseded int64        `json:"superseded,omitempty"`
}

// RolledOut closes a rollout.
type RolledOut struct {
	Cluster string       `json:"cluster"`
	Rollout plan.Rollout `json:"rollout"`
}

// Staged moves a change in several waves to another stage.
type Staged struct {
	Stage Stage  `json:"stage"`
	Why   string `json:"why,omitempty"`

	// A resumption has the fresh plans that it was reviewed with.
	Clearance
	Plans       []plan.Target             `json:"plans,omitempty"`
	Steps       map[string][]planner.Step `json:"steps,omitempty"`
	SoakSeconds int64                     `json:"soakSeconds,omitempty"`
	Typed       []string                  `json:"typed,omitempty"`
	Excused     []string                  `json:"excused,omitempty"`
	Skipped     []string                  `json:"skipped,omitempty"`
}

// Decided ends a request for approval.
type Decided struct {
	Approval Approval `json:"approval"`
	Why      string   `json:"why,omitempty"`
	Owner    string   `json:"owner,omitempty"`
	// Resumption is set if only that is decided on. Refused, it leaves the change as it was before.
	Resumption bool `json:"resumption,omitempty"`
}

// Commented adds text to a change.
type Commented struct {
	Text         string `json:"text"`
	ReviewsGlass bool   `json:"reviewsGlass,omitempty"`
	Overdue      bool   `json:"overdue,omitempty"`
}

// Event returns it as an event.
func (to Staged) Event(id int64, actor auth.Actor) store.Event {
	to.Requester = RequesterOf(actor)
	return NewEvent(id, actor.Name, to)
}

// Event returns it as an event.
func (o Written) Event(id int64) store.Event {
	return NewEvent(id, auth.Berth.Name, o)
}
