package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
)

// Status says how a change's writes went. Its rollout is another matter.
type Status string

// The statuses.
const (
	Applying Status = "applying"
	Applied  Status = "applied"
	Partial  Status = "partial"
	Failed   Status = "failed"
	// Waiting is for approval; a target also waits for its wave.
	Waiting  Status = "waiting"
	Rejected Status = "rejected" // or withdrawn, or lapsed
	External Status = "external" // made outside Berth
	Exported Status = "exported" // handed over, for another tool to make
	// Skipped is only of a target, which will never be written.
	Skipped Status = "skipped"
)

// Done reports whether Berth has nothing left to write.
func (s Status) Done() bool { return s == Applied || s == Exported }

// Wrote reports whether a cluster has got some of the change.
func (s Status) Wrote() bool { return s.Done() || s == Partial }

// Statuses are those that a change can have.
var Statuses = []Status{Waiting, Rejected, Applying, Applied, Partial, Failed, Exported, External}

// Change is an entry of history, derived from its events. Its JSON form is part of the public contract.
type Change struct {
	ID int64 `json:"id"`
	// Time is when it was asked for, and AppliedAt when it first took effect in a cluster.
	Time      time.Time `json:"time,omitzero"`
	AppliedAt time.Time `json:"appliedAt,omitzero"`
	Actor     string    `json:"actor"`
	Via       auth.Via  `json:"via"`
	// Source is the tool that made an outside change, as far as the object tells.
	Source gitops.Source `json:"source,omitzero"`
	// EditedAt is when an outside change was made, by the API server's clock, if the object tells. Time is when Berth recorded it.
	EditedAt time.Time `json:"editedAt,omitzero"`
	// Owner is the account behind a token.
	Owner   string `json:"owner,omitempty"`
	Reason  string `json:"reason"`
	Status  Status `json:"status"`
	Summary string `json:"summary"`
	// ClosedAs tells the ends of a Rejected change apart, and ClosedBy is who ended it.
	ClosedAs Approval `json:"closedAs,omitempty"`
	ClosedBy string   `json:"closedBy,omitempty"`
	// Reverts is the change that this one undoes, and RevertedBy the latest that has undone this one.
	Reverts    int64 `json:"reverts,omitempty"`
	RevertedBy int64 `json:"revertedBy,omitempty"`
	// CausedBy is the change that Berth made this one for, and whose go-ahead it carries. Of an outside change, it is the export that this carried out.
	CausedBy int64 `json:"causedBy,omitempty"`
	// Typed are the phrases with which the actor passed the plan's errors.
	Typed     []string    `json:"typed,omitempty"`
	Documents []plan.Edit `json:"documents"`
	Targets   []Target    `json:"targets"`

	// Waves and Stage are set if the clusters are not all written at once.
	Waves       [][]string `json:"waves,omitempty"`
	SoakSeconds int64      `json:"soakSeconds,omitempty"`
	Stage       Stage      `json:"stage,omitempty"`
	// Why is what was said of the latest change of stage or approval.
	Why string  `json:"why,omitempty"`
	Log []Entry `json:"log,omitempty"`

	Ticket   string   `json:"ticket,omitempty"`
	Approval Approval `json:"approval,omitempty"`
	Approver string   `json:"approver,omitempty"`
	// ApproverOwner is the account behind the approver's token.
	ApproverOwner string `json:"approverOwner,omitempty"`
	Glass         Glass  `json:"brokeGlass,omitzero"`

	// Departed says, of a request that still waits, why whoever made it could no longer do so.
	Departed string `json:"departed,omitempty"`
	// Entry and Hash are of its latest event in the chain.
	Entry int64  `json:"entry,omitempty"`
	Hash  string `json:"hash,omitempty"`

	// These are for whoever carries the change out.
	Steps map[string][]planner.Step `json:"-"`
	// created is what CreatedIn has to go by once the Steps are concealed.
	created map[string][]string
	Drift   *planner.ResolveDrift `json:"-"`
	// Overdue is why Berth did not end it, and Request a digest of what was asked.
	Overdue string `json:"-"`
	Request string `json:"-"`

	author, requester requester
	// unresumed is the change as it was, while its resumption waits for approval.
	unresumed *Change
	decider   string
}

