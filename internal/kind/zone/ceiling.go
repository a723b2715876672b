package zone

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
)

// ceilings gives plan.Layout.Ceilings.
func (a *assessment) ceilings() (all map[string]map[string]int) {
	shards := lists.GroupBy(a.where(func(s *step) bool { return s.next != nil }), func(s *step) string { return s.Shard })
	for shard, steps := range shards {
		if ceilings := a.ceilingsOf(steps); len(ceilings) > 0 {
			if all == nil {
				all = map[string]map[string]int{}
			}
			all[shard] = ceilings
		}
	}
	return all
}

// ceilingsOf is empty unless every new pod either goes to a node that exists or stays Pending: a launch adds a place.
func (a *assessment) ceilingsOf(peers []*step) map[string]int {
	staying, taken, free := map[string]int{}, sets.New[string](), map[string]int{}
	apart, even, placed := true, true, []*step{}
	for _, s := range peers {
		switch s.Outlook {
		case plan.OnNewNode, plan.Unsure:
			return nil
		case plan.OnNode:
			placed = append(placed, s)
			apart = apart && shunsAll(s, peers)
			even = even && a.spreadsEvenly(s) && placedAlike(s.next.shape, placed[0].next.shape)
		case plan.NoPlace:
		default:
			// A pod with an older spec may be on a node that the spread does not count.
			even = even && s.Action == plan.Keep
			staying[s.Zone]++
			taken.Insert(s.Node)
		}
	}
	for _, s := range placed {
		for _, node := range s.nodes {
			zone := a.cluster.Node(node).Zone()
			free[zone] += 0
			if !taken.Has(node) {
				free[zone]++
				taken.Insert(node)
			}
		}
	}
	if !apart && !even {
		return nil
	}
	ceilings := map[string]int{}
	for zone, nodes := range free {
		ceilings[zone] = len(peers)
		if apart {
			ceilings[zone] = staying[zone] + nodes
		}
		if even { // With a skew of 1, a zone takes a pod only while no other has fewer.
			ceilings[zone] = min(ceilings[zone], max(staying[zone], (len(peers)+len(free)-1)/len(free)))
		}
	}
	return ceilings
}

// spreadsEvenly holds only for Berth's own rule. Another may count more pods than the replicas.
func (a *assessment) spreadsEvenly(s *step) bool {
	return slices.Contains(tree.Of(s.next.shape.Spread).Items(), a.will.peers.spread(Hard).entry)
}

// shunsAll reports whether a new pod may share a node with none of its peers.
func shunsAll(s *step, peers []*step) bool {
	own := s.next.shape
	if own.Affinity == nil || own.Affinity.PodAntiAffinity == nil {
		return false
	}
	return slices.ContainsFunc(own.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, func(t corev1.PodAffinityTerm) bool {
		selector, err := metav1.LabelSelectorAsSelector(t.LabelSelector)
		if err != nil || t.TopologyKey != corev1.LabelHostname || len(t.Namespaces)+len(t.MismatchLabelKeys) > 0 || t.NamespaceSelector != nil {
			return false
		}
		return !slices.ContainsFunc(peers, func(peer *step) bool {
			theirs := peer.next.shape.Labels
			return !selector.Matches(theirs) || slices.ContainsFunc(t.MatchLabelKeys, func(key string) bool { return theirs[key] != own.Labels[key] })
		})
	})
}
