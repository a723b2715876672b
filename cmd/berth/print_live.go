package main

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

func printNodes(out io.Writer, nodes []inventory.Node) error {
	if len(nodes) == 0 {
		_, err := fmt.Fprintln(out, "No node matches.")
		return err
	}
	rows := [][]string{{"name", "pool", "zone", "type", "capacity", "state", "pods", "cpu", "memory", "age", "cost/month"}}
	for _, n := range nodes {
		rows = append(rows, []string{
			n.Name, cmp.Or(n.Pool, "-"), cmp.Or(n.Zone, "-"), cmp.Or(n.InstanceType, "-"), cmp.Or(n.CapacityType, "-"), string(n.State),
			strconv.Itoa(n.Pods), fmt.Sprintf("%.0f%%", 100*n.CPU), fmt.Sprintf("%.0f%%", 100*n.Memory), duration.HumanDuration(time.Since(n.Created)),
			n.Cost.String(),
		})
	}
	return printTable(out, rows, len(rows[0]))
}

func printPending(out io.Writer, r pending.Report, filtered bool) error {
	causes := lists.Map(r.Causes, func(t pending.Tally) string { return fmt.Sprint(t.Pods, " ", t.Cause) })
	lines := []string{words.Count(r.Pods, "Pending pod") + ", by cause: " + words.And(causes) + "."}
	switch {
	case r.Pods == 0 && filtered:
		lines = []string{"No Pending pod matches. Names are matched exactly, as in shop/web or shop/Deployment/web."}
	case r.Pods == 0:
		lines = []string{"No pod is Pending."}
	case len(r.Cases) == 0:
		lines = append(lines, "None has the cause that you asked for.")
	}
	for _, e := range r.LaunchFailures {
		lines = append(lines, "A launch has failed: "+e.Reason+". "+e.Message)
	}
	for _, c := range r.Cases {
		lines = append(append(lines, ""), caseLines(c)...)
	}
	for _, origin := range r.Catalogues {
		lines = append(lines, "", origin.Note())
	}
	if r.Unexamined > 0 {
		lines = append(lines, "", words.Count(r.Unexamined, "pod")+" in the smallest groups were not examined. Narrow it with --namespace or --workload.")
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(out, oneLine(line)); err != nil {
			return err
		}
	}
	return nil
}

func caseLines(c pending.Case) []string {
	const mostPools = 5
	workloads := lists.Map(c.Workloads, snapshot.WorkloadRef.String)
	if more := c.WorkloadCount - len(workloads); more > 0 {
		workloads = append(workloads, fmt.Sprint(more, " more"))
	}
	lines := []string{
		fmt.Sprintf("%s (%s): %s of %s", c.Cause.Title(), c.Cause, words.Count(c.Pods, "pod"), words.And(workloads)),
		"  Oldest pod: " + c.Example + ", since " + words.UTC(c.Since),
	}
	if c.Note != "" {
		lines = append(lines, "  "+c.Note)
	}
	if len(c.Recreate) > 0 {
		lines = append(lines, "  To recreate: "+strings.Join(c.Recreate, ", "))
	}
	if c.Cause == pending.ExistingNodes { // The note has the fix, and theirs would mislead.
		c.Pools, c.Groups = nil, nil
	}
	for _, p := range c.Pools[:min(len(c.Pools), mostPools)] {
		lines = append(lines, verdictLines("Pool "+p.Pool, p.Outlook, p.Obstacles)...)
	}
	if more := len(c.Pools) - mostPools; more > 0 {
		lines = append(lines, "  -o json has "+words.Count(more, "less promising pool")+" too.")
	}
	for _, g := range c.Groups[:min(len(c.Groups), mostPools)] {
		lines = append(lines, verdictLines("Node group "+g.Title(), g.Outlook, g.Obstacles)...)
	}
	if more := len(c.Groups) - mostPools; more > 0 {
		lines = append(lines, "  -o json has "+words.Count(more, "less promising node group")+" too.")
	}
	if c.Scheduler != "" {
		lines = append(lines, "  The scheduler: "+c.Scheduler)
	}
	if c.Karpenter != nil {
		lines = append(lines, "  Karpenter: "+c.Karpenter.Message)
	}
	return lines
}

func verdictLines(subject string, outlook simulate.Outlook, obstacles []simulate.Obstacle) []string {
	lines := []string{fmt.Sprintf("  %s: %s", subject, outlook)}
	for _, o := range obstacles {
		lines = append(lines, strings.TrimRight("    "+o.Why+" "+o.Fix, " "))
	}
	return lines
}
