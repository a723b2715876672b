package changes

import (
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/changes"
	"github.com/berth-dev/berth/web/site"
)

const changesPerPage = 50

// filterOf reads history's filter from the query. The cluster is `in`, since `cluster` is the switcher's.
func (s *handlers) filterOf(c echo.Context) (history.Filter, []*views.Control, error) {
	control := func(name, label, placeholder string) *views.Control {
		return &views.Control{Name: name, Label: label, Placeholder: placeholder, Value: strings.TrimSpace(c.QueryParam(name))}
	}
	var (
		words, person    = control("q", "Words in the reason", ""), control("person", "Person", "")
		object, field    = control("object", "Object or document", "NodePool/default"), control("field", "Field", "limits.cpu")
		cluster, outcome = control("in", "In cluster", ""), control("outcome", "Outcome", "")
		from, to         = control("from", "First day", ""), control("to", "Last day", "")
	)
	cluster.Options, outcome.Options = append([]views.Option{{Label: "Any"}}, s.ClusterOptions(c)...), []views.Option{{Label: "Any"}}
	for _, name := range history.Outcomes() {
		outcome.Options = append(outcome.Options, views.Option{Value: name, Label: strings.ReplaceAll(name, "-", " ")})
	}
	f := history.Filter{Words: words.Value, Person: person.Value, Object: object.Value, Field: field.Value, Cluster: cluster.Value, Outcome: outcome.Value}
	var err error
	f.From, f.To, err = site.Period(from, to, site.ReadersZone(c))
	return f, []*views.Control{words, person, object, field, cluster, outcome, from, to}, err
}

func (s *handlers) history(c echo.Context) error {
	filter, controls, err := s.filterOf(c)
	page := pages.HistoryPage{Filters: controls, Filtered: filter != history.Filter{}, Invalid: err != nil}
	if page.Invalid {
		return s.Render(c, http.StatusUnprocessableEntity, pages.History(page))
	}
	before, err := site.WholeNumber("before", c.QueryParam("before"))
	if err != nil {
		return err
	}
	page.Changes, page.Next, err = s.View(c).Search(filter, before, changesPerPage)
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, pages.History(page))
}

// momentOf reads a time as a script or a datetime-local input writes it.
func momentOf(text string, zone *time.Location) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fault.New(fault.Invalid, "%q is not a time. Write one such as 2027-01-04T09:00.", text)
}

func (s *handlers) version(c echo.Context) (v history.Version, at time.Time, err error) {
	at = s.Now()
	if c.QueryParam("at") != "" {
		at, err = momentOf(c.QueryParam("at"), site.ReadersZone(c))
		if err != nil {
			return v, at, err
		}
	}
	// The page's input has whole seconds, and several changes can fall in one.
	if exact, err := time.Parse(time.RFC3339, c.QueryParam("exact")); err == nil && exact.Truncate(time.Second).Equal(at) {
		at = exact
	}
	v, err = s.View(c).ObjectAt(s.ClusterName(c), c.QueryParam("object"), at)
	return v, at, err
}

func (s *handlers) object(c echo.Context) (pages.ObjectPage, error) {
	version, at, err := s.version(c)
	return pages.ObjectPage{Object: c.QueryParam("object"), At: at.In(site.ReadersZone(c)), Version: version}, err
}
