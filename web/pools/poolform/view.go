package poolform

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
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

// Labels names the settings that have an input of their own.
func (f Form) Labels() map[string]string {
	labels := map[string]string{
		string(pool.Budgets): "Disruption budgets", string(pool.AMISelectorTerms): "Image", string(pool.ConsolidationWindow): "Consolidation window",
	}
	for _, field := range new(Values).fields() {
		labels[string(field.setting)] = field.label
	}
	for _, s := range f.scales() {
		labels[string(pool.RequirementSetting(s.key))] = s.label + map[bool]string{true: ", in MiB"}[countsMemory(s.key)]
	}
	for _, p := range f.pickers() {
		labels[string(pool.RequirementSetting(p.key))] = p.label
	}
	return labels
}

// Settings lists the pool's effective settings, for reading.
func (f Form) Settings() (rows []pages.SettingRow) {
	labels := f.Labels()
	spec := f.Effective()
	for _, setting := range spec.Settings() {
		if f.offers(setting) {
			label := cmp.Or(labels[string(setting)], setting.Title())
			rows = append(rows, pages.SettingRow{Setting: setting, Label: label, Value: setting.Describe(spec.Value(setting)), Origin: f.Live.Origin(setting)})
		}
	}
	return rows
}

// Sections lays the form out, with each error beside its setting. A folded section is open if it has an error or an edit.
// The focus goes to the new row of the list that has grown, or else to the first error.
func (f Form) Sections(v Values, errs plan.Findings, grown string) []pages.Section {
	b := builder{Form: f, values: v, effective: f.Effective(), errs: errs}
	unedited := builder{Form: f, values: f.Fill(b.effective), effective: b.effective}
	b.edited = edited(unedited.values, v)
	sections, before := b.sections(), unedited.sections()
	var controls []*views.Control
	for i, section := range sections {
		inputs := section.Inputs()
		reset := slices.ContainsFunc(section.Origins(), func(p views.Provenance) bool { return p.Reset })
		sections[i].Open = reset || inputs.Failed() || inputs.Differs(before[i].Inputs())
		controls = slices.Concat(controls, inputs.Controls, form.Heads(section.Lists, grown))
	}
	views.FocusFirstError(controls...)
	return slices.DeleteFunc(sections, func(s pages.Section) bool { return len(s.Fields)+len(s.Lists) == 0 })
}

// edited lists the settings in which two forms differ.
func edited(before, after Values) []pool.Setting {
	was, _ := before.Spec()
	is, _ := after.Spec() // What cannot be read counts as emptied.
	return lists.Filter(slices.Concat(was.Settings(), is.Settings()), func(s pool.Setting) bool { return was.Value(s) != is.Value(s) })
}

func (b builder) sections() []pages.Section {
	pickers := lists.GroupBy(b.picks(), func(p pages.Picker) bool { return p.Key.Value == corev1.LabelTopologyZone })
	sections := []pages.Section{
		{Title: common, Pickers: pickers[true]},
		{
			Title: instances, Contents: "Architecture, family, size and other requirements",
			Intro:   "Nodes that no longer match are replaced. Allowing more replaces none. A group with nothing ticked allows any value.",
			Pickers: pickers[false], Ranges: b.ranges(), Lists: []views.List{b.requirements()},
		},
		{
			Title: limits, Contents: "GPUs, nodes and other resources", Intro: "Totals of all the pool's nodes. Empty means no limit; lowering one removes no node.",
			Lists: b.ifOffered(limitSetting("other"), b.otherLimits()),
		},
		{
			Title: marks, Contents: words.Count(len(b.effective.Labels), "label") + ", " + words.Count(len(b.effective.Taints), "taint"),
			Intro: "Nodes get these at launch, so any change replaces every node.", Lists: []views.List{b.labels(), b.taints()},
		},
		{Title: lifetime, Contents: "Expiry and termination grace period", Intro: "Karpenter drains an expired node whatever the budgets allow."},
		{
			Title: disruption, Contents: "Budgets and the consolidation window",
			Intro: "These limit drift and consolidation. Expiry and spot interruptions ignore them.",
			Lists: append([]views.List{b.budgets()}, b.ifOffered(pool.ConsolidationWindow, b.window())...),
		},
		{
			Title: nodeClass, Contents: b.Live.Pool.ClassKey(), Intro: "A change here replaces the nodes of every pool that uses this node class.",
			Lists: b.ifOffered(pool.AMISelectorTerms, b.images()),
		},
	}
	for _, field := range b.values.fields() {
		if i := slices.IndexFunc(sections, func(s pages.Section) bool { return s.Title == field.section }); b.offers(field.setting) {
			sections[i].Fields = append(sections[i].Fields, b.field(field))
		}
	}
	return sections
}

type builder struct {
	Form
	values    Values
	effective pool.Spec
	errs      plan.Findings
	edited    []pool.Setting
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
		ResetTo: setting.Describe(origin.Beneath),
	}
	if origin.Overwritten || slices.Contains(b.edited, setting) { // Otherwise the input shows the value.
		p.Now = setting.Describe(b.effective.Value(setting))
	}
	if origin.Overwritten {
		p.ResetTo = "the value set outside Berth"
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
				Help: cmp.Or(p.help, pick.Key),
			}},
		}
		if !p.closed {
			view.Other = views.Control{Name: name + "other", Label: "Other " + p.label, Placeholder: "others…", Value: pick.Other}
		}
		shown = append(shown, view)
	}
	return shown
}
