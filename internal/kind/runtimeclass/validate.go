package runtimeclass

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/berth-dev/berth/internal/document/spelling"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
)

// Effects are those that a toleration can name.
var Effects = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}

// vastExponent ends a quantity, or a page size, that would take minutes to work out.
var vastExponent = regexp.MustCompile(`^(hugepages-)?[-+\d.]*[eE][-+]?\d{3,}$`)

// validator refuses what the API server would, in words that name the fix.
type validator struct {
	plan.Findings
	name string
}

func (v *validator) refuse(setting Setting, format string, args ...any) {
	finding := v.Add(plan.Error, "invalid-value", format, args...)
	finding.Setting, finding.Details = string(setting), []string{"In " + Ref(v.name).String()}
}

// validate checks a document that will be laid over a class, which is empty if there is none yet.
func (s Spec) validate(name string, existing Class) plan.Findings {
	v, result := validator{name: name}, s.Over(existing)
	switch {
	case s.Handler == "" && existing.Handler == "":
		v.refuse(Handler, "A new class needs a handler: its name in the nodes' container runtime, such as kata or runsc.")
	case s.Handler != "" && len(validation.IsDNS1123Label(s.Handler)) > 0:
		v.refuse(Handler, "%q is not a valid handler. Use at most 63 lower-case letters, digits and '-'.", s.Handler)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Overhead.PodFixed)) {
		v.overhead(name, string(s.Overhead.PodFixed[name]))
	}
	v.hugePages(result.Overhead)
	for _, key := range slices.Sorted(maps.Keys(s.Scheduling.NodeSelector)) {
		v.label(SelectorSetting(key), key, string(s.Scheduling.NodeSelector[key]))
	}
	seen := map[Toleration]bool{}
	for _, t := range s.Scheduling.Tolerations {
		v.toleration(t)
		t.Seconds = nil
		if seen[t] { // The API server does not tell them apart by their seconds either.
			v.refuse(TolerationSetting(t.Key), "The toleration %s is given twice. Keep one.", t)
		}
		seen[t] = true
	}
	for i, setting := range s.Remove {
		switch _, known := setting.Field(); {
		case !known || setting == Handler:
			v.refuse("remove", "%q cannot be removed. Write %sRESOURCE, %sKEY or %sKEY.", setting, overheadPrefix, selectorPrefix, tolerationPrefix)
		case s.Get(setting) != tree.Absent || slices.Contains(s.Remove[:i], setting):
			v.refuse(setting, "%s is named twice. Set it or remove it, once.", setting)
		}
	}
	return v.Findings
}

func (v *validator) overhead(name, text string) {
	setting := OverheadSetting(name)
	if vastExponent.MatchString(text) || vastExponent.MatchString(name) {
		v.refuse(setting, "%s of %s is out of range. Write a quantity such as 250m or 160Mi.", text, name)
		return
	}
	amount, err := resource.ParseQuantity(text)
	pageText, paged := strings.CutPrefix(name, corev1.ResourceHugePagesPrefix)
	standard := paged || slices.Contains([]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage},
		corev1.ResourceName(name))
	extended := strings.Contains(name, "/") && !strings.Contains(name, corev1.ResourceDefaultNamespacePrefix)
	switch {
	case len(validation.IsQualifiedName(name)) > 0, !standard && !strings.Contains(name, "/"),
		extended && strings.HasPrefix(name, corev1.DefaultResourceRequestsPrefix):
		v.refuse(setting, "%q is not a resource. Use cpu, memory, ephemeral-storage, hugepages-2Mi or a name such as example.com/device.", name)
	case spelling.Choice(text) != "":
		v.refuse(setting, "%q can be read in two ways. %s", text, words.Sentence(spelling.Choice(text)))
	case err != nil:
		v.refuse(setting, "%q is not a quantity. Write one such as 250m for CPU, or 160Mi for memory.", text)
	case amount.Sign() < 0:
		v.refuse(setting, "An overhead cannot be negative. Give 0 or more of %s.", name)
	case extended && amount.MilliValue()%1000 != 0:
		v.refuse(setting, "%s comes in whole units. Give a whole number, not %s.", name, text)
	case paged:
		if page, err := resource.ParseQuantity(pageText); err != nil || page.Sign() <= 0 || page.MilliValue()%1000 != 0 {
			v.refuse(setting, "%q names no page size. Write one such as hugepages-2Mi.", name)
		} else if amount.Value()%page.Value() != 0 {
			v.refuse(setting, "%s is not a whole number of pages. Give a multiple of %s.", text, pageText)
		}
	}
}

func (v *validator) hugePages(all Overhead) {
	if all.PodFixed[string(corev1.ResourceCPU)] != "" || all.PodFixed[string(corev1.ResourceMemory)] != "" {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(all.PodFixed)) {
		if strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) {
			v.refuse(OverheadSetting(name), "An overhead in huge pages needs one in cpu or memory too. Add either.")
		}
	}
}

func (v *validator) label(setting Setting, key, value string) {
	if len(validation.IsQualifiedName(key)) > 0 {
		v.refuse(setting, "%q is not a valid key. Write one such as runtime or example.com/runtime.", key)
	}
	if len(validation.IsValidLabelValue(value)) > 0 {
		v.refuse(setting, "%q is not a valid value. Use at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end.", value)
	}
}

func (v *validator) toleration(t Toleration) {
	setting, exists := TolerationSetting(t.Key), t.Operator == corev1.TolerationOpExists
	switch {
	case !exists && t.Operator != corev1.TolerationOpEqual && t.Operator != "":
		v.refuse(setting, "A class's toleration has no operator %q. Use Equal or Exists.", t.Operator)
	case t.Key == "" && !exists:
		v.refuse(setting, "Give the toleration a key, or use the operator Exists to tolerate every taint.")
	case exists && t.Value != "":
		v.refuse(setting, "Exists matches any value. Leave the value out, or use Equal.")
	case t.Key != "":
		v.label(setting, t.Key, string(t.Value))
	}
	if t.Effect != "" && !slices.Contains(Effects, t.Effect) {
		v.refuse(setting, "There is no effect %q. Use NoSchedule, PreferNoSchedule or NoExecute, or leave it out for all three.", t.Effect)
	}
	if t.Seconds != nil && t.Effect != corev1.TaintEffectNoExecute {
		v.refuse(setting, "Seconds apply only to the effect NoExecute. Choose that, or leave them out.")
	}
}
