package budget_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/simulate/budget"
)

func TestAnyScheduleAgreesWithKarpenter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
		var budgets []karpv1.Budget
		for range rapid.IntRange(1, 4).Draw(t, "budgets") {
			schedule := fmt.Sprint(pick("0", "59", "*", "1/4", "10-20"), " ", pick("*", "0", "23", "*/5"), " ",
				pick("*", "?", "1", "29", "30", "*/2", "10-20"), " ", pick("*", "*", "2", "1-6"), " ", pick("*", "*/2", "mon-fri", "0"))
			budgets = append(budgets, parse(fmt.Sprintf(`[{nodes: %q, schedule: %q, duration: %s, reasons: %s}]`,
				pick("0", "0", "2", "50%"), pick(schedule, schedule, schedule, "@daily", "@monthly", "sat-sun"),
				pick("0m", "1m", "7m", "1h", "25h", "1000h", "20000h"), pick("null", "[Drifted]", "[Empty]")))...)
		}
		from := fixture.Now.Add(time.Duration(rapid.IntRange(0, 800*24*3600).Draw(t, "start")) * time.Second)
		spans := slices.Collect(budget.Spans(budgets, 10, drifted, from, from.AddDate(0, 0, 4)))
		for range 20 {
			span := rapid.SampledFrom(spans).Draw(t, "span")
			inside := span.From.Add(time.Duration(rapid.Int64Range(0, int64(span.To.Sub(span.From))-1).Draw(t, "moment")))
			for _, at := range []time.Time{span.From, inside, span.To.Add(-time.Second)} {
				if got := budget.At(budgets, 10, drifted, at); got != span.Nodes {
					t.Fatalf("at %v Karpenter allows %v; the span is %+v", at, got, span)
				}
			}
		}
		next := budget.NextWindow(budgets, 10, drifted, from)
		if len(spans) > 1 && spans[0].Nodes == 0 && !next.Equal(spans[1].From) {
			t.Fatalf("the next window is at %v, not %v", spans[1].From, next)
		}
	})
}

// interleaved budgets take turns to allow nothing for a minute, so that no window ever opens.
func interleaved(count int) (budgets []karpv1.Budget) {
	for i := range count {
		budgets = append(budgets, parse(fmt.Sprintf(`[{nodes: "0", schedule: "%d/%d * * * *", duration: 1m}]`, i, count))...)
	}
	return budgets
}

func TestCostDoesNotGrowWithHowOftenBudgetsFire(t *testing.T) {
	budgets := interleaved(4)
	allocations := testing.AllocsPerRun(1, func() {
		if next := budget.NextWindow(budgets, 10, drifted, fixture.Now); !next.IsZero() {
			t.Errorf("a window opens at %v", next)
		}
	})
	if allocations > 1000 { // They fire half a million times in the year that is searched.
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkNextWindowOfInterleavedBudgets(b *testing.B) {
	budgets := interleaved(4)
	for b.Loop() {
		budget.NextWindow(budgets, 10, drifted, fixture.Now)
	}
}

func BenchmarkNextWindowOfFiftyBudgetsThatNeverEnd(b *testing.B) {
	budgets := slices.Repeat(parse(`[{nodes: "0", schedule: "* * * * *", duration: 1h}]`), 50)
	for b.Loop() {
		budget.NextWindow(budgets, 10, drifted, fixture.Now)
	}
}

func TestALineThatFlickersKeepsTheMostThatEachHourAllows(t *testing.T) {
	from := time.Date(2027, 1, 14, 0, 30, 0, 0, time.UTC)
	noon, to := from.Add(690*time.Minute), from.Add(23*time.Hour)
	budgets := parse(`[{nodes: "5"}, {nodes: "0", schedule: "*/2 * * * *", duration: 1m}, {nodes: "2", schedule: "0 12 * * *", duration: 12h}]`)
	want := []plan.Span{{From: from, To: noon, Nodes: 5}, {From: noon, To: to, Nodes: 2}}
	if diff := cmp.Diff(want, budget.Line(budget.Spans(budgets, 10, drifted, from, to))); diff != "" {
		t.Error(diff)
	}
	few := budget.Spans(budgets, 10, drifted, from, from.Add(time.Hour))
	if diff := cmp.Diff(slices.Collect(few), budget.Line(few)); diff != "" {
		t.Error(diff)
	}
}
