package document

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/words"
)

// Assignment selects clusters by their labels and taints. It has the shape of Flyte's ClusterAssignment.
type Assignment struct {
	Affinity   Selectors `json:"affinity,omitzero"`
	Toleration Selectors `json:"toleration,omitzero"`
}

// Selectors is a list of them.
type Selectors struct {
	Selectors []Selector `json:"selectors,omitempty"`
}

// Selector tests one key.
type Selector struct {
	Key string `json:"key,omitempty"`
	// Operator is one of Operators, by name or by number. Left out, it is the first.
	Operator Scalar   `json:"operator,omitempty"`
	Value    []Scalar `json:"value,omitempty"`
}

// The operators.
const (
	Equals    = "EQUALS"
	NotEquals = "NOT_EQUALS"
	In        = "IN"
	NotIn     = "NOT_IN"
	Exists    = "EXISTS"
)

// Operators are in the order of their numbers in protobuf. A toleration takes only TolerationOperators.
var (
	Operators           = []string{Equals, NotEquals, In, NotIn, Exists}
	TolerationOperators = []string{Equals, Exists}
)

// Op names the operator, however it is written.
func (s Selector) Op() string {
	if n, err := strconv.Atoi(string(s.Operator)); err == nil && n >= 0 && n < len(Operators) {
		return Operators[n]
	}
	return cmp.Or(strings.ToUpper(string(s.Operator)), Equals)
}

// Values is Value as text.
func (s Selector) Values() []string {
	return lists.Strings(s.Value)
}

func (s Selector) String() string {
	return strings.TrimSpace(s.Key + " " + s.Op() + " " + strings.Join(s.Values(), ", "))
}

// Validate says how to mend a selector that may use only some operators.
func (s Selector) Validate(operators []string) error {
	switch op := s.Op(); {
	case !slices.Contains(operators, op):
		return fmt.Errorf("%q is not an operator here; use %s", s.Operator, words.Or(operators))
	case len(validation.IsQualifiedName(s.Key)) > 0:
		return fmt.Errorf("%q is not a key; write one such as env", s.Key)
	case op == Exists && len(s.Value) > 0:
		return fmt.Errorf("%s takes no value; leave it out, or use %s", op, Equals)
	case (op == Equals || op == NotEquals) && len(s.Value) != 1:
		return fmt.Errorf("%s takes exactly one value, and %s has %d", op, s.Key, len(s.Value))
	case op != Exists && len(s.Value) == 0:
		return fmt.Errorf("%s takes one value or more; give %s some", op, s.Key)
	default:
		return nil
	}
}

// Validate reports every selector that cannot be used.
func (a Assignment) Validate() error {
	var errs []error
	check := func(list string, selectors Selectors, operators []string) {
		for i, s := range selectors.Selectors {
			if err := s.Validate(operators); err != nil {
				errs = append(errs, fmt.Errorf("spec.assignment.%s.selectors[%d]: %w", list, i, err))
			}
		}
	}
	check("affinity", a.Affinity, Operators)
	check("toleration", a.Toleration, TolerationOperators)
	return errors.Join(errs...)
}

// holds is as in Kubernetes: the negative operators hold for a key that is not there.
func (s Selector) holds(value Scalar, present bool) bool {
	switch listed := present && slices.Contains(s.Value, value); s.Op() {
	case Exists:
		return present
	case NotEquals, NotIn:
		return !listed
	default:
		return listed
	}
}

// Taint keeps an assignment away from a cluster, unless it tolerates it.
type Taint struct {
	Key   string `json:"key"`
	Value Scalar `json:"value,omitempty"`
}

func (t Taint) String() string { return strings.TrimSuffix(t.Key+"="+string(t.Value), "=") }

// Objections say why the assignment does not select a cluster. There are none if it does.
func (a Assignment) Objections(labels map[string]Scalar, taints []Taint) (objections []string) {
	for _, s := range a.Affinity.Selectors {
		switch value, present := labels[s.Key]; {
		case s.holds(value, present):
		case present:
			objections = append(objections, fmt.Sprintf("its label %s=%s does not meet %s", s.Key, value, s))
		default:
			objections = append(objections, fmt.Sprintf("it has no label %s, so it does not meet %s", s.Key, s))
		}
	}
	for _, taint := range taints {
		if !slices.ContainsFunc(a.Toleration.Selectors, func(s Selector) bool { return s.Key == taint.Key && s.holds(taint.Value, true) }) {
			objections = append(objections, "its taint "+taint.String()+" is not tolerated")
		}
	}
	return objections
}
