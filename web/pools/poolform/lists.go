package poolform

import (
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/simulate/budget"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/editor/form"
)

// addRow appends a row for a setting of its own. Controls are named relative to the row.
func (b builder) addRow(list *views.List, setting pool.Setting, controls ...*views.Control) {
	first := !slices.ContainsFunc(list.Rows, func(r views.Row) bool { return r.Setting == setting })
	row := list.Add(nil, controls...)
	row.Setting = setting
	if first {
		controls[0].Errors = b.errors(setting)
	}
	if first && b.effective.Has(setting) {
		row.Provenance = b.provenance(setting)
	}
}

// withRemovals notes the entries that the override has taken off the pool, so that they can be given back.
func (b builder) withRemovals(list views.List) views.List {
	hasInput := lists.Map(b.values.fields(), func(f field) pool.Setting { return f.setting })
	for _, pick := range b.values.Picks {
		hasInput = append(hasInput, pool.RequirementSetting(pick.Key))
	}
	for _, r := range b.values.Ranges {
		hasInput = append(hasInput, pool.RequirementSetting(r.Key))
	}
	for _, setting := range b.Override.Remove {
		if strings.HasPrefix(string(setting), list.Name+".") && !slices.Contains(hasInput, setting) {
			note := b.provenance(setting)
			note.Now = "without " + setting.Title()
			list.Notes = append(list.Notes, note)
		}
	}
	return list
}

// asWhole moves the provenance from the rows to the list, for a list that is one setting.
func (b builder) asWhole(list views.List, setting pool.Setting) views.List {
	for i := range list.Rows {
		list.Rows[i].Provenance = views.Provenance{}
	}
	list.Notes = []views.Provenance{b.provenance(setting)}
	return list
}

func (b builder) pairs(list views.List, rows []form.Pair, setting func(string) pool.Setting, key string) views.List {
	for _, row := range rows {
		b.addRow(&list, setting(row.Key),
			&views.Control{Name: "key", Label: key, Value: row.Key, Long: true},
			&views.Control{Name: "value", Label: "Value", Value: row.Value, Long: true})
	}
	return b.withRemovals(list)
}

func (b builder) otherLimits() views.List {
	list := views.List{Name: "limits", Title: "Other limits", Noun: "limit", Help: "Limits on any other resource that nodes report."}
	return b.pairs(list, b.values.Limits, limitSetting, "Resource")
}

func (b builder) labels() views.List {
	list := views.List{Name: "labels", Title: "Labels", Noun: "label", Help: "Pods can select the pool's nodes by these."}
	return b.pairs(list, b.values.Labels, pool.LabelSetting, "Key")
}

func (b builder) taints() views.List {
	list := views.List{Name: "taints", Title: "Taints", Noun: "taint", Help: "Only pods that tolerate these run in the pool."}
	for _, row := range b.values.Taints {
		b.addRow(&list, row.spec().Setting(),
			&views.Control{Name: "key", Label: "Key", Value: row.Key, Long: true},
			&views.Control{Name: "value", Label: "Value", Value: row.Value},
			&views.Control{Name: "effect", Label: "Effect", Value: row.Effect, Options: views.Options(pool.Effects...)})
	}
	return b.withRemovals(list)
}

func (b builder) requirements() views.List {
	list := views.List{
		Name: "requirements", Title: "Other requirements", Noun: "requirement",
		Help: "Separate values with commas. Min values is Karpenter's minValues: the fewest values that it must be able to choose from.",
	}
	for _, row := range b.values.Requirements {
		b.addRow(&list, pool.RequirementSetting(row.Key),
			&views.Control{Name: "key", Label: "Key", Value: row.Key, Long: true},
			&views.Control{Name: "operator", Label: "Operator", Value: row.Operator, Options: offered(b.Cluster.Schema.Operators, pool.Operators)},
			&views.Control{Name: "values", Label: "Values", Value: row.Values, Long: true},
			&views.Control{Name: "minValues", Label: "Min values", Value: row.MinValues})
	}
	return b.withRemovals(list)
}

func reasonsControl(label string, checked []string) *views.Control {
	return &views.Control{
		Name: "reasons", Label: label, Type: "checkbox", Options: views.Options(budget.Reasons...), Checked: checked,
	}
}

func (b builder) budgets() views.List {
	list := views.List{
		Name: "budgets", Title: "Disruption budgets", Noun: "budget",
		Help: "How many nodes may be disrupted at once, for the ticked reasons or for all. The smallest active budget wins; with none, there is no limit.",
	}
	for _, row := range b.values.Budgets {
		b.addRow(&list, pool.Budgets,
			&views.Control{Name: "nodes", Label: "Nodes", Value: row.Nodes, Placeholder: "10%"},
			&views.Control{Name: "schedule", Label: "Cron, in UTC", Value: row.Schedule, Placeholder: "always"},
			&views.Control{Name: "duration", Label: "Duration", Value: row.Duration},
			reasonsControl("Reasons", row.Reasons))
	}
	return b.asWhole(list, pool.Budgets)
}

func (b builder) images() views.List {
	list := views.List{
		Name: "images", Title: "Image", Noun: "image term",
		Help: "The class's amiSelectorTerms, such as the alias al2023@v20240807. Write tags as key=value.",
	}
	for _, row := range b.values.Images {
		b.addRow(&list, pool.AMISelectorTerms,
			&views.Control{Name: "by", Label: "Select by", Value: row.By, Options: views.Options(imageSelectors...)},
			&views.Control{Name: "value", Label: "Value", Value: row.Value, Long: true},
			&views.Control{Name: "owner", Label: "Owner", Value: row.Owner},
			&views.Control{Name: "tags", Label: "Tags", Value: row.Tags})
	}
	return b.asWhole(list, pool.AMISelectorTerms)
}

func (b builder) window() views.List {
	w := b.values.Window
	rows := []views.Row{
		{Controls: []*views.Control{
			{Name: "days", Label: "Days", Type: "checkbox", Options: views.Options(weekdays...), Checked: w.Days},
		}},
		{Controls: []*views.Control{
			{Name: "start", Label: "Starts at", Type: "time", Value: w.Start},
			{Name: "duration", Label: "Lasts", Value: w.Duration, Placeholder: "4h"},
			{Name: "timeZone", Label: "Time zone", Value: w.TimeZone, Long: true},
		}},
		{Controls: []*views.Control{reasonsControl("What waits for the window", w.Reasons)}},
	}
	for _, row := range rows {
		for _, control := range row.Controls {
			control.Name = "window." + control.Name
		}
	}
	rows[0].Controls[0].Errors = b.errors(pool.ConsolidationWindow)
	note := b.provenance(pool.ConsolidationWindow)
	note.ResetTo = "no window"
	if b.Override.Window != nil && note.Now != "" {
		note.Now = b.Override.Window.String()
	}
	return views.List{
		Name: "window", Title: "Consolidation window", Rows: rows, Notes: []views.Provenance{note},
		Help: "Disruption for the ticked reasons happens only in these hours. Berth adjusts the window for daylight saving time.",
	}
}
