package whatif

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Zones lists those that a cluster's nodes are in.
func Zones(cluster *snapshot.Snapshot) []string {
	return lists.Filter(slices.Sorted(maps.Keys(cluster.Total.Zones)), func(zone string) bool { return zone != "" })
}

// Groups lists the node groups that have nodes.
func Groups(cluster *snapshot.Snapshot) []string {
	groups := lists.Filter(lists.Distinct(lists.Map(cluster.NodesOf(""), cluster.GroupOf)), func(name string) bool { return name != "" })
	slices.Sort(groups)
	return groups
}

func (s *Situation) lose(scenario Scenario) error {
	s.events.Outage = simulate.Outage{Zones: lists.Distinct(scenario.LoseZones), Spot: scenario.LoseSpot}
	known := Zones(s.after)
	for _, pool := range s.after.Pools {
		if len(scenario.LoseZones) > 0 {
			known = lists.Distinct(append(known, simulate.Zones(s.after, pool)...))
		}
	}
	for _, zone := range s.events.Outage.Zones {
		if !slices.Contains(known, zone) {
			return mistake("loseZones", "%s has no zone %q. %s", s.after.Cluster, zone, hint(zone, known, "Its nodes have no zone label."))
		}
		s.say("The zone %s is lost, with %s.", zone, words.Count(s.after.Total.Zones[zone], "node"))
	}
	if scenario.LoseSpot {
		s.say("All spot capacity is lost, with %s.", words.Count(s.after.Total.Spot, "node"))
	}
	s.lost = lists.Filter(s.after.Nodes, s.events.Outage.Takes)
	return nil
}

func (s *Situation) drain(entries []string) error {
	for _, entry := range lists.Distinct(entries) {
		nodes, err := s.selected(entry)
		if err != nil {
			return err
		}
		s.events.Drained = append(s.events.Drained, nodes...)
	}
	s.events.Drained = lists.Filter(lists.Distinct(s.events.Drained), func(n *snapshot.Node) bool { return !s.events.Outage.Takes(n) })
	drained := map[*snapshot.Node]bool{}
	for _, node := range s.events.Drained {
		drained[node] = true
	}
	// A group that grew back would not have been drained.
	for group, nodes := range lists.GroupBy(s.after.NodesOf(""), s.after.GroupOf) {
		if slices.ContainsFunc(nodes, func(n *snapshot.Node) bool { return drained[n] }) &&
			!slices.ContainsFunc(nodes, func(n *snapshot.Node) bool { return !drained[n] && !s.events.Outage.Takes(n) }) {
			s.retiredGroups = append(s.retiredGroups, group)
		}
	}
	return nil
}

// selected reads one entry. A pool, a group or a node by that name comes before a label named so.
func (s *Situation) selected(entry string) ([]*snapshot.Node, error) {
	cluster := s.after
	sort, name, _ := strings.Cut(entry, "=")
	named := map[string][]string{"pool": cluster.PoolNames(), "group": Groups(cluster), "node": names(cluster.Nodes)}
	switch known := slices.Contains(named[sort], name); {
	case known && sort == "pool":
		s.events.Retired = append(s.events.Retired, name)
		s.say("The pool %s is drained of %s, and launches no more.", name, words.Count(len(cluster.NodesOf(name)), "node"))
		return cluster.NodesOf(name), nil
	case known && sort == "group":
		nodes := lists.Filter(cluster.NodesOf(""), func(n *snapshot.Node) bool { return cluster.GroupOf(n) == name })
		s.say("The node group %s is drained of %s, and adds no more.", name, words.Count(len(nodes), "node"))
		return nodes, nil
	case known:
		s.say("The node %s is drained.", name)
		return []*snapshot.Node{cluster.Node(name)}, nil
	}
	const forms = "Write pool=NAME, group=NAME, node=NAME or a label selector, such as kubernetes.io/arch=amd64."
	selector, err := labels.Parse(entry)
	if err != nil || selector.Empty() {
		return nil, mistake("drain", "%q does not select nodes. %s", entry, forms)
	}
	nodes := lists.Filter(cluster.Nodes, func(n *snapshot.Node) bool { return selector.Matches(n.Labels) })
	if known, byName := named[sort]; len(nodes) == 0 && byName {
		return nil, mistake("drain", "%s has no %s %q. %s", cluster.Cluster, sort, name, hint(name, known, ""))
	} else if len(nodes) == 0 {
		return nil, mistake("drain", "No node of %s has the labels %q. %s", cluster.Cluster, entry, forms)
	}
	s.say("%s with %s %s drained. Pools may launch others.", words.Count(len(nodes), "node"), selector, words.Pick(len(nodes), "is", "are"))
	return nodes, nil
}

// replaceAll is for the nodes that do not go otherwise.
func (s *Situation) replaceAll() {
	going := map[*snapshot.Node]bool{}
	for _, node := range slices.Concat(s.lost, s.events.Drained) {
		going[node] = true
	}
	for _, node := range s.after.Nodes {
		switch {
		case going[node] || node.Leaving() || node.Launching:
		case node.Claim != nil && s.after.Pool(node.Pool) != nil:
			s.drifted = append(s.drifted, node)
		default:
			s.events.Swapped = append(s.events.Swapped, node)
		}
	}
	var ways []string
	if len(s.drifted) > 0 {
		ways = append(ways, fmt.Sprintf("%d by Karpenter, within the pools' budgets", len(s.drifted)))
	}
	if swapped := len(s.events.Swapped); swapped > 0 {
		ways = append(ways, fmt.Sprintf("%d outside it, one at a time in each group, each once a node like it has joined", swapped))
	}
	s.say("%s.", strings.TrimSuffix("Every node is replaced: "+strings.Join(ways, "; "), ": "))
}

func names(nodes []*snapshot.Node) []string {
	return lists.Map(nodes, func(n *snapshot.Node) string { return n.Name })
}
