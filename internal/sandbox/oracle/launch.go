package oracle

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	provisioning "sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

// CarryOut launches the cheapest offering for each claim, and binds the pods.
func (k *Karpenter) CarryOut(results provisioning.Results) {
	for _, node := range results.ExistingNodes {
		for _, pod := range node.Pods {
			k.world.bind(pod.Name, node.Name())
		}
	}
	for _, claim := range results.NewNodeClaims {
		chosen := claim.InstanceTypeOptions.OrderByPrice(claim.Requirements)[0]
		offering := chosen.Offerings.Compatible(claim.Requirements).Cheapest()
		name := k.world.launch(claim.ToNodeClaim(), chosen, offering)
		k.Spent += offering.Price
		for _, pod := range claim.Pods {
			k.world.bind(pod.Name, name)
		}
	}
}

func (w *World) launch(claim *karpv1.NodeClaim, it *cloudprovider.InstanceType, offering *cloudprovider.Offering) (name string) {
	w.launches++
	name = fmt.Sprintf("node-%04d", w.launches)
	claim.Name, claim.CreationTimestamp = name, metav1.Now()
	for _, requirements := range []scheduling.Requirements{it.Requirements, offering.Requirements} {
		for key, r := range requirements {
			if r.Len() == 1 {
				claim.Labels[key] = r.Any()
			}
		}
	}
	claim.Status = karpv1.NodeClaimStatus{NodeName: name, ProviderID: name, Capacity: it.Capacity, Allocatable: it.Allocatable()}
	for _, condition := range []string{karpv1.ConditionTypeLaunched, karpv1.ConditionTypeRegistered, karpv1.ConditionTypeInitialized} {
		claim.StatusConditions().SetTrue(condition)
	}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: maps.Clone(claim.Labels)},
		Spec:       corev1.NodeSpec{ProviderID: name, Taints: claim.Spec.Taints},
		Status: corev1.NodeStatus{
			Capacity: it.Capacity, Allocatable: it.Allocatable(), Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
	maps.Copy(node.Labels, map[string]string{corev1.LabelHostname: name, karpv1.NodeRegisteredLabelKey: "true", karpv1.NodeInitializedLabelKey: "true"})
	w.nodes[name], w.claims[name] = node, claim
	for _, set := range w.DaemonSets {
		pod := NewPod(set.Name+"-"+name, "DaemonSet", set.Name, set.Spec.Template)
		selected, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
		if selected && scheduling.Taints(node.Spec.Taints).ToleratesPod(pod) == nil {
			w.Pods[pod.Name] = pod
			w.bind(pod.Name, name)
		}
	}
	return name
}

// NewPod is a Pending pod that the scheduler has given up on. Its name must be the only one in its world.
func NewPod(name, ownerKind, owner string, template corev1.PodTemplateSpec) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec, Status: unschedulable}
	pod.Name, pod.UID = name, types.UID(name)
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: ownerKind, Name: owner, Controller: new(true)}}
	return pod
}

var (
	unschedulable = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: "no node has room"},
	}}
	running = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
)

// bind also makes the pod's volumes, if they are still to be made.
func (w *World) bind(name, node string) {
	pod := *w.Pods[name]
	pod.Spec.NodeName, pod.Status, w.Pods[name] = node, running, &pod
	for _, volume := range pod.Spec.Volumes {
		claim := w.VolumeClaims[volume.PersistentVolumeClaim.ClaimName].DeepCopy()
		if claim.Spec.VolumeName != "" {
			continue
		}
		claim.Spec.VolumeName, claim.Annotations = claim.Name, map[string]string{"pv.kubernetes.io/bind-completed": "yes"}
		zone := corev1.NodeSelectorRequirement{
			Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{w.nodes[node].Labels[corev1.LabelTopologyZone]},
		}
		made := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: claim.Name}}
		made.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: driver}
		made.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{zone}}},
		}}
		w.VolumeClaims[claim.Name], w.volumes[claim.Name] = claim, made
	}
}
