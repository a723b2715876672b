package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/berth-dev/berth/internal/live/cost"
)

const (
	costName = "_monthly_cost_dollars"
	costHelp = " in a month of 730 hours, at list prices of compute less the on-demand discount. Absent if unknown."
)

// sumGauges are those of a set of nodes.
type sumGauges struct{ cost, idle, unpriced *prometheus.Desc }

func newSumGauges(prefix string, labels ...string) sumGauges {
	return sumGauges{
		cost:     prometheus.NewDesc(prefix+costName, "What the nodes that have a price cost"+costHelp, labels, nil),
		idle:     prometheus.NewDesc(prefix+"_idle"+costName, "The part of the cost that no pod requests. Absent if unknown.", labels, nil),
		unpriced: prometheus.NewDesc(prefix+"_unpriced_nodes", "Nodes that have no price, and are left out of the cost.", labels, nil),
	}
}

var (
	clusterCost = newSumGauges("berth_cluster", "cluster")
	groupCost   = newSumGauges("berth_pool", "cluster", "kind", "pool")

	namespaceLabels   = []string{"cluster", "namespace"}
	namespaceCost     = prometheus.NewDesc("berth_namespace"+costName, "What the pods' requests cost"+costHelp, namespaceLabels, nil)
	namespaceUnpriced = prometheus.NewDesc("berth_namespace_unpriced_pods", "Pods on nodes that have no price.", namespaceLabels, nil)
)

// collectCost has no series for a node or a workload: those come and go by the thousand.
func collectCost(r *cost.Report, out chan<- prometheus.Metric) {
	if !r.Counted() {
		return
	}
	clusterCost.collect(out, r.Sum, r.Cluster)
	for _, g := range r.ByGroup {
		groupCost.collect(out, g.Sum, r.Cluster, string(g.Kind), g.Name)
	}
	for _, n := range r.ByNamespace {
		collectAmount(out, namespaceCost, n.Cost, r.Cluster, n.Name)
		out <- gauge(namespaceUnpriced, n.Unpriced, r.Cluster, n.Name)
	}
}

func (g sumGauges) collect(out chan<- prometheus.Metric, sum cost.Sum, labels ...string) {
	collectAmount(out, g.cost, sum.Cost, labels...)
	collectAmount(out, g.idle, sum.Idle, labels...)
	out <- gauge(g.unpriced, sum.Unpriced, labels...)
}

func collectAmount(out chan<- prometheus.Metric, desc *prometheus.Desc, amount *cost.Amount, labels ...string) {
	if amount != nil {
		out <- gauge(desc, amount.Monthly, labels...)
	}
}
