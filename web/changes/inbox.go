package changes

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/editor"
)

func (s *handlers) inboxOf(c echo.Context) (api.Inbox, error) {
	changes, err := s.View(c).Open()
	drifts, driftsErr := lists.TryMap(s.View(c).Clusters(), s.View(c).Drifts)
	temporaries, temporariesErr := s.View(c).Temporaries()
	return api.Inbox{Changes: changes, Drifts: slices.Concat(drifts...), Temporaries: temporaries}, cmp.Or(err, driftsErr, temporariesErr)
}

func documentOf(c echo.Context) document.Ref {
	return document.Ref{Kind: c.Param("kind"), Name: c.Param("name")}
}

func (s *handlers) resolveDrift(accept bool) echo.HandlerFunc {
	return func(c echo.Context) error {
		ref, cluster := documentOf(c), s.ClusterName(c)
		title := "Apply " + ref.String() + " again"
		if accept {
			title = "Accept the outside edits to " + ref.String()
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
