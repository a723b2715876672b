package api

import (
	"context"
	"net/http"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/importer"
)

// ImportRequest is the body of POST /imports, which answers with an importer.Result.
type ImportRequest struct {
	Text string `json:"text"`
	importer.Options
}

// Bundle returns the latest revision of every document.
func (c Client) Bundle(ctx context.Context) (document.Bundle, error) {
	return call[document.Bundle](ctx, c, http.MethodGet, "/documents/export", tree.Absent)
}
