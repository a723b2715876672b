package simulate

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// offer is what a pool could launch for a pod, leaving limits and other pods aside.
// Refusals and doubts are clauses that follow the pool's name.
type offer struct {
	options []option
	refusal string // set if there is certainly no option
}

// option is one way to meet both the pool's requirements and the pod's.
type option struct {
	requirements scheduling.Requirements
	models       []*model
	// allSeen is set when no instance type beyond models can meet the requirements.
	allSeen                  bool
	seenZones, possibleZones []string
	doubt                    string
}

// unseenZone stands for a zone that has no node yet.
const unseenZone = "another zone"

func (d *demand) offer(l *launcher) *offer {
	if d.offers[l] == nil {
		d.offers[l] = l.offer(d)
	}
	return d.offers[l]
}

func (l *launcher) offer(d *demand) *offer {
	if d.clash != "" {
		return &offer{refusal: "cannot help, since " + d.clash}
	}
	if taint, untolerated := d.Untolerated(l.pool.Spec.Template.Spec.Taints); untolerated {
		return &offer{refusal: fmt.Sprintf("has the taint %s, which it does not tolerate", taint.ToString())}
	}
	if trouble := l.pool.Trouble(); trouble != "" && l.pool.Observed() {
		return &offer{refusal: "is not ready (" + trouble + ")"}
	}
	var o offer
	for _, term := range d.terms {
		both := maps.Clone(l.requirements)
		both.Add(term.Values()...)
		o.refusal = l.conflict(d, term, both)
		if o.refusal != "" {
			continue
		}
		opt := l.option(term, both)
		switch short := l.shortOfChoices(d, opt); {
		case short != "" && opt.allSeen:
			o.refusal = short
			continue
		case short != "" && (l.pool.Untried || l.narrowsTypes(term)):
			opt.doubt = short + " among the instance types seen"
		}
		o.options = append(o.options, opt)
	}
	if len(o.options) > 0 {
		o.refusal = ""
	}
	return &o
}

// conflict says why no instance at all could meet both the pool's requirements and a term of the pod's.
func (l *launcher) conflict(d *demand, term, both scheduling.Requirements) string {
	for _, key := range slices.Sorted(maps.Keys(term)) {
		if l.mayMeet(term[key]) {
			continue
		}
		needer := "it"
		if claim := d.volumeKeys[key]; claim != "" {
			needer = "its volume " + claim
		}
		return fmt.Sprintf("does not offer %s, which %s needs", Describe(term[key]), needer)
	}
	for _, key := range slices.Sorted(maps.Keys(both)) {
		r := both[key]
		if r.Len() == 0 && karpv1.WellKnownLabels.Has(key) && key != corev1.LabelWindowsBuild {
			return "leaves it no value for " + key
		}
		if r.MinValues != nil && r.Len() < *r.MinValues {
			return fmt.Sprintf("needs %d choices of %s, and it leaves %d", *r.MinValues, key, r.Len())
		}
	}
	// Some of every node is reserved, so a request as large as the node does not fit either.
	if _, most := l.cpuRange(both); most > 0 && d.Requests[corev1.ResourceCPU] >= most {
		return fmt.Sprintf("allows nodes of at most %s, and it requests %s", snapshot.Quantity(corev1.ResourceCPU, most),
			snapshot.Quantity(corev1.ResourceCPU, d.Requests[corev1.ResourceCPU]))
	}
	return ""
}

// mayMeet reports whether a node of the pool could have a label as a pod wants it.
func (l *launcher) mayMeet(wanted *scheduling.Requirement) bool {
	return l.requirements.IsCompatible(scheduling.NewRequirements(wanted), func(o *scheduling.CompatibilityOptions) {
		if l.provider.Supplies(wanted.Key) || !l.provider.Known() {
			o.AllowUndefined = sets.New(wanted.Key)
		}
	})
}

