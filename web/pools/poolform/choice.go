package poolform

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot/provider"
	"github.com/berth-dev/berth/views"
)

// spotOnly is the third choice beside "true" and "false". An override has it as a requirement.
const spotOnly = "only"

var capacityTypes = pool.RequirementSetting(karpv1.CapacityTypeLabelKey)

func onKey(requirements []pool.Requirement, key string) []pool.Requirement {
	return lists.Filter(requirements, func(r pool.Requirement) bool { return pool.RequirementSetting(r.Key) == pool.RequirementSetting(key) })
}

func isSpotOnly(spec pool.Spec) bool {
	on := onKey(spec.Requirements, karpv1.CapacityTypeLabelKey)
	return spec.Spot == nil && len(on) == 1 && on[0].Operator == corev1.NodeSelectorOpIn && on[0].MinValues == nil &&
		len(on[0].Values) == 1 && on[0].Values[0] == karpv1.CapacityTypeSpot
}

func (b builder) spot(control *views.Control) views.Provenance {
	control.Options = []views.Option{
		{Value: "true", Label: "Spot and on-demand"}, {Value: "false", Label: "On-demand only"}, {Value: spotOnly, Label: "Spot only"},
	}
	if b.effective.Spot == nil {
		control.Options = append(control.Options, views.Option{Label: "Decided by the requirements"})
	}
	if b.values.Spot == spotOnly {
		control.Errors = append(control.Errors, b.errors(capacityTypes)...)
	}
	if isSpotOnly(b.effective) {
		return b.provenance(capacityTypes)
	}
	return b.provenance(pool.Spot)
}

// Choice says which instance types some settings leave the pool, under its node class as that is now.
func (f Form) Choice(spec pool.Spec) catalogue.Choice {
	requirements := scheduling.NewRequirements()
	for key, value := range spec.Labels {
		requirements.Add(scheduling.NewRequirement(key, corev1.NodeSelectorOpIn, string(value)))
	}
	for _, r := range spec.Requirements {
		if len(r.Values) > 0 || !simulate.Compares(r.Operator) { // A row may be half typed.
			requirements.Add(scheduling.NewRequirement(r.Key, r.Operator, r.Strings()...))
		}
	}
	if spec.Spot != nil && !*spec.Spot {
		requirements.Add(scheduling.NewRequirement(karpv1.CapacityTypeLabelKey, corev1.NodeSelectorOpNotIn, karpv1.CapacityTypeSpot))
	}
	return catalogue.Of(f.Cluster, f.Live.Pool).Choose(provider.Of(f.Live.Pool.ClassRef()), requirements)
}

// ChoiceOf is Choice for the form as typed, with what is ticked for a reset put back. It is not ok while a bound or a number cannot be read.
func (f Form) ChoiceOf(v Values) (_ catalogue.Choice, ok bool) {
	spec, mistakes := v.Spec()
	for _, setting := range v.Reset {
		if setting == pool.Spot || setting == capacityTypes {
			spec.Spot, setting = nil, capacityTypes
		}
		if !strings.HasPrefix(string(setting), "requirements.") {
			continue
		}
		beneath, _ := tree.As[[]pool.Requirement](f.Live.Origin(setting).Beneath) // They were the pool's own.
		others := lists.Filter(spec.Requirements, func(r pool.Requirement) bool { return pool.RequirementSetting(r.Key) != setting })
		spec.Requirements = append(others, beneath...)
	}
	return f.Choice(spec), len(mistakes) == 0
}
