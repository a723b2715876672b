package zone

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// componentPolicy is what a template without a policy gets.
func (g group) componentPolicy() tree.Value { return cmp.Or(g.part.SchedulingPolicy, g.inherited) }

// policyOf is the first that there is of the template's, the component's and the database's. They are never merged.
func (g group) policyOf(component string, template instance) tree.Value {
	if template.SchedulingPolicy != tree.Absent {
		return template.SchedulingPolicy
	}
	policy := g.componentPolicy()
	if g.Sharding == "" {
		return policy
	}
	if g.part.shardsApart {
		policy = g.peers.apart(corev1.LabelHostname, Hard, 0).addTo(policy)
	}
	filled := strings.ReplaceAll(string(policy.At("affinity")), anyShard, `"`+componentLabel+`":`+string(tree.Of(component)))
	return tree.Member("affinity").Set(policy, tree.Value(filled))
}

// anyShard is how a selector asks for the pod's own shard, as a tree.Value spells it.
const anyShard = `"` + componentLabel + `":""`

func (g group) member(name, component string, template instance) member {
	spec, _ := tree.As[corev1.PodSpec](g.policyOf(component, template)) // The API server has checked it.
	spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{
		Requests: overlay(g.part.Resources.Requests, template.Resources.Requests),
		Limits:   overlay(g.part.Resources.Limits, template.Resources.Limits),
	}}}
	spec.RuntimeClassName = new(g.database.At("spec", "runtimeClassName").Text())
	marks := labels.Set{instanceLabel: g.Database, managedByLabel: "kubeblocks", componentLabel: component, podNameLabel: name}
	m := member{name: name, template: template.Name, nodeName: spec.NodeName, deferred: g.deferral != ""}
	if g.Sharding != "" {
		m.shard, marks[shardingLabel] = component, g.Sharding
	}
	m.shape = snapshot.TemplateShape(g.Namespace, snapshot.Owner{Kind: "InstanceSet", Name: g.Database + "-" + component}, corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: overlay(overlay(g.part.Labels, template.Labels), marks)}, Spec: spec,
	})

	env := map[string]tree.Value{}
	for _, variable := range slices.Concat(g.part.Env, template.Env) {
		env[variable.At("name").Text()] = variable
	}
	m.env, m.claims = tree.Of(env), g.claimsOf(name, template)
	return m
}

func overlay[M ~map[K]V, K comparable, V any](under, over M) M {
	both := M{}
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}

func (g group) claimsOf(pod string, template instance) (claims []claim) {
	for _, t := range slices.Concat(template.VolumeClaimTemplates, g.part.VolumeClaimTemplates) {
		claims = append(claims, claim{name: t.Name + "-" + pod, own: true, class: t.Spec.StorageClassName})
	}
	if running := g.pods[pod]; running != nil {
		for _, name := range running.VolumeClaims {
			claims = append(claims, claim{name: name, own: strings.HasSuffix(name, "-"+pod)})
		}
	}
	return lists.DistinctBy(claims, func(c claim) string { return c.name })
}

// sizeFromPods adds the sidecars, which the spec does not show: they are what a running pod asks for beyond it.
func (g group) sizeFromPods() {
	i := slices.IndexFunc(g.members, func(m member) bool { return g.pods[m.name] != nil })
	var sample *snapshot.Pod
	var specified snapshot.Resources
	if i >= 0 {
		sample, specified = g.pods[g.members[i].name], g.members[i].shape.Requests
	} else {
		sample = g.anyPod()
		if sample == nil {
			return
		}
		specified = g.member("", "", instance{}).shape.Requests
	}
	sidecars := sample.Requests.Clone()
	sidecars.Sub(specified)
	sidecars.Sub(snapshot.ResourcesOf(sample.Overhead))
	maps.DeleteFunc(sidecars, func(_ corev1.ResourceName, amount int64) bool { return amount <= 0 })
	for _, m := range g.members {
		m.shape.Requests.Add(sidecars)
	}
}

// anyPod finds one of the subject's pods whatever its template, for when a change renames them all.
func (g group) anyPod() *snapshot.Pod {
	for _, name := range slices.Sorted(maps.Keys(g.pods)) {
		if g.owns(g.pods[name]) {
			return g.pods[name]
		}
	}
	return nil
}

func (g group) owns(pod *snapshot.Pod) bool {
	if g.Sharding != "" {
		return pod.Labels[instanceLabel] == g.Database && strings.HasPrefix(pod.Labels[componentLabel], g.Sharding+"-")
	}
	return pod.Labels[instanceLabel] == g.Database && pod.Labels[componentLabel] == g.Component
}
