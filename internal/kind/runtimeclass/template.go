package runtimeclass

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// template is one form of a user's next pod, before admission.
type template struct {
	shape *snapshot.Shape
	// pods were made from it, and will be replaced by it.
	pods []*snapshot.Pod
	// guessed is set if it is worked back from a pod.
	guessed bool
}

// templates takes the cluster as it is before the change: that is the class which the running pods have.
func (u *User) templates(cluster *snapshot.Snapshot) (templates []template) {
	switch {
	case !u.renews():
		return nil
	case u.workload != nil:
		return []template{completed(u.workload.Template, u.Pods)}
	case u.database != nil:
		return databaseTemplates(u.database, u.Pods)
	}
	index := map[*snapshot.Shape]int{}
	for _, pod := range u.Pods {
		if _, seen := index[pod.Shape]; !seen {
			index[pod.Shape], templates = len(templates), append(templates, template{shape: cluster.Unadmitted(pod.Shape), guessed: true})
		}
		t := &templates[index[pod.Shape]]
		t.pods = append(t.pods, pod)
	}
	return templates
}

func completed(shape *snapshot.Shape, pods []*snapshot.Pod) template {
	if len(pods) > 0 {
		shape = shape.Completed(slices.MaxFunc(pods, func(a, b *snapshot.Pod) int { return a.Created().Compare(b.Created()) }).Shape)
	}
	return template{shape: shape, pods: pods}
}

// The labels that KubeBlocks gives a database's pods.
const (
	instanceLabel  = "app.kubernetes.io/instance"
	componentLabel = "apps.kubeblocks.io/component-name"
	shardingLabel  = "apps.kubeblocks.io/sharding-name"
)

type databaseSpec struct {
	RuntimeClassName string          `json:"runtimeClassName"`
	Policy           *corev1.PodSpec `json:"schedulingPolicy"` // Its fields are named as a pod's.
	Components       []databasePart  `json:"componentSpecs"`
	Shardings        []struct {
		Name     string       `json:"name"`
		Template databasePart `json:"template"`
	} `json:"shardings"`
}

// databasePart is a component, or one of its instance templates.
type databasePart struct {
	Name      string                       `json:"name"`
	Replicas  *int32                       `json:"replicas"`
	Policy    *corev1.PodSpec              `json:"schedulingPolicy"`
	Resources *corev1.ResourceRequirements `json:"resources"`
	Instances []databasePart               `json:"instances"`
}

// databaseTemplates has one for each component and instance template. The nearest policy replaces the others whole.
func databaseTemplates(database *snapshot.Database, pods []*snapshot.Pod) (templates []template) {
	spec, _ := tree.As[databaseSpec](database.Body.At("spec")) // Its CRD has checked the types.
	add := func(part databasePart, pods []*snapshot.Pod) {
		pod := ptr.Deref(cmp.Or(part.Policy, spec.Policy), corev1.PodSpec{})
		pod.RuntimeClassName = &spec.RuntimeClassName
		pod.Containers = []corev1.Container{{Resources: ptr.Deref(part.Resources, corev1.ResourceRequirements{})}}
		owner := snapshot.Owner{Kind: snapshot.DatabaseKind, Name: database.Name}
		shape := snapshot.TemplateShape(database.Namespace, owner, corev1.PodTemplateSpec{Spec: pod})
		if len(pods) > 0 { // Only a pod shows the sidecars' requests, and the rules with a shard's name filled in.
			shape.Requests, shape.Affinity, shape.Spread = nil, pods[0].Affinity, pods[0].Spread
		}
		templates = append(templates, completed(shape, pods))
	}
	addAll := func(component databasePart, label, name string) {
		rest := lists.Filter(pods, func(p *snapshot.Pod) bool { return p.Labels[label] == name })
		plain := ptr.Deref(component.Replicas, 1)
		for _, instance := range component.Instances {
			its := func(p *snapshot.Pod) bool { return withoutOrdinal(p.Name) == p.Owner.Name+"-"+instance.Name }
			instance.Policy, instance.Resources = cmp.Or(instance.Policy, component.Policy), cmp.Or(instance.Resources, component.Resources)
			add(instance, lists.Filter(rest, its))
			rest, plain = slices.DeleteFunc(rest, its), plain-ptr.Deref(instance.Replicas, 1)
		}
		if plain > 0 || len(rest) > 0 || len(component.Instances) == 0 {
			add(component, rest)
		}
	}
	for _, component := range spec.Components {
		addAll(component, componentLabel, component.Name)
	}
	for _, sharding := range spec.Shardings {
		addAll(sharding.Template, shardingLabel, sharding.Name)
	}
	return templates
}

func withoutOrdinal(name string) string {
	return strings.TrimSuffix(strings.TrimRight(name, "0123456789"), "-")
}
