package change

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
		return foldBody(c, e, intent.fold)
	case eventStart:
		return foldBody(c, e, started.fold)
	case eventOutcome:
		return foldBody(c, e, outcome.fold)
	case eventArrival:
		return foldBody(c, e, arrival.fold)
	case eventRollout:
		return foldBody(c, e, rolledOut.fold)
	case eventStage:
		return foldBody(c, e, staged.fold)
	case eventDecision:
		return foldBody(c, e, decided.fold)
	case eventComment:
		return foldBody(c, e, commented.fold)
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

func (i intent) fold(c *Change, e Entry) {
	*c = Change{
		ID: c.ID, Time: e.Time, Actor: e.Actor, Via: i.Via, Reason: i.Reason, Summary: i.Plan.Summary, Reverts: i.Reverts, CausedBy: i.CausedBy,
		Typed: i.Typed, Waves: i.Waves, SoakSeconds: i.SoakSeconds, Targets: []Target{},
		Documents: slices.Clone(i.Plan.Edits), steps: maps.Clone(i.Steps),
	}
	c.Owner, c.author, c.drift, c.request = i.Requester.Owner, i.Requester, i.Drift, i.Request
	c.pass(i.clearance)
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

func (c *Change) pass(given clearance) {
	c.Ticket = cmp.Or(given.Ticket, c.Ticket)
	if given.Waits {
		c.Approval, c.requester = Requested, given.Requester
	}
	if given.Glass != "" {
		c.Glass, c.requester = Glass{By: given.Requester.Name, Reason: given.Glass}, given.Requester
	}
}

func (d decided) fold(c *Change, e Entry) {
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
	for _, cluster := range c.waiting() {
		c.target(cluster).Status = Skipped
	}
}

func (c *Change) unresume(was Change) {
	c.Stage, c.Why, c.Approval, c.SoakSeconds = was.Stage, was.Why, was.Approval, was.SoakSeconds
	c.Typed, c.requester, c.steps = was.Typed, was.requester, was.steps
	for i, t := range was.Targets {
		c.Targets[i].Excused = t.Excused
		if !t.Status.done() {
			c.Targets[i] = t
		}
	}
}

func (n commented) fold(c *Change, e Entry) {
	switch {
	case n.ReviewsGlass:
		c.Glass.ReviewedBy = e.Actor
		c.log(e, "reviewed the broken glass", n.Text)
	case n.Overdue:
		c.overdue = n.Text
		c.log(e, "did not end it when it expired", n.Text)
	default:
		c.log(e, "commented", n.Text)
	}
}

func (s started) fold(c *Change, e Entry) {
	for _, cluster := range s.Clusters {
		t := c.target(cluster)
		t.Status, t.Started, t.reassessed = Applying, e.Time, s.Impacts[cluster]
	}
	if c.Stage != "" {
		c.log(e, "started "+words.And(s.Clusters), "")
	}
}

func (o outcome) fold(c *Change, e Entry) {
	t := c.target(o.Cluster)
	t.unfenced, t.answered = o.Unfenced, e.Time
	if o.Late {
		c.log(e, "corrected the record", "The write of "+words.And(o.Written)+" reached "+o.Cluster+" after Berth had given up on it.")
	}
	t.Status, t.Error, t.Written, t.operation = o.Status, o.Error, append(t.Written, o.Written...), o.Operation
	if t.Status == Failed && len(t.Written) > 0 { // A second try, after one that got halfway.
		t.Status = Partial
	}
}

func (a arrival) fold(c *Change, e Entry) {
	t := c.target(a.Cluster)
	t.Superseded = a.Superseded
	if a.Superseded == 0 {
		t.Arrived, t.reassessed = e.Time, a.Impact
		c.log(e, "saw it arrive in "+a.Cluster, "")
	}
}

func (r rolledOut) fold(c *Change, _ Entry) { c.target(r.Cluster).Rollout = r.Rollout }

func (s staged) fold(c *Change, e Entry) {
	what := cmp.Or(map[Stage]string{Running: "resumed", Done: "finished"}[s.Stage], string(s.Stage))
	if s.Waits {
		was := *c
		was.Targets, was.steps = slices.Clone(c.Targets), maps.Clone(c.steps)
		c.unresumed, what = &was, "asked to resume it"
	}
	c.Stage, c.Why, c.Typed = s.Stage, s.Why, append(c.Typed, s.Typed...)
	if s.Stage == Running {
		c.SoakSeconds = s.SoakSeconds
		c.pass(s.clearance)
	} else if c.Approval == Requested {
		c.Approval, c.decider = c.closing(requester{e.Actor, s.Requester.Via, s.Requester.Owner}.actor()), e.Actor
		c.unresumed = nil
	}
	for _, fresh := range s.Plans {
		t := c.target(fresh.Cluster)
		t.Target, t.Status, t.Error, t.Rollout, c.steps[fresh.Cluster] = fresh, Waiting, "", plan.Rollout{}, s.Steps[fresh.Cluster]
	}
	for i, t := range c.Targets {
		c.Targets[i].Excused = t.Excused || slices.Contains(s.Excused, t.Cluster)
		if t.Status == Waiting && s.Stage == Cancelled || !t.Status.done() && slices.Contains(s.Skipped, t.Cluster) {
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
