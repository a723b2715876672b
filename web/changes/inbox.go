package changes

import (
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/changes"
	"github.com/berth-dev/berth/web/editor"
)

func (s *handlers) inbox(c echo.Context) error {
	inbox, err := s.inboxOf(c)
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, pages.Inbox(inbox))
}

func (s *handlers) inboxOf(c echo.Context) (inbox api.Inbox, err error) {
	inbox.Changes, err = s.View(c).Open()
	if err != nil {
		return inbox, err
	}
	for _, cluster := range s.View(c).Clusters() {
		drifts, err := s.View(c).Drifts(cluster)
		if err != nil {
			return inbox, err
		}
		inbox.Drifts = append(inbox.Drifts, drifts...)
	}
	inbox.Temporaries, err = s.View(c).Temporaries()
	return inbox, err
}

func documentOf(c echo.Context) document.Ref {
	return document.Ref{Kind: c.Param("kind"), Name: c.Param("name")}
}

func (s *handlers) resolveDrift(accept bool) echo.HandlerFunc {
	return func(c echo.Context) error {
		ref, cluster := documentOf(c), s.ClusterName(c)
		title := "Apply " + ref.String() + " again"
		if accept {
			title = "Accept the outside edits over " + ref.String()
		}
		return s.Review(c, editor.Review{
			Title: title, Proposal: change.Proposal{Drift: &planner.ResolveDrift{Document: ref, Accept: accept}, Cluster: cluster}, Back: views.In(cluster, "/"),
		})
	}
}

func (s *handlers) end(c echo.Context) error {
	ref := documentOf(c)
	return s.Review(c, editor.Review{Title: "End " + ref.String(), Proposal: change.Proposal{End: ref}, Back: views.In(s.ClusterName(c), "/inbox")})
}

// again proposes what a request that came to nothing had asked for.
func (s *handlers) again(c echo.Context, found history.Change) error {
	proposal, err := s.View(c).Again(found.ID)
	if err != nil {
		return err
	}
	title := fmt.Sprintf("Propose change %d again", found.ID)
	return s.Review(c, editor.Review{Title: title, Proposal: proposal, Earlier: found, Back: views.ChangePath(found.ID)})
}
