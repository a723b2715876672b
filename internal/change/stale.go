package change

import (
	"context"
	"errors"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/store"
)

// staleness says why a change that has waited cannot go ahead on a fresh plan. It is empty if it can.
func staleness(c history.Change, d draft, now time.Time) string {
	if why := c.Outlived(now); why != "" {
		return why
	}
	for _, fresh := range d.Targets {
		if why := c.Departure(fresh, d.Steps[fresh.Cluster]); why != "" {
			return "The plan for " + fresh.Cluster + " is stale. " + why
		}
	}
	return ""
}

// closeOverdue lapses the requests, and cancels the waves, of temporary changes whose time has passed.
func (s *Service) closeOverdue(ctx context.Context) error {
	open, err := history.ReadOpen(ctx, s.store.Reader)
	for _, c := range open {
		if c.Outlived(s.now()) == "" || c.Approval != history.Requested && !c.Stage.Open() {
			continue
		}
		err = errors.Join(err, s.History.Decide(ctx, c.ID, func(c history.Change) ([]store.Event, error) {
			switch {
			case c.Approval == history.Requested:
				return []store.Event{c.Decision(auth.Berth, history.Lapsed, c.Outlived(s.now()))}, nil
			case c.Stage.Open():
				return []store.Event{history.Staged{Stage: history.Cancelled, Why: c.Outlived(s.now())}.Event(c.ID, auth.Berth)}, nil
			default:
				return nil, nil
			}
		}))
	}
	return err
}
