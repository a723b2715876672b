// Package poolform converts between a pool's settings and the form that edits them.
package poolform

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gorilla/schema"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/pool"
)

// Values is the form as typed, mistakes and all. Inputs are named after its fields: "labels.0.key".
type Values struct {
	CPU, Memory, GPU, Nodes               string
	Spot, Weight                          string
	ConsolidateAfter, ConsolidationPolicy string
	ExpireAfter, TerminationGracePeriod   string
	DiskSize, DiskIOPS, DiskThroughput    string
	AMIFamily                             string

	Picks        []Pick
	Limits       []Pair
	Labels       []Pair
	Taints       []Taint
	Requirements []Requirement
	Budgets      []Budget
	Images       []Image
	Window       Window

	Reset []pool.Setting
}

// The rows and groups of the form.
type (
	// Pick is a requirement chosen by checkbox. Other has further values, separated by commas.
	Pick struct {
		Key, Other string
		Values     []string
	}
	// Pair is a label, or a limit on another resource.
	Pair struct{ Key, Value string }
	// Taint is a taint.
	Taint struct{ Key, Value, Effect string }
	// Requirement has its values separated by commas.
	Requirement struct{ Key, Operator, Values, MinValues string }
	// Budget is a disruption budget.
	Budget struct {
		Nodes, Schedule, Duration string
		Reasons                   []string
	}
	// Image is a term of amiSelectorTerms. By says what Value is.
	Image struct{ By, Value, Owner, Tags string }
	// Window is off while it has no days, start or length.
	Window struct {
		Start, Duration, TimeZone string
		Days, Reasons             []string
	}
)

var decoder = func() *schema.Decoder {
	d := schema.NewDecoder()
	d.IgnoreUnknownKeys(true)
	d.MaxSize(200) // rows in a list; a pool takes 100 at most
	return d
}()

// Parse reads a posted form.
func Parse(form url.Values) (Values, error) {
	trimmed := url.Values{}
	for name, values := range form {
		for _, value := range values {
			trimmed.Add(name, strings.TrimSpace(value))
		}
	}
	var v Values
	if err := decoder.Decode(&v, trimmed); err != nil {
		return Values{}, fault.New(fault.Invalid, "The form could not be read (%v). Open it again.", err)
	}
	return v, nil
}

// EditRows carries out a row button's action, "add labels" or "remove labels 2", and names the list that grew.
func (v *Values) EditRows(action string) (grown string) {
	verb, rest, _ := strings.Cut(action, " ")
	list, number, _ := strings.Cut(rest, " ")
	row, err := strconv.Atoi(number)
	switch {
	case verb == "add":
		grown, row = list, -1
	case verb != "remove" || err != nil || row < 0:
		return ""
	}
	switch list {
	case "limits":
		v.Limits = editRows(v.Limits, row, Pair{})
	case "labels":
		v.Labels = editRows(v.Labels, row, Pair{})
	case "taints":
		v.Taints = editRows(v.Taints, row, Taint{Effect: pool.Effects[0]})
	case "requirements":
		v.Requirements = editRows(v.Requirements, row, Requirement{Operator: pool.Operators[0]})
	case "budgets":
		v.Budgets = editRows(v.Budgets, row, Budget{})
	case "images":
		v.Images = editRows(v.Images, row, Image{By: imageSelectors[0]})
	}
	return grown
}

// editRows removes a row, or for -1 appends a blank one.
func editRows[T any](rows []T, row int, blank T) []T {
	switch {
	case row < 0:
		return append(rows, blank)
	case row < len(rows):
		return slices.Delete(rows, row, row+1)
	default:
		return rows
	}
}
