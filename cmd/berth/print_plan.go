package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
)

// block is a titled run of lines. A plan is a list of them, as text and as Markdown.
type block struct {
	title string
	lines []string
	diff  bool
}

func printPlan(out io.Writer, p plan.Plan, format string) error {
	if format == "json" {
		return printJSON(out, p)
	}
	var text strings.Builder
	if format == "markdown" {
		fmt.Fprintf(&text, "**%s**\n", p.Summary)
	} else {
		fmt.Fprintln(&text, p.Summary)
	}
	for _, target := range p.Targets {
		for _, b := range blocks(target) {
			switch {
			case len(b.lines) == 0:
			case format == "markdown":
				b.markdown(&text, target.Cluster)
			default:
				b.text(&text, target.Cluster)
			}
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func (b block) text(out io.Writer, cluster string) {
	fmt.Fprintf(out, "\n%s in %s\n", b.title, oneLine(cluster))
	for _, line := range b.lines {
		fmt.Fprintln(out, " ", oneLine(line))
	}
}

// markdown fences everything that comes from a cluster or a user, so that it stays text.
func (b block) markdown(out io.Writer, cluster string) {
	body := "# " + oneLine(cluster)
	for _, line := range b.lines {
		body += "\n" + oneLine(line)
	}
	fence, language := "```", "text"
	for strings.Contains(body, fence) {
		fence += "`"
	}
	if b.diff {
		language = "diff"
	}
	fmt.Fprintf(out, "\n### %s\n\n%s%s\n%s\n%[2]s\n", b.title, fence, language, body)
}

func headline(f plan.Finding) string {
	if f.Setting != "" && f.Severity == plan.Error {
		return fmt.Sprintf("%s (%s): %s", f.Severity, f.Setting, f.Message)
	}
	return fmt.Sprintf("%s: %s", f.Severity, f.Message)
}

func blocks(t plan.Target) []block {
	var findings, changes, nodes, pods, workloads []string
	for _, f := range t.Findings {
		findings = append(findings, headline(f))
		for _, detail := range f.Details {
			findings = append(findings, "    "+detail)
		}
		for i, step := range f.Steps {
			findings = append(findings, fmt.Sprintf("    %d. %s", i+1, step))
		}
	}
	for _, c := range t.Changes {
		heading := c.Object + " " + c.Field()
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
		var reasons []string
		for _, cause := range node.Causes {
			reasons = append(reasons, cause.Reason)
		}
		line := node.Name + ": " + strings.Join(reasons, "; ")
		if node.Maybe {
			line += " (may be replaced)"
		}
		nodes = append(nodes, line)
	}
	for _, pod := range t.Impact.Pods {
		pods = append(pods, fmt.Sprintf("%s (%s): %s %s", pod.Name, pod.Fate, pod.Reason, pod.Consequence))
	}
	for _, w := range t.Impact.Workloads {
		workloads = append(workloads, fmt.Sprintf("%s: %d of %s", w.Name, w.Moving, words.Count(w.Pods, "pod")))
	}
	candidates, kept := scaleDownLines(t.Impact.ScaleDown)
	return []block{
		{title: "Findings", lines: findings},
		{title: "Changes", lines: changes, diff: true},
		{title: "Replicas", lines: replicaLines(t.Impact.Layouts)},
		{title: "Next pods", lines: nextPodLines(t.Impact.Runtimes)},
		{title: "Runtime classes", lines: runtimeLines(t.Impact.Runtimes)},
		{title: "Pods that cannot simply move", lines: pods},
		{title: "Nodes to be replaced", lines: nodes},
		{title: "Waiting nodes that can now be replaced", lines: t.Impact.NodesReleased},
		{title: "Nodes already drifted", lines: t.Impact.NodesAlreadyDrifted},
		{title: "Drifted nodes that will stay", lines: t.Impact.NodesSpared},
		{title: "Workloads that move", lines: workloads},
		{title: "Scale-down candidates", lines: candidates},
		{title: "Other autoscaled nodes", lines: kept},
	}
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
		for _, r := range layout.Replicas {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s/%s: %s. %s", layout.Subject.Namespace, r.Name, r.Action, r.Reason)))
		}
	}
	return lines
}
