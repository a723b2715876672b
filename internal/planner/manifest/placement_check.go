package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"
)

// Check names something for which the API server will refuse a Placement, and on which a simulation would go wrong.
func (p Placement) Check() error {
	pod := p.Spec.Template.Spec
	if ptr.Deref(p.Spec.Replicas, 0) < 0 {
		return errors.New("replicas is negative")
	}
	for _, c := range pod.Containers {
		for name, amount := range c.Resources.Requests {
			const beyondAnyNode = 1 << 50
			if amount.Sign() < 0 || amount.AsApproximateFloat64() > beyondAnyNode/1000 && name == corev1.ResourceCPU || amount.AsApproximateFloat64() > beyondAnyNode {
				return fmt.Errorf("it requests %s of %s, which no node can have", amount.String(), name)
			}
		}
	}
	for _, spread := range pod.Spread {
		if spread.MaxSkew < 1 || spread.TopologyKey == "" || spread.WhenUnsatisfiable != corev1.DoNotSchedule && spread.WhenUnsatisfiable != corev1.ScheduleAnyway {
			return errors.New("each spread constraint needs a topologyKey, a maxSkew of 1 or more, and DoNotSchedule or ScheduleAnyway")
		}
		if err := checkSelector("a spread constraint", spread.LabelSelector); err != nil {
			return err
		}
	}
	return errors.Join(checkAffinity(ptr.Deref(pod.Affinity, corev1.Affinity{})), p.checkBudget())
}

func checkSelector(of string, selector *metav1.LabelSelector) error {
	if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
		return fmt.Errorf("the selector of %s is wrong: %w", of, err)
	}
	return nil
}

func checkAffinity(a corev1.Affinity) error {
	nodes := ptr.Deref(a.NodeAffinity, corev1.NodeAffinity{})
	_, requiredErr := nodeaffinity.NewNodeSelector(new(ptr.Deref(nodes.RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{})))
	_, preferredErr := nodeaffinity.NewPreferredSchedulingTerms(nodes.PreferredDuringSchedulingIgnoredDuringExecution)
	if err := errors.Join(requiredErr, preferredErr); err != nil {
		return fmt.Errorf("its node affinity is wrong: %w", err)
	}
	near, apart := ptr.Deref(a.PodAffinity, corev1.PodAffinity{}), ptr.Deref(a.PodAntiAffinity, corev1.PodAntiAffinity{})
	terms := slices.Concat(near.RequiredDuringSchedulingIgnoredDuringExecution, apart.RequiredDuringSchedulingIgnoredDuringExecution)
	for _, weighted := range slices.Concat(near.PreferredDuringSchedulingIgnoredDuringExecution, apart.PreferredDuringSchedulingIgnoredDuringExecution) {
		terms = append(terms, weighted.PodAffinityTerm)
	}
	for _, term := range terms {
		if term.TopologyKey == "" {
			return errors.New("each term of a pod affinity or anti-affinity needs a topologyKey")
		}
		if err := checkSelector("a pod affinity or anti-affinity", term.LabelSelector); err != nil {
			return err
		}
	}
	return nil
}

func (p Placement) checkBudget() error {
	if p.Spec.MinAvailable != nil && p.Spec.MaxUnavailable != nil {
		return errors.New("it has both minAvailable and maxUnavailable; keep one")
	}
	if amount := cmp.Or(p.Spec.MinAvailable, p.Spec.MaxUnavailable); amount != nil {
		if pods, err := intstr.GetScaledValueFromIntOrPercent(amount, 100, true); err != nil || pods < 0 {
			return fmt.Errorf("%q is neither a number of pods nor a percentage", amount)
		}
	}
	return checkSelector("the PDB", p.Spec.Selector)
}
