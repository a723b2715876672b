// Package form reads posted forms that have lists of rows.
package form

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gorilla/schema"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/views"
)

var decoder = func() *schema.Decoder {
	d := schema.NewDecoder()
	d.IgnoreUnknownKeys(true)
	d.MaxSize(200) // rows in a list; a pool takes 100 at most
	return d
}()

// Parse fills a struct from inputs named after its fields: "labels.0.key". Spaces around a value are dropped, unless its name ends in ".text".
func Parse[T any](posted url.Values) (values T, err error) {
	trimmed := url.Values{}
	for name, texts := range posted {
		for _, text := range texts {
			if !strings.HasSuffix(name, ".text") {
				text = strings.TrimSpace(text)
			}
			trimmed.Add(name, text)
		}
	}
	if err := decoder.Decode(&values, trimmed); err != nil {
		return values, fault.New(fault.Invalid, "The form could not be read (%v). Open it again.", err)
	}
	return values, nil
}

// RowAction is what a row's button asks for. It is zero for any other button.
type RowAction struct {
	List string
	row  int // to remove; -1 adds one
}

// ParseRowAction reads "add labels" or "remove labels 2".
func ParseRowAction(action string) RowAction {
	verb, rest, _ := strings.Cut(action, " ")
	list, number, _ := strings.Cut(rest, " ")
	switch row, err := strconv.Atoi(number); {
	case verb == "add":
		return RowAction{List: list, row: -1}
	case verb == "remove" && err == nil && row >= 0:
		return RowAction{List: list, row: row}
	default:
		return RowAction{}
	}
}

// Grown names the list that gets a new row, if one does.
func (a RowAction) Grown() string {
	if a.row < 0 {
		return a.List
	}
	return ""
}

// EditRows carries the action out, if it is for this list.
func EditRows[T any](a RowAction, list string, rows *[]T, blank T) {
	switch {
	case a.List != list:
	case a.row < 0:
		*rows = append(*rows, blank)
	case a.row < len(*rows):
		*rows = slices.Delete(*rows, a.row, a.row+1)
	}
}

// Heads returns each row's first control, which has the row's errors. It gives the focus to that of the row which the list named grown has just got.
func Heads(lists []views.List, grown string) (heads []*views.Control) {
	for _, list := range lists {
		for i, row := range list.Rows {
			row.Controls[0].Focus = list.Name == grown && i == len(list.Rows)-1
			heads = append(heads, row.Controls[0])
		}
	}
	return heads
}
