package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/whatif"
	"github.com/berth-dev/berth/internal/words"
)

// commentBytes leaves a plan in Markdown within the 65,536 characters that GitHub allows a comment.
const commentBytes = 55_000

func printPlan(cmd *cobra.Command, p plan.Plan, format string) error {
	switch out := cmd.OutOrStdout(); {
	case format == "json":
		return printJSON(out, p)
	case format == "markdown":
		return printMarkdown(out, p)
	case isExport(format): // The plan is still for reading.
		if p.Writes() && !slices.ContainsFunc(p.Targets, func(t plan.Target) bool { return len(t.Exports) > 0 }) {
			defer fmt.Fprintln(cmd.ErrOrStderr(), "\nnote: there is nothing to export. Only documents are exported, and a plain manifest is committed as it is.")
		}
		return cmp.Or(printText(cmd.ErrOrStderr(), p, false), printExports(out, p, plan.Format(format)))
	default:
		return printText(out, p, true)
	}
}

// printRefused keeps the exports of a change that was not recorded out of the file that they were meant for.
func printRefused(cmd *cobra.Command, p plan.Plan, format string) error {
	if isExport(format) {
		return printText(cmd.ErrOrStderr(), p, false)
	}
	return printPlan(cmd, p, format)
}

func printText(out io.Writer, p plan.Plan, withExports bool) error {
	var text strings.Builder
	fmt.Fprintln(&text, oneLine(p.Summary))
	for _, target := range p.Targets {
		for _, b := range errorBlocks(target) {
			b.text(&text, target.Cluster, colourful(out))
		}
	}
	if p.Blocked() && len(p.Forecasts()) > 0 {
		fmt.Fprintln(&text)
	}
	for _, line := range forecastHeadlines(p) {
		fmt.Fprintln(&text, line)
	}
	for _, target := range p.Targets {
		all := blocks(target)
		if withExports {
			all = append(all, exportBlocks(target.Exports)...)
		}
		for _, b := range all {
			b.text(&text, target.Cluster, colourful(out))
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func printMarkdown(out io.Writer, p plan.Plan) error {
	var (
		text  strings.Builder
		count int
	)
	write := func(cluster string, all []block) {
		for _, b := range all {
			b.markdown(&text, cluster, max(0, commentBytes-text.Len())/count)
			count--
		}
	}
	for _, target := range p.Targets {
		count += len(errorBlocks(target)) + len(blocks(target)) + len(target.Exports)
	}
	fmt.Fprintf(&text, "**%s**\n", oneLine(p.Summary))
	for _, target := range p.Targets {
		write(target.Cluster, errorBlocks(target))
	}
	for _, line := range forecastHeadlines(p) {
		fmt.Fprintf(&text, "\n%s\n", strings.ReplaceAll(line, "$", "<span>$</span>")) // Two dollar signs would enclose a formula.
	}
	for _, target := range p.Targets {
		write(target.Cluster, append(blocks(target), exportBlocks(target.Exports)...))
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func headline(f plan.Finding) string {
	message := strings.TrimSpace(f.Message + " " + f.DocumentAdvice)
	if f.Setting != "" && f.Severity == plan.Error {
		return fmt.Sprintf("%s (%s): %s", f.Severity, f.Setting, message)
	}
	return fmt.Sprintf("%s: %s", f.Severity, message)
}

func findingLines(findings plan.Findings) (lines []string) {
	for _, f := range findings {
		lines = append(lines, headline(f))
		for _, group := range f.Listed() {
			lines = append(lines, "    "+group.Text)
		}
		for i, step := range f.Steps {
			lines = append(lines, fmt.Sprintf("    %d. %s", i+1, step))
		}
		for line := range strings.Lines(f.Snippet) {
			lines = append(lines, "    "+strings.TrimSuffix(line, "\n"))
		}
	}
	return lines
}

// errorBlocks come before the forecast and the other blocks.
func errorBlocks(t plan.Target) []block {
	lines := findingLines(t.Findings.Of(plan.Error))
	if len(lines) == 0 {
		return nil
	}
	return []block{{title: "Errors", lines: lines, first: true}}
}

// nameBlock has the pods that the other blocks only count.
func nameBlock(t plan.Target) block {
	b := block{title: "Pod names"}
	add := func(title string, names []string) {
		if len(names) > 1 {
			b.brief = append(b.brief, title+": "+words.And(names))
			b.lines = append(b.lines, names...)
		}
	}
	for _, group := range plan.GroupPods(t.LonePods()) {
		add(group.Title(), lists.Map(group, func(p plan.PodImpact) string { return p.Name }))
	}
	for _, layout := range t.Impact.Layouts {
		for _, group := range layout.Groups() {
			add(group.Title(layout.Subject), group.Names())
		}
	}
	for _, f := range whatif.Beside(t) {
		for _, group := range f.Groups {
			title, _, _ := strings.Cut(group.Text, ": ")
			add(title, group.Pods)
		}
	}
	b.brief, b.lines = lists.Distinct(b.brief), lists.Distinct(b.lines)
	return b
}

func blocks(t plan.Target) []block {
	var changes, nodes, pods []string
	for _, c := range t.Changes {
		heading := strings.TrimSpace(c.Object + " " + c.Field())
		if c.Replaces {
			heading += " (forces replacement)"
		}
		changes = append(changes, heading)
		if c.Before != nil {
			changes = append(changes, "- "+*c.Before)
		}
		if c.After != nil {
			changes = append(changes, "+ "+*c.After)
		}
	}
	for _, node := range t.Impact.Nodes {
		reasons := lists.Map(node.Causes, func(c plan.Cause) string { return c.Reason })
		line := node.Name + ": " + strings.Join(reasons, "; ")
		if node.Maybe {
			line += " (may be replaced)"
		}
		nodes = append(nodes, line)
	}
	for _, group := range plan.GroupPods(t.LonePods()) {
		pods = append(pods, fmt.Sprintf("%s (%s): %s %s", group.Title(), group[0].Label(), group.Reason(), group.Consequence()))
	}
	candidates, kept := scaleDownLines(t.Impact.ScaleDown)
	return slices.DeleteFunc(slices.Concat(whatIfBlocks(t.WhatIf), []block{
		{title: "Findings", lines: findingLines(whatif.Beside(t).Without(plan.Error)), first: true},
		{title: "Changes", lines: changes, diff: true, first: true},
		{title: "Forecast", lines: forecastLines(t.Forecast)},
		{title: "Nodes now and after", lines: mixLines(t.Forecast)},
		{title: "Pods that consolidation moves", lines: moveLines(t.Forecast)},
		{title: "Replicas", lines: replicaLines(t.Impact.Layouts)},
		{title: "Next pods", lines: nextPodLines(t.Impact.Runtimes)},
		{title: "Runtime classes", lines: runtimeLines(t.Impact.Runtimes)},
		{title: "Pods at risk", lines: pods, first: true},
		nameBlock(t),
		{title: "Nodes to be replaced", lines: nodes},
		{title: "Waiting nodes that can now be replaced", lines: t.Impact.NodesReleased},
		{title: "Nodes already drifted", lines: t.Impact.NodesAlreadyDrifted},
		{title: "Drifted nodes that will stay", lines: t.Impact.NodesSpared},
		{title: "Workloads that move", lines: workloadLines(t.Impact.Workloads)},
		{title: "Catalogue", lines: t.Impact.CatalogueNotes()},
		{title: "Scale-down candidates", lines: candidates},
		{title: "Other autoscaled nodes", lines: kept},
	}), func(b block) bool { return len(b.lines) == 0 })
}

func workloadLines(workloads []plan.WorkloadImpact) []string {
	return lists.Map(workloads, func(w plan.WorkloadImpact) string {
		return fmt.Sprintf("%s: %d of %s", w.Name, w.Moving, words.Count(w.Pods, "pod"))
	})
}

func scaleDownLines(scaleDown *plan.ScaleDown) (candidates, others []string) {
	if scaleDown == nil {
		return nil, nil
	}
	for _, node := range scaleDown.Nodes {
		line := node.Name + ": " + node.Reason
		if node.Before != node.After {
			line = fmt.Sprintf("%s (%s, was %s): %s", node.Name, node.After, node.Before, node.Reason)
		}
		if node.After == plan.Candidate {
			candidates = append(candidates, line)
		} else if node.After != plan.Outside {
			others = append(others, line)
		}
	}
	return candidates, others
}

func replicaLines(layouts []plan.Layout) (lines []string) {
	for _, layout := range layouts {
		for _, group := range layout.Groups() {
			action := strings.TrimSuffix(string(group[0].Action)+" in "+words.Or(group[0].After()), " in ")
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s: %s. %s", group.Title(layout.Subject), action, group.Reason())))
		}
	}
	return lines
}
