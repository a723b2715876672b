package main

import (
	"fmt"
	"iter"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// company is a cluster of some size. Eight pools have a tenth of its nodes each, and the cluster-autoscaler the rest.
// There are as many workloads as nodes, each of 27 replicas, and three DaemonSets.
type company struct{ nodes int }

const (
	pools, daemons, replicas = 8, 3, 27
	podsPerNode              = daemons + replicas
	workloadsPerNamespace    = 25
)

var founded = metav1.NewTime(time.Now().Add(-48 * time.Hour).Truncate(24 * time.Hour))

func (c company) pods() int { return c.nodes * podsPerNode }

func meta(namespace, name string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace, Name: name, Labels: labels, UID: types.UID(digest(namespace+name, 36)), CreationTimestamp: founded, Generation: 1,
	}
}

func ownedBy(kind string, owner metav1.ObjectMeta) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: owner.Name, UID: owner.UID, Controller: new(true), BlockOwnerDeletion: new(true)}}
}

// workload is a Deployment, or one time in fifty a StatefulSet.
type workload struct {
	metav1.ObjectMeta
	stateful bool
	hash     string
	selector *metav1.LabelSelector
	template corev1.PodTemplateSpec
}

func (c company) workload(n int) workload {
	name := fmt.Sprint("service-", n)
	labels := map[string]string{
		"app.kubernetes.io/name": name, "app.kubernetes.io/version": "1.42.0", "app.kubernetes.io/part-of": "shop",
		"team": fmt.Sprint("team-", n/workloadsPerNamespace),
	}
	w := workload{
		ObjectMeta: meta(labels["team"], name, labels), stateful: n%50 == 49, hash: digest(name, 10),
		selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app.kubernetes.io/name": name}},
		template: podTemplate(name, labels, 100+100*int64(n%7)),
	}
	switch spec := &w.template.Spec; n % 10 {
	case 0, 1:
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
			{MaxSkew: 2, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: w.selector},
		}
	case 2, 3:
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: w.selector}},
		}}
	case 4:
		spec.NodeSelector = map[string]string{corev1.LabelOSStable: "linux"}
	}
	return w
}

func (w workload) owners() []runtime.Object {
	count, pdb := new(int32(replicas)), &policyv1.PodDisruptionBudget{
		ObjectMeta: w.ObjectMeta, Spec: policyv1.PodDisruptionBudgetSpec{Selector: w.selector, MaxUnavailable: new(intstr.FromString("25%"))},
		Status: policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: 7, CurrentHealthy: replicas, DesiredHealthy: replicas - 7, ExpectedPods: replicas},
	}
	if w.stateful {
		spec := appsv1.StatefulSetSpec{Replicas: count, Selector: w.selector, Template: w.template}
		return []runtime.Object{pdb, &appsv1.StatefulSet{ObjectMeta: w.ObjectMeta, Spec: spec}}
	}
	set := &appsv1.ReplicaSet{ObjectMeta: w.replicaSet(), Spec: appsv1.ReplicaSetSpec{Replicas: count, Selector: w.selector, Template: w.template}}
	spec := appsv1.DeploymentSpec{Replicas: count, Selector: w.selector, Template: w.template}
	owners := []runtime.Object{set, &appsv1.Deployment{ObjectMeta: w.ObjectMeta, Spec: spec}}
	if strings.ContainsAny(w.hash[:1], "01234567") {
		owners = append(owners, pdb)
	}
	return owners
}

func (w workload) replicaSet() metav1.ObjectMeta {
	set := meta(w.Namespace, w.Name+"-"+w.hash, w.Labels)
	set.OwnerReferences = ownedBy("Deployment", w.ObjectMeta)
	return set
}

// replica leaves one pod in a thousand Pending, for want of a label.
func (c company) replica(n, ordinal int) *corev1.Pod {
	w, node := c.workload(n), nodeName((n+ordinal*(c.nodes/replicas|1))%c.nodes)
	if (n*replicas+ordinal)%1000 == 999 {
		node, w.template.Spec.NodeSelector = "", map[string]string{"example.com/disk": fmt.Sprint("kind-", n%5)}
	}
	if w.stateful {
		name := fmt.Sprint(w.Name, "-", ordinal)
		return podOf(w.Namespace, name, node, w.template, ownedBy("StatefulSet", w.ObjectMeta), appsv1.StatefulSetPodNameLabel, name)
	}
	set := w.replicaSet()
	name := set.Name + "-" + digest(fmt.Sprint(n, "/", ordinal), 7)
	return podOf(w.Namespace, name, node, w.template, ownedBy("ReplicaSet", set), appsv1.DefaultDeploymentUniqueLabelKey, w.hash)
}

func daemonSet(n int) *appsv1.DaemonSet {
	name := []string{"network", "logs", "metrics"}[n]
	labels := map[string]string{"app.kubernetes.io/name": name}
	return &appsv1.DaemonSet{
		ObjectMeta: meta("kube-system", name, labels),
		Spec:       appsv1.DaemonSetSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: podTemplate(name, labels, 50)},
	}
}

func daemonPod(set *appsv1.DaemonSet, node string) *corev1.Pod {
	pod := podOf(set.Namespace, set.Name+"-"+digest(node, 8), node, set.Spec.Template, ownedBy("DaemonSet", set.ObjectMeta), "pod-template-generation", "1")
	pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{
			{MatchFields: []corev1.NodeSelectorRequirement{{Key: "metadata.name", Operator: corev1.NodeSelectorOpIn, Values: []string{node}}}},
		},
	}}}
	return pod
}

// objects yields all but the pools and the autoscaler.
func (c company) objects() iter.Seq[runtime.Object] {
	return func(yield func(runtime.Object) bool) {
		for n := range c.nodes {
			node := c.node(n)
			batch := append(c.workload(n).owners(), node)
			if n%10 < pools {
				batch = append(batch, claimOf(node))
			}
			for d := range daemons {
				batch = append(batch, daemonPod(daemonSet(d), node.Name))
				if n == 0 {
					batch = append(batch, daemonSet(d))
				}
			}
			for ordinal := range replicas {
				batch = append(batch, c.replica(n, ordinal))
			}
			for _, object := range batch {
				if !yield(object) {
					return
				}
			}
		}
	}
}
