package zone

import (
	"cmp"
	"slices"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
)

// checkJam refuses a change that KubeBlocks 1.0.2 cannot finish. It is sure to take only one pass at each new spec: later
// ones fail for as long as a pod's template is gone.
func (a *assessment) checkJam() {
	if !a.will.operator.Jams() {
		return
	}
	for _, c := range a.will.components {
		steps := a.where(func(s *step) bool { return cmp.Or(s.next, s.old).component.name == c.name })
		orphans := lists.Pick(leftByOnePass(c, steps), func(s *step) (string, bool) { return s.Name, !c.runs(s.old.template) })
		if len(orphans) == 0 || c.count() == 0 {
			continue
		}
		a.findings.Add(plan.Error, "operator-jams", "KubeBlocks 1.0.2 is likely to stop acting on %s half-way, with %s left of a template that is gone. "+
			"Lower a template's replicas to 0 in one change and remove it in the next, and take the unnamed template's last replica in a change of its own.",
			a.will.Subject, words.And(orphans))
	}
}

// runs reports whether the operator still knows a template. It drops the unnamed one with its last replica.
func (c *component) runs(template string) bool {
	t, found := c.template(template)
	return found && (template != "" || t.count() > 0)
}

// parallel reports whether its pods are made and deleted all at once, and not in order.
func (c *component) parallel() bool { return c.definition != nil && c.definition.Parallel }

// leftByOnePass lists the pods that are still to go when the operator has deleted as many as it does at once, the last name first.
func leftByOnePass(c *component, steps []*step) []*step {
	deleted := slices.SortedFunc(slices.Values(lists.Filter(steps, func(s *step) bool { return s.Action == plan.Delete && s.Exists })), byOrdinal)
	atOnce := 1
	if c.parallel() { // New and Pending pods take a part of the same allowance.
		atOnce = max(0, int(c.count())-len(lists.Filter(steps, func(s *step) bool { return s.next != nil && s.Node == "" })))
	}
	return deleted[:max(0, len(deleted)-atOnce)]
}
