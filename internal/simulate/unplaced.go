package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Unplaced is a pod for which a run has found no place.
type Unplaced struct {
	Pod   *snapshot.Pod
	State State
	*Trouble
}

// State is where an Unplaced is left.
type State int

// The states.
const (
	Homeless State = iota // it is Pending
	Stuck                 // it keeps running, on a node that therefore stays
	Unmade                // its rollout stops before it
)

// Trouble is why the pods of a workload find no place. Reason and Advice are sentences.
type Trouble struct {
	Reason, Advice string
	// Unknown is set if something that is not simulated may still help.
	Unknown bool
	// Pool, if set, might take them with its limits raised, and with Remedy if that has a Key.
	Pool   string
	Remedy Remedy
}

// unplaced takes the first pod of each workload to stand for the others.
func (r *run) unplaced() (all []Unplaced) {
	troubles, byPDB := map[snapshot.WorkloadRef]*Trouble{}, map[*snapshot.PDB]*Trouble{}
	lowest := r.lowestPriority()
	add := func(t tenant, state State, explain func() *Trouble) *Trouble {
		ref := r.cluster.WorkloadOf(t.pod)
		if troubles[ref] == nil {
			troubles[ref] = explain()
		}
		all = append(all, Unplaced{t.pod, state, troubles[ref]})
		return troubles[ref]
	}
	for _, t := range r.pending {
		byPDB[r.traitsOf(t.pod).pdb] = add(t, Homeless, func() *Trouble { return r.troubleOf(t.demand, t.Priority > lowest) })
	}
	for _, t := range r.behindPending() {
		add(t, Unmade, nil) // An earlier pod has given the reason.
	}
	for _, o := range r.rollouts {
		for _, t := range o.next {
			add(t, Unmade, func() *Trouble { return r.troubleOf(t.demand, false) })
		}
	}
	for _, q := range r.drain.queues {
		// A PDB that allows nothing anyway is no matter of places.
		if trouble := byPDB[q.pdb]; trouble != nil && len(q.pods) > 0 && q.pdb.Allowed > 0 {
			for _, e := range q.pods {
				add(e.tenant, Stuck, func() *Trouble { return trouble })
			}
		}
	}
	for _, m := range r.members {
		if m.gone {
			continue
		}
		all = append(all, m.refused...)
		for _, t := range r.stuckOn(m) {
			add(t, Stuck, func() *Trouble {
				defer r.rollBack(r.mark())
				defer r.takeClaims()
				// It may have a place until the node's other pods have taken theirs.
				r.takeOut(m)
				r.scheduler = false
				r.pack(r.planned(m), len(r.reschedulable(m)))
				return r.troubleOf(t.demand, false)
			})
		}
	}
	return all
}

// behindPending lists the pods that have found a place, and that an OrderedReady StatefulSet does not make again while an earlier one is Pending.
// In a race it has made them before that one went.
func (r *run) behindPending() (behind []tenant) {
	if r.racing {
		return nil
	}
	first := map[snapshot.WorkloadRef]int{}
	for _, t := range r.pending {
		if w := r.cluster.Workload(t.Owner.Kind, t.Namespace, t.Owner.Name); w != nil && w.Ordered {
			ordinal, found := first[w.Ref()]
			if !found || t.pod.Ordinal() < ordinal {
				first[w.Ref()] = t.pod.Ordinal()
			}
		}
	}
	for _, m := range r.members {
		if len(first) > 0 && !m.gone {
			behind = append(behind, lists.Filter(m.arrivals, func(t tenant) bool {
				ordinal, waits := first[r.cluster.WorkloadOf(t.pod)]
				return waits && t.pod.Node != "" && t.pod.Ordinal() > ordinal
			})...)
		}
	}
	return behind
}

func (r *run) lowestPriority() (lowest int32) {
	if len(r.pending) == 0 {
		return 0
	}
	lowest = r.pending[0].Priority
	for pod := range r.cluster.AllPods() {
		lowest = min(lowest, pod.Priority)
	}
	return lowest
}

