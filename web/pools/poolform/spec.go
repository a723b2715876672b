package poolform

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/web/editor/form"
)

var imageSelectors = []string{"alias", "id", "name", "ssmParameter"}

// Fill returns the form for a pool's settings. What does not apply to the pool is left blank.
func (f Form) Fill(spec pool.Spec) Values {
	v := Values{Labels: form.Pairs(spec.Labels), Window: windowOf(spec.Window, f.TimeZone)}
	for _, field := range v.fields() {
		if f.offers(field.setting) {
			*field.value = spec.Value(field.setting).Text()
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Limits)) {
		if _, hasField := v.ownLimits()[name]; !hasField && f.offers(pool.LimitSetting(name)) {
			v.Limits = append(v.Limits, form.Pair{Key: string(name), Value: string(spec.Limits[name])})
		}
	}
	for _, t := range spec.Taints {
		v.Taints = append(v.Taints, Taint{t.Key, string(t.Value), string(t.Effect)})
	}
	f.fillRequirements(&v, spec)
	for _, b := range spec.Budgets {
		v.Budgets = append(v.Budgets, Budget{string(b.Nodes), b.Schedule, string(b.Duration), lists.As[string](b.Reasons)})
	}
	for _, term := range spec.AMISelectorTerms {
		v.Images = append(v.Images, imageOf(term))
	}
	return v
}

// fillRequirements gives a key a picker or a range where that can say exactly what the pool has, and rows otherwise.
func (f Form) fillRequirements(v *Values, spec pool.Spec) {
	requirements, picked := spec.Requirements, map[pool.Setting]bool{}
	if isSpotOnly(spec) {
		v.Spot, picked[capacityTypes] = spotOnly, true
	}
	for _, scale := range f.scales() {
		if r, exact := rangeOf(scale.key, onKey(requirements, scale.key)); exact {
			v.Ranges, picked[pool.RequirementSetting(scale.key)] = append(v.Ranges, r), true
		}
	}
	for _, picker := range f.pickers() {
		setting, on := pool.RequirementSetting(picker.key), onKey(requirements, picker.key)
		switch {
		case len(on) == 0:
			v.Picks = append(v.Picks, Pick{Key: picker.key})
		case len(on) == 1 && on[0].Operator == corev1.NodeSelectorOpIn && on[0].MinValues == nil:
			v.Picks, picked[setting] = append(v.Picks, Pick{Key: picker.key, Values: on[0].Strings()}), true
		}
	}
	for _, r := range requirements {
		row := Requirement{Key: r.Key, Operator: string(r.Operator), Values: strings.Join(r.Strings(), ", ")}
		if r.MinValues != nil {
			row.MinValues = strconv.Itoa(*r.MinValues)
		}
		if !picked[pool.RequirementSetting(r.Key)] {
			v.Requirements = append(v.Requirements, row)
		}
	}
}

func imageOf(term pool.AMITerm) Image {
	image := Image{By: imageSelectors[0], Owner: string(term.Owner)}
	for i, value := range []string{term.Alias, term.ID, term.Name, term.SSMParameter} {
		if value != "" {
			image.By, image.Value = imageSelectors[i], value
		}
	}
	var tags []string
	for _, key := range slices.Sorted(maps.Keys(term.Tags)) {
		tags = append(tags, key+"="+string(term.Tags[key]))
	}
	image.Tags = strings.Join(tags, ", ")
	return image
}

func windowOf(w *pool.Window, readersZone string) Window {
	if w == nil {
		return Window{TimeZone: readersZone, Reasons: lists.As[string](pool.Window{}.Governed())}
	}
	window := Window{
		Start: string(w.Start), Duration: string(w.Duration), TimeZone: cmp.Or(w.TimeZone, "UTC"), Reasons: lists.As[string](w.Governed()),
	}
	for _, name := range w.Days {
		day, _ := pool.ParseDay(name) // It was valid when it was applied.
		window.Days = append(window.Days, day.String()[:3])
	}
	// A time input shows nothing for 2:00.
	if len(window.Start) == len("2:00") {
		window.Start = "0" + window.Start
	}
	return window
}

// Spec reads the form. The findings are on what a Spec cannot even hold; planning finds the other mistakes.
func (v Values) Spec() (pool.Spec, plan.Findings) {
	var r reader
	spec := pool.Spec{
		Limits:                 r.limits(v),
		Weight:                 number[int32](&r, pool.Weight, v.Weight),
		ConsolidateAfter:       document.Scalar(v.ConsolidateAfter),
		ConsolidationPolicy:    v.ConsolidationPolicy,
		ExpireAfter:            document.Scalar(v.ExpireAfter),
		TerminationGracePeriod: document.Scalar(v.TerminationGracePeriod),
		Labels:                 r.pairs(v.Labels, pool.LabelSetting),
		Requirements:           r.requirements(v),
		Budgets:                []pool.Budget{},
		Window:                 v.Window.spec(),
		AMIFamily:              v.AMIFamily,
		Disk: pool.Disk{
			Size:       document.Scalar(v.DiskSize),
			IOPS:       number[int32](&r, pool.DiskIOPS, v.DiskIOPS),
			Throughput: number[int32](&r, pool.DiskThroughput, v.DiskThroughput),
		},
	}
	if v.Spot == spotOnly {
		spec.Requirements = append(spec.Requirements, pool.In(karpv1.CapacityTypeLabelKey, karpv1.CapacityTypeSpot))
	} else if v.Spot != "" {
		spec.Spot = new(v.Spot == "true")
	}
	for _, t := range v.Taints {
		if t.Key != "" || t.Value != "" {
			spec.Taints = append(spec.Taints, t.spec())
		}
	}
	for _, b := range v.Budgets {
		if b.Nodes+b.Schedule+b.Duration != "" || b.Reasons != nil {
			spec.Budgets = append(spec.Budgets, b.spec())
		}
	}
	for _, image := range v.Images {
		if image.Value+image.Owner+image.Tags != "" {
			spec.AMISelectorTerms = append(spec.AMISelectorTerms, r.term(image))
		}
	}
	return spec, r.findings
}

