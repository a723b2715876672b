package plan_test

import (
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/plan"
)

func exactly(nodes int, hourly float64) plan.Settled {
	return plan.Settled{Nodes: plan.Range[int]{Min: nodes, Likely: nodes, Max: nodes}, Hourly: plan.Range[float64]{Min: hourly, Likely: hourly, Max: hourly}}
}

func TestAForecastsSummary(t *testing.T) {
	const headline = "26 → about 22 nodes, $2,490 → about $2,200 a month, in about 7 minutes."
	now, still, smaller := plan.Size{Nodes: 26, Hourly: 3.411}, exactly(26, 3.411), exactly(22, 3.014)
	partly := smaller
	partly.Unpriced = 2
	for _, tc := range []struct {
		now              plan.Size
		unchanged, after plan.Settled
		want             string
	}{
		{now, still, smaller, headline},
		{now, still, still, "Stays at 26 nodes, $2,490 a month."},
		{now, smaller, smaller, headline + " That happens without the change too."},
		{now, exactly(24, 3.151), smaller, headline + " Without the change it would settle at about $2,300, so the change itself saves about $100 a month."},
		{now, exactly(20, 2.740), smaller, headline + " Without the change it would settle at about $2,000, so the change itself adds about $200 a month."},
		{now, still, partly, "26 → about 22 nodes, $2,490 → about $2,200 a month (0 → 2 without a price), in about 7 minutes."},
		{plan.Size{Nodes: 26, Unpriced: 26}, exactly(26, 0), exactly(22, 0), "26 → about 22 nodes, at an unknown price, in about 7 minutes."},
	} {
		f := plan.Forecast{Now: tc.now, Unchanged: tc.unchanged, After: tc.after, Seconds: plan.Range[int]{Likely: 420}}
		if got := f.Summarize(); got != tc.want {
			t.Errorf("got  %s\nwant %s", got, tc.want)
		}
	}
}

func TestAFleetsForecastAddsUpAndTakesTheLongestTime(t *testing.T) {
	one := plan.Forecast{Now: plan.Size{Nodes: 10, Hourly: 1}, Unchanged: exactly(10, 1), After: exactly(5, 0.5), Seconds: plan.Range[int]{Likely: 120}}
	other := one
	other.Seconds.Likely = 600
	if got := plan.Sum([]plan.Forecast{one, other, one}).Summary; got != "30 → about 15 nodes, $2,190 → about $1,100 a month, in about 10 minutes." {
		t.Error(got)
	}
}

func TestWorkloadsThatChangedMeanwhile(t *testing.T) {
	was := plan.Load{Pods: 100, Millicores: 100_000, Memory: 100 << 30}
	if got := (plan.Load{Pods: 101, Millicores: 101_000, Memory: 100 << 30}).Since(was); got != "" {
		t.Errorf("one pod in a hundred: %s", got)
	}
	const want = "The forecast was for 100 pods with requests of 100 vCPU and 100 GiB, and there are 120 pods with requests of 120 vCPU and 100 GiB."
	if got := (plan.Load{Pods: 120, Millicores: 120_000, Memory: 100 << 30}).Since(was); got != want {
		t.Error(got)
	}
}

func TestTheTimeThatIsLeft(t *testing.T) {
	now := time.Unix(1e9, 0)
	for want, a := range map[string]plan.Actual{"about 4 minutes left": {Ends: now.Add(4 * time.Minute)}, "": {Ends: now.Add(-time.Second)}} {
		if got := a.Remaining(now); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARangeOfTimeIsRoundedAsTheHeadlineIs(t *testing.T) {
	const hour = 3600
	for seconds, want := range map[plan.Range[int]]string{
		{Min: 78, Likely: 117, Max: 234}:                    "Runs of the simulation differ. Expect 1 minute to 4 minutes until it settles.",
		{Min: 64 * hour, Likely: 65 * hour, Max: 66 * hour}: "",
	} {
		if got := (plan.Forecast{Seconds: seconds}).Spread(); got != want {
			t.Errorf("%v: got %q, want %q", seconds, got, want)
		}
	}
}
