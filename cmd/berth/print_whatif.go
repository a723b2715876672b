package main

import (
	"fmt"
	"strings"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/whatif"
	"github.com/berth-dev/berth/internal/words"
)

// whatIfBlocks takes nil for a plan without an answer.
func whatIfBlocks(a *plan.WhatIf) []block {
	if a == nil {
		return nil
	}
	var troubled, others, fixes, blockers []string
	for _, w := range a.Workloads {
		if !w.Troubled() {
			others = append(others, fateLine(w))
			continue
		}
		troubled = append(troubled, fateLine(w), "    "+strings.TrimSpace(w.Reason+" "+w.Advice))
	}
	for _, fix := range a.Fixes {
		fixes = append(fixes, words.Sentence(fix.Title()+", which is enough for "+words.And(fix.Workloads)))
		edit := fix.Document.YAML()
		if fix.InManifest() {
			edit = "Make that change in the pool's manifest."
		}
		for line := range strings.Lines(edit) {
			fixes = append(fixes, "    "+strings.TrimSuffix(line, "\n"))
		}
	}
	for _, b := range a.Blockers {
		blockers = append(blockers, fmt.Sprintf("%s (%s, on %s): %s %s", b.Subject, b.Sort.Label(), words.Count(b.Nodes, "node"), b.Why, b.Fix))
	}
	return []block{
		{title: "Scenario", lines: a.Scenario, first: true},
		{title: "Workloads with unschedulable pods", lines: troubled, first: true},
		{title: "Fixes, each checked by simulation", lines: fixes, first: true},
		{title: "Drain blockers and losses", lines: blockers, first: true},
		{title: "Workloads that fit", lines: others},
		{title: "Limits afterwards", lines: lists.Map(a.Limits, func(l plan.LimitUse) string { return l.Pool + ": " + whatif.DescribeUse(l) })},
	}
}

func fateLine(w plan.WorkloadFate) string {
	parts := []string{fmt.Sprintf("%d of its %d Ready pods left at the worst moment", w.AtWorst, w.Ready)}
	if w.Ready == 0 {
		parts = []string{"no pod is Ready now"}
	}
	parts = append(parts, w.Shortfalls()...)
	if most := w.Most(); most != "" {
		parts = append(parts, most+" fit")
	}
	return w.Name + ": " + strings.Join(parts, "; ")
}
