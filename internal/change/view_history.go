package change

import (
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/store"
)

// Change returns one change.
func (v View) Change(id int64) (history.Change, error) {
	c, err := v.service.History.Change(v.ctx, id)
	if err == nil {
		err = v.service.History.AddForecasts(v.ctx, c)
	}
	return v.changes([]history.Change{c})[0], err
}

// Search is history's. The index has the keys of hidden entries too, so a viewer's matches are checked again.
func (v View) Search(f history.Filter, before int64, limit int) (changes []history.Change, next int64, err error) {
	for {
		changes, next, err = v.service.History.Search(v.ctx, f, before, limit)
		found := len(changes)
		changes = v.changes(changes)
		if f.Field != "" && !v.actor.SeesSensitive() {
			changes = slices.DeleteFunc(changes, func(c history.Change) bool { return !c.HasField(f) })
		}
		// An empty page with another after it would tell of a match.
		if err != nil || next == 0 || found == 0 || len(changes) > 0 {
			return changes, next, err
		}
		before = next
	}
}

// UnderWay returns the changes that are still being applied or watched in a cluster.
func (v View) UnderWay(cluster string) ([]history.Change, error) {
	changes, err := v.service.History.UnderWay(v.ctx, cluster)
	for _, c := range changes {
		err = errors.Join(err, v.service.History.AddForecasts(v.ctx, c))
	}
	return v.changes(changes), err
}

// Open returns the changes that still need something of Berth or of a person.
func (v View) Open() ([]history.Change, error) {
	changes, err := v.service.History.Open(v.ctx)
	return v.changes(changes), err
}

func (v View) changes(changes []history.Change) []history.Change {
	for i, c := range changes {
		if !v.actor.SeesSensitive() {
			changes[i] = c.Concealed()
		}
	}
	return changes
}

// ObjectAt returns an object, named as a diff names it, as it was at a time.
func (v View) ObjectAt(cluster, object string, at time.Time) (history.Version, error) {
	version, err := v.service.History.ObjectAt(v.ctx, cluster, object, at)
	version.Content = v.Object(object, version.Content)
	return version, err
}

// Gaps returns the times in a period at which Berth did not see a cluster.
func (v View) Gaps(from, to time.Time) ([]history.Gap, error) {
	return v.service.History.Gaps(v.ctx, from, to)
}

// Export yields every change that a filter selects, for auditors and admins.
func (v View) Export(f history.Filter) (iter.Seq2[history.Change, error], error) {
	if err := v.actor.MustAudit(); err != nil {
		return nil, err
	}
	return v.service.History.All(v.ctx, f), nil
}

// Events returns the chain itself, a page at a time, for auditors and admins.
func (v View) Events(after int64, limit int) ([]store.Event, error) {
	if err := v.actor.MustAudit(); err != nil {
		return nil, err
	}
	return v.service.store.EventsAfter(v.ctx, after, limit)
}