// Target is a change in one cluster: what was planned, and what came of it.
type Target struct {
	plan.Target
	Status  Status    `json:"status"`
	Started time.Time `json:"started,omitzero"`
	// Excused is set if someone has had the next wave go ahead without this one settling.
	Excused bool         `json:"excused,omitempty"`
	Error   string       `json:"error,omitempty"`
	Written []string     `json:"written,omitempty"`
	Rollout plan.Rollout `json:"rollout,omitzero"`
	// Actual stands beside the forecast. Both are only in a change that is asked for by its id.
	Actual *plan.Actual `json:"actual,omitempty"`
	// Arrived is when the cluster came to match an exported change. Superseded is the change that ended the wait instead.
	Arrived    time.Time `json:"arrived,omitzero"`
	Superseded int64     `json:"superseded,omitempty"`
	// PullRequest is set for a change that is exported to a Repository.
	PullRequest PullRequest `json:"pullRequest,omitzero"`

	Operation *Operation `json:"-"`
	// Reassessed is the impact as of the write or the arrival, if the change had to wait for that.
	Reassessed *plan.Impact `json:"-"`
	// Answered is when its latest outcome was recorded, and unfenced is as that has it.
	Answered time.Time `json:"-"`
	unfenced bool
}

// TookEffect is when the cluster got the change, or some of it. It is zero if it has not.
func (t Target) TookEffect() time.Time {
	if t.Status == Applied || t.Status == External || len(t.Written) > 0 {
		return t.Started
	}
	return t.Arrived
}

// effects lists when the change took effect in each cluster that has it, the earliest first.
func (c Change) effects() []time.Time {
	times := lists.Pick(c.Targets, func(t Target) (time.Time, bool) { return t.TookEffect(), !t.TookEffect().IsZero() })
	slices.SortFunc(times, time.Time.Compare)
	return times
}

// Date is what lists show it under: when it took effect, or else when it was asked for.
func (c Change) Date() time.Time { return cmp.Or(c.AppliedAt, c.Time) }

// Outcome is its status, with a withdrawn or lapsed request told from a rejected one.
func (c Change) Outcome() string { return cmp.Or(string(c.ClosedAs), string(c.Status)) }

// derive works out the fields that follow from the others.
func (c *Change) derive() {
	c.Status = c.overall()
	if effects := c.effects(); len(effects) > 0 {
		c.AppliedAt = effects[0]
	}
	if c.Status == Rejected {
		c.ClosedAs, c.ClosedBy = c.Approval, c.decider
	}
}

// Progress stands for how far the change has come. Comments and rollouts do not move it.
func (c Change) Progress() string {
	statuses := lists.Map(c.Targets, func(t Target) Status { return t.Status })
	return fmt.Sprint(c.Stage, c.Approval, statuses)
}

// Recorded reports whether its documents have their revisions, which they get with its first write.
func (c Change) Recorded() bool {
	return slices.ContainsFunc(c.Targets, func(t Target) bool { return t.Status.Wrote() || len(t.Written) > 0 })
}

// Predicted is the latest impact that was worked out for it.
func (t Target) Predicted() plan.Impact { return *cmp.Or(t.Reassessed, &t.Impact) }

// Shown is the target's plan as a page or a terminal has it: without exports once they are in a pull request, since no one has to commit them.
func (t Target) Shown() plan.Target {
	if t.PullRequest.URL != "" {
		t.Exports = nil
	}
	return t.Target
}

// Plan returns the plan that the change was made by.
func (c Change) Plan() plan.Plan {
	p := plan.Plan{Summary: c.Summary, Edits: c.Documents}
	for _, target := range c.Targets {
		p.Targets = append(p.Targets, target.Target)
	}
	return p
}

// Remaining is Plan for the clusters that have yet to be written.
func (c Change) Remaining() plan.Plan {
	p := c.Plan()
	p.Targets = slices.DeleteFunc(p.Targets, func(t plan.Target) bool { return c.In(t.Cluster).Status != Waiting })
	return p
}

// Unchanged stands in for the change that an empty plan does not make. Its id is 0.
func Unchanged(p plan.Plan) Change {
	c := Change{Status: Applied, Summary: p.Summary, Documents: []plan.Edit{}}
	for _, target := range p.Targets {
		c.Targets = append(c.Targets, Target{Target: target, Status: Applied})
	}
	return c
}

