package change

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/words"
)

// event is an event of a change that is about to be recorded.
type event struct {
	change     int64
	actor, key string
	event      string
	body       tree.Value
}

// record appends events, and keeps up in the same transaction whatever follows from a change's state.
func (s *Service) record(ctx context.Context, tx store.Tx, notes ...event) error {
	now := s.now()
	for _, n := range notes {
		events, err := tx.ChangeEvents(ctx, n.change, n.change)
		if err != nil {
			return err
		}
		before, err := foldAll(events)
		if err != nil {
			return err
		}
		if err := tx.Append(ctx, now, store.Event{Type: n.event, Actor: n.actor, Change: n.change, Key: n.key, Body: n.body}); err != nil {
			return err
		}
		events, err = tx.ChangeEvents(ctx, n.change, n.change)
		if err != nil {
			return err
		}
		after, err := foldAll(events)
		if err != nil {
			return err
		}
		if err := errors.Join(tx.SetOpen(ctx, n.change, after.open()), reindex(ctx, tx, before, after), s.announce(ctx, tx, before, after)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) recordNow(ctx context.Context, notes ...event) error {
	return s.store.Update(ctx, func(tx store.Tx) error { return s.record(ctx, tx, notes...) })
}

func foldAll(events []store.Event) (c Change, err error) {
	for _, e := range events {
		if err := c.fold(e); err != nil {
			return c, fmt.Errorf("read entry %d of history: %w", e.Seq, err)
		}
	}
	return c, nil
}

// Announcement is news of a change, for people who are not looking at Berth. It has no values from the cluster.
type Announcement struct {
	// Event is requested, rejected, finished, arrived, halted, drift or overdue.
	Event    string   `json:"event"`
	Change   int64    `json:"change"`
	Status   Status   `json:"status"`
	Actor    string   `json:"actor"`
	Clusters []string `json:"clusters"`
	Headline string   `json:"headline"`
	Reason   string   `json:"reason"`
}

func (s *Service) announce(ctx context.Context, tx store.Tx, before, after Change) error {
	where := words.And(after.Plan().Clusters())
	switch {
	case after.Approval == Requested && before.Approval != Requested:
		return s.post(ctx, tx, after, "requested", "%s asks for approval of change %d in %s. %s", after.requester.Name, after.ID, where, after.Summary)
	case after.Status == Rejected && before.Status != Rejected:
		return s.post(ctx, tx, after, "rejected", "Change %d in %s will not be made: it was %s.", after.ID, where, after.Approval)
	case arrivals(after) > arrivals(before):
		return s.post(ctx, tx, after, "arrived", "Change %d, which was exported, has arrived in %s.", after.ID, where)
	case after.Stage == Halted && before.Stage != Halted:
		return s.post(ctx, tx, after, "halted", "Change %d has halted. %s", after.ID, after.Why)
	case after.finished() && before.ID != 0 && !before.finished() && after.Glass.Reason != "":
		return s.post(ctx, tx, after, "finished", "%s broke glass for change %d in %s: %s. %s", after.Glass.By, after.ID, where, after.Status, after.Summary)
	case after.finished() && before.ID != 0 && !before.finished():
		return s.post(ctx, tx, after, "finished", "Change %d by %s in %s: %s. %s", after.ID, after.Actor, where, after.Status, after.Summary)
	default:
		return nil
	}
}

func arrivals(c Change) int {
	return len(slices.DeleteFunc(slices.Clone(c.Targets), func(t Target) bool { return t.Arrived.IsZero() }))
}

func (s *Service) post(ctx context.Context, tx store.Tx, c Change, event, format string, args ...any) error {
	if !s.config.Announce {
		return nil
	}
	return tx.Post(ctx, tree.Of(Announcement{
		Event: event, Change: c.ID, Status: c.Status, Actor: c.Actor, Clusters: c.Plan().Clusters(), Headline: fmt.Sprintf(format, args...), Reason: c.Reason,
	}))
}
