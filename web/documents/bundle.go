package documents

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/lists"
)

func (s *handlers) downloadDocuments(c echo.Context) error {
	bundle, err := s.View(c).Bundle()
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentDisposition, `attachment; filename="berth-documents.yaml"`)
	return c.Blob(http.StatusOK, "application/yaml", []byte(bundle.YAML()))
}

func (s *handlers) apiBundle(c echo.Context) (document.Bundle, error) {
	return s.View(c).Bundle()
}

func (s *handlers) apiDocuments(c echo.Context) ([]document.Document, error) {
	cluster, err := s.Cluster(c)
	if err != nil {
		return nil, err
	}
	holdings, err := s.View(c).Holdings(cluster.Cluster)
	return lists.Map(holdings.Documents, func(r document.Revision) document.Document { return document.New(r.Ref, r.Spec) }), err
}