// stuckOn lists the pods for want of whose place a drifted node stays.
func (r *run) stuckOn(m *member) []tenant {
	if m.drifted == 0 || m.state == nil || m.state.pool.Static() || m.freeAt == never {
		return nil
	}
	planned := r.planned(m)
	trial := r.rehearse([]*member{m}, planned, len(planned))
	if !trial.refused {
		return trial.left
	}
	return slices.Concat(lists.Map(trial.claims, func(c *claim) []tenant { return c.arrivals })...)
}

// troubleOf is for a pod that has found no place. outranks is set if the cluster has pods of a lower priority.
func (r *run) troubleOf(d *demand, outranks bool) *Trouble {
	hopeful := r.hopeful
	defer func() { r.hopeful = hopeful }()
	r.scheduler = true
	switch lost := r.lostTo(d); {
	case d.rejected != "":
		return &Trouble{Reason: d.rejected, Advice: "Change its template."}
	case d.clash != "":
		return &Trouble{Reason: words.Sentence(d.clash), Advice: "Let the pod run where its volume is, or give it a new volume."}
	case lost != nil:
		return lost
	case r.required(d).doubt != "" && !hopeful:
		return &Trouble{Reason: fmt.Sprintf("It has %s, which Berth does not evaluate.", r.required(d).doubt)}
	}
	// What no hope would change is best said without any doubt.
	t, attempts := &Trouble{}, r.relaxing(d)
	mayLaunch := slices.ContainsFunc(r.launchers, func(l *launcher) bool { return !l.pool.Static() && r.proposeAny(l, attempts, true) != nil })
	r.hopeful = hopeful || !mayLaunch
	refusals := lists.Filter(append([]string{r.refusals(d)}, r.groupRefusals(d, t)...), func(why string) bool { return why != "" })
	t.Reason = "No node has a place for it, and nothing in the cluster adds nodes."
	if len(refusals) > 0 {
		t.Reason = "No node has a place for it: " + strings.Join(refusals, "; ") + "."
	}
	if outranks && mayPreempt(d, lists.Filter(r.hosts, func(h *host) bool { return !h.closed && r.required(d).lane.suits(h) })) {
		t.Unknown, t.Reason = true, t.Reason+mayPreemptNote
	}
	r.advise(d, t)
	return t
}

// lostTo is for a pod that is tied to what has gone, whatever the pools allow. It is nil for any other.
func (r *run) lostTo(d *demand) *Trouble {
	every := func(holds func(*term) bool) bool {
		return len(d.terms) > 0 && !slices.ContainsFunc(d.terms, func(t *term) bool { return !holds(t) })
	}
	onGoneNode := func(t *term) bool {
		return !leavesHostOpen(t) && !slices.ContainsFunc(r.hosts, func(h *host) bool { return !h.closed && t.Get(corev1.LabelHostname).Has(h.hostname) })
	}
	zonal, local := d.volumeKeys[corev1.LabelTopologyZone], d.volumeKeys[corev1.LabelHostname]
	switch {
	case local != "" && every(onGoneNode):
		return &Trouble{Reason: "Its volume " + local + " is on the node's own disk.", Advice: "Move the data first, then delete the claim."}
	case !every(r.Outage.covers):
		return nil
	case !every(Outage{Zones: r.Outage.Zones}.covers):
		return &Trouble{Reason: "It selects spot nodes only.", Advice: "Make spot a preference, and not a requirement."}
	case zonal != "":
		return &Trouble{Reason: "Its volume " + zonal + " is in the lost zone.", Advice: "The pod returns only with that zone, so keep enough replicas elsewhere."}
	default:
		return &Trouble{Reason: "It selects only the lost zone.", Advice: "Let it run in another zone too."}
	}
}

