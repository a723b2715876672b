package zoneform

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/zones"
)

// Form is what the form shows beside the typed values.
type Form struct {
	Live zone.Report
	// Document is the name of the one being edited, and Current its spec, which may ask for nothing yet.
	Document string
	Current  zone.Spec
	Enabled  []string
}

// View lays the values out, with each error beside its input. The focus goes to the first, or to a new row.
func (f Form) View(v Values, errs plan.Findings, grown string) pages.ZoneForm {
	view := pages.ZoneForm{Subject: f.Current.Subject, Controls: f.controls(v), Next: v.Next}
	all := slices.Clone(view.Controls)
	for _, control := range all {
		control.Errors = errs.About(control.Name)
	}
	for i, t := range v.Templates {
		row := f.template(i, t, errs)
		view.Templates, all = append(view.Templates, row), append(all, row.Controls...)
		row.Controls[0].Focus = grown == templatesList && i == len(v.Templates)-1
		for j, extra := range row.Extras.Rows {
			extra.Controls[0].Focus = grown == row.Extras.Name && j == len(t.Extras)-1
			all = append(all, extra.Controls...)
		}
	}
	if grown == "" {
		views.FocusFirstError(all...)
	}
	return view
}

// origin is empty for a value that the document does not set.
func (f Form) origin(set, overwritten bool) string {
	if !set {
		return ""
	}
	return " " + views.SetBy(document.Ref{Kind: zone.KindName, Name: f.Document}, overwritten) + "."
}

func (f Form) controls(v Values) []*views.Control {
	replicas := "Replicas"
	if f.Current.Sharding != "" {
		replicas = "Replicas in each shard"
	}
	replicasOrigin := f.origin(f.Current.Replicas != nil, f.Current.Replicas != nil && *f.Current.Replicas != f.Live.Replicas)
	zones := slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.Enabled, v.AvailabilityZones))))
	return []*views.Control{{
		Name: "replicas", Label: replicas, Value: v.Replicas,
		Help: fmt.Sprintf("Now %d.%s Leave it empty to use the count set outside Berth.", f.Live.Replicas, replicasOrigin),
	}, {
		Name: "availabilityZones", Label: "Zones", Type: "checkbox", Options: views.Options(zones...), Checked: v.AvailabilityZones,
		Help: fmt.Sprintf("Now %s.%s With none ticked, Berth does not restrict the zones.",
			cmp.Or(words.And(f.Live.Zones), "none"), f.origin(len(f.Current.AvailabilityZones) > 0 || f.Current.SingleZone, false)),
	}, {
		Name: "singleZone", Label: "Single zone", Value: v.SingleZone,
		Options: []views.Option{{Label: "No"}, {Value: "true", Label: "Yes, keep all replicas in one"}},
		Help:    "Berth picks the zone with the most volumes.",
	}, {
		Name: "antiAffinity", Label: "Anti-affinity", Value: v.AntiAffinity,
		Options: strictnesses("Not set by Berth", "never share a node", "avoid sharing a node"),
		Help:    "Keeps replicas on separate nodes. Rules set outside Berth are kept.",
	}, {
		Name: "zoneSpread", Label: "Zone spread", Value: v.ZoneSpread,
		Options: strictnesses("Soft while anti-affinity is on", "wait for an even spread", "prefer an even spread"),
		Help:    "Off while any template has a zone.",
	}}
}

func strictnesses(unset, hard, soft string) []views.Option {
	return []views.Option{
		{Label: unset}, {Value: string(zone.Hard), Label: "Hard: " + hard}, {Value: string(zone.Soft), Label: "Soft: " + soft}, {Value: string(zone.Disabled)},
	}
}

func (f Form) template(i int, t Template, errs plan.Findings) pages.ZoneTemplate {
	at := fmt.Sprintf("templates.%d.", i)
	row := pages.ZoneTemplate{
		Controls: []*views.Control{
			{Name: at + "name", Label: "Template name", Value: t.Name, Long: true},
			{Name: at + "replicas", Label: "Its replicas", Value: t.Replicas},
			{Name: at + "availabilityZone", Label: "Its zone", Value: t.AvailabilityZone, Options: views.AnyOf(f.Enabled)},
		},
		Extras: views.List{Name: extrasList(i), Noun: "variable, label or annotation"},
	}
	for _, control := range row.Controls {
		control.Errors = errs.About(control.Name)
	}
	if live := slices.IndexFunc(f.Live.Templates, func(live zone.LiveTemplate) bool { return live.Name == t.Name }); live >= 0 {
		others := slices.DeleteFunc(slices.Clone(f.Live.Templates[live].Keys), func(key string) bool {
			return slices.ContainsFunc(t.Extras, func(e Extra) bool { return e.Key == key })
		})
		if len(others) > 0 {
			row.Extras.Help = "In the cluster it also has " + words.And(others) + ". Add a row with the same key to replace a value."
		}
	}
	variables := 0
	for j, e := range t.Extras {
		setting := at + e.Sort + "." + e.Key
		if e.Sort == variable && e.Key+e.Text != "" {
			setting, variables = fmt.Sprintf("%senv.%d.name", at, variables), variables+1
		}
		row.Extras.Rows = append(row.Extras.Rows, extra(fmt.Sprintf("%sextras.%d.", at, j), e, errs.About(setting)))
	}
	return row
}

func extra(at string, e Extra, errors []string) views.Row {
	value := &views.Control{Name: at + "text", Label: "Value", Value: e.Text, Long: true}
	if strings.Contains(e.Text, "\n") {
		value.Type = "textarea"
	}
	sorts := []views.Option{{Value: variable, Label: "Variable"}, {Value: label, Label: "Label"}, {Value: annotation, Label: "Annotation"}}
	return views.Row{Controls: []*views.Control{
		{Name: at + "key", Label: "Key", Value: e.Key, Long: true, Errors: errors}, value, {Name: at + "sort", Label: "As", Value: e.Sort, Options: sorts},
	}}
}