func (l *launcher) option(term, both scheduling.Requirements) option {
	opt := option{requirements: both, models: l.matching(both), allSeen: l.allSeen(both), doubt: l.doubt(term, both)}
	zone := both.Get(corev1.LabelTopologyZone)
	opt.seenZones = slices.DeleteFunc(slices.Clone(l.zones), func(z string) bool { return !zone.Has(z) })
	switch {
	case zone.Operator() == corev1.NodeSelectorOpIn:
		opt.possibleZones = slices.Sorted(slices.Values(zone.Values()))
	case len(l.zones) == 0: // a cluster without zones
		opt.seenZones, opt.possibleZones = []string{""}, []string{""}
	case len(opt.seenZones) == 0:
		opt.possibleZones = []string{unseenZone}
	default:
		opt.possibleZones = opt.seenZones
	}
	if len(opt.seenZones) == 0 {
		opt.doubt = "would have to launch in " + words.Or(opt.possibleZones) + ", where no node has been seen"
	}
	return opt
}

// doubt names what only the cloud could confirm, instance types and zones aside.
func (l *launcher) doubt(term, both scheduling.Requirements) string {
	if trouble := l.pool.Trouble(); trouble != "" {
		return "was not ready before this change (" + trouble + ")"
	}
	if capacity := both.Get(karpv1.CapacityTypeLabelKey); !capacity.Has(karpv1.CapacityTypeOnDemand) &&
		!capacity.Has(karpv1.CapacityTypeSpot) {
		return "would need a free capacity reservation"
	}
	for _, key := range slices.Sorted(maps.Keys(term)) {
		if !l.requirements.Has(key) && !l.provider.Supplies(key) && !Satisfies(nil, term[key]) {
			return "does not mention " + key + ", which its provider may or may not set"
		}
	}
	return ""
}

// narrowsTypes reports whether a pod's own term leaves the pool fewer instance types than other pods do.
func (l *launcher) narrowsTypes(term scheduling.Requirements) bool {
	for key := range term {
		if l.describesType(key) && key != corev1.LabelOSStable && key != corev1.LabelArchStable {
			return true
		}
	}
	return false
}

// shortOfChoices names a minValues that the known instance types that fit the pod do not meet.
func (l *launcher) shortOfChoices(d *demand, opt option) string {
	for _, key := range slices.Sorted(maps.Keys(opt.requirements)) {
		least := opt.requirements[key].MinValues
		if least == nil || !l.describesType(key) {
			continue
		}
		values := sets.New[string]()
		for _, m := range opt.models {
			if m.allocatable.Holds(d.Requests) {
				values.Insert(m.labels[key])
			}
		}
		if values.Len() < *least {
			return fmt.Sprintf("needs %d choices of %s (minValues), and has %d", *least, key, values.Len())
		}
	}
	return ""
}

func (l *launcher) matching(requirements scheduling.Requirements) []*model {
	return slices.DeleteFunc(slices.Clone(l.models), func(m *model) bool {
		for key, requirement := range requirements {
			if l.describesType(key) && !Satisfies(m.labels, requirement) {
				return true
			}
		}
		return false
	})
}

// allSeen reports whether requirements name their instance types one by one, and each has been seen.
func (l *launcher) allSeen(requirements scheduling.Requirements) bool {
	named := requirements.Get(corev1.LabelInstanceTypeStable)
	if named.Operator() != corev1.NodeSelectorOpIn {
		return false
	}
	unseen := sets.New(named.Values()...)
	for _, m := range l.models {
		// A label that no node has may be one that the provider adds on request.
		known := true
		for key, requirement := range requirements {
			_, labelled := m.labels[key]
			known = known && (labelled || !l.describesType(key) || Satisfies(nil, requirement))
		}
		if known {
			unseen.Delete(m.name)
		}
	}
	return unseen.Len() == 0
}

// Describe writes a requirement for people: "kubernetes.io/arch=arm64".
func Describe(r *scheduling.Requirement) string {
	if r.Operator() != corev1.NodeSelectorOpIn {
		return r.String()
	}
	return r.Key + "=" + words.Or(slices.Sorted(slices.Values(r.Values())))
}
