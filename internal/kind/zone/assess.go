package zone

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Assess implements plan.Kind.
func (Kind) Assess(before, after *snapshot.Snapshot, _ time.Time) (plan.Impact, plan.Findings) {
	impact, findings := assessForeign(before, after)
	for _, a := range assessments(before, after) {
		a.run()
		impact.Merge(a.impact)
		findings = append(findings, a.findings...)
	}
	return impact, findings
}

// Work implements forecast.Worker: the replicas that come and go.
func (Kind) Work(before, after *snapshot.Snapshot, _ time.Time) (work simulate.Work) {
	for _, a := range assessments(before, after) {
		a.pair()
		a.joinKept()
		t := a.turnover()
		work.Add(simulate.Work{Deleted: t.deleted, Newcomers: t.newcomers})
	}
	return work
}

// assessments leaves out the subjects that are new, or go.
func assessments(before, after *snapshot.Snapshot) (all []*assessment) {
	for _, subject := range changed(before, after) {
		was, wasErr := find(before, subject)
		will, err := find(after, subject)
		if wasErr == nil && err == nil {
			all = append(all, &assessment{cluster: after, was: was, will: will})
		}
	}
	return all
}

// changed lists the subjects whose replicas or placement differ.
func changed(before, after *snapshot.Snapshot) (subjects []plan.Subject) {
	for _, next := range after.Databases {
		old := before.Database(next.Key())
		if old == nil || old == next {
			continue
		}
		for _, s := range partsOf(next) {
			if partField(s).Get(old.Body) != partField(s).Get(next.Body) || sharedPolicy.Get(old.Body) != sharedPolicy.Get(next.Body) {
				subjects = append(subjects, s)
			}
		}
	}
	for _, next := range after.Workloads(WorkloadKinds...) {
		old := before.Workload(next.Kind, next.Namespace, next.Name)
		if old != nil && old != next && (old.Replicas != next.Replicas || !placedAlike(old.Template, next.Template)) {
			subjects = append(subjects, subjectOf(next))
		}
	}
	return subjects
}

// placedAlike leaves tolerations aside: a running pod can be given more.
func placedAlike(a, b *snapshot.Shape) bool {
	same := equality.Semantic.DeepEqual
	return same(a.NodeSelector, b.NodeSelector) && same(a.Affinity, b.Affinity) && same(a.Spread, b.Spread)
}

// assessment is of one subject.
type assessment struct {
	cluster   *snapshot.Snapshot
	was, will group

	steps    []*step
	impact   plan.Impact
	findings plan.Findings
}

// step is what becomes of one replica. One of old and next is nil for a replica that comes or goes.
type step struct {
	plan.Replica
	old, next *member
	// nodes are the existing ones that suit its new pod.
	nodes []string
}

func (a *assessment) run() {
	// What follows from a spec that the operator will refuse is beside the point.
	a.findings = append(a.will.faults.Since(a.was.faults), a.unpredictable()...)
	if len(a.findings.Of(plan.Error)) > 0 {
		return
	}
	a.pair()
	a.joinKept()
	a.schedule()
	a.checkVolumes()
	a.checkPlaces()
	a.checkStuck()
	a.checkScalers()
	a.checkDiscarded()
	a.findings = append(a.findings, a.will.checkRules()...)

	layout := plan.Layout{Subject: a.will.Subject, Generation: a.will.generation, Replicas: []plan.Replica{}}
	lists := map[plan.Action]*[]string{plan.Create: &a.impact.PodsCreated, plan.Recreate: &a.impact.PodsRecreated, plan.Delete: &a.impact.PodsDeleted}
	for _, s := range a.steps {
		layout.Replicas = append(layout.Replicas, s.Replica)
		if pods := lists[s.Action]; pods != nil && (s.Exists || s.Action != plan.Delete) {
			*pods = append(*pods, a.key(s.Name))
		}
	}
	layout.Ceilings = a.ceilings()
	a.impact.Layouts = []plan.Layout{withZones(a.cluster, layout)}
}

func (a *assessment) key(name string) string { return a.will.Namespace + "/" + name }

// unpredictable refuses what only the operator could tell the outcome of. A guess could cost a volume.
func (a *assessment) unpredictable() (findings plan.Findings) {
	old, next := a.was.part, a.will.part
	switch {
	case next.shardTemplates:
		findings.Add(plan.Error, "not-supported", "%s has shardTemplates, which replace its policy and templates shard by shard, "+
			"and Berth cannot tell which shard has which. Edit %s itself.", a.will.Subject, Ref(a.will.Subject))
	case next.FlatInstanceOrdinal && len(old.Instances)+len(next.Instances) > 0:
		findings.Add(plan.Error, "not-supported", "%s has flatInstanceOrdinal, so Berth cannot tell which pod, and which volume, "+
			"belongs to which template. Edit %s itself.", a.will.Subject, Ref(a.will.Subject))
	}
	return findings
}

// pair matches replicas by name, as their controller does.
func (a *assessment) pair() {
	old := map[string]*member{}
	for i, m := range a.was.members {
		old[m.name] = &a.was.members[i]
	}
	for i, m := range a.will.members {
		s := &step{Replica: a.will.replica(a.cluster, m), old: old[m.name], next: &a.will.members[i]}
		s.Action = a.action(s)
		a.steps = append(a.steps, s)
		delete(old, m.name)
	}
	for _, m := range a.was.members {
		if old[m.name] != nil {
			s := &step{Replica: a.was.replica(a.cluster, m), old: old[m.name]}
			s.Action, s.Reason = plan.Delete, ""
			a.steps = append(a.steps, s)
		}
	}
}

func (a *assessment) action(s *step) plan.Action {
	switch {
	case !s.Exists && a.will.part.Stop:
		return plan.Defer
	case !s.Exists:
		return plan.Create
	case !a.outdated(s):
		return plan.Keep
	case s.next.deferred:
		return plan.Defer
	default:
		return plan.Recreate
	}
}

// outdated reports whether a running pod has to be made anew to take the change.
func (a *assessment) outdated(s *step) bool {
	// Where the change that this one undoes has not reached the pod, it is as it should be already.
	pod := a.will.pods[s.Name]
	asWanted := madeFrom(a.cluster, pod, s.next.shape)
	if s.old == nil {
		return !asWanted
	}
	// A workload replaces the pods of its present template, even if admission makes the next ones the same.
	current := a.will.Workload != "" && madeFrom(a.cluster, pod, s.old.shape)
	if (!asWanted || current) && !placedAlike(s.old.shape, s.next.shape) {
		return true
	}
	return s.old.env != s.next.env || s.old.nodeName != s.next.nodeName ||
		slices.ContainsFunc(s.old.shape.Tolerations, func(t corev1.Toleration) bool {
			return !slices.Contains(tree.Of(s.next.shape.Tolerations).Items(), tree.Of(t))
		})
}

// where lists the steps of which something holds.
func (a *assessment) where(holds func(*step) bool) []*step { return lists.Filter(a.steps, holds) }
