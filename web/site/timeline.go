package site

import (
	"context"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/live/timeline"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/web/cache"
)

// Timeline reads a cluster's as the visitor.
func (s *Site) Timeline(ctx context.Context, c echo.Context, cluster *snapshot.Snapshot) timeline.Reader {
	log := timeline.Log{Store: s.Accounts.Store, Now: s.Now}
	return timeline.Reader{Log: log, Changes: s.changes.As(ctx, VisitorOf(c).Actor), Cluster: cluster}
}

// TimelineCache shares readings among those who may see the same.
type TimelineCache[T any] struct {
	cache cache.Cache[timelineKey, timelineReading[T]]
}

type timelineKey struct {
	cluster   string
	sensitive bool
	query     timeline.Query
}

type timelineReading[T any] struct {
	value T
	err   error
}

// Read is for a live page, which asks far more often than a timeline moves. The result may be a second or so old.
func (t *TimelineCache[T]) Read(
	s *Site, c echo.Context, cluster *snapshot.Snapshot, q timeline.Query, read func(timeline.Reader, context.Context, timeline.Query) (T, error),
) (T, error) {
	ctx := context.WithoutCancel(c.Request().Context()) // It may be finished for a later request.
	reader, key := s.Timeline(ctx, c, cluster), timelineKey{cluster.Cluster, VisitorOf(c).Actor.SeesSensitive(), q}
	reading, _ := t.cache.Latest(ctx, key, func() (r timelineReading[T]) {
		r.value, r.err = read(reader, ctx, q)
		return r
	})
	return reading.value, reading.err
}

// RecentChart is zero under `berth ui`, which records nothing.
func (s *Site) RecentChart(c echo.Context, cluster *snapshot.Snapshot, q timeline.Query) (timeline.Chart, error) {
	if s.Access.LocalPort != "" {
		return timeline.Chart{}, nil
	}
	return s.charts.Read(s, c, cluster, q, timeline.Reader.Chart)
}
