package site

import (
	"fmt"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
)

var ExportTypes = map[string]string{"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl"}

// Download streams a file that is named after the head of history, which a header has in full.
func (s *Site) Download(c echo.Context, name, format string, write func(head int64) error) error {
	chain, err := s.Accounts.Chain(c.Request().Context(), VisitorOf(c).Actor, false)
	if err != nil {
		return err
	}
	header := c.Response().Header()
	header.Set(api.HeadHeader, fmt.Sprint(chain.Length, " ", chain.Head))
	header.Set(echo.HeaderContentType, ExportTypes[format])
	header.Set(echo.HeaderContentDisposition, fmt.Sprintf(`attachment; filename="berth-%s-%d-%s.%s"`, name, chain.Length, chain.Head, format))
	_ = http.NewResponseController(c.Response()).SetWriteDeadline(time.Now().Add(time.Hour)) // Without one, the server's own holds.
	c.Response().WriteHeader(http.StatusOK)
	if err := write(chain.Length); err != nil {
		s.Log.Warn("an export broke off", "request", requestID(c), "error", err)
		panic(http.ErrAbortHandler) // so that half a file cannot pass for a whole one
	}
	return nil
}
