package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/berth-dev/berth/internal/api"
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
	return nil
}
