package snapshot

import "maps"

// Totals sums a set of nodes.
type Totals struct {
	Nodes, Ready, Spot, Drifted, Pods int

	Capacity    Resources // what limits are measured against
	Allocatable Resources
	Requested   Resources
	Zones       map[string]int // nodes in each
}

func (t Totals) clone() Totals {
	t.Capacity, t.Allocatable, t.Requested = t.Capacity.Clone(), t.Allocatable.Clone(), t.Requested.Clone()
	zones := make(map[string]int, len(t.Zones))
	maps.Copy(zones, t.Zones)
	t.Zones = zones
	return t
}

func cloneTotals(byPool map[string]Totals) map[string]Totals {
	clone := make(map[string]Totals, len(byPool))
	for pool, t := range byPool {
		clone[pool] = t.clone()
	}
	return clone
}

// count adds a node to the cluster's totals and its pool's with sign 1, and takes it out again with -1.
func (s *Snapshot) count(node *Node, sign int) {
	t, known := s.totals[node.Pool]
	if !known {
		t = t.clone()
	}
	t.count(node, sign)
	s.Total.count(node, sign)
	s.totals[node.Pool] = t
	if t.Nodes == 0 {
		delete(s.totals, node.Pool)
	}
}

func (t *Totals) count(node *Node, sign int) {
	add := func(counter *int, applies bool) {
		if applies {
			*counter += sign
		}
	}
	add(&t.Nodes, true)
	add(&t.Ready, node.Ready)
	add(&t.Spot, node.Spot())
	add(&t.Drifted, node.Drifted())
	t.Pods += sign * len(node.Pods)
	t.Capacity.addTimes(node.Capacity, int64(sign))
	t.Allocatable.addTimes(node.Allocatable, int64(sign))
	t.Requested.addTimes(node.Requested, int64(sign))
	t.Zones[node.Zone()] += sign
	if t.Zones[node.Zone()] == 0 {
		delete(t.Zones, node.Zone())
	}
}
