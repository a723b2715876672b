package simulate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// rule is a hard constraint of one pod on where it stands among others: an affinity, an anti-affinity or a spread.
type rule struct {
	owner      *snapshot.Shape
	key        string
	selector   labels.Selector
	namespaces []string                         // nil for all
	spread     *corev1.TopologySpreadConstraint // nil for the others

	selected []*snapshot.Shape // filled on first use
}

func (r *rule) selects(shape *snapshot.Shape) bool {
	return (r.namespaces == nil || slices.Contains(r.namespaces, shape.Namespace)) && r.selector.Matches(shape.Labels)
}

func (r *rule) evaluated() bool {
	return r.key == corev1.LabelTopologyZone || r.key == corev1.LabelHostname
}

// census counts pods by shape and zone, and knows their rules.
type census struct {
	counts      map[*snapshot.Shape]*zoneCounts
	inNamespace map[string][]*snapshot.Shape
	rules       map[*snapshot.Shape][]*rule
	attractions map[*snapshot.Shape][]*rule // pod affinities
	// repellers are the anti-affinities wider than a node. They bind the pods they select, too.
	repellers []*rule
	// beyond names a constraint of the shape that is no rule.
	beyond map[*snapshot.Shape]string
	// successors has the shapes that have a runtime class, which may have changed since their pods started.
	successors map[*snapshot.Shape]successor
}

type successor struct {
	*snapshot.Shape
	refusal string
}

func newCensus(cluster *snapshot.Snapshot) *census {
	c := &census{
		counts:      map[*snapshot.Shape]*zoneCounts{},
		inNamespace: map[string][]*snapshot.Shape{},
		rules:       map[*snapshot.Shape][]*rule{},
		attractions: map[*snapshot.Shape][]*rule{},
		beyond:      map[*snapshot.Shape]string{},
		successors:  map[*snapshot.Shape]successor{},
	}
	for _, node := range cluster.Nodes {
		zone := node.Zone()
		for _, pod := range node.Pods {
			byZone := c.counts[pod.Shape]
			if byZone == nil {
				c.enrol(pod.Shape)
				c.enrolSuccessor(cluster, pod.Shape)
				byZone = c.counts[pod.Shape]
			}
			if !pod.Terminating || pod.Moves() {
				byZone.add(zone, 1)
			}
		}
	}
	return c
}

func (c *census) add(shape *snapshot.Shape, zone string, delta int) { c.counts[shape].add(zone, delta) }

// zoneCounts is a list and not a map: there are few zones, and 150,000 pods to count.
type zoneCounts []zoneCount

type zoneCount struct {
	zone string
	pods int
}

func (z *zoneCounts) add(zone string, delta int) {
	for i := range *z {
		if (*z)[i].zone == zone {
			(*z)[i].pods += delta
			return
		}
	}
	*z = append(*z, zoneCount{zone, delta})
}

func (z *zoneCounts) in(zone string) int {
	for _, count := range *z {
		if count.zone == zone {
			return count.pods
		}
	}
	return 0
}

// podAffinity cannot be evaluated for a node that does not exist yet.
const podAffinity = "a required pod affinity"

func (c *census) enrol(shape *snapshot.Shape) {
	c.counts[shape] = &zoneCounts{}
	c.inNamespace[shape.Namespace] = append(c.inNamespace[shape.Namespace], shape)
	affinity := ptr.Deref(shape.Affinity, corev1.Affinity{})
	if affinity.PodAffinity != nil && len(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 {
		c.beyond[shape] = podAffinity
		c.attractions[shape] = c.termRules(shape, affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	if affinity.PodAntiAffinity != nil {
		c.rules[shape] = c.termRules(shape, affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	for _, r := range c.rules[shape] {
		if r.key != corev1.LabelHostname {
			c.repellers = append(c.repellers, r)
		}
	}
	for i := range shape.Spread {
		if spread := &shape.Spread[i]; spread.WhenUnsatisfiable == corev1.DoNotSchedule {
			r := c.newRule(shape, spread.TopologyKey, spread.LabelSelector, spread.MatchLabelKeys)
			r.spread, c.rules[shape] = spread, append(c.rules[shape], r)
		}
	}
}

func (c *census) enrolSuccessor(cluster *snapshot.Snapshot, shape *snapshot.Shape) {
	if next, refusal := cluster.Successor(shape); next != shape {
		c.enrol(next)
		c.successors[shape] = successor{next, refusal}
	}
}

func (c *census) termRules(shape *snapshot.Shape, terms []corev1.PodAffinityTerm) (rules []*rule) {
	for _, term := range terms {
		if term.NamespaceSelector.Size() > 0 {
			c.beyond[shape] = "a rule on other pods that selects namespaces by label"
			continue
		}
		r := c.newRule(shape, term.TopologyKey, term.LabelSelector, term.MatchLabelKeys)
		if term.NamespaceSelector != nil {
			r.namespaces = nil
		} else if len(term.Namespaces) > 0 {
			r.namespaces = term.Namespaces
		}
		rules = append(rules, r)
	}
	return rules
}

func (c *census) newRule(shape *snapshot.Shape, key string, by *metav1.LabelSelector, sameAsOwner []string) *rule {
	if by != nil && len(sameAsOwner) > 0 {
		by = by.DeepCopy()
		for _, label := range sameAsOwner {
			if value, ok := shape.Labels[label]; ok {
				by = metav1.AddLabelToSelector(by, label, value)
			}
		}
	}
	selector, err := metav1.LabelSelectorAsSelector(by)
	if err != nil {
		selector, c.beyond[shape] = labels.Nothing(), "a label selector that cannot be read"
	}
	return &rule{owner: shape, key: provider.Normalize(key), selector: selector, namespaces: []string{shape.Namespace}}
}

// unevaluated names a constraint between this pod and others that the simulation ignores.
func (c *census) unevaluated(shape *snapshot.Shape) string {
	for _, r := range c.rules[shape] {
		if !r.evaluated() {
			return "a rule to keep apart by " + r.key
		}
	}
	for _, r := range c.repellers {
		if !r.evaluated() && r.selects(shape) {
			return "another pod's rule to keep apart by " + r.key + " against it"
		}
	}
	return c.beyond[shape]
}

// inZone counts the pods in a zone that a rule selects.
func (c *census) inZone(r *rule, zone string) (count int) {
	if r.selected == nil {
		r.selected = []*snapshot.Shape{}
		for namespace, shapes := range c.inNamespace {
			if r.namespaces == nil || slices.Contains(r.namespaces, namespace) {
				r.selected = append(r.selected, slices.DeleteFunc(slices.Clone(shapes),
					func(shape *snapshot.Shape) bool { return !r.selects(shape) })...)
			}
		}
	}
	for _, shape := range r.selected {
		count += c.counts[shape].in(zone)
	}
	return count
}
