package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// demand is what the pods of one shape, with the same volumes, ask of a node.
type demand struct {
	*snapshot.Shape
	requests     amounts
	volumeClaims []string
	drivers      []string // of its volumes

	// selection comes from the pod's selector and affinity, and terms adds its volumes. Any one entry will do.
	selection, terms []*term
	// volumes is what they ask alone, as Karpenter reads them: it does not hold a pod to the node of a local volume.
	volumes []*term
	// volumeKeys says which claim a label key is required by.
	volumeKeys map[string]string

	// clash says why no node at all can have both the pod and its volumes, if so.
	clash string
	// unevaluated names a constraint that the simulation ignores.
	unevaluated string
	// regional names a claim of an Azure disk in no zone, unless Karpenter is known to understand those.
	regional string
	// rejected is a sentence on why the pod never reaches the scheduler, if so.
	rejected string

	// These are made on first use.
	required *attempt
	relaxing []*attempt
	admitted *bool // by a pool, for sure
}

type demandKey struct {
	shape   *snapshot.Shape
	volumes string
	// successor is set for the pod that replaces one of the shape.
	successor bool
}

// successor is the demand of the pod that replaces an evicted one. Its runtime class may have changed since that started.
func (s *simulation) successor(pod *snapshot.Pod, volumeClaims []string) *demand {
	if pod.RuntimeClass == "" {
		return s.demand(pod.Shape, volumeClaims)
	}
	key := demandKey{pod.Shape, strings.Join(volumeClaims, " "), true}
	if s.demands[key] == nil {
		next, refusal := s.cluster.Successor(pod.Shape)
		s.demands[key] = s.newDemand(next, volumeClaims)
		s.demands[key].reject(refusal)
	}
	return s.demands[key]
}

func (d *demand) reject(refusal string) {
	if refusal != "" {
		d.rejected = "The API server will reject its next pod: " + refusal + "."
	}
}

func (s *simulation) demand(shape *snapshot.Shape, volumeClaims []string) *demand {
	key := demandKey{shape: shape, volumes: strings.Join(volumeClaims, " ")}
	if s.demands[key] == nil {
		s.demands[key] = s.newDemand(shape, volumeClaims)
	}
	return s.demands[key]
}

func (s *simulation) newDemand(shape *snapshot.Shape, volumeClaims []string) *demand {
	d := &demand{
		Shape: shape, requests: amountsOf(shape.Requests), volumeClaims: volumeClaims,
		selection: s.terms.selectionOf(shape), volumes: []*term{s.terms.none}, unevaluated: unevaluated(shape),
	}
	d.terms = d.selection
	for _, claim := range volumeClaims {
		volume := s.volume(shape.Namespace, claim)
		if volume == nil {
			d.unevaluated = "a volume claim, " + claim + ", whose volume is not visible"
			continue
		}
		if volume.Driver != "" && !slices.Contains(d.drivers, volume.Driver) {
			d.drivers = append(d.drivers, volume.Driver)
		}
		if k := s.cluster.Karpenter; volume.Regional && (k.Version == nil || !k.Since(14)) {
			d.regional = claim
		}
		s.confine(d, claim, volume.Affinity, volume.Local)
	}
	return d
}

// misread reports whether Karpenter looks for a zone without a name for the pod's disk, and so finds it no node.
func (s *simulation) misread(d *demand) bool {
	return d.regional != "" && (!s.hopeful || s.cluster.Karpenter.Version != nil)
}

// volume is the one behind a claim, or the one that will be made once its pod has a node. It is nil if that is not known.
func (s *simulation) volume(namespace, name string) *snapshot.Volume {
	claim := s.cluster.VolumeClaim(namespace, name)
	if claim == nil || claim.Awaits == "" {
		return s.cluster.VolumeOf(namespace, name)
	}
	class := s.cluster.StorageClass(claim.Awaits)
	if class == nil || class.Immediate || class.Provisioner == byHand {
		return nil
	}
	return &snapshot.Volume{Affinity: class.Allowed, Driver: class.Provisioner}
}

