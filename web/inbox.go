package web

import (
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/views"
	changeviews "github.com/berth-dev/berth/views/changes"
)

func (s *changesArea) inbox(c echo.Context) error {
	inbox, err := s.inboxOf(c)
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, changeviews.Inbox(changeviews.InboxPage{Open: inbox.Changes, Temporaries: inbox.Temporaries, Drifts: inbox.Drifts}))
}

func (s *changesArea) inboxOf(c echo.Context) (inbox api.Inbox, err error) {
	inbox.Changes, err = s.view(c).Open()
	if err != nil {
		return inbox, err
	}
	for _, cluster := range s.view(c).Clusters() {
		drifts, err := s.view(c).Drifts(cluster)
		if err != nil {
			return inbox, err
		}
		inbox.Drifts = append(inbox.Drifts, drifts...)
	}
	inbox.Temporaries, err = s.view(c).Temporaries()
	return inbox, err
}

func documentOf(c echo.Context) document.Ref {
	return document.Ref{Kind: c.Param("kind"), Name: c.Param("name")}
}

func (s *changesArea) resolveDrift(accept bool) echo.HandlerFunc {
	return func(c echo.Context) error {
		ref, cluster := documentOf(c), s.clusterName(c)
		title := "Apply " + ref.String() + " again"
		if accept {
			title = "Accept the outside edits over " + ref.String()
		}
		return s.review(c, review{
			title: title, proposal: change.Proposal{Drift: &planner.ResolveDrift{Document: ref, Accept: accept}, Cluster: cluster}, back: views.In(cluster, "/"),
		})
	}
}

func (s *changesArea) end(c echo.Context) error {
	return s.review(c, review{title: "End " + documentOf(c).String(), proposal: change.Proposal{End: documentOf(c)}, back: views.In(s.clusterName(c), "/inbox")})
}

// again proposes what a request that came to nothing had asked for.
func (s *changesArea) again(c echo.Context) error {
	found, err := s.changeOf(c)
	if err != nil {
		return err
	}
	proposal, err := s.view(c).Again(found.ID)
	if err != nil {
		return err
	}
	return s.review(c, review{title: fmt.Sprintf("Propose change %d again", found.ID), proposal: proposal, earlier: found, back: views.ChangePath(found.ID)})
}
