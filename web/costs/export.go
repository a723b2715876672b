package costs

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/web/site"
)

func (s *handlers) exportCluster(c echo.Context, cluster *snapshot.Snapshot) error {
	if !cluster.Health.Loaded() {
		return fault.New(fault.Unavailable, "%s has not loaded, so its cost is unknown. Try again once it has.", cluster.Cluster)
	}
	return s.export(c, "cost", cluster)
}

func (s *handlers) exportFleet(c echo.Context) error {
	return s.export(c, "fleet-cost", s.View(c).Snapshots()...)
}

func (s *handlers) export(c echo.Context, name string, clusters ...*snapshot.Snapshot) error {
	var file bytes.Buffer
	out := csv.NewWriter(&file)
	_ = out.Write(columns) // Flush reports it, as it does the others.
	for _, cluster := range clusters {
		for _, r := range rowsOf(s.Cost(cluster)) {
			_ = history.WriteRow(out, r.cells(cluster))
		}
	}
	out.Flush()
	if err := out.Error(); err != nil {
		return fmt.Errorf("writing the costs as CSV: %w", err)
	}
	c.Response().Header().Set(echo.HeaderContentDisposition, fmt.Sprintf(`attachment; filename="berth-%s-%s.csv"`, name, s.Now().UTC().Format(time.DateOnly)))
	return c.Blob(http.StatusOK, site.ExportTypes["csv"], file.Bytes())
}
