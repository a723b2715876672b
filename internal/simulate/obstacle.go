package simulate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Barrier is a kind of Obstacle.
type Barrier string

// The barriers.
const (
	Limit    Barrier = "limit"
	NotReady Barrier = "pool-not-ready"
	Spread   Barrier = "spread"
	Size     Barrier = "size"
	Volume   Barrier = "volume"
	Taint    Barrier = "taint"
	Selector Barrier = "selector"
	Static   Barrier = "static-pool"
	Unseen   Barrier = "unknown" // only the cloud or the scheduler can tell

	GroupMaximum Barrier = "group-maximum"
	GroupBackoff Barrier = "group-backoff"
	GroupStopped Barrier = "group-stopped" // the autoscaler does not try to grow it
)

// barriers begins with those that stop a pod in the pool that it was meant for.
var barriers = []Barrier{Limit, NotReady, Spread, Unseen, Size, Volume, Taint, Selector, Static}

// rank puts a node group's barriers with their like among a pool's.
func (b Barrier) rank() int {
	switch b {
	case GroupMaximum:
		return Limit.rank()
	case GroupBackoff, GroupStopped:
		return NotReady.rank()
	default:
		return slices.Index(barriers, b)
	}
}

// Obstacle is one thing that keeps a pool or a node group from launching a node for a pod. Why and Fix are sentences.
type Obstacle struct {
	Barrier Barrier `json:"barrier"`
	Why     string  `json:"why"`
	Fix     string  `json:"fix,omitempty"`
	// Remedy is set if an edit of the pool would remove it.
	Remedy *Remedy `json:"remedy,omitempty"`
	// remoteness grows with the odds that the pool was never meant for the pod.
	remoteness int
	// misconfigured is set if the pool offers what the pod selects, and cannot launch it.
	misconfigured bool
	// lacking is set if a spread needs values that the pool's requirements leave out.
	lacking labelValues
}

type labelValues struct {
	key    string
	values []string
}

// Mismatch reports whether the new nodes would not meet the pod's selectors, tolerations or volumes.
func (o Obstacle) Mismatch() bool {
	return !o.misconfigured && (o.Barrier == Selector || o.Barrier == Taint || o.Barrier == Volume)
}

// Degrees of remoteness.
const (
	aside     = -10  // it is named for completeness, and adds nothing
	unsought  = 2    // the pool is reserved, and nothing about the pod points to it
	unproven  = 4    // no type seen would fit the pod, even without the obstacle
	elsewhere = 100  // the pod names another pool
	ruledOut  = 1000 // what being ruled out adds; a pool whose only hope is in what Berth cannot see ranks with those
)

// Remedy is an edit of a pool. It is empty if a person has to choose the values.
type Remedy struct {
	// Limits leave room for the pods that wait. CPU is in millicores.
	Limits snapshot.Resources `json:"limits,omitempty"`
	// Allow is a value to add to the requirement on Key, and Label one to give the nodes under it.
	Key   string `json:"key,omitempty"`
	Allow string `json:"allow,omitempty"`
	Label string `json:"label,omitempty"`
}

// obstacles lists all that rules a pool out whatever else runs. An offer stops at the first, and mending only that would not help.
func (l *launcher) obstacles(d *demand) (found []Obstacle) {
	if d.clash != "" {
		return []Obstacle{clashObstacle(d)}
	}
	for i, term := range d.terms { // Any one will do, so the nearest counts.
		if against := l.against(d, term); i == 0 || len(against) < len(found) {
			found = against
		}
	}
	if i := slices.IndexFunc(found, Obstacle.namesAnother); i >= 0 {
		return found[i : i+1] // The pod asks for another pool by name, so the rest is beside the point.
	}
	found = append(found, taintObstacles(d, "The pool has", l.taints)...)
	if l.pool.Static() {
		found = append(found, Obstacle{
			Barrier: Static, Why: "The pool keeps a fixed number of nodes, and launches none for a Pending pod.", Fix: "Raise its replicas.", remoteness: elsewhere / 2,
		})
	}
	if l.trouble != "" {
		found = append(found, Obstacle{Barrier: NotReady, Why: "The pool is not ready (" + l.trouble + ").", Fix: "Fix the pool or its node class."})
	}
	if len(found) > 0 && !l.pool.Static() {
		if over := l.overLimit(d.Requests); over != "" {
			found = append(found, Obstacle{Barrier: Limit, Why: "The pool " + over + " as well.", Fix: "Raise the limit too.", remoteness: aside})
		}
	}
	if len(found) > 0 && len(d.terms) == 1 {
		zone := d.terms[0].Get(corev1.LabelTopologyZone)
		if l.strange(zone) && !l.own.Has(zone.Key) {
			found = append(found, Obstacle{Barrier: Unseen, Why: "It may not offer " + Describe(zone) + " either." + l.knownZones()})
		}
	}
	return found
}

