package changes

import (
	"cmp"
	"encoding/csv"
	"encoding/json"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/web/site"
)

func (s *handlers) exportChanges(c echo.Context) error {
	filter, _, err := s.filterOf(c)
	format := cmp.Or(c.QueryParam("format"), "jsonl")
	if err != nil || site.ExportTypes[format] == "" {
		return cmp.Or(err, fault.New(fault.Invalid, "%q is not a format. Use csv or jsonl.", format))
	}
	changes, err := s.View(c).Export(filter)
	if err != nil {
		return err
	}
	return s.Download(c, "changes", format, func(int64) error {
		rows, lines := csv.NewWriter(c.Response()), json.NewEncoder(c.Response())
		write := func(c history.Change) error { return lines.Encode(c) }
		if format == "csv" {
			write = func(c history.Change) error { return history.WriteRow(rows, history.Row(c)) }
			_ = rows.Write(history.Columns) // Flush reports it.
		}
		for c, err := range changes {
			if err != nil {
				return err
			} else if err := write(c); err != nil {
				return err
			}
		}
		rows.Flush()
		return rows.Error()
	})
}
