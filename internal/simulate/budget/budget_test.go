package budget_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/simulate/budget"
)

const drifted = karpv1.DisruptionReasonDrifted

func parse(text string) []karpv1.Budget {
	budgets, err := tree.As[[]karpv1.Budget](fixture.YAML(text))
	if err != nil {
		panic(err)
	}
	return budgets
}

func TestAllowance(t *testing.T) {
	for budgets, want := range map[string]plan.Allowance{
		`[]`:                               plan.Unlimited,
		`[{nodes: 10%}]`:                   3, // rounded up
		`[{nodes: 50%}, {nodes: "2"}]`:     2,
		`[{nodes: "0", reasons: [Empty]}]`: plan.Unlimited,
		`[{nodes: "0", reasons: []}]`:      plan.Unlimited,
		`[{nodes: "0", schedule: "0 14 * * thu", duration: 50m}]`:                     plan.Unlimited, // it has just ended
		`[{nodes: "0", schedule: "50 14 * * thu", duration: 1m}]`:                     0,
		`[{nodes: "0", schedule: "0 0 30 2 *", duration: 1h}]`:                        0,
		`[{nodes: "5", reasons: [Empty], schedule: "0 0 * * sat-sun", duration: 1h}]`: 0,
	} {
		if got := budget.At(parse(budgets), 21, drifted, fixture.Now); got != want {
			t.Errorf("%s: got %v, want %v", budgets, got, want)
		}
	}
}

func TestNextWindow(t *testing.T) {
	for budgets, want := range map[string]time.Time{
		`[{nodes: "0"}]`: {},
		`[{nodes: "0", schedule: "0 0 * * *", duration: 24h}]`:  {},
		`[{nodes: "0", schedule: "0 9 * * 1-5", duration: 8h}]`: time.Date(2027, 1, 14, 17, 0, 0, 0, time.UTC),
		`[{nodes: "0", schedule: "0 0 1 1 *", duration: 744h}]`: time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC),
	} {
		if got := budget.NextWindow(parse(budgets), 10, drifted, fixture.Now); !got.Equal(want) {
			t.Errorf("%s: got %v, want %v", budgets, got, want)
		}
	}
}

func TestSpansAgreeWithKarpenterAtEveryMoment(t *testing.T) {
	from, to := fixture.Now, fixture.Now.AddDate(0, 0, 7)
	rapid.Check(t, func(t *rapid.T) {
		var budgets []karpv1.Budget
		for range rapid.IntRange(1, 3).Draw(t, "budgets") {
			budgets = append(budgets, parse(fmt.Sprintf(`[{nodes: "%d", schedule: "%d %s * * %s", duration: %dm}]`,
				rapid.IntRange(0, 3).Draw(t, "nodes"), rapid.IntRange(0, 59).Draw(t, "minute"),
				rapid.SampledFrom([]string{"3", "*/6", "9-17"}).Draw(t, "hours"),
				rapid.SampledFrom([]string{"*", "mon-fri", "0"}).Draw(t, "days"), rapid.IntRange(1, 3000).Draw(t, "length")))...)
		}
		end := from
		for span := range budget.Spans(budgets, 10, drifted, from, to) {
			inside := span.From.Add(time.Duration(rapid.Int64Range(0, int64(span.To.Sub(span.From))-1).Draw(t, "moment")))
			for _, at := range []time.Time{span.From, inside, span.To.Add(-time.Second)} {
				if got := budget.At(budgets, 10, drifted, at); got != span.Nodes || !span.From.Equal(end) {
					t.Fatalf("at %v Karpenter allows %v; the span after %v is %+v", at, got, end, span)
				}
			}
			end = span.To
		}
		if !end.Equal(to) {
			t.Fatalf("the spans end at %v", end)
		}
	})
}

func TestComplementOfTwoWindowsOnConsecutiveDays(t *testing.T) {
	open := budget.Weekly([]time.Weekday{time.Monday, time.Tuesday}, 2*time.Hour, 90*time.Minute, 0)
	want := []budget.Period{{"30 3 * * 1", 22*time.Hour + 30*time.Minute}, {"30 3 * * 2", 142*time.Hour + 30*time.Minute}}
	if diff := cmp.Diff(want, open.Complement().Periods()); diff != "" {
		t.Error(diff)
	}
}
