package site

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
)

func forAPI(c echo.Context) bool { return strings.HasPrefix(c.Request().URL.Path, "/api/") }

// isLarge reads the start of a body, and puts it back. A small one is then all there, so that the server notices if its client goes.
func isLarge(request *http.Request) (bool, error) {
	if request.ContentLength > smallBody {
		return true, nil
	}
	start, err := io.ReadAll(io.LimitReader(request.Body, smallBody+1))
	request.Body = io.NopCloser(io.MultiReader(bytes.NewReader(start), request.Body))
	return len(start) > smallBody, err
}

func errBodyTooLarge(c echo.Context) error {
	limit := bodyLimit(c)
	size := fmt.Sprintf("%d MB", limit>>20)
	if limit < 1<<20 {
		size = fmt.Sprintf("%d KB", limit>>10)
	}
	switch {
	case VisitorOf(c).Actor.Name == "":
		return errSignedOut
	case forAPI(c):
		return fault.New(fault.Invalid, "The body is larger than %s. Send less at a time.", size)
	default:
		return fault.New(fault.Invalid, "The form is larger than %s. Go back, and send less at a time.", size)
	}
}

func unreadable(c echo.Context, err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return errBodyTooLarge(c)
	}
	return fault.New(fault.Invalid, "The request could not be read: %v.", err)
}

func DecodeBody[T any](c echo.Context) (body T, err error) {
	content, err := io.ReadAll(c.Request().Body)
	if err != nil {
		return body, unreadable(c, err)
	}
	body, err = document.DecodeJSON[T](content)
	if err != nil {
		return body, err
	}
	if limited, ok := any(body).(api.Limited); ok {
		return body, limited.CheckSize()
	}
	return body, nil
}

// parseForm reads a posted form of either encoding. admit has capped it, so no file goes to disk.
func parseForm(c echo.Context) error {
	request := c.Request()
	err := request.ParseForm()
	if err == nil {
		err = request.ParseMultipartForm(document.MaxBytes)
	}
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return unreadable(c, err)
	}
	return CheckEcho(slices.Concat(slices.Collect(maps.Values(request.PostForm))...)...)
}

// maxEscaped is for the characters that grow fivefold when a page shows its form again.
const maxEscaped = 1_000_000

func CheckEcho(texts ...string) error {
	escaped := 0
	for _, text := range texts {
		for _, special := range []string{`"`, "'", "&", "<", ">"} {
			escaped += strings.Count(text, special)
		}
	}
	if escaped > maxEscaped {
		return fault.New(fault.Invalid,
			"The text has more than %d quotes, ampersands and angle brackets, which is too many for a page. Send less, or use the command line.", maxEscaped)
	}
	return nil
}
