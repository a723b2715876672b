package pool

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot/provider"
	"github.com/berth-dev/berth/internal/words"
)

// The values that the parts of a taint or requirement can take.
var (
	Effects       = []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}
	Operators     = []string{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Gte", "Lte"}
	Architectures = []string{karpv1.ArchitectureAmd64, karpv1.ArchitectureArm64}

	closedValues = map[string][]string{
		corev1.LabelArchStable:      Architectures,
		corev1.LabelOSStable:        {"linux", "windows"},
		karpv1.CapacityTypeLabelKey: {karpv1.CapacityTypeOnDemand, karpv1.CapacityTypeSpot, karpv1.CapacityTypeReserved},
	}
)

func (v *validator) key(setting Setting, key string) bool {
	if len(validation.IsQualifiedName(key)) == 0 {
		return true
	}
	v.fail(setting, "%q is not a valid key. Use up to 63 letters, digits, '-', '_' and '.', "+
		"with an optional prefix such as example.com/.", key)
	return false
}

func (v *validator) labelKey(setting Setting, key string) {
	if v.key(setting, key) && (key == karpv1.NodePoolLabelKey || karpv1.IsRestrictedLabel(key) != nil) {
		v.fail(setting, "Karpenter reserves %s. Use another key.", key)
	}
}

func (v *validator) value(setting Setting, key, value string) {
	if len(validation.IsValidLabelValue(value)) > 0 {
		v.fail(setting, "%q is not a valid value for %s. Use up to 63 letters, digits, '-', '_' and '.', "+
			"starting and ending with a letter or digit.", value, key)
	} else if known := closedValues[provider.Normalize(key)]; known != nil && !slices.Contains(known, value) {
		v.fail(setting, "No node has %s=%s. Use %s.", key, value, words.Or(known))
	}
}

func (v *validator) label(key, value string) {
	v.labelKey(LabelSetting(key), key)
	v.value(LabelSetting(key), key, value)
}

func (v *validator) taints(taints []Taint) {
	seen := map[Setting]bool{}
	for _, taint := range taints {
		setting := taint.Setting()
		v.key(setting, taint.Key)
		v.value(setting, "the taint "+taint.Key, string(taint.Value))
		if !slices.Contains(Effects, string(taint.Effect)) {
			v.fail(setting, "The taint %s has the effect %q. Use %s.", taint.Key, taint.Effect, words.Or(Effects))
		}
		if seen[setting] {
			v.fail(setting, "The taint %s:%s is given twice, and Karpenter stops using a pool with duplicate taints. Keep one.",
				taint.Key, taint.Effect)
		}
		seen[setting] = true
	}
}

func (v *validator) requirement(r Requirement) {
	setting, values := RequirementSetting(r.Key), r.Strings()
	v.labelKey(setting, r.Key)
	switch r.Operator {
	case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
		if len(values) == 0 {
			v.fail(setting, "%s %s has no values. Give at least one.", r.Key, r.Operator)
		}
		for _, value := range values {
			v.value(setting, r.Key, value)
		}
	case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
		if len(values) > 0 {
			v.fail(setting, "%s %s takes no values. Remove them, or use In or NotIn.", r.Key, r.Operator)
		}
	default:
		if !simulate.Compares(r.Operator) {
			v.fail(setting, "%q is not an operator. Use %s.", r.Operator, words.Or(Operators))
		} else if _, err := strconv.ParseUint(strings.Join(values, ","), 10, 31); err != nil {
			v.fail(setting, "%s %s compares with one whole number. Give exactly one, such as 4.", r.Key, r.Operator)
		}
	}
	switch {
	case r.MinValues == nil:
	case *r.MinValues < 1 || *r.MinValues > 50:
		v.fail(setting, "minValues %d is out of range. Use 1 to 50.", *r.MinValues)
	case r.Operator == corev1.NodeSelectorOpIn && len(values) < *r.MinValues:
		v.fail(setting, "%s has %s, fewer than its minValues of %d. Add values or lower it.",
			r.Key, words.Count(len(values), "value"), *r.MinValues)
	}
}
