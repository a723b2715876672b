package pool

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
	"github.com/berth-dev/berth/internal/words"
)

// Preset is a starting point for a new pool.
type Preset struct {
	Name, Purpose string

	weight           int32
	policy           karpv1.ConsolidationPolicy
	consolidateAfter document.Scalar
	taints           []string
	gpu              bool
}

// Presets are those that `create` can name.
var Presets = []Preset{
	{
		Name: "default", Purpose: "Takes any pod, and is tried before the others.",
		weight: 50, policy: karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized, consolidateAfter: "1m",
	},
	{
		Name: "stable", Purpose: "For single replicas and databases, which tolerate nodepool/stable.",
		weight: 10, policy: karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized, consolidateAfter: "30s",
		taints: []string{"nodepool/stable"},
	},
	{
		Name: "gpu", Purpose: "GPU instances, removed only when empty, for pods that tolerate nodepool/gpu and nvidia.com/gpu.",
		weight: 10, policy: karpv1.ConsolidationPolicyWhenEmpty, consolidateAfter: "30s",
		taints: []string{"nodepool/gpu", string(snapshot.GPU)}, gpu: true,
	},
	{
		Name: "cronjob", Purpose: "Keeps short jobs, which tolerate nodepool/cronjob, away from services.",
		weight: 10, policy: karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized, consolidateAfter: "30s",
		taints: []string{"nodepool/cronjob"},
	},
}

// retiredLimits go to zero when a creation is reverted. Deleting a pool would delete its nodes.
var retiredLimits = []Setting{LimitSetting(corev1.ResourceCPU), LimitSetting(corev1.ResourceMemory)}

// Draft returns the pool that a preset makes, before any override.
func (p Preset) Draft(name string, class karpv1.NodeClassReference) (*snapshot.Pool, error) {
	spec := Spec{
		Weight:                 &p.weight,
		ConsolidationPolicy:    string(p.policy),
		ConsolidateAfter:       p.consolidateAfter,
		ExpireAfter:            "720h",
		TerminationGracePeriod: "1h",
		Budgets:                []Budget{{Nodes: "10%"}},
		Requirements: []Requirement{
			In(karpv1.CapacityTypeLabelKey, karpv1.CapacityTypeOnDemand),
			In(corev1.LabelArchStable, karpv1.ArchitectureAmd64),
		},
	}
	for _, key := range p.taints {
		spec.Taints = append(spec.Taints, Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
	cloud := provider.Of(class)
	if cloud.Group == provider.AutoMode.Group {
		spec.ExpireAfter = "336h" // It lets no node live past 21 days.
	}
	if p.gpu {
		spec.Labels = map[string]document.Scalar{"nvidia.com/gpu.present": "true"}
	}
	if p.gpu && cloud.GPUMakerKey != "" {
		spec.Requirements = append(spec.Requirements, In(cloud.GPUMakerKey, "nvidia"))
	}

	ref, values := Ref(name), tree.Of(spec)
	body := tree.Of(map[string]string{"apiVersion": ref.APIVersion, "kind": ref.Kind})
	body = tree.Member("metadata", "name").Set(body, tree.Of(name))
	body = tree.Member("spec", "template", "spec", "nodeClassRef").Set(body, tree.Of(class))
	for _, setting := range spec.Settings() {
		body = setting.mustBeInPool().Set(body, setting.inSpec().Get(values))
	}
	return snapshot.DecodePool(body)
}

// create asks for the pool to exist, and returns it as it is or will be. It gives nil after a refusal.
func (w *planning) create(existing *snapshot.Pool) *snapshot.Pool {
	if existing != nil {
		w.Creates = append(w.Creates, plan.Object{Ref: Ref(existing.Name), Body: existing.Body})
		return existing
	}
	draft, findings := w.spec.Create.Draft(w.spec.Pool, w.cluster)
	w.Findings = append(w.Findings, findings...)
	if draft != nil {
		w.Creates = append(w.Creates, plan.Object{Ref: Ref(draft.Name), Body: draft.Body})
	}
	return draft
}

// Draft returns the pool that would be created, or nil and why not.
func (c Create) Draft(name string, cluster *snapshot.Snapshot) (*snapshot.Pool, plan.Findings) {
	var v validator
	presets := lists.Map(Presets, func(p Preset) string { return p.Name })
	classes := lists.Map(cluster.Classes, (*snapshot.Class).Key)
	matches := lists.Filter(cluster.Classes, func(class *snapshot.Class) bool { return c.NodeClass == class.Ref.Name || c.NodeClass == class.Key() })
	v.target(Spec{Pool: name})
	chosen := slices.Index(presets, c.Preset)
	if chosen < 0 {
		v.fail("create.preset", "%q is not a preset. Use %s.", c.Preset, words.Or(presets))
	}
	if len(classes) == 0 {
		v.fail("create.nodeClass", "Berth sees no node class in %s. Create one first, or let Berth list them.", cluster.Cluster)
	} else if len(matches) != 1 {
		v.fail("create.nodeClass", "%q does not name one node class of %s. Use %s.", c.NodeClass, cluster.Cluster, words.Or(classes))
	}
	if len(v.findings) > 0 {
		return nil, v.findings
	}
	draft, err := Presets[chosen].Draft(name, matches[0].Ref)
	if err != nil {
		v.fail("create.preset", "The preset %s cannot be used: %v.", c.Preset, err)
	}
	return draft, v.findings
}
