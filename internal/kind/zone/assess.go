package zone

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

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
		a.planSteps()
		t := a.turnover()
		work.Add(simulate.Work{Deleted: t.deleted, Newcomers: append(t.newcomers, a.surge()...)})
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
			if partField(s).Get(old.Body) != partField(s).Get(next.Body) || shardingField(s).Get(old.Body) != shardingField(s).Get(next.Body) ||
				sharedPolicy.Get(old.Body) != sharedPolicy.Get(next.Body) {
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
	// behind is the Pending pod that it waits for.
	behind string
	// follows is the replica that has to be Ready before this one is made, if its set is ordered.
	follows *step
}

// planSteps works out what happens to each replica.
func (a *assessment) planSteps() {
	a.pair()
	a.joinKept()
	a.schedule()
	a.stall()
}

func (a *assessment) run() {
	// What follows from a spec that the operator will refuse is beside the point.
	a.findings = a.will.faults.Since(a.was.faults)
	if len(a.findings.Of(plan.Error)) > 0 {
		return
	}
	a.planSteps()
	a.checkVolumes()
	a.checkPlaces()
	a.checkStuck()
	a.checkUnknowns()
	a.checkJam()
	a.checkScalers()
	a.checkDiscarded()
	a.findings = append(a.findings, a.will.checkRules()...)

	layout := plan.Layout{Subject: a.will.Subject, Generation: a.will.generation, Replicas: []plan.Replica{}}
	lists := map[plan.Action]*[]string{
		plan.Create: &a.impact.PodsCreated, plan.Recreate: &a.impact.PodsRecreated, plan.Delete: &a.impact.PodsDeleted, plan.Wait: &a.impact.PodsWaiting,
	}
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

// pair matches replicas by name, as their controller does.
func (a *assessment) pair() {
	old, present := map[string]*member{}, slices.Concat(a.was.members, a.was.strays())
	for _, c := range a.was.components {
		if !a.will.hasComponent(c.name) {
			present = append(present, a.was.retained(c)...)
		}
	}
	for i, m := range present {
		old[m.name] = &present[i]
	}
	for i, m := range a.will.members {
		s := &step{Replica: a.will.replica(a.cluster, m), old: old[m.name], next: &a.will.members[i]}
		s.Action = a.action(s)
		a.steps = append(a.steps, s)
		delete(old, m.name)
	}
	for _, m := range present {
		if old[m.name] != nil {
			s := &step{Replica: a.was.replica(a.cluster, m), old: old[m.name]}
			s.Action, s.Reason = plan.Delete, ""
			a.steps = append(a.steps, s)
		}
	}
	a.limitUpdates()
	a.skipRefused()
}

// where lists the steps of which something holds.
func (a *assessment) where(holds func(*step) bool) []*step { return lists.Filter(a.steps, holds) }
