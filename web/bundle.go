package web

import (
	"net/http"

	"github.com/labstack/echo/v4"
)

func (s *server) downloadDocuments(c echo.Context) error {
	bundle, err := s.view(c).Bundle()
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentDisposition, `attachment; filename="berth-documents.yaml"`)
	return c.Blob(http.StatusOK, "application/yaml", []byte(bundle.YAML()))
}

func (s *server) apiBundle(c echo.Context) error {
	bundle, err := s.view(c).Bundle()
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, bundle)
}
