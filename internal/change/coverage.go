package change

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/store"
)

// beatEvery is how often Berth notes that it still sees a cluster. A gap starts at the last such note, so it errs on the long side.
const beatEvery = 10 * time.Second

const eventGap = "cluster.unwatched"

// Gap is a time in which Berth did not see a cluster. A change made and undone within it has left no trace.
type Gap struct {
	Cluster string `json:"cluster"`
	// From is zero for the time before Berth first saw it, and To while the gap lasts.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
}

func (l *driftWatcher) keepCoverage(ctx context.Context) error {
	name, now := l.backend.Name(), l.now()
	if l.watching && now.Sub(l.beat) < beatEvery {
		return nil
	}
	return l.store.Update(ctx, func(tx store.Tx) error {
		coverage, err := tx.Coverage(ctx, name)
		if last := time.Unix(coverage.Last, 0); err == nil && coverage.Last != 0 && (!l.watching || now.Sub(last) > 3*beatEvery) {
			err = tx.Append(ctx, now, store.Event{Type: eventGap, Actor: auth.Berth.Name, Body: tree.Of(Gap{Cluster: name, From: last.UTC(), To: now.UTC()})})
		}
		l.beat = now
		return errors.Join(err, tx.Saw(ctx, name, now.Unix()))
	})
}

// Gaps returns those that overlap a period, oldest first.
func (s *Service) Gaps(ctx context.Context, from, to time.Time) (gaps []Gap, err error) {
	for _, cluster := range s.Snapshots() {
		coverage, err := s.store.Coverage(ctx, cluster.Cluster)
		switch {
		case err != nil:
			return nil, err
		case coverage.First == 0:
			gaps = append(gaps, Gap{Cluster: cluster.Cluster})
			continue
		case !isLive(cluster):
			gaps = append(gaps, Gap{Cluster: cluster.Cluster, From: time.Unix(coverage.Last, 0)})
		}
		gaps = append(gaps, Gap{Cluster: cluster.Cluster, To: time.Unix(coverage.First, 0)})
	}
	events, err := s.store.AccessEvents(ctx, store.AccessQuery{Types: []string{eventGap}, From: from})
	for _, e := range events {
		gap, decodeErr := tree.As[Gap](e.Body)
		gaps, err = append(gaps, gap), errors.Join(err, decodeErr)
	}
	slices.SortStableFunc(gaps, func(a, b Gap) int { return a.From.Compare(b.From) })
	return slices.DeleteFunc(gaps, func(g Gap) bool { return !g.From.Before(to) || !g.To.IsZero() && !g.To.After(from) }), err
}

// headLogger returns a job that logs the head of history whenever it has moved. A log kept elsewhere then shows a cut tail.
func (s *Service) headLogger() func(context.Context) error {
	var logged int64
	return func(ctx context.Context) error {
		head, err := s.store.Head(ctx)
		if err == nil && head.Seq != logged {
			s.config.Log.Info("head of history", "entry", head.Seq, "hash", head.Hash)
			logged = head.Seq
		}
		return err
	}
}
