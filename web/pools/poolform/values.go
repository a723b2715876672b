// Package poolform converts between a pool's settings and the form that edits them.
package poolform

import (
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/web/editor/form"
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
	Ranges       []Range
	Limits       []form.Pair
	Labels       []form.Pair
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
	// Range is a requirement given by its bounds, which it includes. An empty one is open.
	Range struct{ Key, From, To string }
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

// EditRows carries out a row button's action, and names the list that grew.
func (v *Values) EditRows(a form.RowAction) {
	form.EditRows(a, "limits", &v.Limits, form.Pair{})
	form.EditRows(a, "labels", &v.Labels, form.Pair{})
	form.EditRows(a, "taints", &v.Taints, Taint{Effect: pool.Effects[0]})
	form.EditRows(a, "requirements", &v.Requirements, Requirement{Operator: pool.Operators[0]})
	form.EditRows(a, "budgets", &v.Budgets, Budget{})
	form.EditRows(a, "images", &v.Images, Image{By: imageSelectors[0]})
}
