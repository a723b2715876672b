package main

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/planner/savings"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
)

// These are for a profiler: they leave out the server and the control plane, which `make bench` has.

func BenchmarkForecast(b *testing.B) {
	for _, c := range []company{{500}, {5000}} {
		b.Run(fmt.Sprint(c.nodes), func(b *testing.B) {
			cluster := c.snapshot(b)
			after, err := alone.Suppose(b.Context(), cluster, rollOfOnePool().Documents[0])
			Check(b, err)
			basis, err := alone.Underway(cluster).Basis(b.Context())
			Check(b, err)
			for b.Loop() {
				f, err := basis.Forecast(b.Context(), after, nil)
				Check(b, err)
				b.Log(f.Summary, f.Notes)
			}
		})
	}
}

func BenchmarkWhatIf(b *testing.B) {
	for _, c := range []company{{500}, {5000}} {
		b.Run(fmt.Sprint(c.nodes), func(b *testing.B) {
			p := *alone
			p.Sources = []planner.Source{planner.Frozen(c.snapshot(b))}
			for _, s := range scenarios {
				b.Run(s.name, func(b *testing.B) {
					for b.Loop() {
						answer, err := p.Plan(b.Context(), planner.Request{WhatIf: s.Scenario, Forecast: true})
						Check(b, err)
						b.Log(answer.Summary)
					}
				})
			}
		})
	}
}

func BenchmarkSavings(b *testing.B) {
	cluster := company{500}.snapshot(b)
	for b.Loop() {
		report, err := savings.Find(b.Context(), alone, cluster, nil)
		Check(b, err)
		b.Log(report.Summary, report.Tried, "tried,", len(report.Savings), "found")
	}
}

var alone = &planner.Planner{Kinds: kind.All, Records: planner.NoRecords{}, Now: time.Now}

func (c company) snapshot(b *testing.B) *snapshot.Snapshot {
	builder := settings().Builder()
	Check(b, c.each(func(object runtime.Object) error {
		resource := snapshot.ResourceFor(object.GetObjectKind().GroupVersionKind().Kind, "")
		if resource.Custom() { // The builder takes those as trees.
			decoded, err := resource.Decode([]byte(tree.Of(object)))
			Check(b, err)
			object = decoded
		}
		return builder.Add(resource, object)
	}))
	return builder.Snapshot(snapshot.Health{State: snapshot.Live, Since: time.Now()}, snapshot.PoolSchema{})
}
