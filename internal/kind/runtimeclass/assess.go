package runtimeclass

import (
	"slices"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Assess implements plan.Kind.
func (Kind) Assess(before, after *snapshot.Snapshot, _ time.Time) (plan.Impact, plan.Findings) {
	changed := slices.DeleteFunc(slices.Clone(after.RuntimeClasses), func(class *snapshot.RuntimeClass) bool {
		old := before.RuntimeClass(class.Name)
		return old == class || old != nil && plan.Content(old.Body) == plan.Content(class.Body)
	})
	a := assessment{before: before, after: after}
	a.reportDeleted()
	if len(changed) == 0 {
		return a.impact, a.findings
	}
	if why := Unreadable(after); why != "" {
		a.findings.Add(plan.Warning, "impact-unknown", "What this does to new pods is unknown. %s", why)
		return a.impact, a.findings
	}
	if unseen := Unseen(after); len(unseen) > 0 {
		a.findings.Add(plan.Warning, "impact-unknown",
			"%s, so more workloads may be affected than it names. %s", after.Health.Lacks(unseen...), after.Health.Remedy())
	}
	// All classes go through one placement, since their pods compete for the same room.
	users, ends := Users(before), make([]int, len(changed)+1)
	for i, class := range changed {
		a.trials = append(a.trials, trialsOf(before, users[class.Name])...)
		ends[i+1] = len(a.trials)
	}
	a.was, a.will = judge(before, a.trials), judge(after, a.trials)
	reachBefore, reachAfter := Reacher(before), Reacher(after)
	pending := outdated(before, after, slices.Concat(lists.Map(changed, func(class *snapshot.RuntimeClass) []*User { return users[class.Name] })...))
	for i, class := range changed {
		old := before.RuntimeClass(class.Name)
		impact := a.reach(old, class, reachBefore(old), reachAfter(class), users[class.Name])
		impact.Workloads = a.nextPods(old, class, ends[i], ends[i+1])
		impact.PodsToRecreate = a.reportOutdated(class, pending)
		a.report(impact)
		a.impact.Runtimes = append(a.impact.Runtimes, impact)
	}
	slices.Sort(a.impact.PodsStranded)
	slices.Sort(a.impact.PodsUnknown)
	return a.impact, a.findings
}

// Unseen lists the resources that bear on a class, and that Berth has not been able to read.
func Unseen(cluster *snapshot.Snapshot) []string {
	resources := []string{"nodes", "pods", snapshot.DatabaseResource}
	for _, kind := range snapshot.WorkloadKinds {
		resources = append(resources, snapshot.ResourceOf(kind))
	}
	return slices.DeleteFunc(resources, cluster.Sees)
}

type assessment struct {
	before, after *snapshot.Snapshot
	trials        []trial
	was, will     []verdict // for each trial

	impact   plan.Impact
	findings plan.Findings
}

// reportDeleted is for the classes that a manifest takes away.
func (a *assessment) reportDeleted() {
	for _, class := range a.before.RuntimeClasses {
		if a.after.RuntimeClass(class.Name) != nil {
			continue
		}
		users := lists.Map(Users(a.before)[class.Name], (*User).Key)
		a.findings.List(users, plan.Warning, "next-pod-rejected",
			"Without %s, the next pod of %s will be rejected at admission. Running pods are not affected.",
			class.Name, words.Count(len(users), "workload"))
	}
}

// nextPods keeps, of one class's trials, only what the change makes worse.
func (a *assessment) nextPods(old, class *snapshot.RuntimeClass, from, to int) (worse []plan.NextPod) {
	var admitted, still []plan.NextPod
	tighter := old != nil && tightens(old, class)
	for i := from; i < to; i++ {
		t := a.trials[i]
		was, will := a.was[i], t.doubted(a.will[i], old, class)
		switch {
		case will.prospect.Worse(was.prospect), tighter && will.prospect == plan.MayNotRun && was.prospect == plan.MayNotRun:
			worse = worst(worse, t, will)
			if t.replaces != nil && will.prospect == plan.StaysPending {
				a.impact.PodsStranded = append(a.impact.PodsStranded, t.replaces.Key())
			} else if t.replaces != nil && will.prospect == plan.MayNotRun {
				a.impact.PodsUnknown = append(a.impact.PodsUnknown, t.replaces.Key())
			}
		case will.prospect.Worse(plan.MayNotRun):
			still = worst(still, t, will)
		case was.prospect == plan.Rejected:
			admitted = worst(admitted, t, will)
		}
	}
	a.note("next-pod-admitted", "With this change to %s, the next pod of %s is no longer rejected.", class, admitted)
	a.note("next-pod-still-stuck", "With or without this change to %s, the next pod of %s cannot run.", class, still)
	return worse
}

// reportOutdated names the Pending pods that the change does not reach, and returns those that it would help.
func (a *assessment) reportOutdated(class *snapshot.RuntimeClass, pods []OutdatedPod) []string {
	helped := lists.Filter(pods, func(pod OutdatedPod) bool { return pod.RuntimeClass == class.Name && pod.Helps })
	others := lists.Filter(pods, func(pod OutdatedPod) bool { return pod.RuntimeClass == class.Name && !pod.Helps })
	a.listOutdated(helped, plan.Warning, "pods-to-recreate",
		"The runtime class %s applies only when a pod is created, so this change does not reach %s. Delete %s afterwards, so that %s recreated.",
		class.Name, words.Count(len(helped), "Pending pod"), words.Pick(len(helped), "it", "them"), words.Pick(len(helped), "it is", "they are"))
	a.listOutdated(others, plan.Info, "pods-outdated",
		"This change to %s reaches %s only once recreated, and that alone may not be enough. See the Pending page for the other causes.",
		class.Name, words.Count(len(others), "Pending pod"))
	return lists.Map(helped, OutdatedPod.Key)
}

// outdatedLines has one for all the pods of which the same is to be said.
func outdatedLines(pods []OutdatedPod) []string {
	alike := lists.GroupBy(pods, OutdatedPod.cause)
	return lists.Map(lists.Distinct(lists.Map(pods, OutdatedPod.cause)), func(text string) string {
		return strings.Join(lists.Map(alike[text], OutdatedPod.Key), ", ") + words.Pick(len(alike[text]), ": it ", ": each ") + text
	})
}

func (a *assessment) listOutdated(pods []OutdatedPod, severity plan.Severity, code, format string, args ...any) {
	if len(pods) == 0 {
		return
	}
	finding := a.findings.Add(severity, code, format, args...)
	finding.Details = outdatedLines(pods)
	groups := plan.GroupDetails(lists.Map(pods, func(pod OutdatedPod) plan.PodDetail {
		return plan.PodDetail{Pod: pod.Key(), Workload: pod.Workload(), Cause: "each " + pod.cause(), Line: pod.Key() + ": it " + pod.cause()}
	}))
	if len(groups) < len(pods) {
		finding.Groups = groups
	}
}

func (a *assessment) note(code, format string, class *snapshot.RuntimeClass, workloads []plan.NextPod) {
	if len(workloads) == 0 {
		return
	}
	finding := a.findings.Add(plan.Info, code, format, class.Name, words.Count(len(workloads), "workload"))
	for _, next := range workloads {
		if next.Reason != "" {
			next.Workload += ": " + next.Reason
		}
		finding.Details = append(finding.Details, next.Workload)
	}
}

func (a *assessment) report(impact plan.RuntimeImpact) {
	warn := func(prospect plan.Prospect, code, format string) {
		if names := impact.Facing(prospect); len(names) > 0 {
			a.findings.Add(plan.Warning, code, format+" Running pods are not affected.", words.And(names), impact.Name)
		}
	}
	warn(plan.Rejected, "next-pod-rejected", "The next pod of %s will be rejected at admission. Change the pod template first, or make %s match it.")
	warn(plan.StaysPending, "pods-stranded", "The next pod of %s will stay Pending. Provide nodes that suit %s and have room, or change the workload first.")
	warn(plan.MayNotRun, "placement-unknown", "Berth cannot tell whether the next pod of %s will run under %s.")
	anywhere := slices.ContainsFunc(impact.Pools, func(p plan.RuntimePool) bool { return p.After != plan.Ineligible })
	anywhereBefore := slices.ContainsFunc(impact.Pools, func(p plan.RuntimePool) bool { return p.Before != plan.Ineligible })
	if !anywhere && impact.NodesAfter == 0 {
		severity := plan.Info
		if anywhereBefore {
			severity = plan.Warning
		}
		a.findings.Add(severity, "no-eligible-node",
			"No node or pool is eligible for %s: each lacks a label that it selects, or has a taint that it does not tolerate.", impact.Name)
	}
	if impact.Created {
		a.findings.Add(plan.Info, "handler-unchecked", "Berth cannot tell whether the nodes' container runtime has the handler %s. "+
			"Where it does not, pods of %s are scheduled and fail to start.", a.after.RuntimeClass(impact.Name).Handler, impact.Name)
	}
}
