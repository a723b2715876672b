package simulate

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/words"
)

// offer is what a pool could launch under some requirements, leaving room and limits aside.
// Refusals and doubts are clauses that follow the pool's name.
type offer struct {
	launcher *launcher
	*term    // the pool's requirements, narrowed by those of pods
	// unmet is a requirement of a pod's that contradicts the pool. Nothing else is set then.
	unmet *scheduling.Requirement

	markets []*catalogue.Market
	// newZone is set if it can only be met in a zone that the catalogue does not have.
	newZone bool
	// lost is set if it can only be met in what an outage has taken.
	lost bool
	// matching may have the right labels. Of those, possible may be on offer, and sure is known to be both.
	matching, possible, sure *typeSet
	// unlisted bounds the types that the catalogue may lack. It is nil if it lacks none that would do.
	unlisted *catalogue.Bounds
	// refusal is set if there is certainly no node, and doubt if only the cloud can tell.
	refusal, doubt string
	minValues      []*scheduling.Requirement

	next    map[*term]*offer
	inLane  map[*lane]bool
	domains map[string][]string
	dearest []float64 // for each type; nil until it is needed
}

func (l *launcher) offer(t *term) *offer {
	if l.offers[t] == nil {
		o := &offer{launcher: l, term: t, next: map[*term]*offer{}, inLane: map[*lane]bool{}, domains: map[string][]string{}}
		o.matchTypes()
		o.matchMarkets()
		o.judge()
		l.offers[t] = o
	}
	return l.offers[t]
}

// with narrows an offer by a pod's term.
func (o *offer) with(t *term) *offer {
	if len(t.keys) == 0 {
		return o
	}
	if o.next[t] != nil {
		return o.next[t]
	}
	l := o.launcher
	if i := slices.IndexFunc(t.keys, func(key string) bool { return !l.mayMeet(o.term, t.Requirements[key]) }); i >= 0 {
		o.next[t] = &offer{launcher: l, unmet: t.Requirements[t.keys[i]]}
	} else {
		o.next[t] = l.offer(l.terms.both(o.term, t))
	}
	return o.next[t]
}

// mayMeet reports whether a node of the pool that meets a term could have a label as a pod wants it.
func (l *launcher) mayMeet(t *term, wanted *scheduling.Requirement) bool {
	if offered := t.Requirements[wanted.Key]; offered != nil {
		return offered.HasIntersection(wanted) || satisfies(nil, offered) && satisfies(nil, wanted)
	}
	return satisfies(nil, wanted) || l.provider.Supplies(wanted.Key) || !l.provider.Known()
}

func (o *offer) matchTypes() {
	l, x := o.launcher, o.launcher.types()
	o.matching, o.sure = x.every(), x.every()
	for _, key := range o.keys {
		r := o.Requirements[key]
		if r.MinValues != nil {
			o.minValues = append(o.minValues, r)
		}
		values, ofClass := x.Labels[key]
		_, given := l.labels[key]
		switch {
		case x.inMarket(key):
		case ofClass && !meets(values, r):
			o.refusal = "has a node class that does not give " + Describe(r)
		case ofClass:
		case x.column(key).told():
			meeting := x.meeting(r)
			o.sure.InPlaceIntersection(meeting)
			meeting.InPlaceUnion(x.column(key).unknown)
			o.matching.InPlaceIntersection(meeting)
		case given || satisfies(nil, r):
		case l.stated.Has(key) && (x.Origin.Complete() || !l.provider.Supplies(key)): // Karpenter sets the label itself.
		case l.provider.Supplies(key):
			o.sure.ClearAll()
		default:
			o.doubt = "does not mention " + key + ", which its provider may or may not set"
		}
	}
}

func (o *offer) matchMarkets() {
	x := o.launcher.types()
	open := func(market *catalogue.Market) bool {
		for key, values := range market.Labels {
			if r := o.Requirements[key]; r != nil && !meets(values, r) {
				return false
			}
		}
		return true
	}
	asked := lists.Filter(x.Markets, open)
	o.markets = lists.Filter(asked, func(m *catalogue.Market) bool { return !o.launcher.outage.Reaches(m.Zone, m.CapacityType) })
	o.lost = len(o.markets) == 0 && (len(asked) > 0 && !x.MoreZones || o.launcher.outage.covers(o.term))
	available := x.none()
	o.possible = x.none()
	for _, market := range o.markets {
		available.InPlaceUnion(x.available[market])
		o.possible.InPlaceUnion(x.unsure[market])
	}
	o.possible.InPlaceUnion(available)
	if len(o.markets) == 0 && !o.lost && x.MoreZones && o.Get(corev1.LabelTopologyZone).Len() > 0 {
		o.newZone, o.possible = true, x.every()
	}
	o.possible.InPlaceIntersection(o.matching)
	o.sure.InPlaceIntersection(available)
}

var onEveryNode = []string{corev1.LabelArchStable, corev1.LabelOSStable, corev1.LabelInstanceTypeStable, karpv1.CapacityTypeLabelKey}

