package zone

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// turnover is the pods that go, and those that the scheduler gets, each with its step and its doubt.
type turnover struct {
	deleted   []*snapshot.Pod
	newcomers []simulate.Newcomer
	steps     []*step
	doubts    []string
}

func (a *assessment) turnover() (t turnover) {
	admitted := map[*snapshot.Shape]*snapshot.Shape{}
	t.deleted = a.deleted()
	for _, s := range a.inTurn() {
		shape, refusal := a.cluster.Admit(s.next.shape)
		admitted[s.next.shape] = cmp.Or(admitted[s.next.shape], shape)
		switch {
		case refusal != "":
			s.Outlook, s.Reason = plan.NoPlace, "The API server will reject it: "+refusal+"."
		case s.next.nodeName != "":
			s.Outlook, s.Reason = plan.Unsure, "It names its node, "+s.next.nodeName+", whose kubelet may refuse it."
		default:
			newcomer := simulate.Newcomer{Shape: admitted[s.next.shape], Replaces: a.will.pods[s.Name]}
			t.doubts = append(t.doubts, a.attach(&newcomer, s.next.claims))
			t.steps, t.newcomers = append(t.steps, s), append(t.newcomers, newcomer)
		}
	}
	return t
}

func (a *assessment) deleted() []*snapshot.Pod {
	return lists.Pick(a.doing(plan.Delete), func(s *step) (*snapshot.Pod, bool) { return a.was.pods[s.Name], s.Exists })
}

// schedule finds each new pod a place.
func (a *assessment) schedule() {
	t := a.turnover()
	var places []simulate.Place
	if a.rolling() && len(t.newcomers) > 0 {
		places = simulate.ScheduleRoll(a.cluster, a.roll(t.newcomers[0]), t.newcomers)
	} else {
		places = simulate.Schedule(a.cluster, t.deleted, t.newcomers)
	}
	for i, place := range places {
		t.steps[i].placed(place, t.doubts[i])
	}
}

// attach gives a new pod its volumes, and says what may go wrong with those that are yet to be made.
func (a *assessment) attach(n *simulate.Newcomer, claims []claim) (doubt string) {
	for _, c := range claims {
		existing, class := a.cluster.VolumeClaim(a.will.Namespace, c.name), a.classOf(c)
		switch {
		case c.unmounted:
		case !c.own || existing != nil && existing.Volume != "" || !a.cluster.Sees("persistentvolumeclaims"):
			n.VolumeClaims = append(n.VolumeClaims, c.name)
		case !a.cluster.Sees("storageclasses"):
			doubt = a.cluster.Health.Lacks("storage classes") + ", so it is unknown where " + c.name + " will be made."
		case class == nil:
			doubt = "No storage class will make a volume for " + c.name + ", so it needs one that was made by hand."
		case class.Immediate:
			doubt = fmt.Sprintf("The storage class %s makes %s at once, in a zone of its own choosing.", class.Name, c.name)
		case class.Allowed != nil:
			n.Within = append(n.Within, class.Allowed)
		}
	}
	return cmp.Or(a.cluster.AdmissionDoubt(n.Shape), doubt)
}

func (a *assessment) classOf(c claim) *snapshot.StorageClass {
	if !c.own || c.classless {
		return nil
	}
	return a.cluster.StorageClass(c.class)
}

func (s *step) placed(place simulate.Place, doubt string) {
	s.Zones, s.nodes = place.Zones, place.Nodes
	switch {
	case place.Answer == simulate.Pending:
		s.Outlook, s.Reason = plan.NoPlace, place.Reason
	case place.Answer == simulate.Unknown || doubt != "":
		s.Outlook, s.Reason = plan.Unsure, cmp.Or(place.Reason, doubt)
	case place.Answer == simulate.OnNewNode:
		s.Outlook, s.Reason = plan.OnNewNode, "It fits on no existing node; the pool "+place.Pool+" can launch one."
	default:
		s.Outlook, s.Reason = plan.OnNode, "It fits on an existing node."
	}
}

