package history

import (
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
)

// Columns names the cells of a Row. The first eight fit in a terminal.
var Columns = []string{
	"id", "time", "actor", "status", "rollout", "clusters", "documents", "reason",
	"summary", "approver", "ticket", "broke glass", "fields", "entry", "hash", "actor's owner", "approver's owner", "caused by",
	"applied at", "closed as", "closed by", "glass reviewed by", "reverts", "reverted by", "until",
}

// Row is one change.
func Row(c Change) []string {
	var rollouts, fields []string
	for _, target := range c.Targets {
		if target.Rollout.Total > 0 {
			rollouts = append(rollouts, fmt.Sprintf("%s, %s", target.Rollout.State, target.Rollout.Progress()))
		} else if target.Awaited() {
			rollouts = append(rollouts, "not arrived")
		} else if !target.Arrived.IsZero() {
			rollouts = append(rollouts, "arrived")
		}
		for _, line := range target.Changes {
			before, after := ptr.Deref(line.Before, "(none)"), ptr.Deref(line.After, "(none)")
			fields = append(fields, fmt.Sprintf("%s %s %s: %s -> %s", target.Cluster, line.Object, line.Field(), before, after))
		}
	}
	documents := lists.Map(c.Documents, plan.Edit.String)
	return []string{
		strconv.FormatInt(c.ID, 10), moment(c.Time), c.Actor, string(c.Status), strings.Join(rollouts, "; "),
		strings.Join(c.Plan().Clusters(), " "), strings.Join(documents, " "), c.Reason,
		c.Summary, c.Approver, c.Ticket, c.Glass.Reason, strings.Join(fields, "\n"), strconv.FormatInt(c.Entry, 10), c.Hash,
		c.Owner, c.ApproverOwner, number(c.CausedBy),
		moment(c.AppliedAt), string(c.ClosedAs), c.ClosedBy, c.Glass.ReviewedBy, number(c.Reverts), number(c.RevertedBy), moment(c.Plan().Until()),
	}
}

func number(change int64) string { return strings.TrimPrefix(strconv.FormatInt(change, 10), "0") }

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// WriteRow keeps a spreadsheet from running any cell as a formula.
func WriteRow(out *csv.Writer, row []string) error {
	cells := make([]string, len(row))
	for i, cell := range row {
		cells[i] = cell
		if strings.IndexAny(strings.TrimLeft(cell, " \n"), "=+-@\t\r＝＋－＠") == 0 {
			cells[i] = "'" + cell
		}
	}
	return out.Write(cells)
}
