package history

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/utils/lru"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/words"
)

// fold brings a change up to date with its next event.
func (c *Change) fold(e store.Event) error {
	switch e.Type {
	case eventIntent:
		return foldBody(c, e, Intent.fold)
	case eventStart:
		return foldBody(c, e, Started.fold)
	case eventOutcome:
		return foldBody(c, e, Written.fold)
	case eventArrival:
		return foldBody(c, e, Arrival.fold)
	case eventPullRequest:
		return foldBody(c, e, Proposed.fold)
	case eventRollout:
		return foldBody(c, e, RolledOut.fold)
	case eventStage:
		return foldBody(c, e, Staged.fold)
	case eventDecision:
		return foldBody(c, e, Decided.fold)
	case eventComment:
		return foldBody(c, e, Commented.fold)
	default:
		return nil
	}
}

func foldBody[B Body](c *Change, e store.Event, fold func(B, *Change, Entry)) error {
	body, err := decode[B](e.Hash, e.Body)
	c.ID = e.Change
	fold(body, c, Entry{Time: e.Time(), Actor: e.Actor})
	c.Entry, c.Hash = e.Seq, e.Hash
	c.derive()
	return err
}

// largeBodies has a few, decoded. The plan for a large pool is a megabyte, and it is read with its rollout twice a second.
var largeBodies = lru.New(8)

// decode takes a key that stands for the text. What it returns may be shared.
func decode[T any](key string, text tree.Value) (T, error) {
	const large = 32 << 10
	if cached, ok := largeBodies.Get(key); ok {
		return cached.(T), nil
	}
	body, err := tree.As[T](text)
	if err == nil && len(text) > large {
		largeBodies.Add(key, body)
	}
	return body, err
}

func (c *Change) log(e Entry, what, text string) {
	e.What, e.Text = what, text
	c.Log = append(c.Log, e)
}

func (i Intent) fold(c *Change, e Entry) {
	*c = Change{
		ID: c.ID, Time: e.Time, Actor: e.Actor, Via: i.Via, Reason: i.Reason, Summary: i.Plan.Summary, Reverts: i.Reverts, CausedBy: i.CausedBy,
		Typed: i.Typed, Waves: i.Waves, SoakSeconds: i.SoakSeconds, Targets: []Target{},
		Documents: slices.Clone(i.Plan.Edits), Steps: maps.Clone(i.Steps),
	}
	c.Owner, c.author, c.Drift, c.Request = i.Requester.Owner, i.Requester, i.Drift, i.Request
	c.Source, c.EditedAt = i.Source, i.Edited
	c.pass(i.Clearance)
	for _, target := range i.Plan.Targets {
		if i.Via == auth.Outside {
			c.Targets = append(c.Targets, Target{Target: target, Status: External, Started: e.Time})
		} else {
			c.Targets = append(c.Targets, Target{Target: target, Status: Waiting})
		}
	}
	if c.Documents == nil {
		c.Documents = []plan.Edit{}
	}
	if len(c.Waves) > 1 {
		c.Stage = Running
	}
}

func (c *Change) pass(given Clearance) {
	c.Ticket = cmp.Or(given.Ticket, c.Ticket)
	if given.Waits {
		c.Approval, c.requester = Requested, given.Requester
	}
	if given.Glass != "" {
		c.Glass, c.requester = Glass{By: given.Requester.Name, Reason: given.Glass}, given.Requester
	}
}

func (d Decided) fold(c *Change, e Entry) {
	unresumed := c.unresumed
	c.Approval, c.Why, c.decider, c.unresumed = d.Approval, d.Why, e.Actor, nil
	if d.Resumption && d.Approval != Approved {
		c.log(e, cmp.Or(map[Approval]string{Lapsed: "dropped"}[d.Approval], "turned down")+" the request to resume it", d.Why)
		c.unresume(*unresumed)
		return
	}
	c.log(e, cmp.Or(map[Approval]string{Withdrawn: "withdrew it", Lapsed: "let the request lapse"}[d.Approval], string(d.Approval)+" it"), d.Why)
	if d.Approval == Approved {
		c.Approver, c.ApproverOwner = e.Actor, d.Owner
		return
	}
	if c.Stage != "" {
		c.Stage = Cancelled
	}
	for _, cluster := range c.Waiting() {
		c.In(cluster).Status = Skipped
	}
}

