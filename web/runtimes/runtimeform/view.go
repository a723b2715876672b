package runtimeform

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/runtimes"
	"github.com/berth-dev/berth/web/editor/form"
)

// Editor is a form with what it is shown against.
type Editor struct {
	Values
	// New is set if the name can be chosen.
	New bool
	// Live is the class in the cluster, and Document what Berth asks of it. Either may be empty.
	Live     runtimeclass.Class
	Document runtimeclass.Spec
	Ref      document.Ref // of Document
	// Object names the class as history does, unless it is new.
	Object string
	// Grown names the list whose last row has just been added.
	Grown string
}

// Fill gives the form its controls, each with its errors.
func (e Editor) Fill(page *pages.RuntimeForm, errs plan.Findings) {
	handler := &views.Control{
		Name: "handler", Label: "Handler", Value: e.Handler, Errors: errs.About(string(runtimeclass.Handler)),
		Help: "The handler's name in the nodes' container runtime, such as kata-qemu or runsc. It cannot be changed once the class exists.",
	}
	page.Controls = []*views.Control{handler}
	if e.New {
		name := &views.Control{Name: "name", Label: "Name", Value: e.Name, Errors: errs.About("name"), Help: "Pods use this name in runtimeClassName."}
		page.Controls = []*views.Control{name, handler}
	}
	page.Lists = []views.List{e.overhead(errs), e.selector(errs), e.tolerations(errs)}
	for i, set := range []struct {
		field   string
		entries int
	}{
		{"overhead", len(e.Document.Overhead.PodFixed)},
		{"nodeSelector", len(e.Document.Scheduling.NodeSelector)},
		{"tolerations", len(e.Document.Scheduling.Tolerations)},
	} {
		if set.entries > 0 && e.Object != "" {
			page.Lists[i].Object, page.Lists[i].Field = e.Object, set.field
		}
	}
	views.FocusFirstError(slices.Concat(page.Controls, form.Heads(page.Lists, e.Grown))...)
	for _, setting := range e.Live.Settings() {
		page.Now = append(page.Now, pages.RuntimeValue{Setting: string(setting), Value: e.Live.Get(setting).Text(), Origin: e.origin(setting)})
	}
}

func (e Editor) origin(setting runtimeclass.Setting) string {
	if e.Document.Get(setting) == tree.Absent {
		return ""
	}
	return views.SetBy(e.Ref, false)
}

func (e Editor) overhead(errs plan.Findings) views.List {
	list := views.List{
		Name: overheadList, Title: "Overhead", Noun: "overhead",
		Help: "Added to each pod's requests, for the runtime itself: 250m of cpu, say, or 160Mi of memory.",
	}
	for _, row := range e.Overhead {
		list.Add(errs.About(string(runtimeclass.OverheadSetting(row.Key))),
			&views.Control{Name: "key", Label: "Resource", Value: row.Key, Long: true},
			&views.Control{Name: "value", Label: "Amount for each pod", Value: row.Value, Long: true})
	}
	return list
}

func (e Editor) selector(errs plan.Findings) views.List {
	list := views.List{
		Name: selectorList, Title: "Node selector", Noun: "label",
		Help: "Its pods run only on nodes with all these labels. A pod that selects another value for one of them is rejected.",
	}
	for _, row := range e.Selector {
		list.Add(errs.About(string(runtimeclass.SelectorSetting(row.Key))),
			&views.Control{Name: "key", Label: "Key", Value: row.Key, Long: true},
			&views.Control{Name: "value", Label: "Value", Value: row.Value, Long: true})
	}
	return list
}

func (e Editor) tolerations(errs plan.Findings) views.List {
	list := views.List{
		Name: tolerationList, Title: "Tolerations", Noun: "toleration",
		Help: "Added to each pod's own. Seconds are how long a pod stays on a node that gets a NoExecute taint.",
	}
	effects := views.AnyOf(runtimeclass.Effects)
	for _, row := range e.Tolerations {
		operators := views.Options(string(corev1.TolerationOpEqual), string(corev1.TolerationOpExists))
		if row.Operator == "" { // It means Equal, and showing the form must not respell it.
			operators[0] = views.Option{Label: operators[0].Value}
		}
		list.Add(errs.About(string(runtimeclass.TolerationSetting(row.Key))),
			&views.Control{Name: "key", Label: "Key", Value: row.Key},
			&views.Control{Name: "operator", Label: "Operator", Value: row.Operator, Options: operators},
			&views.Control{Name: "value", Label: "Value", Value: row.Value},
			&views.Control{Name: "effect", Label: "Effect", Value: row.Effect, Options: effects},
			&views.Control{Name: "seconds", Label: "Seconds", Value: row.Seconds})
	}
	return list
}
