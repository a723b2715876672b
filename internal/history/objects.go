package history

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
)

// Version is an object's content at some time.
type Version struct {
	// Content is Absent if the object did not exist.
	Content tree.Value `json:"content"`
	// Since is the change that left it so, and Until the next one. Either may be 0.
	Since int64 `json:"since,omitempty"`
	Until int64 `json:"until,omitempty"`
	// Doubtful is set if Berth was not watching then, so that it may have been otherwise.
	Doubtful bool `json:"doubtful,omitempty"`
}

// ObjectAt returns an object, named as a diff names it, as it was at a time.
func (l *Log) ObjectAt(ctx context.Context, cluster, object string, at time.Time) (v Version, err error) {
	gaps, err := l.Gaps(ctx, at, at.Add(time.Nanosecond))
	if err != nil {
		return v, err
	}
	v.Doubtful = slices.ContainsFunc(gaps, func(g Gap) bool { return g.Cluster == cluster })
	// A wave may be written long after its change began, so the order of ids is not that of writes.
	var since, until time.Time
	for c, err := range l.All(ctx, Filter{Cluster: cluster, Object: object}) {
		if err != nil {
			return v, err
		}
		t := c.In(cluster)
		for _, step := range c.Steps[cluster] {
			switch written := t.Status == External || slices.Contains(t.Written, object); {
			case step.Ledger.Object.String() != object || !written:
			case !t.Started.After(at) && t.Started.After(since):
				since, v.Since, v.Content = t.Started, c.ID, step.After
			case t.Started.After(at) && (until.IsZero() || t.Started.Before(until)):
				until, v.Until = t.Started, c.ID
				if v.Since == 0 {
					v.Content = step.Before
				}
			}
		}
	}
	if v.Since != 0 || v.Until != 0 {
		return v, nil
	}
	baselines, err := l.Store.Baselines(ctx, cluster)
	for ref, baseline := range baselines {
		if ref.String() == object {
			v.Content = baseline.Content
			return v, nil
		}
	}
	return v, cmp.Or(err, fault.New(fault.NotFound, "Berth has no record of %s in %s. Name it as history does, such as NodePool/default.", object, cluster))
}

// All yields the changes that a filter selects, newest first, a page at a time.
func (l *Log) All(ctx context.Context, f Filter) iter.Seq2[Change, error] {
	const pageSize = 200
	return func(yield func(Change, error) bool) {
		for before := int64(0); ; {
			page, next, err := l.Search(ctx, f, before, pageSize)
			if err != nil {
				yield(Change{}, err)
				return
			}
			for _, c := range page {
				if !yield(c, nil) {
					return
				}
			}
			before = next
			if before == 0 {
				return
			}
		}
	}
}
