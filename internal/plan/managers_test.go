package plan_test

import (
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

func TestManagers(t *testing.T) {
	body := fixture.YAML(`metadata: {managedFields: [
		{manager: helm, time: "1", fieldsV1: {"f:spec": {"f:limits": {"f:cpu": {}}}}},
		{manager: kubectl-patch, time: "2", fieldsV1: {"f:spec": {"f:labels": {}}}}]}`)
	for name, c := range map[string]struct {
		change plan.Change
		want   string
	}{
		"a field":                          {plan.Change{Path: "/spec/limits/cpu", After: new("8")}, "helm"},
		"its unmanaged neighbour":          {plan.Change{Path: "/spec/limits/memory", After: new("8")}, ""},
		"a key of a map that is one field": {plan.Change{Path: "/spec/labels/team", After: new("a")}, "kubectl-patch"},
		"a key that was removed":           {plan.Change{Path: "/spec/labels/team", Before: new("a")}, ""},
	} {
		if got := strings.Join(plan.Managers(body, []plan.Change{c.change}), ", "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
