package web

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
)

var exportTypes = map[string]string{"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl"}

// download streams a file that is named after the head of history, which a header has in full.
func (s *server) download(c echo.Context, name, format string, write func(head int64) error) error {
	chain, err := s.Accounts.Chain(c.Request().Context(), visitorOf(c).actor, false)
	if err != nil {
		return err
	}
	header := c.Response().Header()
	header.Set(api.HeadHeader, fmt.Sprint(chain.Length, " ", chain.Head))
	header.Set(echo.HeaderContentType, exportTypes[format])
	header.Set(echo.HeaderContentDisposition, fmt.Sprintf(`attachment; filename="berth-%s-%d-%s.%s"`, name, chain.Length, chain.Head, format))
	_ = http.NewResponseController(c.Response()).SetWriteDeadline(time.Now().Add(time.Hour)) // Without one, the server's own holds.
	c.Response().WriteHeader(http.StatusOK)
	if err := write(chain.Length); err != nil {
		s.Log.Warn("an export broke off", "request", requestID(c), "error", err)
		panic(http.ErrAbortHandler) // so that half a file cannot pass for a whole one
	}
	return nil
}

func (s *server) exportChanges(c echo.Context) error {
	filter, _, err := s.filterOf(c)
	format := cmp.Or(c.QueryParam("format"), "jsonl")
	if err != nil || exportTypes[format] == "" {
		return cmp.Or(err, fault.New(fault.Invalid, "%q is not a format. Use csv or jsonl.", format))
	}
	changes, err := s.view(c).Export(filter)
	if err != nil {
		return err
	}
	return s.download(c, "changes", format, func(int64) error {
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

// exportChain writes every event exactly as it is hashed, so that the chain can be checked without Berth.
func (s *server) exportChain(c echo.Context) error {
	return s.download(c, "chain", "jsonl", func(head int64) error {
		const pageSize = 500
		lines := json.NewEncoder(c.Response())
		for after := int64(0); after < head; {
			events, err := s.view(c).Events(after, int(min(pageSize, head-after)))
			if err != nil || len(events) == 0 {
				return err
			}
			for _, e := range events {
				after = e.Seq
				line := api.Event{Seq: e.Seq, Time: e.Stamp(), Type: e.Type, Actor: e.Actor, Change: e.Change, Key: e.Key, Body: string(e.Body), Hash: e.Hash}
				if err := lines.Encode(line); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