// groupRefusals has a clause on each node group that could matter, and notes what they leave unknown.
func (r *run) groupRefusals(d *demand, t *Trouble) (refusals []string) {
	onlyPools := !slices.ContainsFunc(d.terms, func(t *term) bool {
		return satisfies(nil, t.Get(karpv1.NodePoolLabelKey)) || !t.Has(karpv1.NodePoolLabelKey)
	})
	var unsuited []string
	for _, g := range r.groups {
		name := cmp.Or(g.Name, "without a name")
		switch twin, _ := r.twinFor(g, d); {
		case len(g.Nodes) == 0 && !onlyPools && !g.full():
			t.Unknown, refusals = true, append(refusals, "the node group "+name+" has no node, so what it would add is unknown")
		case twin == nil:
			unsuited = append(unsuited, name)
		case g.full():
			t.Advice, refusals = g.Raise, append(refusals, fmt.Sprintf("the node group %s is at its maximum of %d", name, g.Max))
		default:
			refusals = append(refusals, "the maximum of the node group "+name+" is unknown")
		}
	}
	if len(unsuited) > 0 && !onlyPools {
		refusals = append(refusals, "no node that the "+words.Pick(len(unsuited), "group ", "groups ")+words.And(unsuited)+" can add would take it")
	}
	return refusals
}

// advise finds the pool that comes nearest to taking a pod.
func (r *run) advise(d *demand, t *Trouble) {
	open := lists.Filter(r.launchers, func(l *launcher) bool { return !l.pool.Static() && !l.retired })
	if l := lists.Find(open, func(l *launcher) bool { return r.onlyLimited(l, d) }); l != nil {
		t.Pool, t.Advice = l.pool.Name, "Raise the limits of "+l.pool.Name+"."
		return
	}
	for _, l := range open {
		if remedy := r.wayRound(l, d); remedy.Key != "" {
			t.Pool, t.Remedy, t.Advice = l.pool.Name, remedy, "Allow "+remedy.Allow+" in "+l.pool.Name+"."
			return
		}
	}
	prospects := lists.Map(open, func(l *launcher) Prospect { return Prospect{Pool: l.pool.Name, Obstacles: l.obstacles(d)} })
	if t.Advice != "" || len(prospects) == 0 {
		return
	}
	nearest := slices.MinFunc(prospects, func(a, b Prospect) int { return cmp.Compare(a.distance(), b.distance()) })
	switch {
	case len(nearest.Obstacles) > 0:
		t.Advice = nearest.Obstacles[0].Fix
		if remedy := nearest.Obstacles[0].Remedy; remedy != nil && remedy.Allow != "" {
			t.Pool, t.Remedy = nearest.Pool, *remedy
		}
	case len(r.required(d).rules) > 0:
		t.Advice = "Make its spread or affinity a preference, or have its pool offer more zones."
	}
}

func (r *run) onlyLimited(l *launcher, d *demand) bool {
	limits := l.limits
	defer func() { l.limits = limits }()
	l.limits = nil
	return len(limits) > 0 && r.proposeAny(l, r.relaxing(d), true) != nil
}

// wayRound is what a pool that the pod could use would have to allow, to launch beside the outage. It is zero if there is no such thing.
func (r *run) wayRound(l *launcher, d *demand) Remedy {
	blocked := slices.ContainsFunc(d.terms, func(t *term) bool { return l.whole().with(t).lost })
	if _, untolerated := d.Untolerated(l.taints); untolerated || !blocked {
		return Remedy{}
	}
	if r.Outage.Spot && !l.own.Get(karpv1.CapacityTypeLabelKey).Has(karpv1.CapacityTypeOnDemand) {
		return Remedy{Key: karpv1.CapacityTypeLabelKey, Allow: karpv1.CapacityTypeOnDemand}
	}
	const key = corev1.LabelTopologyZone
	zone := lists.Find(l.types().Zones(), func(zone string) bool {
		wanted := slices.ContainsFunc(d.terms, func(t *term) bool { return t.Get(key).Has(zone) })
		return wanted && !slices.Contains(r.Outage.Zones, zone) && !l.own.Get(key).Has(zone)
	})
	if zone == "" {
		return Remedy{}
	}
	return Remedy{Key: key, Allow: zone}
}
