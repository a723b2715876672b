package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
)

// parseForm reads a posted form of either encoding. limitBody has capped it, so no file goes to disk.
func parseForm(request *http.Request) error {
	err := request.ParseForm()
	if err == nil {
		err = request.ParseMultipartForm(document.MaxBytes)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return fault.New(fault.Invalid, "The form is larger than %d MB. Go back, and send less at a time.", document.MaxBytes>>20)
	} else if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return fault.New(fault.Invalid, "The form could not be read: %v.", err)
	}
	return nil
}

// pastedOrUploaded returns, as UTF-8, the file chosen in the input FIELD.file, or else the text of FIELD.
// A file takes the text's place in the posted form, so that a page that carries the form on keeps it.
func pastedOrUploaded(c echo.Context, field string) ([]byte, error) {
	request := c.Request()
	if request.MultipartForm == nil || len(request.MultipartForm.File[field+".file"]) == 0 {
		return document.Text([]byte(request.PostForm.Get(field)))
	}
	file, err := request.MultipartForm.File[field+".file"][0].Open()
	if err != nil {
		return nil, fmt.Errorf("open the upload: %w", err)
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	if err != nil {
		return nil, fmt.Errorf("read the upload: %w", err)
	}
	text, err := document.Text(content)
	if err == nil {
		request.PostForm.Set(field, string(text))
	}
	return text, err
}
