package poolform

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/pools"
	"github.com/berth-dev/berth/web/editor/form"
)

// Form is the form for one pool, as seen through one override.
type Form struct {
	Cluster  *snapshot.Snapshot
	Live     pool.Live
	Override pool.Spec
	// TimeZone is the reader's, for a new window.
	TimeZone string
}

func (f Form) offers(setting pool.Setting) bool {
	return pool.Unavailable(f.Cluster, f.Live.Pool, setting) == ""
}

// Effective returns the pool's settings, with the override's window: the pool itself has only its budgets.
func (f Form) Effective() pool.Spec {
	spec := f.Live.Effective()
	spec.Window = f.Override.Window
	return spec
}

// Settings lists the pool's effective settings, for reading.
func (f Form) Settings() (rows []pages.SettingRow) {
	labels := map[pool.Setting]string{
		pool.Budgets: "Disruption budgets", pool.AMISelectorTerms: "Image", pool.ConsolidationWindow: "Consolidation window",
	}
	for _, field := range new(Values).fields() {
		labels[field.setting] = field.label
	}
	for _, p := range f.pickers() {
		labels[pool.RequirementSetting(p.key)] = p.label
	}
	for _, s := range f.scales() {
		labels[pool.RequirementSetting(s.key)] = cmp.Or(labels[pool.RequirementSetting(s.key)], s.label+map[bool]string{true: ", in MiB"}[countsMemory(s.key)])
	}
	spec := f.Effective()
	for _, setting := range spec.Settings() {
		if f.offers(setting) {
			label := cmp.Or(labels[setting], setting.Title())
			rows = append(rows, pages.SettingRow{Setting: setting, Label: label, Value: setting.Describe(spec.Value(setting)), Origin: f.Live.Origin(setting)})
		}
	}
	return rows
}

// Sections lays the form out, with each error beside its setting. The focus goes
// to the new row of the list that has grown, or else to the first error.
func (f Form) Sections(v Values, errs plan.Findings, grown string) []pages.Section {
	b := builder{Form: f, values: v, effective: f.Effective(), errs: errs}
	sections := []pages.Section{
		{
			Title: instances, Intro: "What Karpenter may launch. Nodes that no longer match are replaced; widening replaces none.",
			Pickers: b.picks(), Ranges: b.ranges(), Lists: []views.List{b.requirements()},
		},
		{
			Title: limits, Intro: "Caps on the capacity of all the pool's nodes. Empty means no limit; lowering one removes no node.",
			Lists: b.ifOffered(limitSetting("other"), b.otherLimits()),
		},
		{
			Title: marks, Intro: "Nodes get these at launch, so any change replaces every node.",
			Lists: []views.List{b.labels(), b.taints()},
		},
		{Title: lifetime, Intro: "When Karpenter removes nodes by itself."},
		{
			Title: disruption, Intro: "These pace drift and consolidation. Expiry and spot interruptions ignore them.",
			Lists: append([]views.List{b.budgets()}, b.ifOffered(pool.ConsolidationWindow, b.window())...),
		},
		{
			Title: nodeClass, Intro: "These live in " + f.Live.Pool.ClassKey() + ". Every pool that shares it rolls.",
			Lists: b.ifOffered(pool.AMISelectorTerms, b.images()),
		},
	}
	for _, field := range v.fields() {
		if i := slices.IndexFunc(sections, func(s pages.Section) bool { return s.Title == field.section }); f.offers(field.setting) {
			sections[i].Fields = append(sections[i].Fields, b.field(field))
		}
	}
	sections = slices.DeleteFunc(sections, func(s pages.Section) bool { return len(s.Fields)+len(s.Lists) == 0 })
	focus(sections, grown)
	return sections
}

func focus(sections []pages.Section, grown string) {
	var controls []*views.Control
	for _, section := range sections {
		for _, p := range section.Pickers {
			controls = append(controls, p.Control)
		}
		for _, r := range section.Ranges {
			controls = append(controls, r.Control)
		}
		for _, field := range section.Fields {
			controls = append(controls, field.Control)
		}
		controls = append(controls, form.Heads(section.Lists, grown)...)
	}
	views.FocusFirstError(controls...)
}

type builder struct {
	Form
	values    Values
	effective pool.Spec
	errs      plan.Findings
}

func (b builder) ifOffered(setting pool.Setting, list views.List) []views.List {
	if !b.offers(setting) {
		return nil
	}
	return []views.List{list}
}

func (b builder) errors(setting pool.Setting) []string { return b.errs.About(string(setting)) }

func (b builder) provenance(setting pool.Setting) views.Provenance {
	origin := b.Live.Origin(setting)
	p := views.Provenance{
		Setting: setting, Origin: origin, Resettable: b.Override.Has(setting), Reset: slices.Contains(b.values.Reset, setting),
		Now: setting.Describe(b.effective.Value(setting)), ResetTo: setting.Describe(origin.Beneath),
	}
	if origin.Overwritten {
		p.ResetTo = "the value from outside"
	}
	return p
}

func (b builder) field(f field) pages.Field {
	control := &views.Control{Name: f.name, Label: f.label, Unit: f.unit, Help: f.help, Value: *f.value, Errors: b.errors(f.setting)}
	switch f.setting {
	case pool.Spot:
		return pages.Field{Control: control, Provenance: b.spot(control)}
	case pool.ConsolidationPolicy:
		control.Options = offered(b.Cluster.Schema.Policies, pool.Policies)
	}
	return pages.Field{Control: control, Provenance: b.provenance(f.setting)}
}

// offered keeps Berth's choices to those that the cluster's CRD has, if that is known.
func offered(inCluster, known []string) []views.Option {
	return views.Options(lists.Filter(known, func(choice string) bool { return inCluster == nil || slices.Contains(inCluster, choice) })...)
}

func (b builder) picks() (shown []pages.Picker) {
	pickers, nodes := b.pickers(), b.varieties()
	for i, pick := range b.values.Picks {
		known := slices.IndexFunc(pickers, func(p picker) bool { return p.key == pick.Key })
		if known < 0 {
			continue
		}
		p, setting, name := pickers[known], pool.RequirementSetting(pick.Key), fmt.Sprintf("picks.%d.", i)
		view := pages.Picker{
			Key: views.Control{Name: name + "key", Value: pick.Key},
			Field: pages.Field{Provenance: b.provenance(setting), Control: &views.Control{
				Name: name + "values", Label: p.label, Type: "checkbox", Errors: b.errors(setting),
				Options: views.Options(b.choices(p, pick.Values, nodes)...), Checked: pick.Values,
				Help: "The label " + pick.Key + ". With none ticked, any will do.",
			}},
		}
		if !p.closed {
			view.Other = views.Control{Name: name + "other", Label: "Other " + p.label, Placeholder: "others…", Value: pick.Other}
		}
		shown = append(shown, view)
	}
	return shown
}