func clashObstacle(d *demand) Obstacle {
	return Obstacle{Barrier: Volume, Why: "No node can suit the pod: " + d.clash + ".", Fix: "Let the pod run where its volume is, or give it a new volume."}
}

// spreadObstacle is for a pool that could launch a node, were it not for the pod's rules about other pods.
func (l *launcher) spreadObstacle(g gate) Obstacle {
	for _, c := range g.checks {
		lacking := lists.Filter(c.domains, func(domain string) bool { return !l.stated.Get(c.key).Has(domain) })
		if c.kind != spreading || c.tooFew || len(lacking) == 0 || len(g.choices(&c, l.whole())) > 0 {
			continue
		}
		o := Obstacle{
			Barrier: Spread, Remedy: &Remedy{}, lacking: labelValues{c.key, lacking},
			Fix: "Allow " + words.And(lacking) + " in the pool, or make the spread a preference (whenUnsatisfiable: ScheduleAnyway).",
		}
		if len(lacking) == 1 && l.stated.Get(c.key).Operator() == corev1.NodeSelectorOpIn {
			o.Remedy = &Remedy{Key: c.key, Allow: lacking[0]}
		}
		return o
	}
	return Obstacle{Barrier: Spread, Fix: "Give the pool a zone that the pod's spread or affinity allows, or make that rule a preference."}
}

func doubtObstacle(a *attempt) Obstacle {
	return Obstacle{Barrier: Unseen, Why: "The pod has " + a.doubt + ", which Berth does not evaluate."}
}

// taintObstacles has one for all the taints that a pod does not tolerate, or none. It takes the subject and the verb of its sentence.
func taintObstacles(d *demand, has string, taints []corev1.Taint) []Obstacle {
	taints = lists.Filter(taints, func(t corev1.Taint) bool {
		_, untolerated := d.Untolerated([]corev1.Taint{t})
		return untolerated
	})
	if len(taints) == 0 {
		return nil
	}
	named := lists.Map(taints, func(t corev1.Taint) string { return t.ToString() })
	tolerations := lists.Distinct(lists.Map(taints, func(t corev1.Taint) string { return "{key: " + t.Key + ", operator: Exists}" }))
	o := Obstacle{
		Barrier: Taint,
		Why:     has + words.Pick(len(named), " the taint ", " the taints ") + words.And(named) + ", which the pod does not tolerate.",
		Fix:     "If the pod belongs there, give it the " + words.Pick(len(tolerations), "toleration ", "tolerations ") + strings.Join(tolerations, " and ") + ".",
	}
	if d.ordinary() {
		o.remoteness = unsought
	}
	return []Obstacle{o}
}

// ordinary reports whether a pod asks for nothing that pools are reserved for: no device, and no label but a zone or a system.
func (d *demand) ordinary() bool {
	for name := range d.Requests {
		if strings.Contains(string(name), "/") {
			return false
		}
	}
	for _, term := range d.selection {
		for _, key := range term.keys {
			if key != corev1.LabelTopologyZone && key != corev1.LabelOSStable {
				return false
			}
		}
	}
	return !d.UsesDevices
}

func (o Obstacle) namesAnother() bool { return o.remoteness == elsewhere }

// strange reports whether a requirement names only zones in which the pool is not known to launch, as a slip of the pen would.
func (l *launcher) strange(r *scheduling.Requirement) bool {
	if r.Key != corev1.LabelTopologyZone || r.Operator() != corev1.NodeSelectorOpIn {
		return false
	}
	zones := l.types().Zones()
	return len(zones) > 0 && !slices.ContainsFunc(zones, r.Has)
}

func (l *launcher) knownZones() string {
	return " Berth knows only of " + words.And(l.types().Zones()) + "."
}

func (l *launcher) against(d *demand, t *term) (found []Obstacle) {
	for _, key := range t.keys {
		if !l.mayMeet(l.own, t.Requirements[key]) {
			found = append(found, l.unoffered(d, t.Requirements[key]))
		}
	}
	if len(found) > 0 {
		for _, o := range l.whole().sizeObstacles(d) { // Another selector alone would not help.
			o.remoteness = aside
			found = append(found, o)
		}
		return found
	}
	o := l.whole().with(t)
	if key := lists.Find(t.keys, func(key string) bool { return l.lacks(t.Requirements[key]) }); o.refusal != "" && key != "" {
		return []Obstacle{{
			Barrier: Selector, Why: "No instance type that the pool allows has " + Describe(t.Requirements[key]) + ", which the pod selects.",
			Fix: "Change the pod's selector, or allow such a type in the pool.", Remedy: &Remedy{},
		}}
	}
	if o.refusal != "" {
		return []Obstacle{{Barrier: Selector, Why: words.Sentence("the pool " + o.refusal), Fix: "Loosen the pod's selector, or the pool's requirements."}}
	}
	return o.sizeObstacles(d)
}

