package whatif

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/planner/whatif"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/whatif"
)

const (
	workloadInput, amountInput = "workload", "amount"
	// mostOffered keeps the page small. Any other workload can be typed in.
	mostOffered = 300
)

// formFor has the scenario filled in, and one empty row for each list.
func formFor(cluster *snapshot.Snapshot, s whatif.Scenario, edit string) pages.Form {
	workloads := cluster.Workloads(snapshot.DeploymentKind, snapshot.StatefulSetKind)
	f := pages.Form{
		Workloads: lists.Map(workloads[:min(len(workloads), mostOffered)], (*snapshot.Workload).Key),
		Zones: views.Control{
			Name: whatif.LoseZoneParam, Label: "Lose a zone", Type: "checkbox", Checked: s.LoseZones,
			Options: views.Options(lists.Distinct(append(whatif.Zones(cluster), s.LoseZones...))...),
		},
		Spot:    checkbox(whatif.LoseSpotParam, "Lose spot", "All spot capacity", s.LoseSpot),
		Replace: checkbox(whatif.ReplaceAllParam, "Replace", "Every node, as an upgrade does", s.ReplaceAll),
		Drain: views.Control{
			Name: whatif.DrainParam, Label: "Drain a pool or a node group", Type: "checkbox", Checked: s.Drain, Help: "The pool or group also stops adding nodes.",
		},
		Edit: views.Control{Name: whatif.EditParam, Label: "Documents or manifests", Value: edit, Help: "They are planned with the scenario, and not applied."},
	}
	for i, entry := range append(slices.Clone(s.Scale[:min(len(s.Scale), whatif.MaxEntries)]), "") {
		name, amount, _ := strings.Cut(entry, "=")
		f.Scale = append(f.Scale, [2]views.Control{
			{
				Name: workloadInput, ID: fmt.Sprint(workloadInput, i), Label: "Workload", Value: name,
				Placeholder: "namespace/Deployment/name", Long: true, List: "workloads",
			},
			{Name: amountInput, ID: fmt.Sprint(amountInput, i), Label: "Replicas", Value: amount, Placeholder: "12, 3x or max"},
		})
	}
	for _, name := range cluster.PoolNames() {
		f.Drain.Options = append(f.Drain.Options, views.Option{Value: "pool=" + name, Label: "Pool " + name})
	}
	for _, name := range whatif.Groups(cluster) {
		f.Drain.Options = append(f.Drain.Options, views.Option{Value: "group=" + name, Label: "Group " + name})
	}
	selectors := lists.Filter(s.Drain[:min(len(s.Drain), whatif.MaxEntries)], func(entry string) bool {
		return !slices.ContainsFunc(f.Drain.Options, func(o views.Option) bool { return o.Value == entry })
	})
	for i, entry := range append(selectors, "") {
		f.Nodes = append(f.Nodes, views.Control{
			Name: whatif.DrainParam, ID: fmt.Sprint("nodes", i), Label: "Drain chosen nodes", Value: entry, Placeholder: "node=NAME, or a label selector",
		})
	}
	return f
}

func checkbox(name, legend, label string, on bool) views.Control {
	return views.Control{Name: name, Label: legend, Type: "checkbox", Options: []views.Option{{Value: "true", Label: label}}, Checked: []string{fmt.Sprint(on)}}
}

// showMistake puts an error beside the control that it is about, or else above the form.
func showMistake(f *pages.Form, err error) {
	var path string
	if refusal, known := errors.AsType[*fault.Error](err); known && len(refusal.Fields) > 0 {
		path = refusal.Fields[0].Path
	}
	quoted := func(c views.Control) bool { return c.Value != "" && strings.Contains(err.Error(), c.Value) }
	control := map[string]*views.Control{
		"whatIf.scale":     &f.Scale[max(0, slices.IndexFunc(f.Scale, func(row [2]views.Control) bool { return quoted(row[0]) }))][0],
		"whatIf.loseZones": &f.Zones,
		"whatIf.drain":     &f.Nodes[max(0, slices.IndexFunc(f.Nodes, quoted))],
		whatif.EditParam:   &f.Edit,
	}[path]
	if control == nil {
		f.Error = err.Error()
		return
	}
	control.Errors, control.Focus = []string{err.Error()}, true
}
