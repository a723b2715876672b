package documents

import (
	"fmt"
	"io"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/web/site"
)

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
	if err != nil {
		return nil, err
	}
	kept := string(text)
	if err := site.CheckEcho(kept); err != nil {
		return nil, err
	}
	request.PostForm.Set(field, kept)
	return text, nil
}
