package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
)

// follow prints a change's progress until all that it set in motion has ended, or cannot.
func follow(ctx context.Context, client api.Client, c history.Change, timeout time.Duration, progress io.Writer) (history.Change, error) {
	said := map[string]string{}
	say := func(about, line string) {
		if said[about] != line {
			said[about] = line
			fmt.Fprintf(progress, "%s  %s: %s\n", time.Now().Format(time.TimeOnly), oneLine(about), oneLine(line))
		}
	}
	err := wait.PollUntilContextTimeout(ctx, time.Second, timeout, true, func(ctx context.Context) (bool, error) {
		latest, err := client.Change(ctx, c.ID)
		if _, refused := errors.AsType[*api.RefusedError](err); refused {
			return false, err
		} else if err != nil {
			say("berth", "no answer; still trying")
			return false, nil //nolint:nilerr // Berth may be restarting, and the change outlives that.
		}
		c = latest
		for _, t := range c.Targets {
			say(t.Cluster, progressOf(c, t))
		}
		return ended(c)
	})
	if wait.Interrupted(err) {
		return c, fmt.Errorf("stopped waiting; change %d goes on", c.ID)
	}
	return c, err
}

func progressOf(c history.Change, t history.Target) string {
	switch r := t.Rollout; {
	case c.Approval == history.Requested:
		return "waiting for approval"
	case t.Awaited() && t.PullRequest.Followed():
		return pullRequestLine(t.PullRequest)
	case t.Awaited():
		return "exported; waiting for the cluster to match"
	case r.Total > 0 && r.Warming && !r.Finished.IsZero():
		return r.Progress() + ", waiting for the moved pods"
	case r.Total > 0 && t.Remaining(time.Now()) != "":
		return r.Progress() + ", " + string(r.State) + ", " + t.Remaining(time.Now())
	case r.Total > 0:
		return r.Progress() + ", " + string(r.State)
	case r.Takeover.State != "":
		return r.Takeover.Detail
	case r.Placement.State != "":
		return r.Placement.Detail
	default:
		return string(t.Status)
	}
}

func ended(c history.Change) (bool, error) {
	switch {
	case c.Status == history.Rejected:
		return true, fmt.Errorf("change %d will not be made: it was %s. %s", c.ID, c.Approval, c.Why)
	case c.Stage == history.Halted || c.Stage == history.Cancelled:
		return true, fmt.Errorf("change %d has been %s. %s", c.ID, c.Stage, c.Why)
	case c.Errors() != "":
		return true, unfinished(c)
	}
	for _, t := range c.Targets {
		if t.Superseded != 0 {
			return true, fmt.Errorf("change %d has taken the place of change %d", t.Superseded, c.ID)
		} else if trouble := t.Rollout.Trouble(); trouble != "" && !t.Excused {
			return true, fmt.Errorf("%s: %s", t.Cluster, trouble)
		}
	}
	if err := pullRequestTrouble(c); err != nil {
		return true, err
	}
	// A roll that is held for good was meant to be.
	busy := func(t history.Target) bool {
		held := t.Rollout.State == plan.Held && !slices.ContainsFunc(t.Impact.Pools, func(p plan.PoolImpact) bool { return !p.NextWindow.IsZero() })
		return t.Status != history.Skipped && !t.Excused && !t.Rollout.AtRest() && !held
	}
	return !slices.ContainsFunc(c.Targets, busy), nil
}
