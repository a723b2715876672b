package site

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/views"
)

func Messages(err error) []string {
	if err == nil {
		return nil
	}
	return []string{err.Error()}
}

func Posted(c echo.Context, name string) string {
	return strings.TrimSpace(c.Request().PostForm.Get(name))
}

// WholeNumber reads a parameter. An empty one is 0.
func WholeNumber(name, text string) (int64, error) {
	n, err := strconv.ParseInt(cmp.Or(text, "0"), 10, 64)
	if err != nil || n < 0 {
		return 0, fault.At(name, fault.New(fault.Invalid, "%s must be a whole number, not %q.", name, text))
	}
	return n, nil
}

// Period reads a first and a last day. A mistake is put on its control too.
func Period(first, last *views.Control, zone *time.Location) (from, to time.Time, err error) {
	first.Type, last.Type = "date", "date"
	from, to = dayIn(first, zone), dayIn(last, zone)
	if !to.IsZero() && to.Before(from) {
		last.Errors = []string{"This is before the first day. Choose a later one."}
	} else if !to.IsZero() {
		to = to.AddDate(0, 0, 1)
	}
	for _, control := range []*views.Control{first, last} {
		if len(control.Errors) > 0 {
			control.Focus = true
			return from, to, fault.At(control.Name, fault.New(fault.Invalid, "%s: %s", control.Name, control.Errors[0]))
		}
	}
	return from, to, nil
}

// dayIn returns the start of a control's day, or zero if it is empty or wrong.
func dayIn(control *views.Control, zone *time.Location) time.Time {
	day, err := time.ParseInLocation(time.DateOnly, control.Value, zone)
	if control.Value != "" && (err != nil || day.Year() > 9000) {
		control.Errors = []string{"Write a date such as 2026-01-31."}
	}
	return day
}

// Applying reports whether a button of the review page makes the change.
func Applying(action string) bool { return action == "apply" || action == "break-glass" }
