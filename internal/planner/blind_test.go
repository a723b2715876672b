package planner

import (
	"testing"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

func TestAHiddenValueIsJudgedByTheBaseAlone(t *testing.T) {
	ref := plan.ObjectRef{Kind: "EC2NodeClass", Name: "a"}
	class := func(value string) tree.Value { return fixture.YAML("spec: {role: r, extra: " + value + "}") }
	for _, values := range [][2]string{{"right", "wrong"}, {"1", "2"}, {"1234", "1"}, {"true", "false"}, {"false", "true"}} {
		live := class(values[0])
		right, wrong := live, class(values[1])
		blinded := blindObject(ref, right, right, tree.Absent, live)
		if other := blindObject(ref, wrong, wrong, tree.Absent, live); blinded != other || blinded == live {
			t.Errorf("%s: a right guess gives %s, and a wrong one %s", values, blinded, other)
		}
		if got := blindObject(ref, wrong, wrong, wrong, live); got != live {
			t.Errorf("%s: as in the base, it gives %s", values, got)
		}
	}

	live, defaulted, without := class("mine"), class("default"), fixture.YAML("spec: {role: r}")
	if got := blindObject(ref, defaulted, without, live, live); got == live {
		t.Error("a value that goes back to its default is taken as unchanged")
	}
	if got := blindObject(ref, defaulted, without, without, defaulted); got != defaulted {
		t.Errorf("a default that no file has is taken as changed: %s", got)
	}
}
