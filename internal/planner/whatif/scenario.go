// Package whatif says what becomes of a cluster's pods when workloads change or nodes go, and what would make them fit.
package whatif

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/visible"
	"github.com/berth-dev/berth/internal/words"
)

// Scenario is what is supposed. Its parts combine.
type Scenario struct {
	// Scale has entries such as shop/Deployment/web=12, shop/Deployment/web=3x and shop/*/*=max.
	Scale     []string `json:"scale,omitempty"`
	LoseZones []string `json:"loseZones,omitempty"`
	LoseSpot  bool     `json:"loseSpot,omitempty"`
	// Drain has entries such as pool=default, group=general and node=NAME, or label selectors.
	Drain      []string `json:"drain,omitempty"`
	ReplaceAll bool     `json:"replaceAll,omitempty"`
}

// Given reports whether it supposes anything.
func (s Scenario) Given() bool {
	return len(s.Scale)+len(s.LoseZones)+len(s.Drain) > 0 || s.LoseSpot || s.ReplaceAll
}

// The limits of one scenario.
const (
	MaxEntries = 100
	MaxNewPods = 50_000
)

// CheckSize refuses a scenario with too many entries, or too long ones.
func (s Scenario) CheckSize() error {
	entries := slices.Concat(s.Scale, s.LoseZones, s.Drain)
	if len(entries) > MaxEntries {
		return fault.New(fault.Invalid, "The scenario has more than %d entries. Use a pattern or a selector for several.", MaxEntries)
	}
	return document.CheckLength("an entry of the scenario", entries...)
}

// The parts of a scenario, as the command line's flags and a page's address name them.
const (
	ScaleParam      = "scale"
	LoseZoneParam   = "lose-zone"
	LoseSpotParam   = "lose-spot"
	DrainParam      = "drain"
	ReplaceAllParam = "replace-all"
)

// ParseQuery reads a scenario from an address.
func ParseQuery(query url.Values) Scenario {
	entries := func(name string) []string {
		return lists.Distinct(lists.Pick(query[name], func(entry string) (string, bool) { return strings.TrimSpace(entry), strings.TrimSpace(entry) != "" }))
	}
	on := func(name string) bool { return query.Has(name) && query.Get(name) != "false" }
	return Scenario{entries(ScaleParam), entries(LoseZoneParam), on(LoseSpotParam), entries(DrainParam), on(ReplaceAllParam)}
}

// Query is what ParseQuery reads.
func (s Scenario) Query() url.Values {
	query := url.Values{ScaleParam: s.Scale, LoseZoneParam: s.LoseZones, DrainParam: s.Drain}
	for name, on := range map[string]bool{LoseSpotParam: s.LoseSpot, ReplaceAllParam: s.ReplaceAll} {
		if on {
			query.Set(name, "true")
		}
	}
	return query
}

// mistake is in one part of a scenario, which it names as the request does.
func mistake(field, format string, args ...any) error {
	return fault.At("whatIf."+field, fault.New(fault.Invalid, format, args...))
}

// hint ends a message on a name that is not among some.
func hint(name string, known []string, otherwise string) string {
	const few = 8
	switch nearest := words.Nearest(name, known); {
	case nearest != "":
		return "Did you mean " + nearest + "?"
	case len(known) > 0 && len(known) <= few:
		return "Use " + words.Or(known) + "."
	default:
		return cmp.Or(otherwise, "Check the name.")
	}
}

// EditParam is the part of a page's address that has documents to suppose too, of up to MaxEditInAddress bytes.
const (
	EditParam        = "edit"
	MaxEditInAddress = 2000
)

// EditInAddress writes documents for EditParam. It is empty for long ones, and for any with a hidden value: addresses end up in logs.
func EditInAddress(documents []document.Document) string {
	text := strings.Join(lists.Map(documents, document.Document.YAML), "---\n")
	if len(text) > MaxEditInAddress || slices.ContainsFunc(documents, func(d document.Document) bool { return !visible.Document(d.Kind).Shows(d.Spec) }) {
		return ""
	}
	return text
}
