package e2e

import (
	"cmp"
	"flag"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

var (
	forecasts = flag.Int("forecasts", 0, "how many seeded scenarios to settle under Karpenter, in place of the two quick ones")
	reruns    = flag.Int("reruns", 0, "how many of those to run three times, for Karpenter's own spread")
	recordTo  = flag.String("record", "", "a folder in which to keep each scenario's snapshots, edit, log and outcome")
	replay    = flag.Bool("replay", false, "read the outcomes from the folder of -record, and run no cluster")
)

func TestForecasts(t *testing.T) {
	t.Parallel()
	scenarios, root := quickForecastCases(), cmp.Or(*recordTo, t.TempDir())
	if *forecasts > 0 {
		scenarios = nil
		for n := range *forecasts {
			scenarios = append(scenarios, randomForecastCase(n))
		}
	}
	var (
		mu       sync.Mutex
		spreads  []float64
		compared []comparison
	)
	// A cleanup runs once the parallel scenarios have ended.
	t.Cleanup(func() {
		if len(spreads) > 0 {
			t.Logf("Karpenter's own spread, over %d scenarios: %.1f%% at the median, and %.1f%% at most", len(spreads), 100*median(spreads), 100*slices.Max(spreads))
		}
		if *forecasts > 0 && len(compared) > 0 {
			checkTargets(t, compared)
		}
	})
	for n, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(root, s.name)
			if !*replay {
				s.record(t, dir, runsOf(n))
			}
			happened := readRecording(t, dir)
			t.Logf("%s: from %d nodes at $%.3f to %v", s.kind, happened.Before.Nodes, happened.Before.Hourly, happened.Runs)
			c := compareForecast(t, dir, happened)
			if *forecasts == 0 {
				c.checkExact(t)
			}
			mu.Lock()
			defer mu.Unlock()
			compared = append(compared, c)
			if len(happened.Runs) > 1 {
				spreads = append(spreads, happened.spread())
			}
		})
	}
}

func runsOf(n int) int {
	if n < *reruns {
		return 3
	}
	return 1
}

// spread is the range of the runs' prices, as a share of their mean.
func (r recording) spread() float64 {
	var (
		prices []float64
		sum    float64
	)
	for _, run := range r.Runs {
		prices = append(prices, run.Hourly)
		sum += run.Hourly
	}
	return (slices.Max(prices) - slices.Min(prices)) / (sum / float64(len(prices)))
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