func (o *offer) judge() {
	l, x := o.launcher, o.launcher.types()
	if len(o.markets) > 0 || o.newZone {
		o.unlisted = x.Unlisted(l.provider, o.Requirements)
	}
	empty := slices.IndexFunc(o.keys, func(key string) bool {
		return o.Requirements[key].Len() == 0 && slices.Contains(onEveryNode, key)
	})
	switch {
	case o.refusal != "":
	case empty >= 0:
		o.refusal = "leaves it no value for " + o.keys[empty]
	case o.lost:
		o.refusal = "has no capacity left with " + o.marketKeys()
	case len(o.markets) == 0 && !o.newZone:
		o.refusal = "cannot launch with " + o.marketKeys() + o.zoneHint()
	case o.unlisted == nil && o.matching.None():
		o.refusal = "has no instance type that meets both its requirements and the pod's"
	case o.unlisted == nil && o.possible.None():
		o.refusal = fmt.Sprintf("allows %s for it, and none is on offer with %s", words.Count(int(o.matching.Count()), "instance type"), o.marketKeys())
	case l.pool.Trouble() != "":
		o.doubt = "was not ready before this change (" + l.pool.Trouble() + ")"
	case o.newZone:
		o.doubt = "would have to launch in " + words.Or(o.zones()) + ", where no node has been seen"
	case o.sure.None() && !slices.ContainsFunc(o.markets, func(m *catalogue.Market) bool { return m.CapacityType != karpv1.CapacityTypeReserved }):
		o.doubt = "would need a free capacity reservation"
	case x.MoreZones && len(x.Types) > 0 && !slices.ContainsFunc(o.markets, func(m *catalogue.Market) bool { return x.available[m].Any() }):
		o.doubt = "may have no subnet in " + words.Or(o.zones()) + ", since only the cloud can tell what its node class selects"
	}
}

// marketKeys describes what is asked of a node's zone and capacity type.
func (o *offer) marketKeys() string {
	asked := lists.Map(lists.Filter(o.keys, o.launcher.types().inMarket), func(key string) string { return Describe(o.Requirements[key]) })
	if len(asked) == 0 {
		return "any zone and capacity type"
	}
	return words.And(asked)
}

// zoneHint says where the pool does launch, or else where its class does.
func (o *offer) zoneHint() string {
	l := o.launcher
	if wanted := o.Get(karpv1.CapacityTypeLabelKey); !wanted.Has(karpv1.CapacityTypeOnDemand) && !wanted.Has(karpv1.CapacityTypeSpot) {
		return ", since its node class has no capacity reservation there"
	}
	if o.term != l.own && len(l.whole().markets) > 0 {
		return ", since it launches only in " + words.And(l.whole().zones())
	}
	return ", since its node class launches only in " + words.And(l.types().Zones())
}

// unseenZone stands for a zone that has no node yet.
const unseenZone = "another zone"

// zones lists where it might launch.
func (o *offer) zones() []string {
	named := o.values(corev1.LabelTopologyZone)
	switch {
	case o.launcher.types().MoreZones && named != nil:
		return named
	case o.newZone:
		return []string{unseenZone}
	default:
		return lists.Distinct(lists.Map(o.markets, func(m *catalogue.Market) string { return m.Zone }))
	}
}

// values lists those that a label is held to. It is nil if the label is left open.
func (o *offer) values(key string) []string {
	values, known := o.domains[key]
	if r := o.Requirements[key]; !known && r != nil && r.Operator() == corev1.NodeSelectorOpIn {
		values = slices.Sorted(slices.Values(r.Values()))
		o.domains[key] = values
	}
	return values
}

// within reports whether Karpenter takes such a node to be in a lane.
func (o *offer) within(l *lane) bool {
	in, known := o.inLane[l]
	if !known {
		in = l.tolerates(o.launcher.taints) && slices.ContainsFunc(l.terms, func(t *term) bool { return o.IsCompatible(t.Requirements) })
		o.inLane[l] = in
	}
	return in
}

// types are those that a run may count on.
func (o *offer) types(hopeful bool) *typeSet {
	if hopeful {
		return o.possible
	}
	return o.sure
}

func (o *offer) usable(hopeful bool) bool {
	return o.unmet == nil && o.refusal == "" && (hopeful || o.doubt == "")
}

// shortOfChoices names a minValues that some types do not meet.
func (o *offer) shortOfChoices(types *typeSet, hopeful bool) string {
	if len(o.minValues) == 0 || o.launcher.cluster.Karpenter.RelaxesMinValues || o.unlisted != nil && (hopeful || o.proven()) {
		return ""
	}
	x := o.launcher.types()
	for _, r := range o.minValues {
		if !x.column(r.Key).told() {
			continue
		}
		if has := x.choices(r.Key, types, *r.MinValues); has < *r.MinValues {
			return fmt.Sprintf("needs %d choices of %s (minValues), and has %d", *r.MinValues, r.Key, has)
		}
	}
	return ""
}

// proven reports whether Karpenter has launched from these types already, where Berth knows only those that it took.
func (o *offer) proven() bool {
	l := o.launcher
	return l.types().Origin.Source == catalogue.Nodes && !l.pool.Untried && !slices.ContainsFunc(o.keys, func(key string) bool {
		narrowed := o.Requirements[key] != l.own.Requirements[key]
		return narrowed && l.types().column(key).told() && key != corev1.LabelOSStable && key != corev1.LabelArchStable
	})
}
