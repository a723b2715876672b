package runtimeclass

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// OutdatedPod is Pending, has no sure place, and asks more of a node than one made now would. Admission acts only on new pods.
type OutdatedPod struct {
	*snapshot.Pod
	// Next is the shape of a pod made in its place, and Prospect what awaits that.
	Next     *snapshot.Shape
	Prospect plan.Prospect
	// Helps is set if that is better than what awaits this one.
	Helps bool
	// Differs is a clause that follows "it": how it differs from Next.
	Differs string
	// Unexplained is set if it selects a label that nothing does now. The class may have, or an admission webhook may still.
	Unexplained bool
	// Bare is set if no controller will make another once it is deleted.
	Bare bool
}

// Caveats are sentences on what recreating it takes, and on what may come of that.
func (p OutdatedPod) Caveats() (all []string) {
	if p.Bare {
		all = append(all, "It has no controller, so create it again yourself.")
	}
	if p.Unexplained {
		all = append(all, "If an admission webhook adds the selector, a new one gets it too.")
	}
	if p.Helps && p.Prospect == plan.MayNotRun {
		all = append(all, "Berth cannot tell whether a new one will run.")
	}
	return all
}

// cause follows "it" or "each".
func (p OutdatedPod) cause() string {
	return strings.Join(append([]string{p.Differs + "."}, p.Caveats()...), " ")
}

// Outdated lists such pods as a cluster has them now.
func Outdated(cluster *snapshot.Snapshot) []OutdatedPod {
	if !cluster.Sees(snapshot.RuntimeClassResource) {
		return nil
	}
	return outdated(cluster, cluster, slices.Concat(slices.Collect(maps.Values(Users(cluster)))...))
}

// outdated reads the users' templates in one snapshot, and makes their pods in another.
func outdated(before, after *snapshot.Snapshot, users []*User) (pods []OutdatedPod) {
	for _, user := range users {
		if slices.ContainsFunc(user.Pods, func(p *snapshot.Pod) bool { return p.Node == "" }) {
			pods = append(pods, user.unlikeNext(before, after)...)
		}
	}
	var renewals []simulate.Renewal
	for _, pod := range pods {
		claims := pod.AllClaims()
		renewals = append(renewals, simulate.Renewal{Shape: pod.Shape, VolumeClaims: claims}, simulate.Renewal{Shape: pod.Next, VolumeClaims: claims})
	}
	places, held := simulate.Renew(after, renewals), pods[:0]
	for i, pod := range pods {
		is, next := prospectOf(places[2*i]), prospectOf(places[2*i+1])
		if pod.PerNode() { // Berth does not know which node it waits for.
			is, next = plan.StaysPending, plan.MayNotRun
		}
		pod.Prospect, pod.Helps = next, is.Worse(next)
		if is != plan.Runs {
			held = append(held, pod)
		}
	}
	slices.SortFunc(held, func(a, b OutdatedPod) int { return cmp.Compare(a.Key(), b.Key()) })
	return held
}

func prospectOf(place simulate.Place) plan.Prospect {
	switch place.Answer {
	case simulate.Unknown:
		return plan.MayNotRun
	case simulate.Pending:
		return plan.StaysPending
	default:
		return plan.Runs
	}
}

// unlikeNext leaves out the pods whose successors would be rejected: deleting one of those would lose it.
func (u *User) unlikeNext(before, after *snapshot.Snapshot) (pods []OutdatedPod) {
	templates := u.templates(before)
	if u.Kind == bareKind {
		templates = []template{{shape: before.Unadmitted(u.Pods[0].Shape), pods: u.Pods}}
	}
	for _, t := range templates {
		admitted, refusal := after.Admit(t.shape)
		if refusal != "" {
			continue
		}
		next := map[*snapshot.Shape]*snapshot.Shape{}
		for _, pod := range t.pods {
			if pod.Node != "" {
				continue
			}
			if next[pod.Shape] == nil {
				next[pod.Shape] = pod.Readmitted(admitted)
			}
			if differs := stricter(pod.Shape, admitted, after.RuntimeClass(pod.RuntimeClass)); differs != "" {
				pods = append(pods, OutdatedPod{
					Pod: pod, Next: next[pod.Shape], Differs: differs, Bare: u.Kind == bareKind,
					Unexplained: unexplained(pod.Shape, admitted, before.RuntimeClass(pod.RuntimeClass)),
				})
			}
		}
	}
	return pods
}

// stricter says what keeps a pod from nodes that its successor could use. It is empty if nothing does.
func stricter(pod, next *snapshot.Shape, class *snapshot.RuntimeClass) string {
	if class == nil {
		return ""
	}
	var clauses []string
	for _, t := range class.Tolerations {
		if !slices.ContainsFunc(pod.Tolerations, func(own corev1.Toleration) bool { return covers(own, t) }) {
			clauses = append(clauses, "does not tolerate "+tolerationOf(t).String())
		}
	}
	for _, key := range slices.Sorted(maps.Keys(pod.NodeSelector)) {
		if value, selected := next.NodeSelector[key]; !selected || value != pod.NodeSelector[key] {
			clauses = append(clauses, "still selects "+key+"="+pod.NodeSelector[key])
		}
	}
	if !snapshot.ResourcesOf(next.Overhead).Holds(snapshot.ResourcesOf(pod.Overhead)) {
		clauses = append(clauses, "still has a larger overhead")
	}
	return words.And(clauses)
}

func unexplained(pod, next *snapshot.Shape, old *snapshot.RuntimeClass) bool {
	for key := range pod.NodeSelector {
		_, selected := next.NodeSelector[key]
		_, was := ptr.Deref(old, snapshot.RuntimeClass{}).NodeSelector[key]
		if !selected && !was {
			return true
		}
	}
	return false
}

// covers reports whether one toleration lets a pod onto every node that another does.
func covers(one, other corev1.Toleration) bool {
	exists := one.Operator == corev1.TolerationOpExists
	return (one.Key == other.Key || one.Key == "" && exists) && (one.Effect == other.Effect || one.Effect == "") &&
		(exists || other.Operator != corev1.TolerationOpExists && one.Value == other.Value)
}

func tolerationOf(t corev1.Toleration) Toleration {
	return Toleration{Key: t.Key, Operator: t.Operator, Value: document.Scalar(t.Value), Effect: t.Effect}
}