func (a *assessment) detail(s *step, cause string) plan.PodDetail {
	return plan.PodDetail{Pod: s.Name, Workload: a.will.String(), Cause: cause, Line: s.Name + ": " + cause}
}

// checkPlaces reports the pods that may not run, or not as meant.
func (a *assessment) checkPlaces() {
	report := func(outlook plan.Outlook, pods *[]string, code string, message func(int) string) {
		var details []plan.PodDetail
		for _, s := range a.where(func(s *step) bool { return s.Outlook == outlook }) {
			*pods, details = append(*pods, a.key(s.Name)), append(details, a.detail(s, s.Reason))
		}
		a.findings.ListPods(details, plan.Warning, code, "%s", message(len(details)))
	}
	report(plan.NoPlace, &a.impact.PodsStranded, "pods-stranded", a.strandedMessage)
	a.impact.PodsPending = a.pending()
	report(plan.Unsure, &a.impact.PodsUnknown, "pods-unknown", func(pods int) string {
		return "Whether " + words.Count(pods, "pod") + " will find a place is unknown."
	})

	a.checkWaiting()
	if crowded := a.where(a.sharesNode); len(crowded) > 0 {
		a.findings.Add(plan.Warning, "shared-node", "Replicas of %s will share a node: only %s them, and a Soft anti-affinity launches no more. "+
			"Add a node, or use Hard.", a.will.Subject, words.Count(len(crowded[0].nodes), "node")+words.Pick(len(crowded[0].nodes), " suits", " suit"))
	}
	if deferred := a.where(func(s *step) bool { return s.Action == plan.Defer }); len(deferred) > 0 {
		a.findings.Add(plan.Warning, "update-deferred", "%s will not take this change until deleted or started again: %s.",
			words.Count(len(deferred), "pod"), a.will.deferral)
	}
	if a.will.peers.rolls && len(a.was.members) > len(a.will.members) {
		a.findings.Add(plan.Info, "any-pod", "The Deployment chooses which of its pods to delete. The names here are examples.")
	}
}

// pending lists the stranded pods that will be made. A Deployment makes no more of them than its pace allows.
func (a *assessment) pending() []string {
	if a.rolling() {
		return slices.Clone(a.impact.PodsStranded[:min(len(a.impact.PodsStranded), a.will.maxSurge+a.will.maxUnavailable)])
	}
	return lists.Pick(a.steps, func(s *step) (string, bool) { return a.key(s.Name), s.Outlook == plan.NoPlace && s.Action != plan.Wait })
}

// sharesNode reports whether a pod that would rather have a node to itself has more peers than there are nodes for them.
func (a *assessment) sharesNode(s *step) bool {
	if s.Outlook != plan.OnNode || s.next.shape.Affinity == nil || s.next.shape.Affinity.PodAntiAffinity == nil {
		return false
	}
	anti := s.next.shape.Affinity.PodAntiAffinity
	prefers := slices.ContainsFunc(anti.PreferredDuringSchedulingIgnoredDuringExecution,
		func(t corev1.WeightedPodAffinityTerm) bool {
			return t.PodAffinityTerm.TopologyKey == corev1.LabelHostname
		})
	requires := slices.ContainsFunc(anti.RequiredDuringSchedulingIgnoredDuringExecution,
		func(t corev1.PodAffinityTerm) bool { return t.TopologyKey == corev1.LabelHostname })
	if !prefers || requires {
		return false
	}
	rivals := 0
	for _, other := range a.steps {
		zones := other.After()
		if other.Shard == s.Shard && len(zones) > 0 && !slices.ContainsFunc(zones, func(z string) bool { return !slices.Contains(s.Zones, z) }) {
			rivals++
		}
	}
	return rivals > len(s.nodes)
}
