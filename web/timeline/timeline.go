// Package timeline serves a cluster's charts over time, and the events on them.
package timeline

import (
	"cmp"
	"context"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/live/timeline"
	"github.com/berth-dev/berth/internal/snapshot"
	pages "github.com/berth-dev/berth/views/timeline"
	"github.com/berth-dev/berth/web/site"
)

type handlers struct {
	*site.Site
	events site.TimelineCache[timeline.Events]
}

// Routes adds its page and its part of the API.
func Routes(base *site.Site) {
	s := &handlers{Site: base}
	s.Live("/timeline", site.FilteredPage(base, s.page, func(_ *snapshot.Snapshot, p pages.Page) templ.Component { return pages.Timeline(p) }))
	s.API("GET /timeline", site.Members, reply(base, timeline.Reader.Chart))
	s.API("GET /timeline/events", site.Members, reply(base, timeline.Reader.Events))
}

func (s *handlers) page(c echo.Context, cluster *snapshot.Snapshot) (pages.Page, error) {
	q, err := timeline.ParseQuery(c.QueryParams(), site.ReadersZone(c))
	page, ctx := pages.Page{Cluster: cluster, Query: q}, c.Request().Context()
	if s.Access.LocalPort != "" {
		return page, fault.New(fault.NotFound, "berth ui records nothing, so it has no timeline. Run berth serve for one.")
	}
	if err != nil {
		return page, err
	}
	if err := s.Timeline(ctx, c, cluster).Check(ctx, q.Scope); err != nil {
		return page, err
	}
	page.Chart, err = s.RecentChart(c, cluster, timeline.Query{Scope: q.Scope, Range: q.Range, From: q.From, To: q.To})
	if err != nil {
		return page, err
	}
	page.Events, err = s.events.Read(s.Site, c, cluster, q, timeline.Reader.Events)
	return page, err
}

// reply needs no live cluster: the timeline matters most when that is in trouble.
func reply[T any](s *site.Site, read func(timeline.Reader, context.Context, timeline.Query) (T, error)) echo.HandlerFunc {
	return site.Reply(func(c echo.Context) (none T, _ error) {
		cluster, err := s.Cluster(c)
		q, queryErr := timeline.ParseQuery(c.QueryParams(), time.UTC)
		if err := cmp.Or(err, queryErr); err != nil {
			return none, err
		}
		ctx := c.Request().Context()
		reader := s.Timeline(ctx, c, cluster)
		if err := reader.Check(ctx, q.Scope); err != nil {
			return none, err
		}
		return read(reader, ctx, q)
	})
}
