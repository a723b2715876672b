package history

import (
	"context"

	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
)

// PullRequest is how far that of an exported change has come.
type PullRequest struct {
	State  PullState `json:"state"`
	Number int64     `json:"number,omitempty"`
	URL    string    `json:"url,omitempty"`
	// Problem says what keeps Berth from opening it or following it, or others from merging it.
	Problem string `json:"problem,omitempty"`
}

// PullState is final unless it is PullOpening or PullOpen.
type PullState string

// The states.
const (
	PullOpening PullState = "opening"
	PullOpen    PullState = "open"
	PullMerged  PullState = "merged"
	PullClosed  PullState = "closed"
	// PullUnneeded is for a change that the repository had already, or that was no longer awaited.
	PullUnneeded PullState = "unneeded"
)

// Followed reports whether Berth has more to do about it.
func (p PullRequest) Followed() bool { return p.State == PullOpening || p.State == PullOpen }

// TurnedDown reports whether its pull request was closed without a merge, and the change has come no other way.
func (t Target) TurnedDown() bool { return t.PullRequest.State == PullClosed && t.Arrived.IsZero() }

// Proposed is news of a change's pull request.
type Proposed struct {
	Cluster string `json:"cluster"`
	PullRequest
	// Repository is the one that was tried. The cluster's settings may have been mended since the plan.
	Repository snapshot.Repository `json:"repository"`
}

func (Proposed) eventType() string { return eventPullRequest }

func (p Proposed) fold(c *Change, e Entry) {
	t := c.In(p.Cluster)
	switch {
	case p.Problem != "":
		c.log(e, "hit a problem with the pull request for "+p.Cluster, p.Problem)
	case p.State == t.PullRequest.State:
	case p.State == PullOpen:
		c.log(e, "opened a pull request for "+p.Cluster, p.URL)
	case p.State == PullUnneeded:
		c.log(e, "found that "+p.Cluster+" needs no pull request", "")
	default:
		c.log(e, "saw the pull request for "+p.Cluster+" "+string(p.State), "")
	}
	t.PullRequest, t.Repository = p.PullRequest, p.Repository
}

// announcePullRequest leaves a problem's text out, which may quote a repository.
func (l *Log) announcePullRequest(ctx context.Context, tx store.Tx, before, after Change) error {
	for _, t := range after.Targets {
		switch was, now := before.In(t.Cluster).PullRequest, t.PullRequest; {
		case now.State == PullOpening && now.Problem != "" && was.Problem == "":
			return l.Post(ctx, tx, after, "pull-request", "Berth cannot open the pull request of change %d for %s.", after.ID, t.Cluster)
		case now.State != was.State && now.URL != "":
			return l.Post(ctx, tx, after, "pull-request", "The pull request of change %d for %s is %s: %s", after.ID, t.Cluster, now.State, now.URL)
		}
	}
	return nil
}