// byHand is the provisioner of a storage class that makes no volumes.
const byHand = "kubernetes.io/no-provisioner"

// confine holds a pod to where one of its volumes can be attached.
func (s *simulation) confine(d *demand, claim string, affinity *corev1.NodeSelector, local bool) {
	var exact, loose []*term
	for _, alternative := range ptr.Deref(affinity, corev1.NodeSelector{}).NodeSelectorTerms {
		t := s.terms.selecting(alternative.MatchExpressions)
		exact = append(exact, t)
		if local {
			t = s.terms.selecting(lists.Filter(alternative.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return r.Key != corev1.LabelHostname }))
		}
		loose = append(loose, t)
	}
	if exact == nil || d.clash != "" {
		return
	}
	narrowed := s.terms.product(d.terms, exact)
	if narrowed == nil {
		key := contradiction(d.terms[0], exact[0])
		other := "the pod itself"
		if earlier := d.volumeKeys[key]; earlier != "" {
			other = "the pod with its volume " + earlier
		}
		d.clash = fmt.Sprintf("%s needs %s, and %s needs %s",
			strings.TrimSpace("its volume "+claim), Describe(exact[0].Get(key)), other, Describe(d.terms[0].Get(key)))
	}
	d.terms, d.volumes = narrowed, s.terms.product(d.volumes, loose)
	if d.volumeKeys == nil {
		d.volumeKeys = map[string]string{}
	}
	for _, t := range exact {
		for _, key := range t.keys {
			d.volumeKeys[key] = cmp.Or(claim, d.volumeKeys[key])
		}
	}
}

// selectionOf has a term for each alternative of a pod's node affinity, with its selector.
func (t *terms) selectionOf(shape *snapshot.Shape) []*term {
	selector := t.none
	if len(shape.NodeSelector) > 0 {
		selector = t.of(scheduling.NewLabelRequirements(shape.NodeSelector))
	}
	alternatives := lists.Map(requiredNodes(shape), func(a corev1.NodeSelectorTerm) *term { return t.selecting(a.MatchExpressions) })
	if len(alternatives) == 0 {
		return []*term{selector}
	}
	if all := t.product([]*term{selector}, alternatives); all != nil {
		return all
	}
	return []*term{t.both(selector, alternatives[0])} // It leaves a key no value, which is then the reason given.
}

func affinityOf(shape *snapshot.Shape) (corev1.NodeAffinity, corev1.PodAffinity, corev1.PodAntiAffinity) {
	a := ptr.Deref(shape.Affinity, corev1.Affinity{})
	return ptr.Deref(a.NodeAffinity, corev1.NodeAffinity{}), ptr.Deref(a.PodAffinity, corev1.PodAffinity{}), ptr.Deref(a.PodAntiAffinity, corev1.PodAntiAffinity{})
}

func requiredNodes(shape *snapshot.Shape) []corev1.NodeSelectorTerm {
	nodes, _, _ := affinityOf(shape)
	return ptr.Deref(nodes.RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{}).NodeSelectorTerms
}

// unevaluated names a constraint of a shape that the simulation ignores.
func unevaluated(shape *snapshot.Shape) string {
	_, near, apart := affinityOf(shape)
	switch {
	case shape.UsesDevices:
		return "a resource claim"
	case slices.ContainsFunc(requiredNodes(shape), func(t corev1.NodeSelectorTerm) bool { return len(t.MatchFields) > 0 }):
		return "an affinity to a node by name"
	case slices.ContainsFunc(near.RequiredDuringSchedulingIgnoredDuringExecution, selectsNamespacesByLabel),
		slices.ContainsFunc(apart.RequiredDuringSchedulingIgnoredDuringExecution, selectsNamespacesByLabel):
		return "a rule on other pods that selects namespaces by label"
	default:
		return ""
	}
}
