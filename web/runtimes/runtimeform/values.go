// Package runtimeform turns a runtime class into the rows of its form, and back.
package runtimeform

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/web/editor/form"
)

// Values are the form as it is typed.
type Values struct {
	Name, Handler      string
	Overhead, Selector []form.Pair
	Tolerations        []Toleration
}

// Toleration is a row of the tolerations.
type Toleration struct{ Key, Operator, Value, Effect, Seconds string }

// The lists' names.
const (
	overheadList   = "overhead"
	selectorList   = "selector"
	tolerationList = "tolerations"
)

// Of fills the form in.
func Of(name string, class runtimeclass.Class) Values {
	v := Values{Name: name, Handler: class.Handler, Overhead: form.Pairs(class.Overhead.PodFixed), Selector: form.Pairs(class.Scheduling.NodeSelector)}
	for _, t := range class.Scheduling.Tolerations {
		row := Toleration{Key: t.Key, Operator: string(t.Operator), Value: string(t.Value), Effect: string(t.Effect)}
		if t.Seconds != nil {
			row.Seconds = strconv.FormatInt(*t.Seconds, 10)
		}
		v.Tolerations = append(v.Tolerations, row)
	}
	return v
}

// EditRows adds or removes a row.
func (v *Values) EditRows(action form.RowAction) {
	form.EditRows(action, overheadList, &v.Overhead, form.Pair{})
	form.EditRows(action, selectorList, &v.Selector, form.Pair{})
	form.EditRows(action, tolerationList, &v.Tolerations, Toleration{Operator: string(corev1.TolerationOpEqual)})
}

// Class reads the form. Blank rows are left out, and the mistakes are what a class cannot even hold.
func (v Values) Class() (class runtimeclass.Class, mistakes plan.Findings) {
	entries := func(rows []form.Pair, setting func(string) runtimeclass.Setting) map[string]document.Scalar {
		return form.Entries(rows, func(key string) { mistakes.Invalid(string(setting(key)), "%q has two rows. Keep one.", key) })
	}
	class.Handler = v.Handler
	class.Overhead.PodFixed = entries(v.Overhead, runtimeclass.OverheadSetting)
	class.Scheduling.NodeSelector = entries(v.Selector, runtimeclass.SelectorSetting)
	for _, row := range v.Tolerations {
		if row.blank() {
			continue
		}
		t := runtimeclass.Toleration{
			Key: row.Key, Operator: corev1.TolerationOperator(row.Operator), Value: document.Scalar(row.Value), Effect: corev1.TaintEffect(row.Effect),
		}
		if seconds, err := strconv.ParseInt(row.Seconds, 10, 32); err == nil {
			t.Seconds = &seconds
		} else if row.Seconds != "" {
			mistakes.Invalid(string(runtimeclass.TolerationSetting(row.Key)), "%q is not a number of seconds. Write one such as 300, or leave it empty.", row.Seconds)
		}
		class.Scheduling.Tolerations = append(class.Scheduling.Tolerations, t)
	}
	return class, mistakes
}

func (t Toleration) blank() bool { return t == Toleration{Operator: string(corev1.TolerationOpEqual)} }
