package snapshot

import (
	"cmp"
	"slices"
)

// The labels and annotations by which the providers mark a node with its group.
var (
	groupLabels = []string{
		"eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name", "kubernetes.azure.com/agentpool", "agentpool",
		"cloud.google.com/gke-nodepool", "kops.k8s.io/instancegroup",
	}
	groupAnnotations = []string{"cluster.x-k8s.io/owner-name", "cluster-autoscaler.kwok.nodegroup/name"}
)

// GroupOf is empty for a node without a marker.
func (s *Snapshot) GroupOf(node *Node) string {
	for _, label := range slices.Concat(s.GroupLabels, groupLabels) {
		if group, ok := node.Labels[label]; ok {
			return cmp.Or(group, label)
		}
	}
	for _, key := range groupAnnotations {
		if group := node.Annotations[key]; group != "" {
			return group
		}
	}
	return ""
}

// Unmarked reports whether no node outside Karpenter has a marker, so that all must be taken for autoscaled.
func (s *Snapshot) Unmarked() bool {
	return !slices.ContainsFunc(s.Nodes, func(n *Node) bool { return n.Pool == "" && s.GroupOf(n) != "" })
}
