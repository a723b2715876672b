package e2e

import (
	"encoding/json"
	"math"
	"path/filepath"
	"testing"

	"github.com/berth-dev/berth/internal/lists"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// rounding is what a forecast's hourly price may lose to being rounded.
const rounding = 0.0005

type estimate struct{ Min, Likely, Max float64 }

// comparison is a forecast, as a script reads it, beside what happened.
type comparison struct {
	Now     bill
	After   struct{ Nodes, Hourly estimate }
	Seconds estimate

	happened settledRun
}

// compareForecast plans a recorded scenario's edit with the built binary.
func compareForecast(t *testing.T, dir string, r recording) comparison {
	args := []string{"plan", "-f", filepath.Join(dir, editFile), "--snapshot", filepath.Join(dir, beforeFile), "-o", "json"}
	if len(r.Args) > 0 {
		args = append(args, "--catalogue", filepath.Join(dir, typesFile))
	}
	var planned struct {
		Targets []struct{ Forecast *comparison }
	}
	printed := (&server{t: t}).berth("", "", args...).exits(0)
	Check(t, json.Unmarshal([]byte(printed), &planned))
	if len(planned.Targets) != 1 || planned.Targets[0].Forecast == nil {
		t.Fatalf("the plan has no forecast:\n%s", printed)
	}
	c := *planned.Targets[0].Forecast
	c.happened = r.Runs[0]
	if c.Now.Nodes != r.Before.Nodes || math.Abs(c.Now.Hourly-r.Before.Hourly) > rounding {
		t.Errorf("the forecast starts from %+v, and the cluster from %+v", c.Now, r.Before)
	}
	t.Logf("forecast %v nodes at $%.3f in %v s; off by %+.1f%%; held: %t", c.After.Nodes, c.After.Hourly, c.Seconds, 100*c.offBy(), c.held())
	return c
}

func (c comparison) offBy() float64 { return c.After.Hourly.Likely/c.happened.Hourly - 1 }

func (c comparison) held() bool {
	return c.After.Hourly.Min-rounding <= c.happened.Hourly && c.happened.Hourly <= c.After.Hourly.Max+rounding
}

func (c comparison) width() float64 {
	return (c.After.Hourly.Max - c.After.Hourly.Min) / c.After.Hourly.Likely
}

// checkExact is for a scenario that can end in only one way.
func (c comparison) checkExact(t *testing.T) {
	if c.After.Nodes.Likely != float64(c.happened.Nodes) || math.Abs(c.After.Hourly.Likely-c.happened.Hourly) > rounding || !c.held() {
		t.Errorf("the forecast is %+v, and Karpenter settled at %+v", c.After, c.happened.bill)
	}
}

func checkTargets(t *testing.T, all []comparison) {
	off := median(lists.Map(all, func(c comparison) float64 { return math.Abs(c.offBy()) }))
	held, width := len(lists.Filter(all, comparison.held)), median(lists.Map(all, comparison.width))
	t.Logf("of %d scenarios: the likely price is off by %.1f%% at the median; the range holds %d, and is %.1f%% wide at the median",
		len(all), 100*off, held, 100*width)
	if off > 0.05 || held*10 < len(all)*9 || width > 0.2 {
		t.Error("the targets are 5% or less, 9 in 10, and 20% or less")
	}
}
