package snapshot

import (
	"cmp"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// updateNodes joins anew the nodes that were touched or whose pods have changed. Pods that are left without a node become orphans.
func (b *Builder) updateNodes(s *Snapshot, byNode map[string]podEdits, changes recount) {
	if len(b.touched) > 0 {
		s.Machines = new(Edition)
	}
	for name := range byNode {
		b.touch(name)
	}
	if len(b.touched) == 0 {
		return
	}
	s.Total, s.totals = s.Total.clone(), cloneTotals(s.totals)
	orphans := slices.DeleteFunc(slices.Clone(s.Orphans), func(p *Pod) bool { return b.touched[p.Node] })
	// Most changes are to a node's pods, and leave the order as it is.
	nodes, reorder := slices.Clone(s.Nodes), false
	for name := range b.touched {
		i, known := slices.BinarySearchFunc(s.Nodes, name, func(n *Node, name string) int { return cmp.Compare(n.Name, name) })
		node, before := b.machine(name), s.orphansOf(name)
		var old *Node
		if known {
			old, before, nodes[i] = nodes[i], nodes[i].Pods, node
			s.count(old, -1)
		} else {
			nodes = append(nodes, node)
		}
		reorder = reorder || known != (node != nil)
		changes.move(before, byNode[name], old != nil && old.Spot(), node != nil && node.Spot())
		if node == nil {
			orphans = append(orphans, byNode[name].onto(before)...)
			continue
		}
		node.house(before, old, byNode[name])
		s.count(node, 1)
	}
	nodes = slices.DeleteFunc(nodes, func(n *Node) bool { return n == nil })
	if reorder {
		sortedBy(nodes, func(n *Node) string { return n.Name })
	}
	slices.SortStableFunc(orphans, func(a, b *Pod) int { return cmp.Compare(a.Node, b.Node) })
	s.Nodes, s.Orphans, b.touched = nodes, orphans, map[string]bool{}
}

// machine joins a node with its claim. It is nil if there is no such machine.
func (b *Builder) machine(name string) *Node {
	var node Node
	claim := b.claimOf[name]
	switch registered := b.Nodes.items[name]; {
	case registered != nil:
		node = *registered
	case claim != nil && claim.Launched && !claim.Deleting:
		node = *claim.placeholder()
	default:
		return nil
	}
	if claim != nil {
		node.Claim, node.Pool = claim, claim.Labels[karpv1.NodePoolLabelKey]
		node.Deleting = node.Deleting || claim.Deleting
		node.Deleted = cmp.Or(claim.Course.Deleted, node.Deleted)
	} else if node.Pool != "" && node.HasTaint(karpv1.UnregisteredTaintKey) {
		return nil // The claim's placeholder stands for it until the claim learns its name.
	}
	node.zone, node.instanceType = node.Labels[corev1.LabelTopologyZone], node.Labels[corev1.LabelInstanceTypeStable]
	node.capacityType, node.handle = CapacityTypeOf(node.Labels), unique.Make(node.Name)
	return &node
}

// orphansOf lists the pods that are bound to a node that is not there.
func (s *Snapshot) orphansOf(node string) []*Pod {
	from, _ := slices.BinarySearchFunc(s.Orphans, node, func(p *Pod, node string) int { return cmp.Compare(p.Node, node) })
	to := from
	for to < len(s.Orphans) && s.Orphans[to].Node == node {
		to++
	}
	return s.Orphans[from:to:to]
}