// sizeObstacles has one if the pod is certain to fit no node of the offer.
func (o *offer) sizeObstacles(d *demand) []Obstacle {
	why := o.outgrownBy(d)
	if hint := o.roomHint(d); why == "" && hint != "" && o.unlisted == nil && !o.mayHaveMore(d) {
		why = "allows no instance type large enough for it beside the DaemonSets" + hint
	}
	if why == "" {
		return nil
	}
	return []Obstacle{{Barrier: Size, Why: words.Sentence("the pool " + why), Fix: o.sizeFix(d), Remedy: &Remedy{}}}
}

// sizeFix says how much less a pod would have to request, and offers larger nodes only where there may be some.
func (o *offer) sizeFix(d *demand) string {
	var most []string
	disk := false
	for _, name := range slices.Sorted(maps.Keys(d.Requests)) {
		room := o.launcher.roomFor(name).most(o.possible)
		if d.Requests[name] <= max(room, 0) {
			continue
		}
		disk = disk || name == corev1.ResourceEphemeralStorage
		if room > 0 {
			most = append(most, named(name, snapshot.QuantityDown(name, room)))
		}
	}
	less := "Request less"
	if len(most) > 0 {
		less = "Request at most " + words.And(most)
	}
	switch {
	case disk:
		return less + ", or give the pool's node class a larger disk."
	case len(most) > 0 && o.launcher.types().Origin.Source != catalogue.Nodes && o.launcher.nextSize(d.Requests) == nil:
		return less + ". No known instance type is large enough."
	default:
		return less + ", or allow larger instances in the pool."
	}
}

// lacks reports whether the pool has instance types, and none that meets a requirement.
func (l *launcher) lacks(r *scheduling.Requirement) bool {
	x, allowed := l.types(), l.whole().matching
	return allowed.Any() && x.column(r.Key).told() && x.meeting(r).IntersectionCardinality(allowed) == 0
}

// mayHaveMore reports whether the catalogue cannot tell how much some types have of a resource that a pod requests.
func (o *offer) mayHaveMore(d *demand) bool {
	for name, untold := range o.launcher.types().untold {
		if d.Requests[name] > 0 && untold.IntersectionCardinality(o.possible) > 0 {
			return true
		}
	}
	return false
}

func (l *launcher) unoffered(d *demand, wanted *scheduling.Requirement) Obstacle {
	key, described := wanted.Key, Describe(wanted)
	if key == karpv1.NodePoolLabelKey {
		return Obstacle{Barrier: Selector, Why: "The pod selects " + described + ".", remoteness: elsewhere}
	}
	o := Obstacle{Barrier: Selector, Why: "The pool does not offer " + described + ", which the pod selects.", Fix: "Change the pod's selector"}
	if claim := d.volumeKeys[key]; claim != "" {
		o = Obstacle{Barrier: Volume, Why: "The pool does not offer " + described + ", which the volume " + claim + " needs.", Fix: "Give the pod a new volume"}
	}
	if l.strange(wanted) {
		o.Why += l.knownZones()
	}
	_, labelled := l.pool.Spec.Template.Labels[key]
	switch {
	case wanted.Operator() != corev1.NodeSelectorOpIn || labelled || key == corev1.LabelHostname:
		o.Fix += "."
	case karpv1.IsRestrictedLabel(key) != nil:
		o.Fix += ". Karpenter reserves that label, so no pool can be given it."
	case !l.stated.Has(key):
		o.Remedy = &Remedy{Key: key, Label: slices.Min(wanted.Values())}
		o.Fix += fmt.Sprintf(", or give the pool the label %s=%s, which replaces its nodes.", key, o.Remedy.Label)
	default:
		o.Remedy = &Remedy{}
		if l.stated[key].Operator() == corev1.NodeSelectorOpIn {
			o.Remedy = &Remedy{Key: key, Allow: slices.Min(wanted.Values())}
		}
		o.Fix += ", or allow " + slices.Min(wanted.Values()) + " in the pool."
		if keys := l.alsoAgainst(wanted); len(keys) > 0 {
			o.Fix += " Widen its " + words.And(keys) + " requirement too, since no instance type that it allows has " + described + "."
		}
	}
	return o
}

// alsoAgainst lists the pool's other requirements that rule out every listed type with a label.
func (l *launcher) alsoAgainst(wanted *scheduling.Requirement) (keys []string) {
	x := l.types()
	wanting := x.meeting(wanted)
	for _, key := range l.own.keys {
		if key != wanted.Key && wanting.Any() && x.column(key).told() && x.meeting(l.own.Requirements[key]).IntersectionCardinality(wanting) == 0 {
			keys = append(keys, key)
		}
	}
	return keys
}

func limitObstacle(needed snapshot.Resources) Obstacle {
	fix := "Raise the limit to at least " + quantities(needed, snapshot.QuantityUp) + ", for one more node."
	return Obstacle{Barrier: Limit, Fix: fix, Remedy: &Remedy{Limits: needed}}
}
