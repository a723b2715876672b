package web

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/views"
)

// steering is something that a person does to a change, with a word on why.
type steering func(s *change.Service, ctx context.Context, actor auth.Actor, id int64, why string) error

var steerings = map[string]steering{
	"pause": (*change.Service).Pause, "cancel": (*change.Service).Cancel,
	"approve": (*change.Service).Approve, "reject": (*change.Service).Reject,
	"comment": (*change.Service).Comment, "review-glass": (*change.Service).ReviewGlass,
}

func (s *server) steer(act steering) echo.HandlerFunc {
	return func(c echo.Context) error {
		found, err := s.changeOf(c)
		if err != nil {
			return err
		}
		switch err := act(s.Changes, c.Request().Context(), visitorOf(c).actor, found.ID, posted(c, "why")); fault.CodeOf(err) {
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
