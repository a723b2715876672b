// Package savings serves what a cluster could save.
package savings

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/savings"
	"github.com/berth-dev/berth/internal/snapshot"
	pages "github.com/berth-dev/berth/views/savings"
	"github.com/berth-dev/berth/web/site"
)

type handlers struct {
	*site.Site
	// turn lets one search run at a time, and guards found. Whoever waits for it mostly finds the result there.
	turn  site.Turns
	found map[searchKey]search
}

type searchKey struct {
	cluster   string
	sensitive bool
}

// search is a report, with what it was made from.
type search struct {
	savings.Report
	ended   time.Time
	objects []plan.Object
	nodes   int
	// discount is the one setting that prices depend on.
	discount float64
}

// keptFor is how long a report is shown again, unless an object that Berth edits has changed, or the number of nodes.
const keptFor = time.Minute

// Routes adds its page and its part of the API.
func Routes(base *site.Site) {
	s := &handlers{Site: base, turn: make(site.Turns, 1), found: map[searchKey]search{}}
	s.Get("/savings", site.Members, s.InCluster(s.page))
	s.API("GET /savings", site.Members, site.ReplyLive(base, func(c echo.Context, cluster *snapshot.Snapshot) (savings.Report, error) {
		return s.find(c.Request().Context(), s.View(c), keyOf(c, cluster), nil)
	}))
}

func keyOf(c echo.Context, cluster *snapshot.Snapshot) searchKey {
	return searchKey{cluster.Cluster, site.VisitorOf(c).Actor.SeesSensitive()}
}

func (s *handlers) page(c echo.Context, cluster *snapshot.Snapshot) error {
	view, key, part := s.View(c), keyOf(c, cluster), templ.Component(templ.NopComponent)
	if cluster.Health.Loaded() {
		part = s.Later(c, "The savings", func(ctx context.Context, progress func(float64)) (templ.Component, error) {
			report, err := s.find(ctx, view, key, progress)
			return pages.Report(report), err
		})
	}
	return s.Render(c, http.StatusOK, pages.Page(cluster, part))
}

func (s *handlers) find(ctx context.Context, view change.View, key searchKey, progress func(float64)) (savings.Report, error) {
	leave, err := s.turn.Take(ctx)
	if err != nil {
		return savings.Report{}, err
	}
	defer leave()
	cluster, err := view.Snapshot(key.cluster)
	if err != nil {
		return savings.Report{}, err
	}
	next := search{nodes: len(cluster.Nodes), discount: cluster.Settings.OnDemandDiscount}
	for _, kind := range view.Kinds() {
		for _, object := range kind.Objects(cluster) {
			next.objects = append(next.objects, plan.Object{Ref: object.Ref, Body: plan.Content(object.Body)})
		}
	}
	last := s.found[key]
	if s.Now().Sub(last.ended) < keptFor && last.nodes == next.nodes && last.discount == next.discount && slices.Equal(last.objects, next.objects) {
		return last.Report, nil
	}
	next.Report, err = view.Savings(ctx, key.cluster, progress)
	if err == nil {
		next.ended = s.Now()
		s.found[key] = next
	}
	return next.Report, err
}
