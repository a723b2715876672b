package web

import (
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/views"
)

// steering is something that a person does to a change, with a word on why.
type steering func(v change.View, id int64, why string) error

var steerings = map[string]steering{
	"pause": change.View.Pause, "cancel": change.View.Cancel,
	"approve": change.View.Approve, "reject": change.View.Reject,
	"comment": change.View.Comment, "review-glass": change.View.ReviewGlass,
}

func (s *changesArea) steer(act steering) echo.HandlerFunc {
	return func(c echo.Context) error {
		found, err := s.changeOf(c)
		if err != nil {
			return err
		}
		switch err := act(s.view(c), found.ID, posted(c, "why")); fault.CodeOf(err) {
		case "":
			return c.Redirect(http.StatusSeeOther, views.ChangePath(found.ID))
		case fault.Invalid, fault.Conflict, fault.Unavailable:
			c.Request().URL.Path = views.ChangePath(found.ID) // That is what the page goes on polling.
			return s.showChange(c, err)
		default:
			return err
		}
	}
}

func (s *changesArea) resume(c echo.Context) error {
	found, err := s.changeOf(c)
	if err != nil {
		return err
	}
	return s.review(c, review{
		title: fmt.Sprintf("Resume change %d", found.ID), proposal: change.Proposal{Resume: found.ID},
		earlier: found, back: views.ChangePath(found.ID),
	})
}
