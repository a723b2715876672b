package poolform

import (
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/snapshot/provider"
	"github.com/berth-dev/berth/web/editor/form"
)

// Suggest types in what a link asks for: limit=cpu=64, allow=key=value or label=key=value. It is checked like any other input.
// It returns each in words, since a long form would hide them.
func (v *Values) Suggest(query url.Values) (suggested []string) {
	take := func(param, phrase string, edit func(key, value string)) {
		for _, pair := range query[param] {
			if key, value, complete := strings.Cut(pair, "="); complete {
				edit(key, value)
				suggested = append(suggested, phrase+pair)
			}
		}
	}
	take("limit", "the limit ", v.limit)
	take("allow", "allowing ", v.allow)
	take("label", "the label ", v.label)
	return suggested
}

func (v *Values) limit(name, amount string) {
	if field, hasField := v.ownLimits()[corev1.ResourceName(name)]; hasField {
		*field = amount
	} else {
		v.Limits = withPair(v.Limits, form.Pair{Key: name, Value: amount})
	}
}

func (v *Values) label(key, value string) {
	v.Labels = withPair(v.Labels, form.Pair{Key: key, Value: value})
}

// allow only widens: a key without values allows them all already.
func (v *Values) allow(key, value string) {
	lacking := map[string]string{"false": karpv1.CapacityTypeSpot, spotOnly: karpv1.CapacityTypeOnDemand}
	if key == karpv1.CapacityTypeLabelKey && value != "" && value == lacking[v.Spot] {
		v.Spot = "true"
	}
	for i, pick := range v.Picks {
		if pick.Key == key && len(pick.Values) > 0 && !slices.Contains(pick.Values, value) {
			v.Picks[i].Values = append(pick.Values, value)
		}
	}
	for i, r := range v.Requirements {
		if provider.Normalize(r.Key) == key && r.Operator == string(corev1.NodeSelectorOpIn) {
			v.Requirements[i].Values += ", " + value
		}
	}
}

func withPair(pairs []form.Pair, pair form.Pair) []form.Pair {
	return append(slices.DeleteFunc(pairs, func(p form.Pair) bool { return p.Key == pair.Key }), pair)
}
