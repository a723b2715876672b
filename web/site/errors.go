package site

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/views"
)

var Statuses = map[fault.Code]int{
	fault.Invalid:         http.StatusUnprocessableEntity,
	fault.Unauthenticated: http.StatusUnauthorized,
	fault.Forbidden:       http.StatusForbidden,
	fault.NotFound:        http.StatusNotFound,
	fault.Conflict:        http.StatusConflict,
	fault.Unavailable:     http.StatusServiceUnavailable,
	fault.Internal:        http.StatusInternalServerError,
}

// statusClientGone is nginx's. Only the log and the metrics see it, where a 500 would pass for a fault of Berth's.
const statusClientGone = 499

var titles = map[fault.Code]string{
	fault.Invalid:         "Invalid request",
	fault.Unauthenticated: "Signed out",
	fault.Forbidden:       "Not allowed",
	fault.NotFound:        "Not found",
	fault.Conflict:        "Not possible now",
	fault.Unavailable:     "Not available",
	fault.Internal:        "Something went wrong",
}

// Explain turns any error into one that is fit for a user, and logs those that are not.
func (s *Site) Explain(c echo.Context, err error) (status int, refusal fault.Error) {
	if errors.Is(err, store.ErrFull) {
		s.Log.Error("the data directory's disk is full", "request", requestID(c))
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return Statuses[known.Code], *known
	}
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok && routing.Code < http.StatusInternalServerError {
		return routing.Code, fault.Error{Code: fault.NotFound, Message: "Berth has nothing at this address for a " + c.Request().Method + " request."}
	}
	if errors.Is(err, context.Canceled) {
		return statusClientGone, fault.Error{Code: fault.Unavailable, Message: "The request was cancelled."}
	}
	s.Log.Error("request failed", "request", requestID(c), "method", c.Request().Method, "path", c.Request().URL.Path, "error", err)
	message := "Berth could not finish this request. Its log says why, under the request id " + requestID(c) + "."
	return Statuses[fault.Internal], fault.Error{Code: fault.Internal, Message: message}
}

func (s *Site) handleError(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
	request := c.Request()
	status, refusal := s.Explain(c, err)
	if c.Get(visitorKey) == nil { // No route matched, so nothing has read the cookie.
		if v, err := s.readCookie(c); err == nil {
			c.Set(visitorKey, v)
		}
	}
	if actor := VisitorOf(c).Actor; status == http.StatusForbidden && actor.Name != "" {
		// Without the query, which may hold a link's secret.
		what := fmt.Sprintf("%s %.100s: %s", request.Method, request.URL.EscapedPath(), refusal.Message)
		if err := s.Accounts.RecordDenial(request.Context(), actor, what); err != nil {
			s.Log.Error("could not record a denial", "request", requestID(c), "actor", actor.Name, "error", err)
		}
	}
	signIn := "/sign-in?" + url.Values{"next": {request.URL.RequestURI()}}.Encode()
	toSignIn := refusal.Code == fault.Unauthenticated && request.Method == http.MethodGet

	switch {
	case forAPI(c):
		err = c.JSON(status, api.Refusal{Error: refusal})
	case toSignIn && FromHTMX(c): // A redirect would put the sign-in page inside the fragment.
		c.Response().Header().Set("HX-Redirect", signIn)
		err = c.NoContent(status)
	case toSignIn:
		err = c.Redirect(http.StatusSeeOther, signIn)
	case request.Header.Get("HX-Target") == "impact": // An old preview must not stay beside a changed form.
		err = s.Render(c, http.StatusOK, views.NoImpact(refusal.Message))
	default:
		err = s.Render(c, status, views.Problem(titles[refusal.Code], refusal.Message))
	}
	if err != nil {
		s.Log.Debug("could not send an error", "error", err)
	}
}
