package simulate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/berth-dev/berth/internal/snapshot"
)

// demand is what a pod asks of a node.
type demand struct {
	*snapshot.Shape
	// selection comes from the pod's selector and affinity; terms adds its volumes. Any one entry will do.
	selection, terms []scheduling.Requirements
	// volumeKeys says which claim a label key is required by.
	volumeKeys map[string]string
	// clash says why no node at all can have both the pod and its volumes, if so.
	clash string
	// unevaluated names a constraint that the simulation ignores.
	unevaluated string
	// rejected says why admission refuses the pod.
	rejected string

	need    need
	offers  map[*launcher]*offer
	domains map[*rule][]string
}

type demandKey struct {
	shape   *snapshot.Shape
	volumes string
}

// successor is the demand of the pod that replaces an evicted one.
func (s *simulation) successor(pod *snapshot.Pod) *demand {
	next, differs := s.census.successors[pod.Shape]
	if !differs {
		return s.demand(pod)
	}
	d := s.demand(&snapshot.Pod{Shape: next.Shape, VolumeClaims: pod.VolumeClaims})
	d.rejected = next.refusal
	return d
}

func (s *simulation) demand(pod *snapshot.Pod) *demand {
	key := demandKey{pod.Shape, strings.Join(pod.VolumeClaims, " ")}
	if d := s.demands[key]; d != nil {
		return d
	}
	d := &demand{
		Shape:       pod.Shape,
		selection:   []scheduling.Requirements{scheduling.NewLabelRequirements(pod.NodeSelector)},
		volumeKeys:  map[string]string{},
		unevaluated: s.census.unevaluated(pod.Shape),
		offers:      map[*launcher]*offer{},
		domains:     map[*rule][]string{},
	}
	if pod.Affinity != nil && pod.Affinity.NodeAffinity != nil {
		d.selection = d.narrow(d.selection, pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	d.terms = d.selection
	for _, claim := range pod.VolumeClaims {
		affinity, known := s.cluster.VolumeAffinity(pod.Namespace, claim)
		if !known {
			d.unevaluated = "a volume claim, " + claim + ", whose volume is not visible"
		}
		if affinity == nil {
			continue
		}
		if d.clash == "" {
			d.clash = d.clashWith(claim, affinity)
		}
		d.terms = d.narrow(d.terms, affinity)
		for _, term := range affinity.NodeSelectorTerms {
			for key := range scheduling.NewNodeSelectorRequirements(term.MatchExpressions...) {
				d.volumeKeys[key] = claim
			}
		}
	}
	if pod.UsesDevices {
		d.unevaluated = "a resource claim"
	}
	s.demands[key] = d
	return d
}

// clashWith is a clause that says how a volume contradicts every one of the terms so far. It is empty if some node could meet both.
func (d *demand) clashWith(claim string, affinity *corev1.NodeSelector) (clash string) {
	for _, term := range d.terms {
		for _, alternative := range affinity.NodeSelectorTerms {
			needs := scheduling.NewNodeSelectorRequirements(alternative.MatchExpressions...)
			keys := slices.Sorted(maps.Keys(needs))
			i := slices.IndexFunc(keys, func(key string) bool {
				return needs[key].Operator() == corev1.NodeSelectorOpIn && term.Has(key) && term[key].Intersection(needs[key]).Len() == 0
			})
			if i < 0 {
				return ""
			}
			other := "the pod itself"
			if earlier := d.volumeKeys[keys[i]]; earlier != "" {
				other = "the pod with its volume " + earlier
			}
			clash = fmt.Sprintf("its volume %s needs %s, and %s needs %s", claim, Describe(needs[keys[i]]), other, Describe(term[keys[i]]))
		}
	}
	return clash
}

// narrow combines every term with each of the selector's. Karpenter's own helper reads only the first of those.
func (d *demand) narrow(terms []scheduling.Requirements, selector *corev1.NodeSelector) []scheduling.Requirements {
	if selector == nil || len(selector.NodeSelectorTerms) == 0 {
		return terms
	}
	var narrowed []scheduling.Requirements
	for _, term := range terms {
		for _, alternative := range selector.NodeSelectorTerms {
			if len(alternative.MatchFields) > 0 {
				d.unevaluated = "an affinity to a node by name"
			}
			both := maps.Clone(term)
			both.Add(scheduling.NewNodeSelectorRequirements(alternative.MatchExpressions...).Values()...)
			narrowed = append(narrowed, both)
		}
	}
	return narrowed
}

// Satisfies reports whether labels meet a requirement, by Karpenter's rule: a missing label passes only NotIn and DoesNotExist.
func Satisfies(labels map[string]string, requirement *scheduling.Requirement) bool {
	if value, ok := labels[requirement.Key]; ok {
		return requirement.Has(value)
	}
	operator := requirement.Operator()
	return operator == corev1.NodeSelectorOpNotIn || operator == corev1.NodeSelectorOpDoesNotExist
}

func satisfiesAny(labels map[string]string, terms []scheduling.Requirements) bool {
	return slices.ContainsFunc(terms, func(term scheduling.Requirements) bool {
		for _, requirement := range term {
			if !Satisfies(labels, requirement) {
				return false
			}
		}
		return true
	})
}

// host is a node that pods can move to.
type host struct {
	// Of node and pool, one is set: the node if it exists, or the pool that would launch it.
	node, pool string
	labels     map[string]string
	taints     []corev1.Taint
	free       snapshot.Resources
	shapes     []*snapshot.Shape // one for each pod on it
	// lanes says which it is known to suit, or not to.
	lanes map[int]bool
	gone  bool
}

func newHost(node *snapshot.Node) *host {
	h := &host{node: node.Name, labels: node.Labels, taints: node.Taints, free: node.Allocatable.Clone()}
	h.free.Sub(node.Requested)
	h.shapes = make([]*snapshot.Shape, len(node.Pods))
	for i, pod := range node.Pods {
		h.shapes[i] = pod.Shape
	}
	return h
}

func (h *host) zone() string { return h.labels[corev1.LabelTopologyZone] }

func (h *host) suits(d *demand) bool {
	_, untolerated := d.Untolerated(h.taints)
	return !untolerated && satisfiesAny(h.labels, d.terms)
}