func (c *Change) unresume(was Change) {
	c.Stage, c.Why, c.Approval, c.SoakSeconds = was.Stage, was.Why, was.Approval, was.SoakSeconds
	c.Typed, c.requester, c.Steps = was.Typed, was.requester, was.Steps
	for i, t := range was.Targets {
		c.Targets[i].Excused = t.Excused
		if !t.Status.Done() {
			c.Targets[i] = t
		}
	}
}

func (n Commented) fold(c *Change, e Entry) {
	switch {
	case n.ReviewsGlass:
		c.Glass.ReviewedBy = e.Actor
		c.log(e, "reviewed the broken glass", n.Text)
	case n.Overdue:
		c.Overdue = n.Text
		c.log(e, "did not end it when it expired", n.Text)
	default:
		c.log(e, "commented", n.Text)
	}
}

func (s Started) fold(c *Change, e Entry) {
	for _, cluster := range s.Clusters {
		t := c.In(cluster)
		t.Status, t.Started, t.Reassessed = Applying, e.Time, s.Impacts[cluster]
	}
	if c.Stage != "" {
		c.log(e, "started "+words.And(s.Clusters), "")
	}
}

func (o Written) fold(c *Change, e Entry) {
	t := c.In(o.Cluster)
	t.unfenced, t.Answered = o.Unfenced, e.Time
	if o.Late {
		c.log(e, "corrected the record", "The write of "+words.And(o.Written)+" reached "+o.Cluster+" after Berth had given up on it.")
	}
	t.Status, t.Error, t.Written, t.Operation = o.Status, o.Error, append(t.Written, o.Written...), o.Operation
	if t.Status == Exported && t.Repository.URL != "" {
		t.PullRequest.State = PullOpening
	}
	if t.Status == Failed && len(t.Written) > 0 { // A second try, after one that got halfway.
		t.Status = Partial
	}
}

func (a Arrival) fold(c *Change, e Entry) {
	t := c.In(a.Cluster)
	t.Superseded = a.Superseded
	if a.Superseded == 0 {
		t.Arrived, t.Reassessed = e.Time, a.Impact
		c.log(e, "saw it arrive in "+a.Cluster, "")
	}
}

func (r RolledOut) fold(c *Change, _ Entry) { c.In(r.Cluster).Rollout = r.Rollout }

func (s Staged) fold(c *Change, e Entry) {
	what := cmp.Or(map[Stage]string{Running: "resumed", Done: "finished"}[s.Stage], string(s.Stage))
	if s.Waits {
		was := *c
		was.Targets, was.Steps = slices.Clone(c.Targets), maps.Clone(c.Steps)
		c.unresumed, what = &was, "asked to resume it"
	}
	c.Stage, c.Why, c.Typed = s.Stage, s.Why, append(c.Typed, s.Typed...)
	if s.Stage == Running {
		c.SoakSeconds = s.SoakSeconds
		c.pass(s.Clearance)
	} else if c.Approval == Requested {
		c.Approval, c.decider = c.Closing(requester{e.Actor, s.Requester.Via, s.Requester.Owner}.actor()), e.Actor
		c.unresumed = nil
	}
	for _, fresh := range s.Plans {
		t := c.In(fresh.Cluster)
		t.Target, t.Status, t.Error, t.Rollout, c.Steps[fresh.Cluster] = fresh, Waiting, "", plan.Rollout{}, s.Steps[fresh.Cluster]
	}
	for i, t := range c.Targets {
		c.Targets[i].Excused = t.Excused || slices.Contains(s.Excused, t.Cluster)
		if t.Status == Waiting && s.Stage == Cancelled || !t.Status.Done() && slices.Contains(s.Skipped, t.Cluster) {
			c.Targets[i].Status = Skipped
		}
	}
	c.log(e, what, s.Why)
}

// Entry is something that happened to a change after it was proposed.
type Entry struct {
	Time  time.Time `json:"time"`
	Actor string    `json:"actor"`
	What  string    `json:"what"`
	Text  string    `json:"text,omitempty"`
}
