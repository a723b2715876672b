package main

import (
	"fmt"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
)

func runtimeLines(runtimes []plan.RuntimeImpact) (lines []string) {
	for _, r := range runtimes {
		lines = append(lines, words.Sentence(r.Reach()))
		for _, p := range r.Pools {
			line := fmt.Sprintf("    %s: %s with %s, was %s with %d", p.Title(), p.After, words.Count(p.NodesAfter, "node"), p.Before, p.NodesBefore)
			if added := p.Added(); added != "" {
				line += fmt.Sprintf("; overhead of %s, once recreated: %s", words.Count(p.Pods, "pod"), added)
			}
			lines = append(lines, line)
		}
		if len(r.NodesLost) > 0 {
			lines = append(lines, "    no longer eligible: "+words.And(r.NodesLost))
		}
		if len(r.NodesGained) > 0 {
			lines = append(lines, "    newly eligible: "+words.And(r.NodesGained))
		}
	}
	return lines
}

func nextPodLines(runtimes []plan.RuntimeImpact) (lines []string) {
	for _, r := range runtimes {
		for _, next := range r.Workloads {
			lines = append(lines, fmt.Sprintf("%s (%s): %s", next.Workload, next.Prospect, next.Reason))
		}
	}
	return lines
}
