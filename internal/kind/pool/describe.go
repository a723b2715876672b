package pool

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/words"
)

// Value returns what the spec gives a setting.
func (s Spec) Value(setting Setting) tree.Value { return setting.inSpec().Get(tree.Of(s)) }

// Describe writes a value of the setting for people, an entry a line.
func (s Setting) Describe(value tree.Value) string {
	group, _ := s.split()
	if value == tree.Absent {
		return "not set"
	}
	if s == Spot && !value.IsList() { // What lies beneath it is a list of requirements.
		return map[tree.Value]string{"true": "allowed", "false": "not allowed"}[value]
	}
	if s == ConsolidationWindow {
		window, _ := tree.As[Window](value) // It has been decoded before.
		return window.String() + "\nApplies to " + words.And(lists.Strings(window.Governed())) + " nodes"
	}
	if !value.IsList() {
		return value.Text()
	}
	var lines []string
	for _, entry := range value.Items() {
		switch {
		case group == requirements || s == Spot:
			r, _ := tree.As[Requirement](entry) // It has been decoded before.
			lines = append(lines, r.describe())
		case group == taints:
			lines = append(lines, cmp.Or(entry.At("value").Text(), "set, with no value"))
		default:
			lines = append(lines, entry.Text())
		}
	}
	if lines == nil {
		return "none"
	}
	return strings.Join(lines, "\n")
}

func (r Requirement) describe() string {
	text := strings.TrimSpace(string(r.Operator) + " " + strings.Join(r.Strings(), ", "))
	if r.MinValues != nil {
		text += fmt.Sprintf(" (minValues %d)", *r.MinValues)
	}
	return text
}

// Title names a setting that has a key: "Label team".
func (s Setting) Title() string {
	group, key := s.split()
	noun := map[string]string{limits: "Limit on ", labels: "Label ", taints: "Taint ", requirements: ""}
	return noun[group] + key
}
