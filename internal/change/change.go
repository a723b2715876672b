package change

import (
	"slices"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/plan"
)

// Status says how a change's writes went. Its rollout is another matter.
type Status string

// The statuses.
const (
	Applying Status = "applying"
	Applied  Status = "applied"
	Partial  Status = "partial"
	Failed   Status = "failed"
	// A target is Waiting until its wave starts, and Skipped if that never will.
	Waiting Status = "waiting"
	Skipped Status = "skipped"
)

func (s Status) wrote() bool { return s == Applied || s == Partial }

// Change is an entry of history, derived from its events. Its JSON form is part of the public contract.
type Change struct {
	ID      int64     `json:"id"`
	Time    time.Time `json:"time,omitzero"`
	Actor   string    `json:"actor"`
	Via     auth.Via  `json:"via"`
	Reason  string    `json:"reason"`
	Status  Status    `json:"status"`
	Summary string    `json:"summary"`
	// Reverts is the change that this one undoes.
	Reverts int64 `json:"reverts,omitempty"`
	// CausedBy is the change that Berth made this one for, and whose go-ahead it carries.
	CausedBy int64 `json:"causedBy,omitempty"`
	// Typed are the phrases with which the actor passed the plan's errors.
	Typed     []string    `json:"typed,omitempty"`
	Documents []plan.Edit `json:"documents"`
	Targets   []Target    `json:"targets"`

	// Waves and Stage are set if the clusters are not all written at once.
	Waves       [][]string `json:"waves,omitempty"`
	SoakSeconds int64      `json:"soakSeconds,omitempty"`
	Stage       Stage      `json:"stage,omitempty"`
	// Why is what was said of the latest change of stage.
	Why string  `json:"why,omitempty"`
	Log []Entry `json:"log,omitempty"`

	steps map[string][]step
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

	operation *operation
}

// Plan returns the plan that the change was made by.
func (c Change) Plan() plan.Plan {
	p := plan.Plan{Summary: c.Summary, Edits: c.Documents}
	for _, target := range c.Targets {
		p.Targets = append(p.Targets, target.Target)
	}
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

func (c Change) target(cluster string) *Target {
	if i := slices.IndexFunc(c.Targets, func(t Target) bool { return t.Cluster == cluster }); i >= 0 {
		return &c.Targets[i]
	}
	return &Target{}
}

// Errors says what went wrong, cluster by cluster.
func (c Change) Errors() string {
	var lines []string
	for _, t := range c.Targets {
		if t.Error != "" {
			lines = append(lines, t.Cluster+": "+t.Error)
		}
	}
	return strings.Join(lines, "\n")
}

func (c Change) edits(ref document.Ref) bool {
	return slices.ContainsFunc(c.Documents, func(e plan.Edit) bool { return e.Ref == ref })
}

// unsettled reports whether some write's outcome is not known.
func (c Change) unsettled() bool {
	return slices.ContainsFunc(c.Targets, func(t Target) bool { return t.Status == Applying })
}

// overall is never Applied while a cluster lacks the change.
func (c Change) overall() Status {
	some := func(is func(Status) bool) bool {
		return slices.ContainsFunc(c.Targets, func(t Target) bool { return is(t.Status) })
	}
	switch {
	case c.unsettled(), c.Stage == Running && len(c.nextWave()) > 0:
		return Applying
	case !some(func(s Status) bool { return s != Applied }):
		return Applied
	case some(Status.wrote):
		return Partial
	default:
		return Failed
	}
}
