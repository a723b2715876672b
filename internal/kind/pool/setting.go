package pool

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// Setting names one thing that an override can set, as its document spells it: "weight", "labels.team".
// It is the unit of ownership, of `remove`, of reset and of error messages.
type Setting string

// The settings that exist once.
const (
	Spot                   Setting = "spot"
	Weight                 Setting = "weight"
	ConsolidateAfter       Setting = "consolidateAfter"
	ConsolidationPolicy    Setting = "consolidationPolicy"
	ExpireAfter            Setting = "expireAfter"
	TerminationGracePeriod Setting = "terminationGracePeriod"
	Budgets                Setting = "budgets"
	ConsolidationWindow    Setting = "consolidationWindow"
	FreezePeriod           Setting = "freeze"
	HoldRoll               Setting = "hold"
	DiskSize               Setting = "disk.size"
	DiskIOPS               Setting = "disk.iops"
	DiskThroughput         Setting = "disk.throughput"
	AMISelectorTerms       Setting = "amiSelectorTerms"
	AMIFamily              Setting = "amiFamily"
)

var singleSettings = []Setting{
	Spot, Weight, ConsolidateAfter, ConsolidationPolicy, ExpireAfter, TerminationGracePeriod, Budgets,
	ConsolidationWindow, FreezePeriod, HoldRoll, DiskSize, DiskIOPS, DiskThroughput, AMISelectorTerms, AMIFamily,
}

// The groups of settings that have a key.
const (
	limits       = "limits"
	labels       = "labels"
	taints       = "taints"
	requirements = "requirements"
)

// LimitSetting is the limit on a resource.
func LimitSetting(name corev1.ResourceName) Setting { return Setting(limits + "." + name) }

// LabelSetting is a label of the pool's nodes.
func LabelSetting(key string) Setting { return Setting(labels + "." + key) }

// Setting is the taint with this key and effect.
func (t Taint) Setting() Setting { return Setting(taints + "." + t.Key + ":" + string(t.Effect)) }

// RequirementSetting is all the requirements on a key.
func RequirementSetting(key string) Setting {
	return Setting(requirements + "." + provider.Normalize(key))
}

// capacityTypes is the setting that Spot is a shorthand for.
var capacityTypes = RequirementSetting(karpv1.CapacityTypeLabelKey)

func (s Setting) split() (group, key string) {
	group, key, _ = strings.Cut(string(s), ".")
	return group, key
}

// inSpec locates the setting in a Spec.
func (s Setting) inSpec() tree.Field {
	switch group, key := s.split(); {
	case group == taints:
		key, effect, _ := strings.Cut(key, ":")
		return tree.Member(taints).Entries("key", key).Entries("effect", effect)
	case group == requirements:
		return tree.Member(requirements).Entries("key", provider.Aliases(provider.Normalize(key))...)
	case key != "":
		return tree.Member(group, key)
	default:
		return tree.Member(group)
	}
}

// inPool locates the setting in a NodePool. Where ok, a Spec and a NodePool spell the value alike.
func (s Setting) inPool() (field tree.Field, ok bool) {
	var parent []string
	switch group, _ := s.split(); {
	case group == limits, s == Weight:
		parent = []string{"spec"}
	case s == ConsolidateAfter, s == ConsolidationPolicy, s == Budgets:
		parent = []string{"spec", "disruption"}
	case group == labels:
		parent = []string{"spec", "template", "metadata"}
	case group == taints, group == requirements, s == ExpireAfter, s == TerminationGracePeriod:
		parent = []string{"spec", "template", "spec"}
	default:
		return tree.Field{}, false
	}
	field = s.inSpec()
	field.Required = field.Path[0] == requirements
	field.Path = append(parent, field.Path...)
	return field, true
}

func (s Setting) mustBeInPool() tree.Field {
	field, _ := s.inPool()
	return field
}

// removable reports whether a pool can do without the setting. The API server would fill the others in again.
func (s Setting) removable() bool {
	switch group, key := s.split(); group {
	case limits, labels, requirements:
		return key != ""
	case taints:
		return strings.Contains(key, ":")
	default:
		return s == Weight || s == TerminationGracePeriod || s == AMIFamily
	}
}

// Settings lists what the spec gives a value, each once.
func (s Spec) Settings() []Setting {
	body := tree.Of(s)
	all := lists.Filter(singleSettings, func(setting Setting) bool { return setting.inSpec().Get(body) != tree.Absent })
	for _, name := range slices.Sorted(maps.Keys(s.Limits)) {
		all = append(all, LimitSetting(name))
	}
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		all = append(all, LabelSetting(key))
	}
	for _, taint := range s.Taints {
		all = append(all, taint.Setting())
	}
	for _, requirement := range s.Requirements {
		all = append(all, RequirementSetting(requirement.Key))
	}
	return lists.Distinct(all)
}

// Empty reports whether the override asks for nothing.
func (s Spec) Empty() bool { return len(s.Settings()) == 0 && len(s.Remove) == 0 && s.Create == nil }

// Edits reports whether the override does more than freeze or hold.
func (s Spec) Edits() bool {
	s.Freeze, s.Hold = nil, false
	return !s.Empty()
}

// OnlyHolds reports whether the override is a hold and nothing else.
func (s Spec) OnlyHolds() bool { return s.Hold && s.Freeze == nil && !s.Edits() }
