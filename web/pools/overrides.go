package pools

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/pools"
	"github.com/berth-dev/berth/web/editor"
	"github.com/berth-dev/berth/web/site"
)

// overrides is what Berth has done to a cluster's pools.
type overrides struct {
	all     []pages.Override
	ledgers map[plan.ObjectRef]plan.Ledger
}

// overridesIn reads what Berth has done to a cluster's pools.
func overridesIn(view change.View, cluster string) (overrides, error) {
	holdings, err := view.Holdings(cluster)
	if err != nil {
		return overrides{}, err
	}
	o := overrides{ledgers: holdings.Ledgers}
	var pools []*snapshot.Pool
	if served, err := view.Snapshot(cluster); err == nil {
		pools = served.Pools
	}
	for _, revision := range holdings.OfKind(pool.KindName) {
		spec, err := pool.Decode(revision.Spec)
		if err != nil {
			return overrides{}, fmt.Errorf("read %s: %w", revision.Ref, err)
		}
		override := pages.Override{Revision: revision, Pool: spec}
		for _, p := range pools {
			if spec.Covers(p.Name) && !holdings.Ledgers[pool.Ref(p.Name)].InForce(revision.Ref, p.Body) {
				override.Lacking = append(override.Lacking, p.Name)
			}
		}
		o.all = append(o.all, override)
	}
	return o, nil
}

// of lists the overrides that cover any of the pools.
func (o overrides) of(pools ...string) []pages.Override {
	return lists.Filter(o.all, func(v pages.Override) bool { return slices.ContainsFunc(pools, v.Pool.Covers) })
}

// holds lists those of them that ask for a hold.
func (o overrides) holds(pools ...string) []pages.Override {
	return slices.DeleteFunc(o.of(pools...), func(v pages.Override) bool { return !v.Pool.Hold })
}

// hold reports whether the cluster has the budget of a hold on any of the pools.
func (o overrides) hold(pools ...string) bool {
	return slices.ContainsFunc(o.all, func(v pages.Override) bool { return slices.ContainsFunc(pools, v.Holds) })
}

// Held reports whether a cluster has the budget of a hold on any of the pools.
func Held(view change.View, cluster string, pools []string) (bool, error) {
	o, err := overridesIn(view, cluster)
	return o.hold(pools...), err
}

func overrideRef(name string) document.Ref { return document.Ref{Kind: pool.KindName, Name: name} }

// serveNewOverride shows a simple form, or once that is sent, reviews the new override that it describes.
func (s *handlers) serveNewOverride(c echo.Context, title string, form views.SimpleForm, name string, spec pool.Spec) error {
	if !editor.Reviewing(site.Posted(c, "do")) {
		return s.Render(c, http.StatusOK, views.Form(form))
	}
	if document.CheckName(name) != nil {
		name = "unnamed" // It comes from a field that the plan will refuse.
	}
	ref, err := s.FreeRef(c, overrideRef(name))
	if err != nil {
		return err
	}
	return s.ReviewForm(c, title, form, change.Proposal{Put: []document.Document{document.New(ref, tree.Of(spec))}})
}
