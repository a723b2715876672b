package whatif

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Readiness says how a cluster stands to the replacement of all its nodes.
type Readiness struct {
	Cluster string `json:"cluster"`
	Nodes   int    `json:"nodes"`
	// Kubelets and Images have the commonest first, and Ages the youngest.
	Kubelets []Share `json:"kubelets"`
	Images   []Share `json:"images"`
	Ages     []Share `json:"ages"`
	// Answer has only the troubled workloads. It is nil if Findings say why there is none.
	Answer   *plan.WhatIf  `json:"answer,omitempty"`
	Findings plan.Findings `json:"findings,omitempty"`
	// Seconds is how long it is likely to take until the last node that can go has gone.
	Seconds int `json:"seconds"`
}

// Share is the nodes that have something in common. Its name is empty if they do not tell.
type Share struct {
	Name  string `json:"name"`
	Nodes int    `json:"nodes"`
}

// Duration is Seconds.
func (r Readiness) Duration() time.Duration { return time.Duration(r.Seconds) * time.Second }

// Ready reports whether every node would be replaced, and nothing lost.
func (r Readiness) Ready() bool {
	return r.Answer != nil && r.Answer.Verdict == plan.Fits &&
		!slices.ContainsFunc(r.Answer.Blockers, func(b plan.DrainBlocker) bool { return b.Sort != plan.Delays })
}

// ReadinessOf takes the cluster's part of the plan for Scenario.ReplaceAll.
func ReadinessOf(cluster *snapshot.Snapshot, t plan.Target, now time.Time) Readiness {
	if cluster.Health.File != "" {
		now = cluster.Health.Since
	}
	r := Readiness{
		Cluster: cluster.Cluster, Nodes: len(cluster.Nodes), Findings: Beside(t),
		Kubelets: commonest(cluster.Nodes, func(n *snapshot.Node) string { return n.Kubelet }),
		Images:   commonest(cluster.Nodes, imageOf), Ages: byAge(cluster.Nodes, now),
	}
	if t.WhatIf != nil {
		answer := *t.WhatIf
		answer.Workloads = append([]plan.WorkloadFate{}, lists.Filter(answer.Workloads, func(w plan.WorkloadFate) bool { return w.Troubled() && !w.Lost })...)
		r.Answer, r.Seconds = &answer, t.Forecast.RollSeconds
	}
	return r
}

// imageOf gives the system's name, with the image's id where Karpenter or EKS has noted it.
func imageOf(n *snapshot.Node) string {
	id := cmp.Or(n.Labels["eks.amazonaws.com/nodegroup-image"], n.Labels["kubernetes.azure.com/node-image-version"])
	if n.Claim != nil {
		id = cmp.Or(n.Claim.ImageID, id)
	}
	if id == "" || n.System == "" {
		return id + n.System
	}
	return n.System + " (" + id + ")"
}

func commonest(nodes []*snapshot.Node, nameOf func(*snapshot.Node) string) []Share {
	groups := lists.GroupBy(nodes, nameOf)
	shares := lists.Map(slices.Sorted(maps.Keys(groups)), func(name string) Share { return Share{name, len(groups[name])} })
	slices.SortStableFunc(shares, func(a, b Share) int { return cmp.Compare(b.Nodes, a.Nodes) })
	return shares
}

func byAge(nodes []*snapshot.Node, now time.Time) []Share {
	const day = 24 * time.Hour
	bounds := []time.Duration{day, 7 * day, 30 * day, 90 * day}
	shares := []Share{{Name: "under a day"}, {Name: "1 to 7 days"}, {Name: "7 to 30 days"}, {Name: "30 to 90 days"}, {Name: "over 90 days"}, {}}
	for _, node := range nodes {
		i, _ := slices.BinarySearch(bounds, now.Sub(node.Created))
		if node.Created.IsZero() {
			i = len(shares) - 1
		}
		shares[i].Nodes++
	}
	return slices.DeleteFunc(shares, func(s Share) bool { return s.Nodes == 0 })
}
