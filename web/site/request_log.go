package site

import (
	"crypto/rand"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/static"
	"github.com/berth-dev/berth/views"
)

var plainID = regexp.MustCompile(`^[\w-]{1,64}$`)

// logRequests gives each request an id, and logs and measures its answer.
func (s *Site) logRequests(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request, response, start := c.Request(), c.Response(), time.Now()
		id := request.Header.Get(echo.HeaderXRequestID)
		if !plainID.MatchString(id) || !s.Access.trusts(parseAddress(request.RemoteAddr)) {
			id = rand.Text()
		}
		response.Header().Set(echo.HeaderXRequestID, id)
		// Never the query, where a link has its secret.
		path := request.URL.Path[:min(len(request.URL.Path), 200)]

		if err := next(c); err != nil {
			c.Error(err) // Now, so that the status is known.
		}
		took := time.Since(start)
		s.metrics.ObserveRequest(request.Method, c.Path(), response.Status, took)
		s.Log.Log(request.Context(), levelOf(c), "request", "request", id, "method", request.Method, "path", path, "status", response.Status,
			"ms", took.Milliseconds(), "actor", VisitorOf(c).Actor.Name, "address", s.Access.clientAddress(request))
		return nil
	}
}

// levelOf keeps probes, static files and live polls out of the ordinary log.
func levelOf(c echo.Context) slog.Level {
	switch route := c.Path(); {
	case c.Response().Status == http.StatusInternalServerError:
		return slog.LevelInfo
	case route == "/healthz", route == "/readyz", strings.HasPrefix(route, static.Prefix),
		c.Request().Method == http.MethodGet && c.Request().Header.Get("HX-Trigger") == views.LiveFragment:
		return slog.LevelDebug
	default:
		return slog.LevelInfo
	}
}

func requestID(c echo.Context) string { return c.Response().Header().Get(echo.HeaderXRequestID) }
