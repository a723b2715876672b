package zone

import (
	"fmt"
	"maps"
	"slices"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

const checkData = "Check that the remaining replicas have all the data, and that the primary is not among those removed."

// safeWay says how to reach the same end, for a change that deletes replicas and may create empty ones.
func (a *assessment) safeWay(empty []*step) (steps []string, _ *plan.Sequence) {
	was, will := a.was.part, a.will.part
	grown := a.grown()
	switch fillers := grown[""]; {
	case len(empty) == 0 || len(grown) == 0:
		return []string{
			checkData, "To keep the volumes, set persistentVolumeClaimRetentionPolicy.whenScaled to Retain in " + Ref(a.will.Subject).String() + " first.",
		}, nil
	// A template has gone and the count has not followed, as at the end of a rename.
	case len(grown) == 1 && fillers > 0 && fillers < will.count() && will.count() <= was.count():
		lower := fmt.Sprintf("Lower replicas to %d, if those that stay are enough. At %d, KubeBlocks makes up the number with %s.",
			will.count()-fillers, will.count(), words.Count(int(fillers), "empty pod"))
		return []string{lower, checkData}, a.sequence(will.count()-fillers, nil)
	}
	both, between := was.count(), was.counts()
	for name, more := range grown {
		both += more
		between[name] += more
	}
	sequence := a.sequence(both, &plan.Stage{From: between, Replicas: will.count()})
	for _, old := range was.Instances {
		if next, stays := will.template(old.Name); !stays || next.count() < old.count() {
			sequence.First.Templates = append(sequence.First.Templates, plan.StageTemplate{Name: old.Name, Replicas: old.count()})
			sequence.Last.Templates = append(sequence.Last.Templates, plan.StageTemplate{Name: old.Name, Replicas: next.count(), Removed: !stays})
		}
	}
	return []string{
		fmt.Sprintf("Keep the present replicas as they are, add the new ones beside them, and raise replicas to %d. That deletes nothing.", both),
		"Wait until the new replicas are Ready and have caught up, and switch the primary over to one of them.",
		fmt.Sprintf("Remove the old replicas, and lower replicas to %d again. That deletes only the old volumes, which you confirm by name.", will.count()),
	}, sequence
}

func (a *assessment) sequence(first int32, last *plan.Stage) *plan.Sequence {
	return &plan.Sequence{Subject: a.will.Subject, Cluster: a.cluster.Cluster, First: plan.Stage{Replicas: first}, Last: last}
}

func (p part) counts() plan.Counts {
	counts := plan.Counts{}
	for _, template := range p.templates() {
		if template.count() > 0 {
			counts[template.Name] = template.count()
		}
	}
	return counts
}

// Due reports whether a database is as the first step of a sequence has left it, so that the last one can follow.
func Due(cluster *snapshot.Snapshot, subject plan.Subject, last plan.Stage) bool {
	g, err := find(cluster, subject)
	return err == nil && subject.Workload == "" && maps.Equal(g.part.counts(), last.From)
}

// grown has how many replicas each template gains. The unnamed one is "".
func (a *assessment) grown() map[string]int32 {
	grown := map[string]int32{}
	for _, next := range a.will.part.templates() {
		if old, _ := a.was.part.template(next.Name); next.count() > old.count() {
			grown[next.Name] = next.count() - old.count()
		}
	}
	return grown
}

// template has no replicas if there is none of that name.
func (p part) template(name string) (_ instance, found bool) {
	all := p.templates()
	if i := slices.IndexFunc(all, func(t instance) bool { return t.Name == name }); i >= 0 {
		return all[i], true
	}
	return instance{Replicas: new(int32(0))}, false
}

// moveSequence replaces templates that were to change zones by new ones there. It is nil unless that is all that the change does to the counts.
func (a *assessment) moveSequence(templates []string) *plan.Sequence {
	was, will := a.was.part, a.will.part
	if len(a.grown()) > 0 || was.count() != will.count() {
		return nil
	}
	sequence := a.sequence(was.count(), &plan.Stage{From: was.counts(), Replicas: was.count()})
	for _, name := range templates {
		moved, _ := will.template(name)
		if name == "" || onlyZone(moved.SchedulingPolicy) == "" {
			return nil
		}
		successor := name
		for n := 2; successor == name || slices.Contains(lists.Map(will.Instances, func(t instance) string { return t.Name }), successor); n++ {
			successor = fmt.Sprintf("%s-%d", name, n)
		}
		sequence.First.Replicas += moved.count()
		sequence.Last.From[successor] = moved.count()
		sequence.First.Templates = append(sequence.First.Templates, plan.StageTemplate{Name: successor, Replicas: moved.count(), Replaces: name})
		sequence.Last.Templates = append(sequence.Last.Templates, plan.StageTemplate{Name: name, Removed: true})
	}
	return sequence
}