type reader struct{ findings plan.Findings }

func (r *reader) fail(setting pool.Setting, format string, args ...any) {
	r.findings.Invalid(string(setting), format, args...)
}

func number[N int | int32](r *reader, setting pool.Setting, text string) *N {
	if text == "" {
		return nil
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		r.fail(setting, "%q is not a whole number. Write digits only.", text)
		return nil
	}
	return new(N(n))
}

func (v *Values) ownLimits() map[corev1.ResourceName]*string {
	return map[corev1.ResourceName]*string{
		corev1.ResourceCPU: &v.CPU, corev1.ResourceMemory: &v.Memory, snapshot.GPU: &v.GPU, snapshot.Nodes: &v.Nodes,
	}
}

func limitSetting(name string) pool.Setting { return pool.LimitSetting(corev1.ResourceName(name)) }

func (r *reader) limits(v Values) map[corev1.ResourceName]document.Scalar {
	rows := slices.Clone(v.Limits)
	for name, value := range v.ownLimits() {
		if *value != "" {
			rows = append(rows, form.Pair{Key: string(name), Value: *value})
		}
	}
	limits := map[corev1.ResourceName]document.Scalar{}
	for name, value := range r.pairs(rows, limitSetting) {
		limits[corev1.ResourceName(name)] = value
	}
	return limits
}

func (r *reader) pairs(rows []form.Pair, setting func(key string) pool.Setting) map[string]document.Scalar {
	pairs := map[string]document.Scalar{}
	for _, row := range rows {
		switch _, repeated := pairs[row.Key]; {
		case row == form.Pair{}:
		case row.Key == "":
			r.fail(setting(""), "The value %q has no key. Give it one, or remove the row.", row.Value)
		case repeated:
			r.fail(setting(row.Key), "%s is given twice. Keep one.", row.Key)
		default:
			pairs[row.Key] = document.Scalar(row.Value)
		}
	}
	return pairs
}

func (r *reader) requirements(v Values) (requirements []pool.Requirement) {
	for _, pick := range v.Picks {
		if values := slices.Sorted(slices.Values(slices.Concat(pick.Values, form.Split(pick.Other)))); len(values) > 0 {
			requirements = append(requirements, pool.In(pick.Key, slices.Compact(values)...))
		}
	}
	for _, given := range v.Ranges {
		requirements = append(requirements, r.bounds(given)...)
	}
	for _, row := range v.Requirements {
		if row.Key+row.Values+row.MinValues == "" {
			continue
		}
		requirement := pool.In(row.Key, form.Split(row.Values)...)
		requirement.Operator = corev1.NodeSelectorOperator(row.Operator)
		requirement.MinValues = number[int](r, pool.RequirementSetting(row.Key), row.MinValues)
		requirements = append(requirements, requirement)
	}
	return requirements
}

func (r *reader) term(image Image) pool.AMITerm {
	term := pool.AMITerm{Owner: document.Scalar(image.Owner)}
	if i := slices.Index(imageSelectors, image.By); i >= 0 {
		*[]*string{&term.Alias, &term.ID, &term.Name, &term.SSMParameter}[i] = image.Value
	}
	var tags []form.Pair
	for tag := range strings.SplitSeq(image.Tags, ",") {
		switch key, value, paired := strings.Cut(tag, "="); {
		case paired:
			tags = append(tags, form.Pair{Key: strings.TrimSpace(key), Value: strings.TrimSpace(value)})
		case strings.TrimSpace(tag) == "":
		case tags != nil:
			tags[len(tags)-1].Value += "," + tag // A tag's value may have commas.
		default:
			r.fail(pool.AMISelectorTerms, "The tag %q has no value. Write key=value.", tag)
		}
	}
	term.Tags = r.pairs(tags, func(string) pool.Setting { return pool.AMISelectorTerms })
	return term
}

func (t Taint) spec() pool.Taint {
	return pool.Taint{Key: t.Key, Value: document.Scalar(t.Value), Effect: corev1.TaintEffect(t.Effect)}
}

func (b Budget) spec() pool.Budget {
	return pool.Budget{
		Nodes: document.Scalar(b.Nodes), Reasons: reasons(b.Reasons), Schedule: b.Schedule, Duration: document.Scalar(b.Duration),
	}
}

func (w Window) spec() *pool.Window {
	if w.Days == nil && w.Start+w.Duration == "" {
		return nil
	}
	window := &pool.Window{Start: document.Scalar(w.Start), Duration: document.Scalar(w.Duration), TimeZone: w.TimeZone}
	window.Days = lists.Filter(weekdays, func(day string) bool { return slices.Contains(w.Days, day) })
	if governed := append([]karpv1.DisruptionReason{}, reasons(w.Reasons)...); !slices.Equal(governed, window.Governed()) {
		window.Reasons = governed
	}
	return window
}

// reasons sorts them, since a browser sends checkboxes in its own order. None gives nil.
func reasons(names []string) []karpv1.DisruptionReason {
	return lists.As[karpv1.DisruptionReason](slices.Sorted(slices.Values(names)))
}
