package web

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/views"
	changeviews "github.com/berth-dev/berth/views/changes"
	zoneviews "github.com/berth-dev/berth/views/zones"
)

func (s *server) changeOf(c echo.Context) (history.Change, error) {
	id, err := strconv.ParseInt(c.Param("id"), 10, 64)
	if err != nil {
		return history.Change{}, fault.New(fault.NotFound, "There is no change %q. Changes are numbered.", c.Param("id"))
	}
	return s.view(c).Change(id)
}

func (s *server) change(c echo.Context) error { return s.showChange(c, nil) }

// showChange keeps what the person wrote, beside the refusal of what they tried.
func (s *server) showChange(c echo.Context, refusal error) error {
	found, err := s.changeOf(c)
	if err != nil {
		return err
	}
	page := changeviews.ChangePage{Change: found, Reopen: reopenURL(found)}
	page.Remark = views.Control{Name: "why", Label: "Comment", Type: "textarea", Value: posted(c, "why"), Errors: messages(refusal), Focus: refusal != nil}
	if err := s.view(c).Revertible(found.ID); fault.CodeOf(err) == fault.Internal {
		return err
	} else if err != nil {
		page.NoRevert = err.Error()
	}
	page.CannotDiscuss, page.CannotChange = s.view(c).MayDiscuss(found.Plan()), s.view(c).MayChange(found.Plan())
	for _, t := range found.Targets {
		overrides, err := s.overridesIn(c, t.Cluster)
		if err != nil {
			return err
		}
		if overrides.hold(t.Impact.RolledPools()...) {
			page.Held = append(page.Held, t.Cluster)
		}
	}
	return s.render(c, cmp.Or(statuses[fault.CodeOf(refusal)], http.StatusOK), changeviews.Change(page))
}

// reopenURL leads to the form with the change's revision in it.
func reopenURL(c history.Change) string {
	from := strconv.FormatInt(c.ID, 10)
	for _, edit := range c.Documents {
		if len(edit.Clusters) == 0 {
			continue
		}
		if edit.Kind == autoscaler.KindName {
			return views.In(edit.Clusters[0], "/autoscaler/edit", "profile", edit.Name, "from", from)
		}
		if spec, err := zone.Decode(edit.Spec); edit.Kind == zone.KindName && err == nil {
			return zoneviews.SubjectURL(edit.Clusters[0], "/zones/edit", spec.Subject, "document", edit.Name, "from", from)
		}
		if edit.Kind == runtimeclass.KindName {
			return views.In(edit.Clusters[0], "/runtime-classes/edit", "class", edit.Name, "from", from)
		}
		if spec, err := pool.Decode(edit.Spec); edit.Kind == pool.KindName && err == nil && spec.Edits() {
			return views.In(edit.Clusters[0], views.PoolPath(spec.Pool)+"/edit", "override", edit.Name, "from", from)
		}
	}
	return ""
}

// revisionFrom returns a document as the change that a reopenURL names left it.
func revisionFrom[Spec any](c echo.Context, view change.View, ref document.Ref, decode func(tree.Value) (Spec, error)) (spec Spec, err error) {
	id, err := wholeNumber("from", c.QueryParam("from"))
	if err != nil {
		return spec, err
	}
	old, err := view.Change(id)
	if err != nil {
		return spec, err
	}
	for _, edit := range old.Documents {
		if edit.Ref == ref {
			return decode(edit.Spec)
		}
	}
	return spec, fault.New(fault.NotFound, "Change %d has no document %s.", id, ref)
}

func (s *server) revert(c echo.Context) error {
	found, err := s.changeOf(c)
	if err != nil {
		return err
	}
	return s.review(c, review{
		title:    fmt.Sprintf("Revert change %d", found.ID),
		proposal: change.Proposal{Revert: found.ID},
		back:     views.ChangePath(found.ID),
	})
}

func (s *server) remove(c echo.Context) error {
	ref := documentOf(c)
	return s.review(c, review{
		title:    "Remove " + ref.String(),
		proposal: change.Proposal{Remove: []document.Ref{ref}},
		back:     views.In(s.clusterName(c), "/"),
	})
}