// In returns its part in a cluster, which is zero if it has none.
func (c Change) In(cluster string) *Target {
	if i := slices.IndexFunc(c.Targets, func(t Target) bool { return t.Cluster == cluster }); i >= 0 {
		return &c.Targets[i]
	}
	return &Target{}
}

// Errors says what went wrong, cluster by cluster. A write that may yet turn out to have been made has not.
func (c Change) Errors() string {
	lines := lists.Pick(c.Targets, func(t Target) (string, bool) {
		return t.Cluster + ": " + t.Error, t.Error != "" && t.Status != Applying
	})
	return strings.Join(lines, "\n")
}

// Edit is zero for a document that it does not edit.
func (c Change) Edit(ref document.Ref) plan.Edit { return plan.Edits(c.Documents).Of(ref) }

// HasEdit reports whether it edits a document.
func (c Change) HasEdit(ref document.Ref) bool { return plan.Edits(c.Documents).Has(ref) }

// Unsettled reports whether some write's outcome is not known.
func (c Change) Unsettled() bool { return len(c.Undecided()) > 0 }

// Undecided names the clusters in which a write's outcome is not known.
func (c Change) Undecided() []string { return c.clustersThatAre(Applying) }

// Waiting names the clusters that have yet to be written.
func (c Change) Waiting() []string { return c.clustersThatAre(Waiting) }

func (c Change) clustersThatAre(status Status) []string {
	return lists.Pick(c.Targets, func(t Target) (string, bool) { return t.Cluster, t.Status == status })
}

// open reports whether the change still needs something of Berth or of a person.
func (c Change) open() bool {
	return c.Stage.Open() || c.Approval == Requested || c.Unreviewed() || c.Awaited() ||
		slices.ContainsFunc(c.Targets, func(t Target) bool { return t.PullRequest.Followed() })
}

// Unreviewed reports whether glass was broken for it, and no one has looked at that yet.
func (c Change) Unreviewed() bool { return c.Glass.Reason != "" && c.Glass.ReviewedBy == "" }

// finished reports whether all the writes that there will be have an outcome.
func (c Change) finished() bool { return (c.Status.Wrote() || c.Status == Failed) && !c.Stage.Open() }

// overall is never Applied while a cluster lacks the change.
func (c Change) overall() Status {
	some := func(is func(Status) bool) bool {
		return slices.ContainsFunc(c.Targets, func(t Target) bool { return is(t.Status) })
	}
	switch {
	case c.Via == auth.Outside:
		return External
	case c.Approval == Requested && !some(Status.Wrote):
		return Waiting
	case c.Approval == Requested:
		return Partial
	case c.Approval != "" && c.Approval != Approved && !some(Status.Wrote):
		return Rejected
	case c.Unsettled(), len(c.Waiting()) > 0 && (c.Stage == Running || c.Stage == ""):
		return Applying
	case !some(func(s Status) bool { return s != Applied }):
		return Applied
	case !some(func(s Status) bool { return !s.Done() }):
		return Exported
	case some(Status.Wrote):
		return Partial
	default:
		return Failed
	}
}

// Awaited reports whether the change has been handed over here, and the cluster has yet to show it.
func (t Target) Awaited() bool {
	return t.Status == Exported && t.Arrived.IsZero() && t.Superseded == 0 && t.PullRequest.State != PullClosed
}

// Awaited reports whether that is so of any of its clusters.
func (c Change) Awaited() bool { return slices.ContainsFunc(c.Targets, Target.Awaited) }

// WritesIn lists the steps that change an object of a cluster.
func (c Change) WritesIn(cluster string) []planner.Step {
	return lists.Filter(c.Steps[cluster], planner.Step.Writes)
}

// CreatedIn names the objects that it makes in a cluster, as a diff names them.
func (c Change) CreatedIn(cluster string) []string {
	if c.created != nil {
		return c.created[cluster]
	}
	return lists.Pick(c.WritesIn(cluster), func(s planner.Step) (string, bool) { return s.Ledger.Object.String(), s.Before == tree.Absent })
}
