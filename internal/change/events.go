package change

import (
	"cmp"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/tree"
	"github.com/berth-dev/berth/internal/words"
)

// The events of a change, and their bodies. These are stored: fields may be added, never renamed.
const (
	eventIntent  = "change.intended"
	eventStart   = "change.started"
	eventOutcome = "change.written"
	eventRollout = "change.rolled-out"
	eventStage   = "change.staged"
)

type intent struct {
	Reason      string            `json:"reason"`
	Via         auth.Via          `json:"via"`
	Reverts     int64             `json:"reverts,omitempty"`
	CausedBy    int64             `json:"causedBy,omitempty"`
	Typed       []string          `json:"typed,omitempty"`
	Waves       [][]string        `json:"waves,omitempty"`
	SoakSeconds int64             `json:"soakSeconds,omitempty"`
	Plan        plan.Plan         `json:"plan"`
	Steps       map[string][]step `json:"steps"`
}

// started comes before any write to its clusters.
type started struct {
	Clusters []string `json:"clusters"`
}

type outcome struct {
	Cluster string   `json:"cluster"`
	Status  Status   `json:"status"`
	Written []string `json:"written,omitempty"`
	Error   string   `json:"error,omitempty"`
	// Operation is kept so that polling resumes after a restart.
	Operation *operation `json:"operation,omitempty"`
}

type operation struct {
	Object plan.ObjectRef `json:"object"`
	Handle string         `json:"handle"`
}

type rolledOut struct {
	Cluster string       `json:"cluster"`
	Rollout plan.Rollout `json:"rollout"`
}

type staged struct {
	Stage Stage  `json:"stage"`
	Why   string `json:"why,omitempty"`

	// A resumption has the fresh plans that it was reviewed with.
	Plans       []plan.Target     `json:"plans,omitempty"`
	Steps       map[string][]step `json:"steps,omitempty"`
	SoakSeconds int64             `json:"soakSeconds,omitempty"`
	Typed       []string          `json:"typed,omitempty"`
	Excused     []string          `json:"excused,omitempty"`
	Skipped     []string          `json:"skipped,omitempty"`
}

// fold brings a change up to date with its next event.
func (c *Change) fold(e store.Event) error {
	switch e.Type {
	case eventIntent:
		return foldBody(c, e, intent.fold)
	case eventStart:
		return foldBody(c, e, started.fold)
	case eventOutcome:
		return foldBody(c, e, outcome.fold)
	case eventRollout:
		return foldBody(c, e, rolledOut.fold)
	case eventStage:
		return foldBody(c, e, staged.fold)
	default:
		return nil
	}
}

func foldBody[Body any](c *Change, e store.Event, fold func(Body, *Change, Entry)) error {
	body, err := tree.As[Body](e.Body)
	c.ID = e.Change
	fold(body, c, Entry{Time: e.Time(), Actor: e.Actor})
	c.Status = c.overall()
	return err
}

func (c *Change) log(e Entry, what, text string) {
	e.What, e.Text = what, text
	c.Log = append(c.Log, e)
}

func (i intent) fold(c *Change, e Entry) {
	*c = Change{
		ID: c.ID, Time: e.Time, Actor: e.Actor, Via: i.Via, Reason: i.Reason, Summary: i.Plan.Summary, Reverts: i.Reverts, CausedBy: i.CausedBy,
		Typed: i.Typed, Waves: i.Waves, SoakSeconds: i.SoakSeconds, Documents: i.Plan.Edits, Targets: []Target{}, steps: i.Steps,
	}
	for _, target := range i.Plan.Targets {
		c.Targets = append(c.Targets, Target{Target: target, Status: Waiting})
	}
	if len(c.Waves) > 1 {
		c.Stage = Running
	}
}

func (s started) fold(c *Change, e Entry) {
	for _, cluster := range s.Clusters {
		c.target(cluster).Status, c.target(cluster).Started = Applying, e.Time
	}
	if c.Stage != "" {
		c.log(e, "started "+words.And(s.Clusters), "")
	}
}

func (o outcome) fold(c *Change, _ Entry) {
	t := c.target(o.Cluster)
	t.Status, t.Error, t.Written, t.operation = o.Status, o.Error, append(t.Written, o.Written...), o.Operation
	if t.Status == Failed && len(t.Written) > 0 { // A second try, after one that got halfway.
		t.Status = Partial
	}
}

func (r rolledOut) fold(c *Change, _ Entry) { c.target(r.Cluster).Rollout = r.Rollout }

func (s staged) fold(c *Change, e Entry) {
	c.Stage, c.Why, c.Typed = s.Stage, s.Why, append(c.Typed, s.Typed...)
	if s.Stage == Running {
		c.SoakSeconds = s.SoakSeconds
	}
	for _, fresh := range s.Plans {
		t := c.target(fresh.Cluster)
		t.Target, t.Status, t.Error, t.Rollout, c.steps[fresh.Cluster] = fresh, Waiting, "", plan.Rollout{}, s.Steps[fresh.Cluster]
	}
	for i, t := range c.Targets {
		c.Targets[i].Excused = t.Excused || slices.Contains(s.Excused, t.Cluster)
		if t.Status == Waiting && s.Stage == Cancelled || t.Status != Applied && slices.Contains(s.Skipped, t.Cluster) {
			c.Targets[i].Status = Skipped
		}
	}
	c.log(e, cmp.Or(map[Stage]string{Running: "resumed", Done: "finished"}[s.Stage], string(s.Stage)), s.Why)
}

// Entry is something that happened to a change after it was proposed.
type Entry struct {
	Time  time.Time `json:"time"`
	Actor string    `json:"actor"`
	What  string    `json:"what"`
	Text  string    `json:"text,omitempty"`
}
