package web

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/views"
	changeviews "github.com/berth-dev/berth/views/changes"
)

func (s *changesArea) changeOf(c echo.Context) (history.Change, error) {
	id, err := strconv.ParseInt(c.Param("id"), 10, 64)
	if err != nil {
		return history.Change{}, fault.New(fault.NotFound, "There is no change %q. Changes are numbered.", c.Param("id"))
	}
	return s.view(c).Change(id)
}

func (s *changesArea) change(c echo.Context) error { return s.showChange(c, nil) }

// showChange keeps what the person wrote, beside the refusal of what they tried.
func (s *changesArea) showChange(c echo.Context, refusal error) error {
	found, err := s.changeOf(c)
	if err != nil {
		return err
	}
	page := changeviews.ChangePage{Change: found, Reopen: s.reopenURL(found)}
	page.Remark = views.Control{Name: "why", Label: "Comment", Type: "textarea", Value: posted(c, "why"), Errors: messages(refusal), Focus: refusal != nil}
	if err := s.view(c).Revertible(found.ID); fault.CodeOf(err) == fault.Internal {
		return err
	} else if err != nil {
		page.NoRevert = err.Error()
	}
	page.CannotDiscuss, page.CannotChange = s.view(c).MayDiscuss(found.Plan()), s.view(c).MayChange(found.Plan())
	for _, t := range found.Targets {
		overrides, err := overridesIn(s.view(c), t.Cluster)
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
func (s *changesArea) reopenURL(c history.Change) string {
	for _, edit := range c.Documents {
		for _, formURL := range s.FormURLs {
			if len(edit.Clusters) == 0 {
				break
			}
			if url := formURL(edit, strconv.FormatInt(c.ID, 10)); url != "" {
				return url
			}
		}
	}
	return ""
}

func (s *changesArea) revert(c echo.Context) error {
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

func (s *changesArea) remove(c echo.Context) error {
	ref := documentOf(c)
	return s.review(c, review{
		title:    "Remove " + ref.String(),
		proposal: change.Proposal{Remove: []document.Ref{ref}},
		back:     views.In(s.clusterName(c), "/"),
	})
}
