package pool_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/simulate/budget"
	"github.com/berth-dev/berth/internal/snapshot"
)

func TestABudgetThatChangesEveryMinuteKeepsThePlanSmall(t *testing.T) {
	impact, findings := assess(withNodes(2), `spec: {disruption: {budgets: [{nodes: "0", schedule: "*/2 * * * *", duration: 1m}]}}`)
	finding(t, findings, plan.Info, "budget-flickers", "the highest value in each hour")
	finding(t, findings, plan.Warning, "no-active-budget", "Add a budget without a schedule.")
	for _, line := range impact.Pools[0].Calendar {
		if len(line.After) > budget.MaxSpans {
			t.Errorf("%s has %d spans", line.Reason, len(line.After))
		}
	}
}

func BenchmarkAssessTheCostliestBudgets(b *testing.B) {
	var budgets []string
	for i := range 50 {
		budgets = append(budgets, fmt.Sprintf(`{nodes: "%d", schedule: "%[1]d/50 * * * *", duration: 1m}`, i))
	}
	before := withNodes(2).Snapshot()
	after := fixture.Edit(before, snapshot.PoolKind, "default", `spec: {disruption: {budgets: [`+strings.Join(budgets, ", ")+`]}}`)
	for b.Loop() {
		pool.Kind{}.Assess(before, after, fixture.Now)
	}
}
