package document_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"pgregory.net/rapid"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

var (
	keys   = rapid.SampledFrom([]string{"env", "region", "tier"})
	values = rapid.SampledFrom([]document.Scalar{"a", "b", "c", ""})
	taints = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) document.Taint {
		return document.Taint{Key: keys.Draw(t, "key"), Value: values.Draw(t, "value")}
	}), 0, 3)
)

func selectors(operators []string) *rapid.Generator[[]document.Selector] {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) document.Selector {
		op := rapid.SampledFrom(operators).Draw(t, "operator")
		count := map[string][2]int{document.In: {1, 3}, document.NotIn: {1, 3}, document.Equals: {1, 1}, document.NotEquals: {1, 1}}[op]
		return document.Selector{Key: keys.Draw(t, "key"), Operator: document.Scalar(op), Value: rapid.SliceOfN(values, count[0], count[1]).Draw(t, "values")}
	}), 0, 3)
}

func assignment(affinity, tolerations []document.Selector) document.Assignment {
	return document.Assignment{Affinity: document.Selectors{Selectors: affinity}, Toleration: document.Selectors{Selectors: tolerations}}
}

func TestAffinityAgreesWithKubernetesSelectors(t *testing.T) {
	asKubernetes := map[string]selection.Operator{
		document.Equals: selection.Equals, document.NotEquals: selection.NotEquals, document.In: selection.In,
		document.NotIn: selection.NotIn, document.Exists: selection.Exists,
	}
	rapid.Check(t, func(t *rapid.T) {
		affinity, have := selectors(document.Operators).Draw(t, "affinity"), rapid.MapOf(keys, values).Draw(t, "labels")
		set, unmet := labels.Set{}, 0
		for key, value := range have {
			set[key] = string(value)
		}
		numbered := slices.Clone(affinity)
		for i, s := range affinity {
			requirement, err := labels.NewRequirement(s.Key, asKubernetes[s.Op()], s.Values())
			if err != nil || s.Validate(document.Operators) != nil {
				t.Fatal(s, err)
			}
			numbered[i].Operator = document.Scalar(strconv.Itoa(slices.Index(document.Operators, s.Op())))
			if !requirement.Matches(set) {
				unmet++
			}
		}
		objections := assignment(affinity, nil).Objections(have, nil)
		if len(objections) != unmet || !slices.Equal(objections, assignment(numbered, nil).Objections(have, nil)) {
			t.Errorf("Kubernetes finds %d unmet; got %q", unmet, objections)
		}
	})
}

func TestTolerationsOnlyEverAdmit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		affinity, have := selectors(document.Operators).Draw(t, "affinity"), rapid.MapOf(keys, values).Draw(t, "labels")
		tolerations, tainted := selectors(document.TolerationOperators).Draw(t, "tolerations"), taints.Draw(t, "taints")
		bare, untolerated := assignment(affinity, nil).Objections(have, nil), 0
		for _, taint := range tainted {
			if !slices.ContainsFunc(tolerations, func(s document.Selector) bool {
				return s.Key == taint.Key && (s.Op() == document.Exists || s.Value[0] == taint.Value)
			}) {
				untolerated++
			}
		}
		if got := assignment(affinity, tolerations).Objections(have, nil); !slices.Equal(got, bare) {
			t.Errorf("a toleration changed the verdict on an untainted cluster: %q", got)
		}
		if got := assignment(affinity, tolerations).Objections(have, tainted); len(got) != len(bare)+untolerated {
			t.Errorf("want %d untolerated; got %q", untolerated, got)
		}
	})
}

func TestReadingAnAssignment(t *testing.T) {
	for text, want := range map[string]string{
		"{}": "",
		"{affinity: {selectors: [{key: env, value: [prod]}, {key: env, operator: 3, value: [dev]}, {key: env, operator: exists}]}}": "",

		"{affinity: {selectors: [{key: env, value: [a, b]}]}}":                   "selectors[0]: EQUALS takes exactly one value",
		"{affinity: {selectors: [{key: env, operator: IN}]}}":                    "one value or more",
		"{affinity: {selectors: [{key: env, operator: 4, value: [a]}]}}":         "EXISTS takes no value",
		"{affinity: {selectors: [{key: env, operator: 5}]}}":                     "use EQUALS, NOT_EQUALS, IN, NOT_IN or EXISTS",
		"{affinity: {selectors: [{key: env, values: [a]}]}}":                     "did you mean value?",
		"{toleration: {selectors: [{key: env, operator: IN, value: [a]}]}}":      "use EQUALS or EXISTS",
		"{affinity: {selectors: [{key: env, operator: NOT_IN, value: [prod]}]}}": "its label env=prod does not meet env NOT_IN prod",
	} {
		a, err := document.Decode[document.Assignment](fixture.YAML(text), "")
		if err == nil {
			err = a.Validate()
		}
		got := strings.Join(a.Objections(map[string]document.Scalar{"env": "prod"}, nil), "")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
