package access

import (
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/access"
	"github.com/berth-dev/berth/web/site"
)

// reportRows bounds the report's page. The export has no bound.
const reportRows = 1000

func (s *handlers) report(c echo.Context) (err error) {
	zone := site.ReadersZone(c)
	today := s.Now().In(zone)
	first := &views.Control{Name: "from", Label: "First day", Value: cmp.Or(c.QueryParam("from"), today.AddDate(0, -1, 0).Format(time.DateOnly))}
	last := &views.Control{Name: "to", Label: "Last day", Value: cmp.Or(c.QueryParam("to"), today.Format(time.DateOnly))}
	page := pages.ReportPage{First: first, Last: last}
	from, to, err := site.Period(first, last, zone)
	page.Invalid = err != nil
	if page.Invalid {
		return s.Render(c, http.StatusUnprocessableEntity, pages.Report(page))
	}
	changes, more, err := s.View(c).Search(history.Filter{From: from, To: to}, 0, reportRows)
	glass, _, glassErr := s.View(c).Search(history.Filter{From: from, To: to, Outcome: history.BrokeGlass}, 0, reportRows)
	report, reportErr := s.reportOn(c, from, to)
	if err := cmp.Or(reportErr, err, glassErr); err != nil {
		return err
	}
	page.Report, page.Changes, page.More, page.Glass = report, changes, more, glass
	return s.Render(c, http.StatusOK, pages.Report(page))
}

// exportChain writes every event exactly as it is hashed, so that the chain can be checked without Berth.
func (s *handlers) exportChain(c echo.Context) error {
	return s.Download(c, "chain", "jsonl", func(head int64) error {
		const pageSize = 500
		lines := json.NewEncoder(c.Response())
		for after := int64(0); after < head; {
			events, err := s.View(c).Events(after, int(min(pageSize, head-after)))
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
