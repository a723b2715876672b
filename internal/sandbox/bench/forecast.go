package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/planner/whatif"
)

// measureForecasts has a server of its own, whose peak memory is theirs.
func (t *trial) measureForecasts(ctx context.Context) error {
	const rounds = 3
	b, _, err := t.serve(ctx, "forecasts")
	if err != nil {
		return err
	}
	defer b.Stop()
	var (
		all   timings
		nodes int
	)
	for range rounds {
		began := time.Now()
		p, err := b.PlanWith(ctx, rollOfOnePool(), api.PlanOptions{Forecast: true})
		all = append(all, time.Since(began))
		if err != nil || len(p.Forecasts()) == 0 {
			return errors.Join(err, fmt.Errorf("no forecast: %+v", p.Findings()))
		}
		nodes = p.Forecasts()[0].After.Nodes.Likely
	}
	t.noteTime(fmt.Sprint("Plan with its forecast, median of ", rounds), all.percentile(50), fmt.Sprintf("settling at %d nodes", nodes))

	began := time.Now() // Once, since the server keeps the report for a while.
	report, err := b.Savings(ctx, "")
	if err != nil {
		return err
	}
	t.noteTime("Savings", time.Since(began), fmt.Sprintf("%d edits planned", report.Tried))
	t.noteMemory("Peak memory through forecasts and savings", b.StopForPeak())
	return t.measureWhatIfs(ctx)
}

// scenarios has one of each sort.
var scenarios = []struct {
	name string
	whatif.Scenario
}{
	{"25 workloads at three times their replicas", whatif.Scenario{Scale: []string{"team-0/*/*=3x"}}},
	{"a zone lost", whatif.Scenario{LoseZones: []string{"eu-west-1a"}}},
	{"spot lost", whatif.Scenario{LoseSpot: true}},
	{"a pool drained", whatif.Scenario{Drain: []string{"pool=pool-0"}}},
	{"every node replaced", whatif.Scenario{ReplaceAll: true}},
}

func (t *trial) measureWhatIfs(ctx context.Context) error {
	b, _, err := t.serve(ctx, "what-ifs")
	if err != nil {
		return err
	}
	defer b.Stop()
	for _, s := range scenarios {
		began := time.Now()
		p, err := b.PlanWith(ctx, api.PlanRequest{WhatIf: s.Scenario}, api.PlanOptions{Forecast: true})
		if err != nil || !p.Targets[0].Asked() {
			return errors.Join(err, fmt.Errorf("no answer: %+v", p.Findings()))
		}
		t.noteTime("What if: "+s.name, time.Since(began), string(p.Targets[0].WhatIf.Verdict))
	}
	t.noteMemory("Peak memory through what-ifs", b.StopForPeak())
	return nil
}
