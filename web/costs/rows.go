package costs

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/snapshot"
)

var columns = []string{
	"cluster", "as_of", "level", "namespace", "kind", "name", "pool", "monthly_usd", "idle_monthly_usd",
	"nodes", "unpriced_nodes", "pods", "unpriced_pods", "note",
}

// row is of nodes, and has a sum, or of pods, and has a share.
type row struct {
	level, namespace, kind, name, pool, note string

	sum   *cost.Sum
	share *cost.Share
}

func rowsOf(r *cost.Report) []row {
	note := r.Gap
	if r.Nodes > 0 {
		note = strings.TrimSpace(r.Prices.Note() + " " + r.Gap)
	}
	rows := []row{{level: "cluster", name: r.Cluster, note: note, sum: &r.Sum}}
	for _, g := range r.ByGroup {
		rows = append(rows, row{level: "pool", kind: string(g.Kind), name: g.Name, sum: &g.Sum})
	}
	for _, n := range r.ByNode {
		rows = append(rows, row{level: "node", kind: string(n.Group.Kind), name: n.Name, pool: n.Group.Name, sum: &n.Sum})
	}
	for _, n := range slices.SortedFunc(slices.Values(r.ByNamespace), func(a, b *cost.Namespace) int { return strings.Compare(a.Name, b.Name) }) {
		rows = append(rows, row{level: "namespace", namespace: n.Name, name: n.Name, share: &n.Share})
	}
	for _, w := range slices.SortedFunc(slices.Values(r.ByWorkload), func(a, b *cost.Workload) int { return a.Compare(b.WorkloadRef) }) {
		rows = append(rows, row{level: "workload", namespace: w.Namespace, kind: w.Kind, name: w.Name, share: &w.Share})
	}
	return rows
}

// cells leaves empty what is unknown, or does not apply.
func (r row) cells(cluster *snapshot.Snapshot) []string {
	var asOf, monthly, idle, nodes, unpricedNodes, pods, unpricedPods string
	if cluster.Health.Loaded() {
		asOf = cluster.Health.Since.UTC().Format(time.RFC3339)
	}
	switch {
	case r.share != nil:
		monthly, pods, unpricedPods = dollars(r.share.Cost), strconv.Itoa(r.share.Pods), strconv.Itoa(r.share.Unpriced)
	case r.sum.Counted():
		monthly, idle, nodes, unpricedNodes = dollars(r.sum.Cost), dollars(r.sum.Idle), strconv.Itoa(r.sum.Nodes), strconv.Itoa(r.sum.Unpriced)
	}
	return []string{cluster.Cluster, asOf, r.level, r.namespace, r.kind, r.name, r.pool, monthly, idle, nodes, unpricedNodes, pods, unpricedPods, r.note}
}

func dollars(a *cost.Amount) string {
	if a == nil {
		return ""
	}
	return strconv.FormatFloat(a.Monthly, 'f', 2, 64)
}
