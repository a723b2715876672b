package oracle

import (
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// AddClass adds or replaces an EC2NodeClass. kubelet is in YAML.
func (w *World) AddClass(name string, diskGiB int, kubelet string) {
	w.Classes[name] = fixture.YAML(fmt.Sprintf(`{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: %s},
		spec: {role: node, amiSelectorTerms: [{alias: al2023@latest}], kubelet: {%s},
			blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: %dGi, volumeType: gp3}}]},
		status: {subnets: [{id: a, zone: eu-west-1a, zoneID: euw1-az1}, {id: b, zone: eu-west-1b, zoneID: euw1-az2}, {id: c, zone: eu-west-1c, zoneID: euw1-az3}]}}`,
		name, kubelet, diskGiB))
}

// NewPool is a Ready pool that allows anything.
func NewPool(name, class string) *karpv1.NodePool {
	pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: name}}
	pool.Spec.Template.Spec.NodeClassRef = &karpv1.NodeClassReference{Group: provider.AWS.Group, Kind: provider.AWS.Kind, Name: class}
	pool.StatusConditions().SetTrue(karpv1.ConditionTypeValidationSucceeded)
	pool.StatusConditions().SetTrue(karpv1.ConditionTypeNodeClassReady)
	return pool
}

// NewTemplate is that of a workload's pods, which are labelled with its name.
func NewTemplate(namespace, app string, millicores, mebibytes int64) corev1.PodTemplateSpec {
	requests := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(millicores, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(mebibytes<<20, resource.BinarySI),
	}
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Labels: map[string]string{"app": app}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Resources: corev1.ResourceRequirements{Requests: requests}}}},
	}
}

// Peers selects a workload's pods.
func Peers(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

// Empty returns a cluster with one open pool, no nodes, and Pending workloads of 27 replicas: a third spread by zone, a fifth apart by host.
func Empty(pods int) *World {
	const replicas = 27
	w := NewWorld()
	w.AddClass("default", 100, "")
	w.Pools["default"] = NewPool("default", "default")
	var template corev1.PodTemplateSpec
	for i := range pods {
		n := int64(i / replicas)
		app := fmt.Sprint("service-", n)
		if i%replicas == 0 {
			template = NewTemplate(fmt.Sprint("team-", n%20), app, 100+n*7%20*100, 256+n*11%16*256)
			if n%3 == 0 {
				template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
					{TopologyKey: corev1.LabelTopologyZone, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: Peers(app)},
				}
			}
			if n%5 == 0 {
				template.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
					RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: Peers(app)}},
				}}
			}
		}
		pod := NewPod(app+"-"+strconv.Itoa(i%replicas), "ReplicaSet", app, template)
		w.Pods[pod.Name] = pod
	}
	return w
}
