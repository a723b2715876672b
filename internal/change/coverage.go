package change

import (
	"context"
	"errors"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/store"
)

// beatEvery is how often Berth notes that it still sees a cluster. A gap starts at the last such note, so it errs on the long side.
const beatEvery = 10 * time.Second

func (l *driftWatcher) keepCoverage(ctx context.Context) error {
	name, now := l.backend.Name(), l.now()
	if l.watching && now.Sub(l.beat) < beatEvery {
		return nil
	}
	return l.store.Update(ctx, func(tx store.Tx) error {
		coverage, err := tx.Coverage(ctx, name)
		if last := time.Unix(coverage.Last, 0); err == nil && coverage.Last != 0 && (!l.watching || now.Sub(last) > 3*beatEvery) {
			err = tx.Append(ctx, now, history.NewEvent(0, auth.Berth.Name, history.Gap{Cluster: name, From: last.UTC(), To: now.UTC()}))
		}
		l.beat = now
		return errors.Join(err, tx.Saw(ctx, name, now.Unix()))
	})
}

// headLogger returns a job that logs the head of history whenever it has moved. A log kept elsewhere then shows a cut tail.
func (s *Service) headLogger() func(context.Context) error {
	var logged int64
	return func(ctx context.Context) error {
		head, err := s.store.Head(ctx)
		if err == nil && head.Seq != logged {
			s.log.Info("head of history", "entry", head.Seq, "hash", head.Hash)
			logged = head.Seq
		}
		return err
	}
}
