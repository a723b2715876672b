package changes

import (
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/editor"
	"github.com/berth-dev/berth/web/site"
)

// steering is something that a person does to a change, with a word on why.
type steering func(v change.View, id int64, why string) error

var steerings = map[string]steering{
	"pause": change.View.Pause, "cancel": change.View.Cancel,
	"approve": change.View.Approve, "reject": change.View.Reject,
	"comment": change.View.Comment, "review-glass": change.View.ReviewGlass,
}

func (s *handlers) steer(act steering) echo.HandlerFunc {
	return site.With(s.changeOf, func(c echo.Context, found history.Change) error {
		switch err := act(s.View(c), found.ID, site.Posted(c, "why")); fault.CodeOf(err) {
		case "":
			return c.Redirect(http.StatusSeeOther, views.ChangePath(found.ID))
		case fault.Invalid, fault.Conflict, fault.Unavailable:
			c.Request().URL.Path = views.ChangePath(found.ID) // That is what the page goes on polling.
			return s.showChange(c, err)
		default:
			return err
		}
	})
}

func (s *handlers) resume(c echo.Context, found history.Change) error {
	return s.Review(c, editor.Review{
		Title: fmt.Sprintf("Resume change %d", found.ID), Proposal: change.Proposal{Resume: found.ID},
		Earlier: found, Back: views.ChangePath(found.ID),
	})
}
