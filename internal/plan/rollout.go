package plan

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Rollout sets what a change was predicted to do beside what has happened.
type Rollout struct {
	State RolloutState `json:"state"`
	// Total counts the nodes that the change sent away, and Replaced those that have gone.
	Total    int            `json:"total"`
	Replaced int            `json:"replaced"`
	Nodes    []NodeProgress `json:"nodes,omitempty"`
	// StalledOn says why no node can go.
	StalledOn []string `json:"stalledOn,omitempty"`
	// Unready are pods of the moved workloads that have started since and not become Ready.
	Unready []UnreadyPod `json:"unready,omitempty"`
	// Moved is when the rollout last advanced, or was last held.
	Moved time.Time `json:"moved,omitzero"`
	// Finished is when the last node went, or was called back.
	Finished time.Time `json:"finished,omitzero"`
	// Takeover follows new settings into the program that runs on them.
	Takeover Progress `json:"takeover,omitzero"`
	// Placement follows the replicas of a workload or database to their new places.
	Placement Progress `json:"placement,omitzero"`
	// Warming is set while a moved pod is not Ready yet.
	Warming bool `json:"warming,omitempty"`
	// Settled is when it came to be AtRest.
	Settled time.Time `json:"settled,omitzero"`
	// Watched is set by a kind that has more to look out for, although its part is at rest.
	Watched bool `json:"-"`
	// Closed is set once there is nothing more to watch for.
	Closed bool `json:"closed"`
}

// Concluded sums the parts up, once each kind has followed its own.
func (r Rollout) Concluded(now time.Time) Rollout {
	if r.State == "" && !r.Watched {
		r.State, r.Finished = NothingToRoll, now
	}
	r.Closed = !r.Finished.IsZero() && !r.Watched && !r.starting() && r.Takeover.Undo == ""
	if r.AtRest() {
		r.Settled = cmp.Or(r.Settled, now)
	} else {
		r.Settled = time.Time{}
	}
	r.Watched = false
	return r
}

func (r Rollout) starting() bool {
	return r.Takeover.State == Starting || r.Placement.State == Starting
}

// AtRest reports whether all that the change set in motion has ended.
func (r Rollout) AtRest() bool {
	return !r.Finished.IsZero() && !r.Warming && !r.starting()
}

// KarpenterSays comes before Karpenter's own words in a line of StalledOn. They are too long for a summary.
const KarpenterSays = " Karpenter says: "

// Trouble says why the change should not go on to other clusters. It is empty if nothing is wrong so far.
func (r Rollout) Trouble() string {
	for _, t := range []Progress{r.Takeover, r.Placement} {
		if t.State == Broken || t.State == Unconfirmed {
			return t.Detail
		}
	}
	switch {
	case r.State == Stalled:
		first, _, _ := strings.Cut(strings.Join(r.StalledOn[:min(1, len(r.StalledOn))], ""), KarpenterSays)
		return "The rollout has stalled. " + first
	case r.State == Stopped:
		return "The rollout has stopped at " + r.Progress() + ": the other nodes are no longer drifted."
	case len(r.Unready) > 0:
		return "The pod " + r.Unready[0].Name + " has not become Ready since it moved. " + r.Unready[0].Why
	default:
		return ""
	}
}

// Progress is how far a program has taken up new settings.
type Progress struct {
	State  ProgressState `json:"state"`
	Detail string        `json:"detail"`
	// Undo names the kind whose documents Berth is to revert, because the program cannot run on them.
	Undo string `json:"undo,omitempty"`
}

// ProgressState is final unless it is Starting.
type ProgressState string

// The states.
const (
	Starting    ProgressState = "starting"
	Confirmed   ProgressState = "confirmed"
	Unconfirmed ProgressState = "unconfirmed"
	Broken      ProgressState = "failed"
	Simulated   ProgressState = "simulated" // on a kwok node, where there is no program to confirm anything
)

// Over reports whether the takeover has come to an end, good or bad.
func (t Progress) Over() bool { return t.State != "" && t.State != Starting }

// RolloutState sums a rollout up.
type RolloutState string

// The states.
const (
	NothingToRoll RolloutState = "none"
	Rolling       RolloutState = "rolling"
	Held          RolloutState = "held" // by a zero budget
	Stalled       RolloutState = "stalled"
	Complete      RolloutState = "complete"
	Stopped       RolloutState = "stopped" // some nodes are no longer drifted
)

// Prediction is what a plan said of a node.
type Prediction string

// The predictions.
const (
	WillGo   Prediction = "replaced"
	MayGo    Prediction = "maybe"
	WillStay Prediction = "untouched"
)

// NodeState is where a node is in its replacement.
type NodeState string

// The node states.
const (
	Waiting  NodeState = "waiting"
	Blocked  NodeState = "blocked"
	Draining NodeState = "draining"
	Gone     NodeState = "gone"
	Kept     NodeState = "kept"
)

// NodeProgress follows one node.
type NodeProgress struct {
	Name      string     `json:"name"`
	Claim     string     `json:"claim"`
	Pool      string     `json:"pool"`
	Predicted Prediction `json:"predicted"`
	// Observed is the reason with which Karpenter marked the node Drifted, if Berth saw it do so.
	Observed string    `json:"observed,omitempty"`
	State    NodeState `json:"state"`
	Why      string    `json:"why,omitempty"`
}

// UnreadyPod is a moved pod that is not running properly.
type UnreadyPod struct {
	Name string `json:"name"`
	Why  string `json:"why"`
}

// Progress is "6 of 10 replaced".
func (r Rollout) Progress() string { return fmt.Sprintf("%d of %d replaced", r.Replaced, r.Total) }
